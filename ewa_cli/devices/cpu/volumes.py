"""Drawing a volume: each tile makes, orders and blends its own kernels."""

import ctypes
import math
from functools import partial

import numpy as np

from ewa_cli.devices.cpu.layout import (
    CUBE_WORDS,
    KERNEL_WORDS,
    LANES,
    SLAB,
    Output,
    Source,
    VolumeJob,
)
from ewa_cli.devices.cpu.pictures import paint, scratch
from ewa_cli.devices.cpu.threads import Workers
from ewa_cli.devices.volume_plan import VolumePlan, plan_volume
from ewa_cli.maths.kernels import KERNEL_RADIUS
from ewa_cli.maths.lattices import BRICK, PEAK_STEPS, STUDIO_LIGHT, TABLE_SIZE, Lattice
from ewa_cli.maths.projection import Lens
from ewa_cli.model.shot import Shot
from ewa_cli.volumes.grid import VOXEL_TYPES, Grid
from ewa_cli.volumes.medium import Medium

_FIRST_CAPACITY = 1 << 16
_MOST_SLABS = 4096


class VolumeRenderer:
    """No kernel outlives its tile, so the memory needed does not depend on their number."""

    KERNELS = ("volume",)

    def __init__(self, medium: Medium, workers: Workers) -> None:
        self._medium, self._workers = medium, workers
        self._capacity = _FIRST_CAPACITY

    def draw(self, shot: Shot) -> np.ndarray:
        plan = plan_volume(self._medium, shot)
        return paint(self._workers, plan.canvas, partial(self._splat, plan))

    def _splat(self, plan: VolumePlan, output: Output) -> None:
        workers = self._workers
        sources = (Source * len(plan.lattices))(
            *map(partial(self._source, plan.view.lens), plan.lattices, plan.grids)
        )
        nearest, farthest = plan.distances
        pitch = min((lattice.pitch for lattice in plan.lattices), default=1)
        slabs = min(max(math.ceil((farthest - nearest) / pitch), PEAK_STEPS), _MOST_SLABS)
        slabs += -slabs % LANES
        words = self._capacity * (KERNEL_WORDS + 1 + CUBE_WORDS) + slabs * (SLAB + 1)
        overflowed = ctypes.c_int64()
        is_studio = plan.view.light == STUDIO_LIGHT
        job = VolumeJob(
            scratch=scratch(workers),
            camera=plan.view,
            sources=ctypes.addressof(sources),
            source_count=len(sources),
            tables=plan.tables.ctypes.data,
            ambient=self._medium.ambient.shares.ctypes.data if is_studio else None,
            nearest=nearest,
            buckets_per_unit=slabs * SLAB / (farthest - nearest),
            slab_count=slabs,
            queues=workers.buffer("queues", 4 * words * workers.count),
            queue_words=words,
            capacity=self._capacity,
            overflowed=ctypes.addressof(overflowed),
            output=output,
        )
        workers.run("volume", job, output.tiles_across * output.tiles_down)
        if overflowed:
            self._capacity *= 4
            self._splat(plan, output)

    def _source(self, lens: Lens, lattice: Lattice, grid: Grid) -> Source:
        layer = self._medium.layers[lattice.layer]
        longest = np.linalg.norm(np.reshape(lattice.camera_from_cell, (3, 4))[:, :3], 2)
        slopes = lens.least_slope_x, lens.most_slope_x, lens.least_slope_y, lens.most_slope_y
        stretch = 1 if lens.parallel else math.hypot(1, max(map(abs, slopes)))
        filled = np.flatnonzero(layer.extinctions)  # Entry 0 stands for all below the table.
        return Source(
            lattice=lattice,
            voxels=grid.rows.ctypes.data,
            voxel_type=VOXEL_TYPES.index(grid.rows.dtype),
            row_length=grid.rows.shape[2],
            peaks=layer.peaks.ctypes.data,
            levels=layer.levels.ctypes.data,
            least_level=filled[0] - 1 if filled[0] else -math.inf,
            most_level=filled[-1] if filled[-1] <= TABLE_SIZE else math.inf,
            root_level=max(1, math.ceil(math.log2(max(lattice.cells) / BRICK))),
            reach=KERNEL_RADIUS * longest * max(lens.fx, lens.fy) * stretch,
        )

"""Split a cube of cells into eight, and queue those that a tile may see."""

from ewa_cli.devices.cpu.kernels.compiler import inlined
from ewa_cli.devices.cpu.kernels.coverage import pixel_span
from ewa_cli.devices.cpu.kernels.lanes import (
    as_floats,
    as_ints,
    lane_numbers,
    largest,
    lowest_bit,
    mask_bits,
    truncated,
)
from ewa_cli.devices.cpu.kernels.memory import load, store
from ewa_cli.devices.cpu.kernels.queues import (
    LEFT,
    LEVEL,
    OPEN_ROWS,
    SLAB_NOW,
    SOURCE,
    SPILL,
    TOP,
    Tile,
    push_cube,
)
from ewa_cli.devices.cpu.layout import LANES, SLAB, TILE, Source, VolumeJob
from ewa_cli.maths.bricks import cube_blocks, cube_in_shell, cube_nearest, cube_span, cube_survives
from ewa_cli.maths.lattices import BRICK, PEAK_STEPS, Lattice
from ewa_cli.maths.primitives import Mask, Real, Real2, Real3, maximum, where
from ewa_cli.maths.records import Ints
from ewa_cli.maths.vectors import clamp, moved

# Vectors in the spill area.
_SLAB, _BOX, _BLOCKS = 0, LANES, 2 * LANES


@inlined
def is_open(state: Ints, box: int) -> bool:
    """Whether light still reaches any block of a box."""
    left, right, top, bottom = box & 15, box >> 4 & 15, box >> 8 & 15, box >> 12
    in_box = (lane_numbers() >= top) & (lane_numbers() <= bottom)
    return mask_bits(in_box & (load(state + OPEN_ROWS) & ((2 << right) - (1 << left)) != 0)) != 0


@inlined
def split(job: VolumeJob, tile: Tile, cube: Ints) -> None:
    state = tile[0]
    source, level = job.sources + cube[SOURCE], cube[LEVEL] - 1
    lattice, lens, side = source.lattice, job.camera.lens, BRICK << level
    lane = lane_numbers()
    x, y, z = (
        cube[0] + (lane & 1) * side,
        cube[1] + (lane >> 1 & 1) * side,
        cube[2] + (lane >> 2) * side,
    )
    seen = (lane < 8) & (x < lattice.cells[0]) & (y < lattice.cells[1]) & (z < lattice.cells[2])
    half = as_floats(side - 1) * 0.5
    u = moved(lattice.camera_from_cell, (x + half, y + half, z + half))
    box, on_tile = _blocks_painted(job, lattice, state, u, half)
    seen = seen & on_tile & cube_in_shell(lens, lattice, u, half)
    for plane in range(job.camera.plane_count):
        seen = seen & cube_survives(job.camera, lattice, plane, u, half)
    children = mask_bits(seen)
    if children == 0:
        return

    spill = state + SPILL
    slab = (cube_nearest(lens, lattice, u, half) - job.nearest) * job.buckets_per_unit / SLAB
    store(spill + _SLAB, truncated(clamp(slab, state[SLAB_NOW], job.slab_count - 1)))
    store(spill + _BOX, box)
    for axis, first in enumerate((x, y, z)):
        low, high = cube_blocks(lattice, axis, as_floats(first), side, source.levels[1 + axis])
        store(spill + (_BLOCKS + 2 * axis * LANES), truncated(low))
        store(spill + (_BLOCKS + (2 * axis + 1) * LANES), truncated(high))
    while children:
        child = lowest_bit(children)
        children &= children - 1
        if not is_open(state, spill[_BOX + child]):
            continue
        peak = _peak(source, spill + (_BLOCKS + child))
        if peak:
            place = spill[_SLAB + child]
            if job.camera.takes_maximum:  # The highest first, so that they hide the rest.
                place = max(PEAK_STEPS - peak, state[SLAB_NOW])
            i, j = cube[0] + (child & 1) * side, cube[1] + (child >> 1 & 1) * side
            fields = i, j, cube[2] + (child >> 2) * side, cube[SOURCE], level, spill[_BOX + child]
            push_cube(job, tile, place, fields)


@inlined
def _blocks_painted(
    job: VolumeJob, lattice: Lattice, state: Ints, u: Real3, half: Real
) -> tuple[Real, Mask]:
    x0, x1 = _pixels_painted(job, lattice, u, half, 0, state[LEFT])
    y0, y1 = _pixels_painted(job, lattice, u, half, 1, state[TOP])
    return x0 >> 2 | x1 >> 2 << 4 | y0 >> 2 << 8 | y1 >> 2 << 12, (x0 <= x1) & (y0 <= y1)


@inlined
def _pixels_painted(
    job: VolumeJob, lattice: Lattice, u: Real3, half: Real, axis: int, start: int
) -> Real2:
    low, high = cube_span(job.camera.lens, lattice, u, half, axis, as_floats(start + TILE // 2))
    low, high = clamp(low, -TILE, TILE), clamp(high, -TILE, TILE)
    return pixel_span(0.5 * (low + high + TILE), 0.5 * (high - low), TILE)


@inlined
def _peak(source: Source, span: Ints) -> int:
    """The highest entry of the pyramid in a box, at the level where it is at most 4 blocks wide."""
    x0, x1, y0, y1 = span[0], span[LANES], span[2 * LANES], span[3 * LANES]
    z0, z1 = span[4 * LANES], span[5 * LANES]
    level = 0
    while max(x1 - x0, y1 - y0, z1 - z0) > 3:
        x0, x1, y0, y1, z0, z1 = x0 >> 1, x1 >> 1, y0 >> 1, y1 >> 1, z0 >> 1, z1 >> 1
        level += 1
    start, width, height = (
        source.levels[4 * level],
        source.levels[4 * level + 1],
        source.levels[4 * level + 2],
    )
    peaks = as_ints(0)
    for z in range(z0, z1 + 1):
        for y in range(4):
            row = start + (z * height + min(y0 + y, y1)) * width
            peaks = maximum(peaks, load(source.peaks + (row + x0)))
    return largest(where(lane_numbers() <= x1 - x0, peaks, 0))

"""Filling in the records from which kernels are made."""

import numpy as np

from ewa_cli.maths.lattices import HEADLIGHT, NO_LIGHT, STUDIO_LIGHT, Lattice, VolumeView
from ewa_cli.maths.projection import Lens
from ewa_cli.volumes.grid import Grid
from ewa_cli.volumes.medium import Medium
from ewa_cli.volumes.modes import MODES
from ewa_cli.volumes.pitch import Shell

_MOST_VOXEL_STEP = 1.6  # Wider apart, kernels would miss voxels, so they sample a reduced grid.
_SURFACE_DEPTH = 1.5  # The optical depth of one cell inside an isosurface.
_LIGHTS = {"none": NO_LIGHT, "head": HEADLIGHT, "studio": STUDIO_LIGHT}


def make_view(
    medium: Medium, camera_from_world: np.ndarray, lens: Lens, paints_depth: bool
) -> VolumeView:
    """`camera_from_world` is 4×4, and also scales to the field's unit."""
    look, classes = medium.look, medium.classes
    is_projection = MODES[look.mode].is_projection
    world_from_camera = np.linalg.inv(camera_from_world)
    planes = medium.planes @ world_from_camera / medium.field.unit
    is_seen = planes[:, 2] < 0 if lens.parallel else planes[:, 3] > 0
    view = VolumeView(
        lens=lens,
        level_scale=classes.level_scale,
        level_shift=classes.level_shift,
        gradient_scale=classes.gradient_scale,
        edge_gradient=medium.edge_gradient,
        erosion=MODES[look.mode].erosion,
        light=NO_LIGHT if is_projection or paints_depth else _LIGHTS[look.light],
        takes_maximum=look.mode == "mip",
        uses_palette=is_projection and not paints_depth,
        paints_depth=paints_depth,
        world_unit=medium.field.unit,
        clear_enough=MODES[look.mode].clear_enough,
        plane_count=len(planes),
        planes=tuple(np.c_[planes, is_seen].flat),
    )
    if view.light == STUDIO_LIGHT:
        ambient = medium.ambient
        view.ambient_from_camera = tuple((ambient.ambient_from_world @ world_from_camera)[:3].flat)
        view.ambient_size = ambient.shares.shape[::-1]
    return view


def make_lattice(
    medium: Medium, camera_from_world: np.ndarray, layer: int, shell: Shell
) -> tuple[Lattice, Grid]:
    """A lattice along the voxels' own axes, centred on the volume, and the grid that it samples."""
    field, look = medium.field, medium.look
    extent = np.array(field.grid.size) - 1
    step = np.minimum(shell.pitch * field.unit / field.spacing, extent)
    cells = 2 * np.ceil(extent / step / 2).astype(int)
    first = extent / 2 - (cells - 1) / 2 * step
    halvings = np.ceil(np.log2(step / _MOST_VOXEL_STEP)).clip(0, np.floor(np.log2(extent)))
    factors = 2 ** halvings.astype(int)
    grid = medium.grid(tuple(map(int, factors)))

    camera_from_voxel = (camera_from_world @ field.world_from_voxel)[:3]
    axes = camera_from_voxel[:, :3]
    from_slope = np.linalg.inv(axes * factors).T * medium.classes.level_scale
    extinctions = medium.layers[layer].extinctions
    # A surface is as hard as the lattice can hold: opaque within a few kernels.
    hardness = _SURFACE_DEPTH / shell.pitch * look.opacity if look.mode == "iso" else 1
    cell_depth = medium.layers[layer].typical_extinction * hardness * shell.pitch
    opaqueness = 1 if look.mode == "mip" else np.clip(4 * cell_depth - 1, 0, 1)
    inset = np.minimum(MODES[look.mode].inset * opaqueness, 0.005 * cells)  # A thin slab stays.
    lattice = Lattice(
        camera_from_cell=tuple(np.c_[axes * step, camera_from_voxel @ [*first, 1]].flat),
        camera_from_slope=tuple(np.c_[from_slope, np.zeros(3)].flat),
        cells=tuple(cells),
        box_low=tuple(inset - first / step),
        box_high=tuple((extent - first) / step - inset),
        voxels=grid.size,
        first_voxel=tuple((first + 0.5) / factors - 0.5),
        voxel_step=tuple(step / factors),
        first_block=tuple(first / field.block),
        block_step=tuple(step / field.block),
        pitch=shell.pitch,
        cell_volume=abs(np.linalg.det(axes * step)),
        hardness=hardness,
        opaqueness=opaqueness,
        layer=layer,
        extinction_below=extinctions[0],
        extinction_above=extinctions[-1],
        shell_start=shell.start,
        shell_end=shell.end,
    )
    return lattice, grid

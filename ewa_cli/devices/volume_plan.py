"""Everything that a device needs to know to draw one shot of a volume."""

from dataclasses import dataclass

import numpy as np

from ewa_cli.devices.canvas import Canvas, plan_canvas
from ewa_cli.maths.lattices import PALETTE, PALETTE_SIZE, Lattice, VolumeView
from ewa_cli.maths.pixels import luminance
from ewa_cli.model.shot import Pixels, Shot
from ewa_cli.volumes.grid import Grid
from ewa_cli.volumes.lattices import make_lattice, make_view
from ewa_cli.volumes.medium import Medium
from ewa_cli.volumes.pitch import Shell, choose_pitch

_LOW_PASS = 0.02  # The kernels are matched to the canvas already, and any blur fattens them.


@dataclass(frozen=True, eq=False)
class VolumePlan:
    """One frame's records.

    Attributes:
        grids: the one that each lattice samples.
        distances: bounds on the distance of every kernel.
    """

    view: VolumeView
    canvas: Canvas
    lattices: list[Lattice]
    grids: list[Grid]
    tables: np.ndarray
    distances: tuple[float, float]


def plan_volume(medium: Medium, shot: Shot) -> VolumePlan:
    camera, field = shot.camera, medium.field
    shells, scale = choose_pitch(medium, camera)
    canvas = plan_canvas(shot, scale, _LOW_PASS)
    if camera.parallel:
        canvas.lens.fx *= field.unit
        canvas.lens.fy *= field.unit
    rotation = camera.world_from_camera.T / field.unit
    camera_from_world = np.vstack([np.c_[rotation, -rotation @ camera.position], [0, 0, 0, 1]])
    view = make_view(medium, camera_from_world, canvas.lens, shot.pixels == Pixels.DEPTH)

    lattices, grids = [], []
    for number, layer in enumerate(medium.layers):
        for shell in shells:
            spaced = Shell(shell.pitch * layer.spacing, shell.start, shell.end)
            lattice, grid = make_lattice(medium, camera_from_world, number, spaced)
            lattices.append(lattice)
            grids.append(grid)

    centre = rotation @ (medium.ball[0] - camera.position)
    radius = medium.ball[1] / field.unit + max((lattice.pitch for lattice in lattices), default=0)
    middle = centre[2] if camera.parallel else np.linalg.norm(centre)
    distances = max(middle - radius, 0), max(middle * (1 + 1e-6) + radius, 1)
    return VolumePlan(view, canvas, lattices, grids, _tables(medium, shot), distances)


def _tables(medium: Medium, shot: Shot) -> np.ndarray:
    """White projections turn black on a light background, where they would not be seen."""
    look = medium.look
    is_plain_ramp = look.preset == "auto" and not look.transfer
    is_white = look.mode == "xray" or (look.mode == "mip" and is_plain_ramp)
    on_light = shot.pixels in (Pixels.RGB, Pixels.YUV) and luminance(shot.background) > 0.5
    if not (is_white and on_light and look.colormap is None):
        return medium.tables
    tables = medium.tables.copy()
    tables[PALETTE : PALETTE + 3 * PALETTE_SIZE] = 0
    return tables

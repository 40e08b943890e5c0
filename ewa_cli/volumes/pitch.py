"""How far apart the kernels stand for one camera, and how fine a canvas they need."""

import math
from dataclasses import dataclass

import numpy as np

from ewa_cli.model.camera import Camera
from ewa_cli.volumes.medium import Medium

DETAIL = {"low": 0.6, "normal": 1.0, "high": 1.6}  # Kernels per length.
PITCH_PIXELS = 1.9
CANVAS_PITCH = 1.25
FAINT_FACTOR = 2
KNEES = {"composite": 0.28, "iso": 0.15, "mip": 0.5, "xray": 1.2}
_FULL_SIDE = 1024
_SMALL_PICTURE_PITCH = 0.5
_SHELL_DEPTH = 1.8
_MOST_SUPERSAMPLING = 8
_ENDLESS = 1e30


@dataclass(frozen=True)
class Shell:
    """The distances at which one pitch serves. All three are in the field's typical voxels."""

    pitch: float
    start: float = 1 / _ENDLESS
    end: float = _ENDLESS


def choose_pitch(medium: Medium, camera: Camera) -> tuple[list[Shell], float]:
    """The dense layer's shells, nearest first, and the canvas pixels along each of the picture's.

    The pitch varies smoothly with the camera, so that nothing pops in an orbit.
    """
    field = medium.field
    radius = field.diagonal / field.unit / 2
    centre = field.world_from_voxel[:3] @ [*(np.array(field.grid.size) - 1) / 2, 1]
    distance = float(np.linalg.norm(centre - camera.position)) / field.unit
    focal = math.sqrt(camera.fx * camera.fy)

    def pixel_at(reach: float) -> float:
        return 1 / (focal * field.unit) if camera.parallel else reach / focal

    smallness = min(1.0, math.sqrt(camera.width * camera.height) / _FULL_SIDE)
    detail = DETAIL[medium.look.detail]

    def pitch_at(reach: float) -> float:
        wanted = PITCH_PIXELS * pixel_at(reach)
        # Wide kernels fatten dense matter, so a small picture is drawn finer and averaged.
        wanted = min(wanted, max(_SMALL_PICTURE_PITCH, wanted * smallness))
        wanted = max(wanted, CANVAS_PITCH * pixel_at(reach) / _MOST_SUPERSAMPLING)
        # Once a voxel spans many pixels, finer kernels show less and less that is new.
        knee = KNEES[medium.look.mode]
        return max(wanted, math.sqrt(wanted * knee), knee / 3) / detail

    front = max(distance - 0.5 * radius, 0.0)
    pitch = min(pitch_at(front), radius)
    typical = max(front, 0.5 * radius)
    coarsening = FAINT_FACTOR if medium.layers and medium.layers[0].is_faint else 1
    scale = _canvas_scale(CANVAS_PITCH * pixel_at(typical) / (coarsening * pitch_at(typical)))
    if camera.parallel:
        return [Shell(pitch)], scale

    shells, start = [], 1 / _ENDLESS
    end = _SHELL_DEPTH * max(front, pitch * focal * scale / CANVAS_PITCH)
    while end < distance + radius:
        shells.append(Shell(pitch, start, end))
        pitch, start, end = 2 * pitch, end, 2 * end
    return [*shells, Shell(pitch, start)], scale


def _canvas_scale(wanted: float) -> float:
    """A whole number, or sixteenths."""
    if wanted > 1.15:
        return min(math.ceil(wanted - 0.15), _MOST_SUPERSAMPLING)
    return 1 if wanted > 0.9 else max(1, math.floor(wanted * 16 + 0.25)) / 16

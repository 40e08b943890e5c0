"""Random scenes about the origin, and a camera that sees the unit cube."""

import numpy as np

from ewa_cli.model.camera import Camera
from ewa_cli.model.gaussians import Gaussians, Scene


def camera(width, height, distance=4.0, turn=0.0, parallel=False):
    cos, sin = np.cos(turn), np.sin(turn)
    axes = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    focal = 0.4 * height if parallel else 1.4 * height
    position = -distance * axes[:, 2]
    return Camera(position, axes, focal, focal, width / 2, height / 2, width, height, parallel)


def cloud(rng, count, spread=1.0, scales=(0.005, 0.2), opacities=(0.0, 1.0), degree=0):
    rotations = rng.normal(size=(count, 4))
    arrays = (
        rng.uniform(-1, 1, (count, 3)) * spread,
        np.exp(rng.uniform(*np.log(scales), (count, 3))),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        rng.uniform(*opacities, count),
        rng.uniform(-1, 1, (count, (degree + 1) ** 2, 3)) * (1.5 / (degree + 1)),
    )
    return Scene(Gaussians(*(array.astype(np.float32) for array in arrays)))

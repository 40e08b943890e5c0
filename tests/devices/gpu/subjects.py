"""Random scenes and a volume about the origin, and a camera that sees the unit cube."""

import numpy as np

from ewa_cli.model.camera import Camera
from ewa_cli.model.gaussians import Gaussians, Scene
from ewa_cli.model.volume import TransferFunction, Volume

COLOURS = np.array([[0, 0.2, 0.4, 1], [100, 1, 0.3, 0.2], [200, 1, 1, 0.8]])
CURVES = TransferFunction(COLOURS, np.array([[20, 0], [40, 0.03], [110, 0.03], [150, 0.99]]), 0.2)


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


def blobs(dtype=np.int16, shape=(15, 22, 25)):
    """Dense balls in a haze, within the unit cube, on a sheared grid."""
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
    values = 60 * np.clip(2 - 2 * (x * x + y * y + z * z), 0, 1)
    for cx, cy, cz in (0.4, 0.2, 0.1), (-0.3, -0.4, -0.3), (-0.2, 0.5, 0.4):
        values += 170 * np.exp(-((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2) / 0.08)
    world_from_voxel = np.diag([*(2 / (np.array(shape[::-1]) - 1)), 1])
    world_from_voxel[:3, 3] = -1
    world_from_voxel[0, 2] = 0.01
    return Volume(values.clip(0, 255).astype(dtype), world_from_voxel)

"""Point sets with a known subject, and where a camera sees them."""

import numpy as np

from ewa_cli.model.gaussians import SH_DC, Gaussians


def cloud(points, size=0.005, colour=(1.0, 1.0, 1.0), opacity=0.9, **facts):
    count = len(points)

    def rows(value, *shape):
        return np.ascontiguousarray(np.broadcast_to(value, (count, *shape)), np.float32)

    dc = (np.reshape(colour, (-1, 1, 3)) - 0.5) / SH_DC
    scales = rows(np.reshape(size, (-1, 1)), 3)
    return Gaussians(
        rows(points, 3), scales, rows([1, 0, 0, 0], 4), rows(opacity), rows(dc, 1, 3), **facts
    )


def sphere(rng, count, radius=1.0):
    directions = rng.normal(size=(count, 3))
    return radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)


def in_frame(camera, points):
    """Where the points land, from -1 to 1 across the picture. All must be before the camera."""
    seen = (np.asarray(points) - camera.position) @ camera.world_from_camera
    assert (seen[:, 2] > 0).all()
    flat = seen[:, :2] if camera.parallel else seen[:, :2] / seen[:, 2:]
    pixels = flat * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    return 2 * pixels / (camera.width, camera.height) - 1

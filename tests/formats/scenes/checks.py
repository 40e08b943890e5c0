"""Comparisons of Gaussians, by the formats' definitions."""

import numpy as np
from scipy.spatial.transform import Rotation

from ewa_cli.maths.harmonics import sh_colour

ARRAYS = ("positions", "scales", "rotations", "opacities", "sh")


def assert_valid(gaussians):
    """What devices rely on."""
    count = len(gaussians)
    shapes = (3,), (3,), (4,), (), ((gaussians.sh_degree + 1) ** 2, 3)
    for name, shape in zip(ARRAYS, shapes, strict=True):
        array = getattr(gaussians, name)
        assert (array.shape, array.dtype) == ((count, *shape), np.float32)
        assert array.flags.c_contiguous and np.isfinite(array).all()
    assert count and gaussians.sh_degree <= 3 and np.isfinite(gaussians.origin).all()
    assert gaussians.scales.min() >= 0 and gaussians.opacities.min() >= 0
    np.testing.assert_allclose(np.linalg.norm(gaussians.rotations, axis=1), 1, atol=1e-5)


def assert_close(found, expected, rows=slice(None), **tolerances):
    """Tolerances are by array: relative for scales, absolute for the others."""
    assert_valid(found)
    for name in ARRAYS:
        ours, theirs = getattr(found, name)[rows], getattr(expected, name)
        if name == "positions":
            ours, theirs = ours + found.origin, theirs + expected.origin
        elif name == "scales":
            ours, theirs = np.log(ours + 1e-15), np.log(theirs + 1e-15)
        elif name == "rotations":
            ours = ours * np.sign((ours * theirs).sum(axis=1, keepdims=True))
        np.testing.assert_allclose(ours, theirs, 0, tolerances.get(name, 3e-6), err_msg=name)


def axes_of(gaussians):
    return Rotation.from_quat(gaussians.rotations, scalar_first=True).as_matrix()


def covariances(gaussians):
    axes = axes_of(gaussians) * gaussians.scales[:, None]
    return axes @ axes.transpose(0, 2, 1)


def colours_along(gaussians, direction):
    coefficients = gaussians.sh.reshape(len(gaussians), -1).T
    unit = np.divide(direction, np.linalg.norm(direction))
    return np.array(sh_colour(coefficients, gaussians.sh_degree, unit)).T


def codes(result):
    return [notice.code for notice in result.notices]

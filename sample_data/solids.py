"""Solids on the phantom's voxel grid, as signed distances in millimetres: negative inside."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial import KDTree

SPACING = 1.5
SIZE = (112, 146, 156)
FIRST_VOXEL = (-SPACING * (SIZE[0] - 1) / 2, -119.0, -106.0)  # Symmetric about x = 0.
SHAPE = SIZE[::-1]
X, Y, Z = (
    (first + SPACING * index).astype(np.float32)
    for first, index in zip(FIRST_VOXEL, np.indices(SHAPE, sparse=True)[::-1], strict=True)
)
SIDE = np.abs(X)  # Whatever is built on this is mirrored.


def union(*solids: np.ndarray, blend: float = 0.0) -> np.ndarray:
    """Joined, with fillets about `blend` wide."""

    def join(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        fillet = np.maximum(blend - np.abs(a - b), 0) ** 2 / (4 * blend) if blend else 0
        return np.minimum(a, b) - fillet

    return reduce(join, solids)


def common(*solids: np.ndarray, blend: float = 0.0) -> np.ndarray:
    return -union(*(-solid for solid in solids), blend=blend)


def carve(solid: np.ndarray, *holes: np.ndarray, blend: float = 0.0) -> np.ndarray:
    return -union(-solid, *holes, blend=blend)


def softened(solid: np.ndarray, width: float) -> np.ndarray:
    return gaussian_filter(solid, width / SPACING, mode="nearest")


def mirrored(solid: np.ndarray) -> np.ndarray:
    return np.minimum(solid, solid[..., ::-1])


def moved_back(solid: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Sheared along y."""
    k, j, i = np.indices(SHAPE, np.float32)
    places = [k, j - shift / SPACING, i]
    return map_coordinates(np.broadcast_to(solid, SHAPE), places, order=1, mode="nearest")


def ellipsoid(centre: Sequence[float], radii: Sequence[float], x: np.ndarray = SIDE) -> np.ndarray:
    """A mirrored pair, unless `x` is `X`."""
    parts = [((at - c) / r) ** 2 + 1e-9 for at, c, r in zip((x, Y, Z), centre, radii, strict=True)]
    level = np.sqrt(sum(parts))
    return level * (level - 1) / np.sqrt(sum(p / r**2 for p, r in zip(parts, radii, strict=True)))


def spline(knots: ArrayLike, steps: int, closed: bool = False) -> np.ndarray:
    """`steps` points for each span of a smooth curve."""
    points = np.array(knots, float)
    points = np.vstack([points, points[0]]) if closed else points
    along = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=1) ** 0.5])
    curve = CubicSpline(along, points, bc_type="periodic" if closed else "natural")
    return curve(np.linspace(0, along[-1], steps * (len(points) - 1) + 1))


def tubes(*paths: ArrayLike, reach: float = 16.0) -> np.ndarray:
    """Through knots of x, y, z and radius. Distances stop growing at `reach`."""
    solid = np.full(SHAPE, reach, np.float32)
    for start, end in (pair for path in paths for pair in pairwise(spline(path, 4))):
        margin = reach + max(start[3], end[3])
        corners = np.minimum(start, end)[:3] - margin, np.maximum(start, end)[:3] + margin
        i, j, k = map(slice, *np.maximum(np.ceil(voxel_at(np.array(corners))), 0).astype(int))
        offsets = X[..., i] - start[0], Y[:, j] - start[1], Z[k] - start[2]
        step = end - start
        pairs = list(zip(offsets, step[:3], strict=True))
        length = np.linalg.norm(step[:3])
        share = sum(o * s for o, s in pairs) / length**2
        gap = np.sqrt(sum((o - share * s) ** 2 for o, s in pairs))
        share = np.clip(share + gap * step[3] / length**2, 0, 1)  # A cone's side leans.
        gap = np.sqrt(sum((o - share * s) ** 2 for o, s in pairs))
        solid[k, j, i] = np.minimum(solid[k, j, i], gap - start[3] - share * step[3])
    return solid


def sheet(u: np.ndarray, v: np.ndarray, knots: ArrayLike, closed: bool = False) -> np.ndarray:
    """The distance from a plane curve, drawn out along the third axis."""
    places = np.stack(np.broadcast_arrays(u, v), axis=-1)
    return KDTree(spline(knots, 100, closed)).query(places)[0].astype(np.float32)


def prism(u: np.ndarray, v: np.ndarray, knots: ArrayLike) -> np.ndarray:
    """What a closed plane curve encloses, drawn out along the third axis."""
    corners = spline(knots, 100, closed=True) @ [1, 1j]
    windings = sum(np.angle((b - u - 1j * v) / (a - u - 1j * v)) for a, b in pairwise(corners))
    distance = sheet(u, v, knots, closed=True)
    return np.where(np.abs(windings) > np.pi, -distance, distance)


def ripples(seed: int, width: float) -> np.ndarray:
    """Smooth noise of unit variance, with features about `width` across."""
    white = np.random.default_rng(seed).standard_normal(SHAPE, np.float32)
    smooth = gaussian_filter(white, width / 2 / SPACING, mode="wrap")
    return smooth / smooth.std()


def voxel_at(points: np.ndarray) -> np.ndarray:
    """The fractional i, j, k of points in the world."""
    return (points - FIRST_VOXEL) / SPACING

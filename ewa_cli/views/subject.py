"""Tell a scene's subject from its floaters, sky and surroundings.

Every test compares lengths of the scene with each other, so its units do not matter.
"""

import math

import numpy as np

from ewa_cli.model.gaussians import Gaussians
from ewa_cli.views.vectors import usual_front

_SAMPLES = 16_384
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_SECTORS = 12


def sample(gaussians: Gaussians) -> tuple[np.ndarray, np.ndarray]:
    """The world centres and the radii of an even sample of the visible Gaussians."""
    count = len(gaussians)
    rows = np.arange(min(count, _SAMPLES))
    if count > _SAMPLES:  # A stride could fall in step with the file's order; this cannot.
        rows = np.sort((rows * _GOLDEN_RATIO % 1 * count).astype(np.intp))
    opacities = gaussians.opacities[rows]
    rows = rows[opacities >= 0.2 * _quantile(opacities, 0.9)]
    radii = 2.5 * gaussians.scales[rows].max(axis=1).astype(float)
    return gaussians.positions[rows] + gaussians.origin, np.minimum(radii, _quantile(radii, 0.8))


def find_subject(
    points: np.ndarray, up: np.ndarray, may_be_surrounded: bool
) -> tuple[np.ndarray, float]:
    """Return which points are the subject, and how far from it a camera may go."""
    everything = np.ones(len(points), bool)
    centre = _median(points)
    spread = _quantile(_distances(points, centre), 0.75)
    if len(points) < 50 or spread == 0:
        return everything, math.inf
    if may_be_surrounded:
        for middle in (centre, _densest(points, spread / 3)):
            if found := _within_surroundings(points - middle, up):
                core, reach = found
                core[core] = find_subject(points[core], up, may_be_surrounded=False)[0]
                return core, reach
    return _without_floaters(points - centre, spread), math.inf


def _without_floaters(offsets: np.ndarray, spread: float) -> np.ndarray:
    """Drop outlying points that are alone, then whatever lies beyond an empty shell."""
    distances = np.linalg.norm(offsets, axis=1)
    kept = (distances < 1.5 * spread) | (_crowding(offsets, spread / 2) > 1 + len(offsets) // 4000)
    outer = np.sort(distances[kept])[int(0.95 * kept.sum()) :]
    gaps = np.flatnonzero(outer[1:] > outer[:-1] + 0.5 * spread)
    return kept & (distances <= outer[gaps[0]]) if len(gaps) else kept


def _within_surroundings(offsets: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Look for a core at the origin, with a thin layer around it and more beyond on all sides."""
    distances = np.linalg.norm(offsets, axis=1)
    ordered = np.sort(distances)
    inside = (np.linspace(0.04, 0.9, 44) * len(ordered)).astype(int)
    within_twice = np.searchsorted(ordered, 2 * ordered[inside], side="right")
    layer = (within_twice - inside) / inside
    candidates = np.flatnonzero((layer < 0.6) & (within_twice < 0.92 * len(ordered)))
    if not len(candidates):
        return None
    radius = ordered[inside[candidates[np.argmin(layer[candidates])]]]
    beyond = distances > 2 * radius
    front = usual_front(up)
    bearings = np.arctan2(offsets[beyond] @ front, offsets[beyond] @ np.cross(up, front))
    sectors = np.histogram(bearings, _SECTORS, (-math.pi, math.pi))[0]
    if radius == 0 or np.mean(sectors > 0.1 * sectors.mean()) < 0.7:
        return None
    return distances <= 1.25 * radius, 0.8 * _quantile(distances[beyond], 0.25)


def _crowding(points: np.ndarray, cell: float) -> np.ndarray:
    """How many points share each point's cell of a grid."""
    cells = np.clip(points / cell, -1e5, 1e5).round().astype(np.int64) @ [1, 1 << 20, 1 << 40]
    ordered = np.sort(cells)
    return np.searchsorted(ordered, cells, "right") - np.searchsorted(ordered, cells, "left")


def _densest(points: np.ndarray, cell: float) -> np.ndarray:
    crowded = points[np.argmax(_crowding(points - points[0], cell))]
    return _median(points[_distances(points, crowded) <= 2 * cell])


def _distances(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points - centre, axis=1)


def _median(points: np.ndarray) -> np.ndarray:
    return np.array([_quantile(column, 0.5) for column in points.T])


def _quantile(values: np.ndarray, share: float) -> float:
    """NumPy's own imports `numpy.ma`, which takes longer than all the work here."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])

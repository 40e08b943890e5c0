"""What kind of data a field holds, judged from a sample of its values."""

import math
from dataclasses import dataclass

import numpy as np

from ewa_cli.volumes.field import Field

_AIR = (-1100, -850)  # Hounsfield units.
_TISSUE = (-200, 200)
_BONE = 300
_BINS = 256
_SHARP_VOXELS = 4.5  # An edge is sharp up to this width, or this share of the diagonal.
_SHARP_SHARE = 0.02


@dataclass(frozen=True)
class Survey:
    """Real values, robust to padding and outliers.

    Attributes:
        background: the value of the space around the object.
        threshold: the value that best parts the object from that space.
        top: a high value within the object.
        is_solid: the object has an edge; otherwise it thins out like a cloud.
    """

    background: float
    threshold: float
    top: float
    is_solid: bool = True
    is_hounsfield: bool = False
    has_bone: bool = False
    is_mr: bool = False


def survey(field: Field, modality: str | None) -> Survey:
    sample = np.sort(field.real(field.grid.sample()), None)
    sample = sample[sample >= field.least - 1e-4 * (field.most - field.least)]
    if sample.size == 0 or sample[0] == sample[-1]:  # Whatever differs fell between the samples.
        low = field.least if field.most > field.least else field.least - max(1, abs(field.least))
        return Survey(low, (low + field.most) / 2, field.most)

    def share(low: float, high: float) -> float:
        return float(np.diff(np.searchsorted(sample, [low, high]))[0] / sample.size)

    body = share(_AIR[1], np.inf)
    looks_like_ct = share(*_AIR) > 0.02 and share(*_TISSUE) > 0.1 * body > 0
    is_hounsfield = modality in (None, "CT") and looks_like_ct
    is_hounsfield |= modality == "CT" and bool(sample[0] < _TISSUE[0]) and body > 0
    has_bone = share(_BONE, np.inf) > 0.01 * body

    sample = sample.clip(-1000) if is_hounsfield else _without_padding(sample)
    top = _top(sample)
    low = next(value for value in (sample[sample.size // 500], sample[0]) if value < top)
    counts, edges = np.histogram((sample.clip(low, top) - low) / (top - low), _BINS, (0, 1))
    cut = _otsu(counts)
    threshold = float(low + edges[cut] * (top - low))
    background = float(np.median(sample[sample <= threshold]))
    is_solid = modality in ("CT", "MR") or (
        _has_valley(counts, cut) and _has_sharp_edge(field, background, threshold)
    )
    step = 10.0 ** math.floor(math.log10((top - low) / 1000))  # Tidy enough to print as flags.
    background, threshold, top = (
        float(f"{round(value / step) * step:.12g}") for value in (background, threshold, top)
    )
    return Survey(background, threshold, top, is_solid, is_hounsfield, has_bone, modality == "MR")


def _without_padding(sample: np.ndarray) -> np.ndarray:
    """Drop a constant at either end that stands further from the rest than their own range."""
    inner = sample[(sample > sample[0]) & (sample < sample[-1])]
    if inner.size < 0.1 * sample.size or inner[0] == inner[-1]:
        return sample
    span = inner[-1] - inner[0]
    return sample[(sample >= inner[0] - span) & (sample <= inner[-1] + span)]


def _top(sample: np.ndarray) -> float:
    """Nearly the highest value, however little of the volume the object fills."""
    above = sample[sample > sample[sample.size // 2]]
    return float(above[int(0.995 * (above.size - 1))] if above.size else sample[-1])


def _otsu(counts: np.ndarray) -> int:
    """The bin edge that leaves the most variance between its two sides."""
    shares = counts / counts.sum()
    weight, moment = shares.cumsum()[:-1], (shares * np.arange(len(counts))).cumsum()
    between = (moment[-1] * weight - moment[:-1]) ** 2 / np.maximum(weight * (1 - weight), 1e-12)
    best = np.flatnonzero(between >= between.max() * (1 - 1e-9))
    return int(best[len(best) // 2]) + 1


def _has_valley(counts: np.ndarray, cut: int) -> bool:
    """Whether fewer voxels lie near the threshold than in the object's bulk."""
    smooth = np.convolve(counts, np.ones(15), "same")
    return bool(smooth[cut:].max() > 1.25 * smooth[cut // 2 : cut + 1].min())


def _has_sharp_edge(field: Field, background: float, threshold: float) -> bool:
    """Judged by how much the values change within the blocks that the threshold crosses."""
    level = (threshold - field.intercept) / field.slope
    least, most = (bound[::2, ::2] for bound in (field.block_least, field.block_most))
    crossed = (least < level) & (most >= level)
    if not crossed.any():
        return True
    change = field.slope * np.median(most[crossed].astype(float) - least[crossed])
    length = 1.5 * np.mean(field.block * field.spacing)  # A cube's mean width.
    width = 2 * (threshold - background) * length / change
    return bool(
        width < max(_SHARP_VOXELS * field.unit, _SHARP_SHARE * field.diagonal, 1.2 * length)
    )

"""What kind of data a field holds, judged from a sample of its values."""

from dataclasses import dataclass

import numpy as np

from ewa_cli.volumes.grid import Field

_AIR = (-1100, -850)  # Hounsfield units.
_TISSUE = (-200, 200)
_BONE = 300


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
    is_solid: bool
    is_hounsfield: bool
    has_bone: bool


def survey(field: Field, modality: str | None) -> Survey:
    sample = field.real(field.grid.sample()).ravel()
    sample = np.sort(sample[sample >= field.least - 1e-4 * (field.most - field.least)])
    if sample.size == 0 or sample[0] == sample[-1]:  # All that differs fell between the samples.
        low = field.least if field.most > field.least else field.least - 1
        return Survey(low, (low + field.most) / 2, field.most, True, False, False)

    def share(low: float, high: float) -> float:
        return float(np.diff(np.searchsorted(sample, [low, high]))[0] / sample.size)

    body = share(_AIR[1], np.inf)
    looks_like_ct = share(*_AIR) > 0.02 and share(*_TISSUE) > 0.1 * body > 0
    is_hounsfield = modality in (None, "CT") and looks_like_ct
    is_hounsfield |= modality == "CT" and sample[0] < _TISSUE[0]
    has_bone = share(_BONE, np.inf) > 0.01 * body
    if is_hounsfield:
        sample = sample.clip(-1000)
    else:
        sample = _without_padding(sample)
    low, top = sample[sample.size // 500], _top(sample)
    counts, edges = np.histogram(sample.clip(low, top), 256, (low, top))
    cut = _otsu(counts)
    background = float(np.median(sample[sample <= edges[cut]]))
    # An edge leaves a valley: fewer voxels near the threshold than in the object's bulk.
    smooth = np.convolve(counts[:-1], np.ones(15), "same")
    valley = smooth[cut // 2 : cut + 1].min()
    is_solid = bool(smooth[cut:].max(initial=0) > 1.25 * valley) or modality in ("CT", "MR")
    return Survey(
        background, float(edges[cut]), float(top), is_solid, bool(is_hounsfield), has_bone
    )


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

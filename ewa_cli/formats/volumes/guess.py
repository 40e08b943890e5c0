"""Find the type and shape of bare samples from how they resemble their neighbours.

In a real volume a sample is like the next one, the one a row on and the one a slice on. So the
mean difference between samples dips at a lag of one row, and again at a lag of one slice.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from ewa_cli.formats.volumes.file import ReadOptions
from ewa_cli.formats.volumes.layout import sample_type
from ewa_cli.model.limits import MAX_VOLUME_SIDE

Shape = tuple[int, int, int]

_LEAST_SIDE = 3
_LEAST_SAMPLES = 512  # Fewer can dip by chance.
_RUN = 32  # Samples are probed in runs, which is kind to caches and disks.
_RUN_COUNT = 2048
_DIP = 0.9  # A row or a slice must match this much better than any part of one.
_DRIFT = 1.15  # A slice may match better one row off, as under a tilted gantry, but not by more.
_CLEAR_LEAD = 1.03


def guess_readings(data: np.ndarray, known: ReadOptions) -> tuple[list[ReadOptions], bool]:
    """The likeliest ways to complete the options for these bytes, and if the first clearly wins."""
    if known.dtype:
        width = sample_type(known.dtype).itemsize
    elif known.shape:
        width = len(data) // max(math.prod(known.shape), 1)
    else:
        width = _sample_width(data)
    if width not in (1, 2, 4, 8) or len(data) % width or len(data) < 8 * width:
        return [], False
    dtype = _sample_type(data, width, known)
    typed = replace(known, dtype=dtype.name, endian="big" if dtype.str[0] == ">" else "little")
    if known.shape:
        return [typed], len(data) == width * math.prod(known.shape)
    shapes, is_clear = _shapes(data.view(dtype))
    return [replace(typed, shape=shape) for shape in shapes[:3]], is_clear


def _probe(samples: np.ndarray) -> np.ndarray:
    """Ascending indices of runs of samples, where they vary if they are mostly blank."""
    if len(samples) <= _RUN * _RUN_COUNT:
        return np.arange(len(samples))
    rng = np.random.default_rng(0)
    runs = rng.integers(len(samples) - _RUN, size=(8 * _RUN_COUNT, 1)) + np.arange(_RUN)
    bits = samples.view(f"u{samples.itemsize}")[runs]
    blank = (bits[:, 8:] == bits[:, :-8]).all(axis=1)
    return np.sort(runs[np.argsort(blank, kind="stable")[:_RUN_COUNT]], axis=None)


def _sample_width(data: np.ndarray) -> int:
    """A byte is most like the same byte of the next sample. 3 stands for colour."""
    places = _probe(data)

    def cost(lag: int) -> float:
        steps = data[places].astype(np.int16) - data.take(places + lag, mode="wrap")
        return float(np.log2(1 + np.abs(steps)).sum()) * (1 + 0.01 * lag)  # Ties go to the least.

    return min((width for width in (1, 2, 3, 4, 8) if len(data) % width == 0), key=cost)


def _sample_type(data: np.ndarray, width: int, known: ReadOptions) -> np.dtype:
    samples = data.view(f"<u{width}")
    places = _probe(samples)
    pairs = np.stack([samples[places], samples.take(places + 1, mode="wrap")]).astype(f"<u{width}")

    def cost(order: str) -> float:
        """Bits to code the steps. In the wrong order, the low byte makes every step large."""
        first, second = pairs.view(f"{order}u{width}")
        return float(np.log2(1.0 + np.minimum(first - second, second - first)).sum())

    orders = sorted({"little": "<", "big": ">", None: "<>"}[known.endian], key=cost)
    if width > 2 and (known.dtype or "float").lower().startswith("float"):
        for order in orders:
            if _has_usual_floats(pairs.view(f"{order}f{width}")):
                return np.dtype(f"{order}f{width}")
    if known.dtype:
        return np.dtype(orders[0] + sample_type(known.dtype).str[1:])
    integers = pairs.view(f"{orders[0]}i{width}").astype(np.float64)
    if width > 2 and np.median(np.abs(np.unique(integers))) > 2.0 ** (8 * width - 7):
        return np.dtype(f"{orders[0]}f{width}")  # Too large for counts: floats of unusual size.
    return np.dtype(f"{orders[0]}{'i' if _is_signed(integers, 8 * width) else 'u'}{width}")


def _has_usual_floats(floats: np.ndarray) -> bool:
    # A small integer in the other byte order fills the first byte alone.
    if not (floats.view(floats.dtype.str.replace("f", "u")) << 8).any():
        return False
    sizes = np.abs(np.unique(floats[np.isfinite(floats)]))
    sizes = sizes[sizes > 0]
    return bool(sizes.size and ((sizes > 1e-9) & (sizes < 1e9)).mean() > 0.95)


def _is_signed(pairs: np.ndarray, bits: int) -> bool:
    """Where the top bit changes, are the values passing zero or the middle of the range?"""
    half = 2.0 ** (bits - 1)
    low, high = np.sort(pairs[:, (pairs[0] < 0) != (pairs[1] < 0)], axis=0)
    past_middle = high - low > 1.75 * half
    if bits == 8:  # Bytes are seldom signed, and often jump from 0 to nearly 255.
        past_zero = high - low < 16
        return bool(len(np.unique(low[past_zero])) > 4 and past_zero.sum() > 2 * past_middle.sum())
    past_zero = (high - low < half / 4) & (low != -1)  # -1 may be a saturated sample.
    padding = (low == -half) & (high < half / 4)
    return bool((past_zero | padding).sum() > past_middle.sum())


def _shapes(samples: np.ndarray) -> tuple[list[Shape], bool]:
    """The shapes that fit the count, likeliest first, and whether the first clearly wins."""
    count = len(samples)
    places = _probe(samples)
    finite = samples[places][np.isfinite(samples[places])].astype(np.float64)
    low, high = np.quantile(finite, [0.001, 0.999]) if finite.size else (0.0, 0.0)

    def values(lag: int) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # Signalling NaNs.
            taken = samples.take(places + lag, mode="wrap").astype(np.float64)
        return np.fmin(np.fmax(taken, low), high)  # Tames outliers, and makes NaN the lowest.

    here = values(0)

    @cache
    def difference(lag: int) -> float:
        return float(np.abs(values(lag) - here).mean())

    def dips(side: int, step: int, slack: float) -> bool:
        """Whether `side` steps make a period."""
        at_period = difference(side * step)
        parts = (max(side // share, 1) * step for share in (2, 3))
        beside = ((side + off) * step for off in (-1, 1))
        return all(at_period < _DIP * difference(lag) for lag in parts) and all(
            at_period < slack * difference(lag) for lag in beside
        )

    def mismatch(shape: Shape) -> tuple[float, float]:
        return difference(shape[0]), difference(shape[0] * shape[1])

    sides = [side for side in range(_LEAST_SIDE, MAX_VOLUME_SIDE + 1) if count % side == 0]
    fitting = [
        (x, y, count // (x * y))
        for x in sides
        for y in sides
        if count % (x * y) == 0 and _LEAST_SIDE <= count // (x * y) <= MAX_VOLUME_SIDE
    ]
    with_rows = [shape for shape in fitting if dips(shape[0], 1, 1.0)]
    found = [shape for shape in with_rows if dips(shape[1], shape[0], _DRIFT)]
    if not found or count < _LEAST_SAMPLES:
        return sorted(with_rows or fitting, key=lambda s: (max(s) / min(s), s[0] != s[1])), False
    found.sort(key=lambda shape: sum(mismatch(shape)))
    best = sum(mismatch(found[0]))
    return found, all(sum(mismatch(other)) > _CLEAR_LEAD * best for other in found[1:])

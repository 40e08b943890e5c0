"""Bringing stored values to a type and a range in which the devices can interpolate them."""

import math

import numpy as np

from ewa_cli.parallel import in_parallel
from ewa_cli.volumes.grid import VOXEL_TYPES, by_slabs

_SAFE_SIZES = 1e-12, 1e12
_FILL_GAP = 1e8  # Simulations mark missing values with one huge number, such as 1e20 or 9.97e36.


def in_device_type(
    values: np.ndarray, slope: float, intercept: float
) -> tuple[np.ndarray, float, float]:
    """The values, a positive slope and an intercept. Any fill value becomes NaN."""
    size, limit = 1.0, math.inf
    if values.dtype.kind == "f":
        size = _largest_under(values, math.inf)
        if size > _SAFE_SIZES[1] and (rest := _largest_under(values, size)) * _FILL_GAP < size:
            size, limit = rest, size
    is_safe = size == 0 or _SAFE_SIZES[0] < size < _SAFE_SIZES[1]
    if slope > 0 and values.dtype in VOXEL_TYPES and is_safe and limit == math.inf:
        return values, slope, intercept

    # Counted from a value of their own, large ones keep their small differences in float32.
    some = values.ravel()[:: 1 + values.size // 4099].astype(np.float64)
    base = min(some[np.abs(some) < limit], key=abs, default=0.0)
    scale = math.copysign(1 if is_safe else size, slope)

    def convert(start: int, stop: int) -> np.ndarray:
        slab = values[start:stop].astype(np.float64)
        return np.where(np.abs(slab) < limit, (slab - base) / scale, np.nan)

    floats = by_slabs(np.empty(values.shape, np.float32), values[0].size, convert)
    return floats, slope * scale or 1.0, float(intercept + slope * base)


def without_holes(
    values: np.ndarray, padding: tuple[float, float]
) -> tuple[np.ndarray, float, float]:
    """Set NaN, infinities and padding just under the other values, and return their range too."""

    def is_valid(slab: np.ndarray) -> np.ndarray:
        return np.isfinite(slab) & ((slab < padding[0]) | (slab > padding[1]))

    def extremes(sheet: np.ndarray) -> list[float]:
        valid = sheet[is_valid(sheet)]
        return [valid.min(), valid.max()] if valid.size else []

    found = [float(value) for both in in_parallel(extremes, values) for value in both]
    low, high = min(found, default=0.0), max(found, default=0.0)
    filler, dtype = low - (0.002 * (high - low) or max(1.0, abs(low))), values.dtype
    if dtype.kind != "f":
        filler = math.floor(filler)
        if filler < np.iinfo(dtype).min:
            dtype = np.dtype(np.int16 if high < 1 << 15 and filler >= -(1 << 15) else np.float32)

    def fill(start: int, stop: int) -> np.ndarray:
        return np.where(is_valid(values[start:stop]), values[start:stop], dtype.type(filler))

    return by_slabs(np.empty(values.shape, dtype), values[0].size, fill), low, high


def _largest_under(values: np.ndarray, limit: float) -> float:
    def largest(sheet: np.ndarray) -> float:
        sizes = np.abs(sheet)
        return float(size if (size := sizes.max()) < limit else sizes[sizes < limit].max(initial=0))

    return max(in_parallel(largest, values))

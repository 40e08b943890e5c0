"""Voxels as the devices read them, and coarser summaries of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ewa_cli.model.volume import Volume
from ewa_cli.parallel import in_parallel

VOXEL_TYPES = tuple(map(np.dtype, ("uint8", "int16", "uint16", "float32")))
LEAST_ROW = 16  # Rows are read 16 voxels at a time.
_SAMPLE_SIDE = 48
_MOST_BLOCKS = 2_500_000
_FILL = 1e16  # Simulations mark missing values with huge ones, such as 1e20 or 9.97e36.
_SLAB_VOXELS = 1 << 21


@dataclass(frozen=True, eq=False)
class Grid:
    """Stored values of one of VOXEL_TYPES, at least two along each axis.

    Attributes:
        rows: (K, J, max(I, LEAST_ROW)), C-contiguous.
        size: I, J, K.
    """

    rows: np.ndarray
    size: tuple[int, int, int]

    @classmethod
    def of(cls, values: np.ndarray) -> "Grid":
        depth, height, width = values.shape
        if width < LEAST_ROW:
            values = np.pad(values, ((0, 0), (0, 0), (0, LEAST_ROW - width)))
        return cls(np.ascontiguousarray(values), (width, height, depth))

    @property
    def values(self) -> np.ndarray:
        return self.rows[:, :, : self.size[0]]

    def sample(self) -> np.ndarray:
        """Some hundred thousand values, evenly spread."""
        x, y, z = (max(1, count // _SAMPLE_SIDE) for count in self.size)
        return self.values[::z, ::y, ::x]


@dataclass(frozen=True, eq=False)
class Field:
    """A volume made ready to sample.

    Attributes:
        slope, intercept: from stored to real values; the slope is positive.
        has_holes: NaN or padding was replaced by a value just under `least`.
        least, most: the range of the real values.
        block: the voxels along x, y and z of each block of `block_least` and `block_most`,
            which bound the stored values that interpolation can give there.
    """

    grid: Grid
    world_from_voxel: np.ndarray
    slope: float
    intercept: float
    has_holes: bool
    least: float
    most: float
    block: np.ndarray
    block_least: np.ndarray
    block_most: np.ndarray

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.world_from_voxel[:3, :3], axis=0)

    @property
    def unit(self) -> float:
        """The typical voxel's length in the world."""
        return float(np.median(self.spacing))

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm((np.array(self.grid.size) - 1) * self.spacing))

    def real(self, stored: np.ndarray) -> np.ndarray:
        return stored * np.float64(self.slope) + self.intercept


def prepare_field(volume: Volume) -> Field:
    values, slope, intercept = volume.values, volume.slope, volume.intercept
    is_usable = values.dtype in VOXEL_TYPES and 1e-12 < _base_and_spread(values)[1] < 1e12
    if slope <= 0 or not is_usable:
        values, slope, intercept = _as_floats(values, slope, intercept)
    values, world_from_voxel = _with_thickness(values, volume.world_from_voxel)
    block = _block_size(values.shape[::-1], np.linalg.norm(world_from_voxel[:3, :3], axis=0))
    block_least, block_most = _block_bounds(values, block)
    low, high = float(block_least.min()), float(block_most.max())
    padding = volume.padding and tuple((edge - intercept) / slope for edge in volume.padding)
    has_holes = not -_FILL < low <= high < _FILL
    has_holes |= bool(padding and padding[0] - 1e-3 <= high and padding[1] + 1e-3 >= low)
    if has_holes:
        values, low, high = _without_holes(values, padding)
        block_least, block_most = _block_bounds(values, block)
    least, most = low * slope + intercept, high * slope + intercept
    return Field(
        Grid.of(values),
        world_from_voxel,
        slope,
        intercept,
        has_holes,
        least,
        most,
        block,
        block_least,
        block_most,
    )


def reduced(grid: Grid, factors: tuple[int, ...]) -> Grid:
    """The means of boxes of voxels, whose sides along x, y and z are given."""
    values = grid.values
    integral = values.dtype.kind != "f"

    def means(start: int, stop: int) -> np.ndarray:
        slab = values[start * factors[2] : stop * factors[2]]
        for axis, factor in enumerate(factors[::-1]):
            if factor > 1:
                slab = fold(slab, axis, factor, factor, np.add, np.float32)
        slab = slab * np.float32(1 / math.prod(factors))
        return np.rint(slab, out=slab) if integral else slab

    shape = [-(-count // factor) for count, factor in zip(grid.size, factors, strict=True)][::-1]
    return Grid.of(by_slabs(np.empty(shape, values.dtype), values[: factors[2]].size, means))


def fold(
    array: np.ndarray,
    axis: int,
    step: int,
    width: int,
    combine: np.ufunc,
    dtype: type | None = None,
) -> np.ndarray:
    """Combine `width` entries, every `step` along an axis. The last entry repeats as needed."""
    array = array.swapaxes(0, axis)
    count = max(1, -(-(len(array) - (width - step)) // step))
    result = array[: count * step : step].astype(dtype or array.dtype, order="K")
    for offset in range(1, width):
        entries = array[offset::step][:count]
        combine(result[: len(entries)], entries, out=result[: len(entries)])
        combine(result[len(entries) :], array[-1], out=result[len(entries) :])
    return result.swapaxes(0, axis)


def by_slabs(result: np.ndarray, cost: int, make: Callable[[int, int], np.ndarray]) -> np.ndarray:
    """Fill `result` on threads, in cache-sized slabs. `cost` is the voxels read for a sheet."""
    step = max(1, _SLAB_VOXELS // cost)

    def fill(start: int) -> None:
        result[start : start + step] = make(start, min(start + step, len(result)))

    in_parallel(fill, range(0, len(result), step))
    return result


def _base_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The sampled value nearest zero, and how far the others typically lie from it."""
    some = values.ravel()[:: 1 + values.size // 4099].astype(np.float64)
    some = np.unique(some[np.isfinite(some)])
    if some.size < 2:
        return 0.0, 1.0
    base = some[np.abs(some).argmin()]
    return float(base), float(np.quantile(np.abs(some[some != base] - base), 0.5, method="lower"))


def _as_floats(
    values: np.ndarray, slope: float, intercept: float
) -> tuple[np.ndarray, float, float]:
    """Float32 values that rise with the real ones, shifted and scaled to keep their precision."""
    base, spread = _base_and_spread(values)
    scale = math.copysign(spread if values.dtype.kind == "f" else 1, slope)

    def convert(start: int, stop: int) -> np.ndarray:
        return np.clip((values[start:stop].astype(np.float64) - base) / scale, -1e38, 1e38)

    floats = by_slabs(np.empty(values.shape, np.float32), values[0].size, convert)
    return floats, slope * scale or 1.0, intercept + slope * base


def _with_thickness(values: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a single slice or row the thickness of one voxel."""
    for axis in range(3):
        if values.shape[2 - axis] == 1:
            values, matrix = values.repeat(2, 2 - axis), matrix.copy()
            matrix[:3, 3] -= matrix[:3, axis] / 2
    return values, matrix


def _block_size(size: tuple[int, ...], spacing: np.ndarray) -> np.ndarray:
    """Nearly cubic blocks, as small as their number allows."""
    side = 2.4 * np.median(spacing)
    while True:
        block = np.clip(np.rint(side / spacing), 1, size).astype(int)
        if np.prod(np.ceil(np.array(size) / block)) <= _MOST_BLOCKS:
            return block
        side *= 1.25


def _block_bounds(values: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps = [int(step) for step in block[::-1]]

    def bounds(start: int, stop: int) -> np.ndarray:
        both = []
        for combine in (np.minimum, np.maximum):
            slab = values[start * steps[0] : stop * steps[0] + 1]
            for axis, step in enumerate(steps):
                slab = fold(slab, axis, step, step + 1, combine)
            both.append(slab)
        return np.stack(both, 1)

    depth, height, width = (
        -(-(n - 1) // step) for n, step in zip(values.shape, steps, strict=True)
    )
    both = np.empty((depth, 2, height, width), values.dtype)
    by_slabs(both, values[: steps[0]].size, bounds)
    return both[:, 0], both[:, 1]


def _without_holes(
    values: np.ndarray, padding: tuple[float, ...] | None
) -> tuple[np.ndarray, float, float]:
    """Set NaN, fill values and padding just under the other values, and return their range too."""

    def is_valid(sheet: np.ndarray) -> np.ndarray:
        valid = np.abs(sheet) < _FILL
        return (
            valid & ((sheet < padding[0] - 1e-3) | (sheet > padding[1] + 1e-3))
            if padding
            else valid
        )

    kept = (sheet[is_valid(sheet)] for sheet in values)
    ranges = np.array(
        [(sheet.min(), sheet.max()) for sheet in kept if sheet.size] or [(0, 0)], float
    )
    low, high = float(ranges.min()), float(ranges.max())
    filler = low - (0.002 * (high - low) or max(1.0, abs(low)))
    dtype = values.dtype
    if dtype.kind != "f":
        filler = math.floor(filler)
        if filler < np.iinfo(dtype).min:
            dtype = np.dtype(np.int16 if high < 1 << 15 and filler >= -(1 << 15) else np.float32)

    def fill(start: int, stop: int) -> np.ndarray:
        return np.where(is_valid(values[start:stop]), values[start:stop], dtype.type(filler))

    return by_slabs(np.empty(values.shape, dtype), values[0].size, fill), low, high

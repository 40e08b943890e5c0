"""Splitting the extinction into a dense and a faint layer, and finding where each is.

Faint matter needs only an eighth of the kernels. Dividing the extinction, rather than space,
leaves no seam between the two.
"""

from dataclasses import dataclass

import numpy as np

from ewa_cli.maths.lattices import PEAK_STEPS
from ewa_cli.volumes.grid import Field, fold
from ewa_cli.volumes.tables import Classes

_FAINT_DEPTH = 24  # Matter is faint up to this optical depth along the volume's diagonal.
_LEAST_FAINT_SHARE = 0.3  # Of the dense blocks' number. Fewer do not repay a second lattice.
_ROW_PADDING = 16


@dataclass(frozen=True, eq=False)
class Layer:
    """Attributes:
    extinctions: as in `Classes`.
    peaks: uint8 pyramid, flat. A block holds 0 if it is empty. For a maximum, it holds its
        highest rank in PEAK_STEPS, rounded up. Each level halves the one before.
    levels: (n, 4) int32 rows of each level's start in `peaks`, then its size in x, y, z.
    """

    extinctions: np.ndarray
    peaks: np.ndarray
    levels: np.ndarray
    is_faint: bool

    @property
    def blocks(self) -> np.ndarray:
        """The finest level, [z, y, x]."""
        size = self.levels[0, 1:]
        return self.peaks[: size.prod()].reshape(size[::-1])


def split_layers(field: Field, classes: Classes, mode: str) -> list[Layer]:
    """The layers that hold anything, densest first."""
    first, last = classes.entries(field.block_least), classes.entries(field.block_most)

    def occupied(extinctions: np.ndarray) -> np.ndarray:
        below = np.concatenate([[0], (extinctions > 0).cumsum()]).astype(np.int16)
        return below[1:].take(last) > below.take(first)

    whole = classes.extinctions
    parts = [(whole, occupied(whole), False)]
    if mode == "mip":
        parts = [(whole, np.ceil(whole * PEAK_STEPS).astype(np.uint8).take(last), False)]
    elif mode == "composite":
        faint = whole * np.clip(2 - whole * field.diagonal / (field.unit * _FAINT_DEPTH), 0, 1)
        dense_blocks = occupied(whole - faint)
        dense_count = np.count_nonzero(dense_blocks)
        if np.count_nonzero(parts[0][1]) - dense_count > _LEAST_FAINT_SHARE * dense_count:
            parts = [(whole - faint, dense_blocks, False), (faint, occupied(faint), True)]
    return [Layer(e, *_pyramid(blocks), is_faint) for e, blocks, is_faint in parts if blocks.any()]


def _pyramid(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    levels = [blocks.astype(np.uint8)]
    while levels[-1].size > 1:
        coarser = levels[-1]
        for axis in range(3):
            coarser = fold(coarser, axis, 2, 2, np.maximum)
        levels.append(coarser)
    starts = np.cumsum([0, *(level.size for level in levels)])
    rows = [(start, *level.shape[::-1]) for start, level in zip(starts, levels, strict=False)]
    flat = np.concatenate([*(level.ravel() for level in levels), np.zeros(_ROW_PADDING, np.uint8)])
    return flat, np.array(rows, np.int32)

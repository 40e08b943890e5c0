"""Work on long arrays in slices that fit the processor's cache."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

SLICE_ROWS = 8192


def slices(count: int) -> Iterator[slice]:
    return (slice(start, min(start + SLICE_ROWS, count)) for start in range(0, count, SLICE_ROWS))


def read_rows(path: Path, row_type: np.dtype, offset: int, rows: slice) -> np.ndarray:
    """Rows of the table at `offset`. Read, not mapped, since mapped pages count as resident."""
    table = np.empty(rows.stop - rows.start, row_type)
    with path.open("rb") as stream:
        stream.seek(offset + rows.start * row_type.itemsize)
        if stream.readinto(table.reshape(-1).view(np.uint8).data) < table.nbytes:
            raise EOFError
    return table

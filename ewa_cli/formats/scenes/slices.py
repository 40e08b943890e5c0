"""Work on long arrays in slices that fit the processor's cache, on all cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

SLICE_ROWS = 8192
_MOST_THREADS = 32  # Each holds a few slices, and more would only wait for the GIL.

Job = TypeVar("Job")
Result = TypeVar("Result")


def slices(count: int) -> Iterator[slice]:
    return (slice(start, min(start + SLICE_ROWS, count)) for start in range(0, count, SLICE_ROWS))


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Map over threads. NumPy keeps quiet, since files hold NaNs that are counted later."""
    quiet_work = np.errstate(all="ignore")(work)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(quiet_work, jobs))


def read_rows(path: Path, row_type: np.dtype, offset: int, rows: slice) -> np.ndarray:
    """Rows of the table at `offset`. Read, not mapped, since mapped pages count as resident."""
    table = np.empty(rows.stop - rows.start, row_type)
    with path.open("rb") as stream:
        stream.seek(offset + rows.start * row_type.itemsize)
        if stream.readinto(table.reshape(-1).view(np.uint8).data) < table.nbytes:
            raise EOFError
    return table

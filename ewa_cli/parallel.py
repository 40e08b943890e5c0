"""How many threads may work, and a map over them."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_CGROUP = Path("/sys/fs/cgroup")
_MOST_MAPPERS = 32  # Each holds a few items, and more would only wait for the GIL.
_limit: ContextVar[int | None] = ContextVar("thread limit", default=None)


def thread_count() -> int:
    """The limit in force, else the usable cores."""
    return _limit.get() or _usable_cores()


@contextmanager
def thread_limit(count: int | None) -> Iterator[None]:
    """Set `thread_count` for this context. A new thread needs a copy of the context to see it."""
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over threads, which suffice since NumPy and the decoders release the GIL.

    A map within `work` gets its share of the threads. A failure cancels what has not begun.
    """
    todo, allowed = list(items), thread_count()
    threads = max(1, min(allowed, len(todo), _MOST_MAPPERS))

    def run(item: Item) -> Result:
        with thread_limit(allowed // threads), np.errstate(all="ignore"):  # Files hold NaNs.
            return work(item)

    if threads == 1:
        return [run(item) for item in todo]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, todo))


def _usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container rations them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((_CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1

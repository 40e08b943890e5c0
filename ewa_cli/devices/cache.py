"""Where compiled kernels are kept between runs."""

import os
from contextlib import suppress
from pathlib import Path


def cache_folder() -> Path | None:
    """`EWA_CACHE`, else the user's cache. None if that cannot be made: runs then compile afresh.

    A shared temporary folder is no fallback, since what is found here is run.
    """
    with suppress(OSError, RuntimeError):
        if chosen := os.environ.get("EWA_CACHE"):
            folder = Path(chosen)
        else:
            base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
            folder = Path(base or Path.home() / ".cache") / "ewa"
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    return None

"""Files that appear whole or not at all."""

import itertools
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ewa_cli.model.errors import OutputError


@dataclass
class Draft:
    """Write to `path`. `final` is where the file stands afterwards."""

    path: Path
    final: Path


@contextmanager
def drafting(path: Path, replace: bool = True) -> Iterator[Draft]:
    """Give a hidden file beside `path`, and name it `path` if the block succeeds.

    Without `replace`, an existing `ct.mp4` is kept and the new file becomes `ct-2.mp4`.
    """
    with _writing(path):
        if replace and _is_stream(path):
            yield Draft(path, path)
            return
        target = Path(os.path.realpath(path)) if replace else path
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = Draft(target.with_name(f".ewa-{os.urandom(8).hex()}.part"), path)
        try:
            draft.path.touch(exist_ok=False)
            if replace:
                with suppress(OSError):  # A private picture stays private.
                    draft.path.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
            yield draft
            if replace:
                draft.path.replace(target)
            else:
                draft.final = next(name for name in _numbered(path) if _claim(name, draft.path))
        finally:
            draft.path.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Fail now if writing `path` would fail later. Leaves nothing behind."""
    with _writing(path):
        if _is_stream(path):
            return
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        with tempfile.TemporaryFile(dir=folder, prefix=".ewa-", buffering=0) as probe:
            probe.write(b"\0")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into one line."""
    try:
        yield
    except OSError as error:
        cause = (os.strerror(error.errno) if error.errno else str(error)).lower()
        raise OutputError(
            f"cannot write {path}: {cause}. Check the path, its permissions and the free space."
        ) from None


def _is_stream(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    if stat.S_ISDIR(mode):
        raise OutputError(f"cannot write {path}: it is a folder. Choose another name.")
    return not stat.S_ISREG(mode)


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def _claim(name: Path, draft: Path) -> bool:
    """Give the draft this name if it is free. Unlike a rename, a link cannot lose a race."""
    try:
        name.hardlink_to(draft)
    except OSError:
        if os.path.lexists(name):
            return False
        draft.rename(name)  # The file system has no links.
    return True

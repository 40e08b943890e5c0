"""Gaussian splat scenes and point clouds.

To add a format, write a module with `matches` and `read`, and give it a row in `FORMATS`.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ewa_cli.formats.files import reading
from ewa_cli.formats.scenes import gltf, ply, sog, sog_bundle, splat, spz
from ewa_cli.formats.scenes.ply_writer import write_ply
from ewa_cli.formats.scenes.source import Source
from ewa_cli.formats.scenes.unread import unread_error
from ewa_cli.model.errors import InputError
from ewa_cli.model.gaussians import Gaussians

__all__ = ["read_scene", "scene_files", "scene_format", "scene_name", "write_ply"]


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # Only to name outputs; the content decides what a file is.
    matches: Callable[[Source], bool]
    read: Callable[[Source], Gaussians]
    companions: Callable[[Source], Iterable[Path]] | None = None  # The other files that it names.


# The first match wins, so a format with no signature comes last.
FORMATS = (
    Format("PLY", (".compressed.ply", ".ply"), ply.matches, ply.read),
    Format("SPZ", (".spz",), spz.matches, spz.read),
    Format("glTF", (".glb", ".gltf"), gltf.matches, gltf.read, gltf.companions),
    Format("SOG", (".sog", ".zip", ".json"), sog_bundle.matches, sog.read, sog.companions),
    Format("splat", (".splat",), splat.matches, splat.read),
)


def read_scene(path: Path, point_size: float = 1.0) -> Gaussians:
    """Read a file or a SOG folder. `point_size` scales the Gaussians made from plain points."""
    source = Source(path, point_size)
    found = _recognise(source)
    if found is None:
        raise unread_error(source, [entry.name for entry in FORMATS])
    with reading(path, found.name), np.errstate(all="ignore"):
        return found.read(source)


def scene_format(path: Path) -> str | None:
    """The format's name, by content; None for anything else, unreadable files included."""
    try:
        found = _recognise(Source(path))
    except InputError:
        return None
    return found.name if found else None


def scene_files(path: Path) -> list[Path]:
    """Every file that holds a part of the scene, as far as it can be read."""
    source, files = Source(path), [] if path.is_dir() else [path]
    with suppress(InputError), reading(path, "scene"):
        if (found := _recognise(source)) and found.companions:
            files.extend(found.companions(source))
    return files


def scene_name(path: Path) -> str:
    """The name without format suffixes. A SOG's index goes by the name of its folder."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps the name that was typed.
    name = path.parent.name if path.name.lower() in sog_bundle.INDEX_NAMES else path.name
    for suffix in (suffix for entry in FORMATS for suffix in entry.suffixes):
        if name.lower().endswith(suffix) and len(name) > len(suffix):
            return name[: -len(suffix)]
    return name or "scene"


def _recognise(source: Source) -> Format | None:
    with reading(source.path, "scene"), np.errstate(all="ignore"):
        return next((entry for entry in FORMATS if entry.matches(source)), None)

"""Volume files, known by their content. `table.py` lists the formats."""

import gzip
import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ewa_cli.formats.files import read_head, reading
from ewa_cli.formats.volumes.describe import describe_volume
from ewa_cli.formats.volumes.file import NO_OPTIONS, ReadOptions, VolumeFile
from ewa_cli.formats.volumes.samples import packing_of
from ewa_cli.formats.volumes.table import DICOM, FORMATS, OTHERS, RAW, STACK, Format
from ewa_cli.model.errors import InputError

__all__ = [
    "ReadOptions",
    "VolumeFile",
    "describe_volume",
    "open_volume",
    "volume_format",
    "volume_name",
]


def open_volume(path: Path, options: ReadOptions = NO_OPTIONS) -> VolumeFile:
    """Read the header of a volume: a file, or a folder or zip of slices."""
    with reading(path, "volume"):
        kind = _by_content(path) or _without_signature(path, options)
        _check_applies(path, kind, options)
    with reading(path, kind.name):
        return import_module(f"{__name__}.{kind.module}").open_file(path, options)


def volume_format(path: Path) -> str | None:
    """The name of the format, or None if the content does not show a volume."""
    with suppress(InputError), reading(path, "volume"):
        if kind := _by_content(path):
            return kind.name
    return None


def volume_name(path: Path) -> str:
    """The name without format suffixes: head.nii.gz is head."""
    if path.is_dir():
        return path.resolve().name if path.name in ("", "..") else path.name
    suffixes = "|".join(" ".join(kind.suffixes for kind in FORMATS).split())
    return re.sub(rf"(?i)(?<=.)(\.({suffixes}))+$", "", path.name)


def _by_content(path: Path) -> Format | None:
    if not _is_collection(path):
        head = _unpacked_head(path)
        return next((kind for kind in FORMATS if kind.matches(head)), None)

    from ewa_cli.formats.volumes.members import list_members
    from ewa_cli.formats.volumes.stack import pictures

    if any(DICOM.matches(member.head()) for member in list_members(path, deep=True)):
        return DICOM
    return STACK if len(pictures(path)) > 1 else None


def _without_signature(path: Path, options: ReadOptions) -> Format:
    if _is_collection(path):
        raise InputError(f"{path}: it holds no DICOM files and no stack of slices. Name a volume.")
    if options.shape and options.dtype:
        return RAW
    head = _unpacked_head(path)
    for signature, what in OTHERS:
        if re.match(signature, head):
            raise InputError(f"{path}: this is {what}.")
    suffix = path.suffix[1:].lower()
    # The suffix names the reader that can say what is wrong. Raw data goes by these two as well.
    named = (kind for kind in FORMATS if suffix in kind.suffixes.split())
    return RAW if suffix in ("dat", "img") else next(named, RAW)


def _check_applies(path: Path, kind: Format, options: ReadOptions) -> None:
    for flag, value in vars(options).items():
        if value is not None and flag not in ("spacing", *kind.flags):
            raise InputError(f"{path}: --{flag} does not apply to {kind.name} input. Leave it out.")
    if not (kind.may_be_gzipped or path.is_dir()) and packing_of(path):
        raise InputError(f"{path}: this {kind.name} file is gzipped. Unpack it first.")


def _is_collection(path: Path) -> bool:
    return path.is_dir() or read_head(path, 4) == b"PK\3\4"


def _unpacked_head(path: Path) -> bytes:
    head = read_head(path)
    if not packing_of(path):
        return head
    with gzip.open(path) as stream:
        return stream.read(4096)

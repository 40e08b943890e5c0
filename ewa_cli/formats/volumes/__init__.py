"""Volume files. To add a format, write a module with an `open_file` and list it in `_FORMATS`."""

import gzip
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ewa_cli.formats.files import read_head, reading
from ewa_cli.formats.volumes.describe import describe_volume
from ewa_cli.formats.volumes.file import NO_OPTIONS, ReadOptions, VolumeFile
from ewa_cli.formats.volumes.samples import GZIP_MAGIC
from ewa_cli.model.errors import InputError

__all__ = [
    "ReadOptions",
    "VolumeFile",
    "describe_volume",
    "open_volume",
    "volume_format",
    "volume_name",
]


@dataclass(frozen=True)
class _Format:
    """`signature` matches from the first byte, after any gzip. `suffixes` are the usual ones."""

    name: str
    module: str
    signature: bytes | None
    suffixes: str


_TEXT = rb"(?i)(\xef\xbb\xbf)?"
_FIELD = _TEXT + rb"([^\0]*[\r\n])?[ \t]*"
_DICOM = _Format("DICOM", "dicom", rb".{128}DICM|\x08\0[\0-\x18]\0(CS|U[IL]|.\0\0\0)", "dcm ima")
_STACK = _Format("image stack", "stack", None, "zip")
_RAW = _Format("raw", "raw", None, "raw bin vol gz")
_FORMATS = (
    _DICOM,  # Before TIFF: a DICOM file's preamble may be a TIFF header.
    _Format("NIfTI", "nifti", rb".{344}n[+i]1\0|.{4}n[+i]2\0", "nii hdr img"),
    _Format("NRRD", "nrrd", _TEXT + rb"\s*NRRD0", "nrrd nhdr"),
    _Format("MetaImage", "metaimage", _FIELD + rb"(NDims|DimSize)\s*[=:]", "mhd mha"),
    _Format("dat", "dat", _FIELD + rb"(ObjectFileName|RawFile)\s*[=:]", "dat"),
    _Format("MRC", "mrc", rb".{208}MAP[ \0][D\x11\0]", "mrc map ccp4 mrcs rec"),
    _Format("VTI", "vti", rb"[^\0]*<VTKFile[^>]*type=.ImageData", "vti"),
    _Format("TIFF", "tiff", rb"II[*+]\0|MM\0[*+]", "tif tiff ome btf"),
    _Format("NumPy", "npy", rb"\x93NUMPY", "npy"),
    _STACK,
    _RAW,
)

# What might be taken for a volume, and what to say of it.
_OTHERS = (
    (rb"\x89PNG\r\n|\xff\xd8\xff[\xdb-\xef]", "one picture. Name the folder with all the slices"),
    (rb"# vtk DataFile", "a legacy VTK file, which is not read. Save it as .vti"),
    (rb"[^\0]*<VTKFile", "a VTK mesh or collection. Resample it to an image and save it as .vti"),
    (rb"\x89HDF\r\n|CDF[\1\2\5]\0", "HDF5 or NetCDF, which is not read. Save the array as .npy"),
    (rb" BDV\0\0\0\0", "an OpenVDB file, which is not read. Save the grid as .npy"),
)


def open_volume(path: Path, options: ReadOptions = NO_OPTIONS) -> VolumeFile:
    """Read the header of a volume: a file, or a folder or zip of slices."""
    with reading(path, "volume"):
        kind = _by_content(path) or _without_signature(path)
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
    suffixes = "|".join(" ".join(kind.suffixes for kind in _FORMATS).split())
    return re.sub(rf"(?i)(?<=.)(\.({suffixes}))+$", "", path.name)


def _by_content(path: Path) -> _Format | None:
    if not _is_collection(path):
        return _by_signature(_unpacked_head(path))

    from ewa_cli.formats.volumes.members import list_members
    from ewa_cli.formats.volumes.stack import pictures

    if any(_by_signature(member.read(132)) is _DICOM for member in list_members(path, deep=True)):
        return _DICOM
    return _STACK if len(pictures(path)) > 1 else None


def _by_signature(head: bytes) -> _Format | None:
    for kind in _FORMATS:
        if kind.signature and re.match(kind.signature, head, re.DOTALL):
            return kind
    return None


def _without_signature(path: Path) -> _Format:
    if _is_collection(path):
        raise InputError(f"{path}: it holds no DICOM files and no stack of slices. Name a volume.")
    head = _unpacked_head(path)
    for signature, what in _OTHERS:
        if re.match(signature, head):
            raise InputError(f"{path}: this is {what}.")
    suffix = path.suffix[1:].lower()
    # The suffix names the reader that can say what is wrong. Raw data goes by these two as well.
    named = (kind for kind in _FORMATS if suffix in kind.suffixes.split())
    return _RAW if suffix in ("dat", "img") else next(named, _RAW)


def _is_collection(path: Path) -> bool:
    return path.is_dir() or read_head(path, 4) == b"PK\3\4"


def _unpacked_head(path: Path) -> bytes:
    head = read_head(path)
    if not head.startswith(GZIP_MAGIC):
        return head
    with gzip.open(path) as stream:
        return stream.read(4096)

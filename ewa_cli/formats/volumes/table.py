"""The volume formats. To add one, write a module with an `open_file` and list it here."""

import re
from dataclasses import dataclass

_LAYOUT_FLAGS = ("shape", "dtype", "endian", "offset")


@dataclass(frozen=True)
class Format:
    """One row of the table.

    Attributes:
        signature: matches from the first byte, after any gzip.
        suffixes: the usual ones, which output names leave out.
        flags: the `ReadOptions` that apply, besides `spacing`.
    """

    name: str
    module: str
    signature: bytes | None
    suffixes: str
    flags: tuple[str, ...] = _LAYOUT_FLAGS
    may_be_gzipped: bool = False

    def matches(self, head: bytes) -> bool:
        return bool(self.signature and re.match(self.signature, head, re.DOTALL))


_TEXT = rb"(?i)(\xef\xbb\xbf)?"
_FIELD = _TEXT + rb"([^\0]*[\r\n])?[ \t]*"
# Files from before the standard's part 10 start at once with group 8.
_DICOM_START = rb".{128}DICM|\x08\0.{6,100}(ISO.IR|ORIGINAL|DERIVED|1\.2\.840)"

DICOM = Format("DICOM", "dicom", _DICOM_START, "dcm ima", flags=("series",))
STACK = Format("image stack", "stack", None, "zip", flags=())
RAW = Format("raw", "raw", None, "raw bin vol gz", may_be_gzipped=True)
FORMATS = (
    DICOM,  # Before TIFF: a DICOM file's preamble may be a TIFF header.
    Format("NIfTI", "nifti", rb".{344}n[+i]1\0|.{4}n[+i]2\0", "nii hdr img", may_be_gzipped=True),
    Format("NRRD", "nrrd", _TEXT + rb"\s*NRRD0", "nrrd nhdr"),
    Format("MetaImage", "metaimage", _FIELD + rb"(NDims|DimSize)\s*[=:]", "mhd mha"),
    Format("dat", "dat", _FIELD + rb"(ObjectFileName|RawFile)\s*[=:]", "dat"),
    Format("MRC", "mrc", rb".{208}MAP[ \0][D\x11\0]", "mrc map ccp4 mrcs rec", may_be_gzipped=True),
    Format("VTI", "vti", rb"[^\0]*<VTKFile[^>]*type=.ImageData", "vti", flags=()),
    Format("TIFF", "tiff", rb"II[*+]\0|MM\0[*+]", "tif tiff ome btf", flags=()),
    Format("NumPy", "npy", rb"\x93NUMPY", "npy", may_be_gzipped=True),
    STACK,
    RAW,
)

# What might be taken for a volume, and what to say of it.
OTHERS = (
    (rb"\x89PNG\r\n|\xff\xd8\xff[\xdb-\xef]", "one picture. Name the folder with all the slices"),
    (rb"# vtk DataFile", "a legacy VTK file, which is not read. Save it as .vti"),
    (rb"[^\0]*<VTKFile", "a VTK mesh or collection. Resample it to an image and save it as .vti"),
    (rb"\x89HDF\r\n|CDF[\1\2\5]\0", "HDF5 or NetCDF, which is not read. Save the array as .npy"),
    (rb" BDV\0\0\0\0", "an OpenVDB file, which is not read. Save the grid as .npy"),
)

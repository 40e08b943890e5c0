"""The volume formats. To add one, write a module with an `open_file` and list it here."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """`signature` matches from the first byte, after any gzip. `suffixes` are the usual ones."""

    name: str
    module: str
    signature: bytes | None
    suffixes: str

    def matches(self, head: bytes) -> bool:
        return bool(self.signature and re.match(self.signature, head, re.DOTALL))


_TEXT = rb"(?i)(\xef\xbb\xbf)?"
_FIELD = _TEXT + rb"([^\0]*[\r\n])?[ \t]*"
DICOM = Format("DICOM", "dicom", rb".{128}DICM|\x08\0[\0-\x18]\0(CS|U[IL]|.\0\0\0)", "dcm ima")
STACK = Format("image stack", "stack", None, "zip")
RAW = Format("raw", "raw", None, "raw bin vol gz")
FORMATS = (
    DICOM,  # Before TIFF: a DICOM file's preamble may be a TIFF header.
    Format("NIfTI", "nifti", rb".{344}n[+i]1\0|.{4}n[+i]2\0", "nii hdr img"),
    Format("NRRD", "nrrd", _TEXT + rb"\s*NRRD0", "nrrd nhdr"),
    Format("MetaImage", "metaimage", _FIELD + rb"(NDims|DimSize)\s*[=:]", "mhd mha"),
    Format("dat", "dat", _FIELD + rb"(ObjectFileName|RawFile)\s*[=:]", "dat"),
    Format("MRC", "mrc", rb".{208}MAP[ \0][D\x11\0]", "mrc map ccp4 mrcs rec"),
    Format("VTI", "vti", rb"[^\0]*<VTKFile[^>]*type=.ImageData", "vti"),
    Format("TIFF", "tiff", rb"II[*+]\0|MM\0[*+]", "tif tiff ome btf"),
    Format("NumPy", "npy", rb"\x93NUMPY", "npy"),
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

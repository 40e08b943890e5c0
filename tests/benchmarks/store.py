"""Where the benchmarks' inputs are: real ones beside the checkout, made ones in a cache."""

import json
import shutil
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
SAMPLES = ROOT / "sample_data"
CACHE = ROOT / "out" / "bench"

_ELEMENTS = {"uint8": "UCHAR", "int16": "SHORT", "uint16": "USHORT"}


class NoData(Exception):
    """The real scenes and scans are not beside the checkout."""


def real(name):
    if not DATA.is_dir():
        raise NoData("../shared/data")
    return DATA / name


def cached(name, write):
    """The file or folder of this name, which `write(path)` makes if it is not there yet."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as drafts:
            write(Path(drafts, name))
            shutil.move(Path(drafts, name), path)
    return path


def cached_json(name, value):
    return cached(name, lambda path: path.write_text(json.dumps(value)))


def cached_volume(name, size, spacing, dtype, make_slices):
    """A MetaImage header, and the raw file of the arrays that `make_slices()` yields."""

    def write(path):
        with path.open("wb") as stream:
            for values in make_slices():
                values.astype(dtype).tofile(stream)

    header = {
        "NDims": 3,
        "DimSize": " ".join(map(str, size)),
        "ElementSpacing": " ".join(map(str, spacing)),
        "ElementType": f"MET_{_ELEMENTS[dtype]}",
        "ElementDataFile": cached(f"{name}.raw", write).name,
    }
    text = "".join(f"{key} = {value}\n" for key, value in header.items())
    return cached(f"{name}.mhd", lambda path: path.write_text(text))

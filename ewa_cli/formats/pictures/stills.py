"""Still pictures, written from bands of rows so that a huge one is never held whole."""

import itertools
import struct
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from isal import isal_zlib

from ewa_cli.formats.pictures import kinds
from ewa_cli.formats.pictures.png import write_png

BAND_ROWS = 64  # Every band but the last has a multiple of this many rows.

Bands = Iterable[np.ndarray]
Shape = tuple[int, ...]


def write_still(stream: BinaryIO, kind: kinds.Kind, bands: Bands, height: int) -> None:
    """Write a picture of `height` rows from its bands, top first."""
    bands = iter(bands)
    first = next(bands)
    _WRITERS[kind](stream, itertools.chain([first], bands), (height, *first.shape[1:]))


def _write_npy(stream: BinaryIO, bands: Bands, shape: Shape) -> None:
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for band in bands:
        stream.write(np.ascontiguousarray(band).data)


def _write_tiff(stream: BinaryIO, bands: Bands, shape: Shape) -> None:
    import tifffile

    is_depth = len(shape) == 2
    strips = (
        isal_zlib.compress(band[top : top + BAND_ROWS].tobytes(), 1)
        for band in bands
        for top in range(0, len(band), BAND_ROWS)
    )
    tifffile.imwrite(
        stream,
        strips,
        shape=shape,
        dtype=np.float32 if is_depth else np.uint8,
        photometric="minisblack" if is_depth else "rgb",
        extrasamples=["unassalpha"] if shape[2:] == (4,) else None,
        compression="zlib",
        rowsperstrip=BAND_ROWS,
        metadata=None,
    )


def _write_jpeg(stream: BinaryIO, bands: Bands, shape: Shape) -> None:
    """Encode each band alone, and join their scans.

    A restart marker after each row of 8x8 blocks resets the coder, and the markers count modulo
    8. So the scan of a band of 64n rows ends just where marker 7 is due.
    """
    for index, band in enumerate(bands):
        data = _encode(band, ".jpg", quality=95, subsampling=0, restart_marker_rows=1)
        segments = _jpeg_segments(data)
        scan = max(segments.values())
        if index == 0:
            header = bytearray(data[:scan])
            struct.pack_into(">H", header, segments[_START_OF_FRAME] + 5, shape[0])
            stream.write(header)
        else:
            stream.write(_RESTART_7)
        stream.write(data[scan : -len(_END_OF_IMAGE)])
    stream.write(_END_OF_IMAGE)


_START_OF_FRAME, _START_OF_SCAN = b"\xff\xc0", b"\xff\xda"
_RESTART_7, _END_OF_IMAGE = b"\xff\xd7", b"\xff\xd9"


def _jpeg_segments(data: bytes) -> dict[bytes, int]:
    """The offset of each header segment by its marker, and that of the coded data."""
    offsets: dict[bytes, int] = {}
    offset = 2
    while _START_OF_SCAN not in offsets:
        marker, length = struct.unpack_from(">2sH", data, offset)
        offsets[marker] = offset
        offset += 2 + length
    return offsets | {b"": offset}


def _write_webp(stream: BinaryIO, bands: Bands, _: Shape) -> None:
    """libwebp takes only whole pictures."""
    stream.write(_encode(np.concatenate(list(bands)), ".webp", quality=95, method=2))


def _encode(pixels: np.ndarray, extension: str, **settings: Any) -> bytes:
    import imageio.v3 as imageio

    return imageio.imwrite(
        "<bytes>", pixels, plugin="pillow", extension=extension, is_batch=False, **settings
    )


_WRITERS = {
    kinds.PNG: write_png,
    kinds.JPEG: _write_jpeg,
    kinds.WEBP: _write_webp,
    kinds.TIFF: _write_tiff,
    kinds.NPY: _write_npy,
}

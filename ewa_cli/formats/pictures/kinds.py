"""What each output format can hold."""

from dataclasses import dataclass

from ewa_cli.model.limits import MAX_PICTURE_SIDE
from ewa_cli.model.shot import Pixels

MAX_VIDEO_SIDE = 8192


@dataclass(frozen=True)
class Kind:
    """An output format.

    Attributes:
        opaque, transparent: the pixels that its writer takes; None if it has no alpha.
        max_fps: None for a still.
    """

    name: str
    opaque: Pixels = Pixels.RGB
    transparent: Pixels | None = Pixels.RGBA
    max_side: int = MAX_PICTURE_SIDE
    max_fps: float | None = None
    max_pixels: int = MAX_PICTURE_SIDE**2

    @property
    def is_video(self) -> bool:
        return self.max_fps is not None

    @property
    def needs_even_sides(self) -> bool:
        return self.opaque is Pixels.YUV


PNG = Kind("PNG")
JPEG = Kind("JPEG", transparent=None)
WEBP = Kind("WebP", max_side=16_383, max_pixels=8192**2)  # Past that, libwebp may give up.
TIFF = Kind("TIFF")
NPY = Kind("NumPy", Pixels.FLOAT, Pixels.FLOAT)
MP4 = Kind("MP4", Pixels.YUV, None, MAX_VIDEO_SIDE, max_fps=1000)
WEBM = Kind("WebM", max_side=MAX_VIDEO_SIDE, max_fps=1000)
GIF = Kind("GIF", max_side=MAX_VIDEO_SIDE, max_fps=50)  # Browsers slow down any faster GIF.

DEPTH_KINDS = {".npy": NPY, ".tif": TIFF, ".tiff": TIFF}
PICTURE_KINDS = {
    ".png": PNG,
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".webp": WEBP,
    **DEPTH_KINDS,
    ".mp4": MP4,
    ".webm": WEBM,
    ".gif": GIF,
}

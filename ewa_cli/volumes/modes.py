"""How each mode of drawing a volume trades time for accuracy."""

from dataclasses import dataclass

from ewa_cli.model.choices import Mode


@dataclass(frozen=True)
class Rules:
    """One row of MODES.

    Attributes:
        pitch_pixels: how far apart kernels stand in the picture.
        knee: the pitch, in voxels, under which it follows only the root of the pixel's size.
        clear_enough: a pixel that lets less light through counts as opaque.
        erosion: in cells; see `maths.cells.eroded`.
        inset: in cells; how far opaque matter is kept inside the box, against the same spread.
        is_projection: nothing is lit, and a whole pixel takes its colour from a palette.
    """

    pitch_pixels: float
    knee: float
    clear_enough: float
    erosion: float = 0.0
    inset: float = 0.0
    is_projection: bool = False


MODES: dict[Mode, Rules] = {
    "composite": Rules(1.9, 0.22, 0.03, inset=0.25),
    "iso": Rules(1.0, 0.1, 0.03, erosion=0.5),
    "mip": Rules(1.8, 0.16, 1.0, erosion=0.45, is_projection=True),
    "xray": Rules(1.5, 0.28, 0.004, erosion=0.25, is_projection=True),
}

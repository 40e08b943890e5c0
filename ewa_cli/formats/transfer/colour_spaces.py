"""Blends between two sRGB colours, by the name of the space that ParaView blends in."""

import colorsys
import math
from collections.abc import Callable
from functools import partial

import numpy as np

Blend = Callable[[np.ndarray, np.ndarray, float], np.ndarray]

_XYZ_FROM_RGB = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
_WHITE = _XYZ_FROM_RGB.sum(axis=1)
_GREY = 0.05  # Saturations below this have no hue.


def blend_linear(start: np.ndarray, stop: np.ndarray, share: float) -> np.ndarray:
    return start + (stop - start) * share


def _blend_hsv(start: np.ndarray, stop: np.ndarray, share: float, *, wrap: bool) -> np.ndarray:
    first, last = (np.array(colorsys.rgb_to_hsv(*colour)) for colour in (start, stop))
    if wrap:
        last[0] -= round(last[0] - first[0])
    hue, saturation, value = blend_linear(first, last, share)
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def _blend_lab(start: np.ndarray, stop: np.ndarray, share: float) -> np.ndarray:
    return _rgb_from_lab(blend_linear(_lab(start), _lab(stop), share))


def _blend_diverging(start: np.ndarray, stop: np.ndarray, share: float) -> np.ndarray:
    """Moreland's blend in polar Lab (magnitude, saturation, hue): unlike hues meet in white."""
    first, last = _msh(start), _msh(stop)
    hue_gap = abs(math.remainder(first[2] - last[2], math.tau))
    if min(first[1], last[1]) > _GREY and hue_gap > 0.33 * math.pi:
        white = np.array([max(first[0], last[0], 88.0), 0, 0])
        first, last = (first, white) if share < 0.5 else (white, last)
        share = 2 * share - (share >= 0.5)
    if first[1] < _GREY < last[1]:
        first[2] = _hue_for_grey(last, first[0])
    elif last[1] < _GREY < first[1]:
        last[2] = _hue_for_grey(first, last[0])
    magnitude, saturation, hue = blend_linear(first, last, share)
    chroma = math.sin(saturation)
    lab = [math.cos(saturation), chroma * math.cos(hue), chroma * math.sin(hue)]
    return _rgb_from_lab(magnitude * np.array(lab))


def _hue_for_grey(coloured: np.ndarray, grey_magnitude: float) -> float:
    magnitude, saturation, hue = coloured
    if magnitude >= grey_magnitude - 0.1:
        return hue
    rise = math.sqrt(grey_magnitude**2 - magnitude**2)
    spin = saturation * rise / (magnitude * math.sin(saturation))
    return hue + spin if hue > -0.3 * math.pi else hue - spin


def _msh(rgb: np.ndarray) -> np.ndarray:
    lightness, a, b = _lab(rgb)
    magnitude = math.hypot(lightness, a, b)
    saturation = math.atan2(math.hypot(a, b), lightness) if magnitude > 0.001 else 0.0
    return np.array([magnitude, saturation, math.atan2(b, a) if saturation > 0.001 else 0.0])


def _lab(rgb: np.ndarray) -> np.ndarray:
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = _XYZ_FROM_RGB @ linear / _WHITE
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def _rgb_from_lab(lab: np.ndarray) -> np.ndarray:
    roots = (lab[0] + 16) / 116 + np.array([lab[1] / 500, 0, -lab[2] / 200])
    xyz = np.where(roots**3 > 0.008856, roots**3, (roots - 16 / 116) / 7.787)
    linear = np.linalg.solve(_XYZ_FROM_RGB, xyz * _WHITE).clip(0)
    rgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return rgb / max(rgb.max(), 1)


BLENDS: dict[str, Blend] = {
    "rgb": blend_linear,
    "hsv": partial(_blend_hsv, wrap=False),
    "wrapped": partial(_blend_hsv, wrap=True),
    "diverging": _blend_diverging,
    **dict.fromkeys(("lab", "cielab", "lab/ciede2000", "prolab"), _blend_lab),
}

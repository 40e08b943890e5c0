"""The names that options take. Free of NumPy, so that `--help` can list them."""

from typing import Literal

LowPass = Literal["classic", "ewa", "mip"]
Preset = Literal["auto", "bone", "soft", "lung", "vessels", "mri", "solid", "cloud", "signed"]
Colormap = Literal["grey", "bone", "copper", "fire", "ice", "ocean", "coolwarm", "rainbow"]
Mode = Literal["composite", "mip", "xray", "iso"]
Light = Literal["studio", "head", "none"]
Detail = Literal["low", "normal", "high"]

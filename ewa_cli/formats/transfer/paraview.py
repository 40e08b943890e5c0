"""ParaView presets. They do not say their unit distance, so opacity is per world unit."""

from typing import Any

from ewa_cli.formats.transfer.curves import CurveError, colour_curve, opacity_curve, rows
from ewa_cli.model.volume import TransferFunction


def from_json(document: Any) -> TransferFunction:
    presets = document if isinstance(document, list) else [document]
    usable = (each for each in presets if isinstance(each, dict) and each.get("RGBPoints"))
    preset = next(usable, None)
    if preset is None:
        raise CurveError("it has no RGBPoints. Export a continuous colour map from ParaView")
    space = preset.get("ColorSpace", "RGB").strip()
    if space.upper() == "HSV" and preset.get("HSVWrap"):
        space = "Wrapped"
    points = preset.get("Points")
    return TransferFunction(
        colours=colour_curve(rows(preset["RGBPoints"], 4, "RGBPoints"), space),
        opacities=opacity_curve(rows(points, 4, "Points")) if points else None,
    )

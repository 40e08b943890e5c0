"""Settling a look's automatic choices, and turning it into curves over real values."""

from dataclasses import replace

import numpy as np

from ewa_cli.model.choices import Mode, Preset
from ewa_cli.model.volume import Look, TransferFunction
from ewa_cli.volumes.field import Field
from ewa_cli.volumes.presets import PRESETS, colormap_rows, preset_curves
from ewa_cli.volumes.survey import Survey

_BONE_SURFACE = 300.0
_CT_RANGES = {"mip": (-200.0, 2000.0), "xray": (-150.0, 1000.0)}
_MOST_THICKNESSES = 6
_WHITE = np.array([[0.0, 1, 1, 1]])
_XRAY_DEPTH = 9.0  # The optical depth of the volume's diagonal, at the top of the range.


def settle(look: Look, field: Field, found: Survey) -> Look:
    """The look with nothing left to the data, so that it draws any volume of a series alike."""
    if look.mode == "iso" and look.iso is None:
        bony = found.is_hounsfield and found.has_bone and look.preset in ("auto", "bone")
        look = replace(look, iso=_BONE_SURFACE if bony else found.threshold)
    if look.transfer is not None:
        return replace(
            look, value_range=look.value_range or _file_range(look.transfer, field, found)
        )
    if look.preset == "auto" and look.mode in _CT_RANGES:
        return replace(look, value_range=look.value_range or _projected_range(look.mode, found))
    preset = _preset_for(found) if look.preset == "auto" else look.preset
    return replace(
        look, preset=preset, value_range=look.value_range or _preset_range(preset, found)
    )


def curves_of(look: Look, field: Field) -> TransferFunction:
    """The curves of a settled look, with opacities."""
    # Rays cross little of a slab or a rod, which would be faint if its diagonal set the opacity.
    length = min(field.diagonal, _MOST_THICKNESSES * float(min(field.grid.size * field.spacing)))
    if look.transfer is not None:
        curves = look.transfer
    elif look.preset == "auto":  # A projection: a plain ramp.
        ramp = np.array([[0.0, 0.0], [1.0, 0.01]])
        curves = TransferFunction(_WHITE, ramp, 0.01 * length / _XRAY_DEPTH)
    else:
        curves = preset_curves(look.preset, length)
        if look.mode == "xray":
            curves = replace(curves, unit_distance=curves.unit_distance * PRESETS[look.preset].xray)
    if curves.opacities is None:
        cloud = preset_curves("cloud", length)
        opacities = _stretched(cloud.opacities, (0, 1), curve_range(curves))
        curves = replace(curves, opacities=opacities, unit_distance=cloud.unit_distance)
    if look.value_range is not None:
        colours, opacities = (
            _stretched(rows, curve_range(curves), look.value_range)
            for rows in (curves.colours, curves.opacities)
        )
        curves = replace(curves, colours=colours, opacities=opacities)
    if look.colormap is not None:
        low, high = curve_range(curves)
        if look.value_range is None:  # Curves often run far past the data.
            low, high = max(low, min(field.least, high)), min(high, max(field.most, low))
        curves = replace(curves, colours=colormap_rows(look.colormap, low, high))
    return curves


def curve_range(curves: TransferFunction) -> tuple[float, float]:
    rows = [curves.colours] if curves.opacities is None else [curves.colours, curves.opacities]
    values = np.concatenate([each[:, 0] for each in rows])
    return float(values.min()), float(values.max())


def _stretched(
    rows: np.ndarray | None, old: tuple[float, float], new: tuple[float, float]
) -> np.ndarray:
    stretched = np.array(rows, float)
    stretched[:, 0] = new[0] + (stretched[:, 0] - old[0]) * (new[1] - new[0]) / (
        old[1] - old[0] or 1
    )
    return stretched if new[0] <= new[1] else stretched[::-1]


def _preset_for(found: Survey) -> Preset:
    if found.is_hounsfield:
        return "bone" if found.has_bone else "soft"
    if found.is_mr:
        return "mri"
    if found.is_signed:
        return "signed"
    return "solid" if found.is_solid else "cloud"


def _preset_range(preset: Preset, found: Survey) -> tuple[float, float] | None:
    if PRESETS[preset].hounsfield:
        return None
    if preset == "signed":
        low, high = sorted([float(f"{2 * found.background - found.top:.12g}"), found.top])
        return low, high
    if preset == "cloud":
        return found.fringe if found.is_solid else found.start, found.top
    return found.start if found.is_solid else found.threshold, found.top


def _projected_range(mode: Mode, found: Survey) -> tuple[float, float]:
    if found.is_hounsfield:
        return _CT_RANGES[mode]
    if mode == "mip" and found.top < found.background:  # A maximum cannot show what is dark.
        return found.top, found.background
    return found.background, found.top


def _file_range(
    curves: TransferFunction, field: Field, found: Survey
) -> tuple[float, float] | None:
    """A bare colour map, or curves over 0 to 1 for data far past that, is laid over the data."""
    low, high = curve_range(curves)
    is_fraction = low >= -1 and high <= 1 and field.most - field.least > 10
    if curves.opacities is None:
        return _preset_range("cloud", found)
    return (found.fringe, found.top) if is_fraction else None

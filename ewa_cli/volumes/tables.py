"""Classification: the look-up tables that turn a value into colour and extinction."""

from dataclasses import dataclass

import numpy as np

from ewa_cli.maths.lattices import (
    COLOURS,
    GRADIENT_FACTORS,
    GRADIENT_STEPS,
    INTEGRALS,
    PALETTE,
    PALETTE_SIZE,
    TABLE_SIZE,
    TABLES_SIZE,
)
from ewa_cli.model.volume import Look, TransferFunction
from ewa_cli.volumes.field import Field
from ewa_cli.volumes.looks import curve_range

_MOST_OPACITY = 0.9999


@dataclass(frozen=True, eq=False)
class Classes:
    """Curves sampled at TABLE_SIZE levels. Lengths are in the field's typical voxels.

    Attributes:
        level_scale, level_shift: from a stored value to its level.
        extinctions: (TABLE_SIZE + 2,): below the table, at each level, and above it. For a
            surface, 1 inside. For a maximum, the level's rank, from 0 to 1.
        colours: (TABLE_SIZE, 3).
        gradient_scale: from levels per unit to an index of `gradient_factors`; 0 if unused.
        palette: (PALETTE_SIZE, 4) premultiplied, for the modes that colour whole pixels.
    """

    level_scale: float
    level_shift: float
    extinctions: np.ndarray
    colours: np.ndarray
    gradient_scale: float
    gradient_factors: np.ndarray
    palette: np.ndarray

    def entries(self, stored: np.ndarray) -> np.ndarray:
        """The indices of stored values into `extinctions`."""
        with np.errstate(over="ignore"):
            levels = stored * np.float32(self.level_scale) + np.float32(self.level_shift + 1)
        return levels.clip(0, TABLE_SIZE + 1, out=levels).astype(np.intp)


def classify(field: Field, look: Look, curves: TransferFunction) -> Classes:
    assert curves.opacities is not None
    low, high = _table_range(field, look, curve_range(curves), curves.opacities)
    levels_per_value = TABLE_SIZE / (high - low)
    at = low + (np.arange(-1, TABLE_SIZE + 1) + 0.5) / levels_per_value
    opacities = _sampled(curves.opacities, at)[:, 0].clip(0, _MOST_OPACITY)
    extinctions = -np.log1p(-opacities) * (look.opacity * field.unit / curves.unit_distance)
    colours = _sampled(curves.colours, at[1:-1]).clip(0, 1)
    if look.mode == "iso" and look.iso is not None:
        is_falling = look.value_range and look.value_range[0] > look.value_range[1]
        extinctions = (at <= look.iso if is_falling else at >= look.iso).astype(float)
        colours[:] = _surface_colour(look, curves)
    elif look.mode == "mip":
        extinctions = np.arange(TABLE_SIZE + 2).clip(0, TABLE_SIZE) / TABLE_SIZE
    elif look.mode == "xray":
        colours = colours if look.colormap else np.ones_like(colours)
    if field.has_holes:
        extinctions[at < field.least] = 0

    gradient_scale, factors = 0.0, np.ones(GRADIENT_STEPS)
    rows = curves.gradient_opacities
    if rows is not None and look.mode in ("composite", "xray"):
        steepest = rows[-1, 0] if rows[-1, 0] > 0 else 1.0
        factors = _sampled(rows, np.linspace(0, steepest, GRADIENT_STEPS))[:, 0].clip(0)
        gradient_scale = (GRADIENT_STEPS - 1) / (steepest * field.unit * levels_per_value)
    return Classes(
        field.slope * levels_per_value,
        (field.intercept - low) * levels_per_value,
        extinctions,
        colours,
        gradient_scale,
        factors,
        _palette(look, colours, opacities[1:-1]),
    )


def pack_tables(classes: Classes, layers: list[np.ndarray]) -> np.ndarray:
    """Lay the tables out as `maths.lattices` says, given each layer's extinctions."""
    tables = np.zeros(TABLES_SIZE, np.float32)
    tables[COLOURS:][:TABLE_SIZE] = np.rint(classes.colours * 255) @ [65536, 256, 1]
    for number, extinctions in enumerate(layers):
        start = INTEGRALS + number * (TABLE_SIZE + 1)
        tables[start + 1 :][:TABLE_SIZE] = extinctions[1:-1].cumsum()
    tables[GRADIENT_FACTORS:][:GRADIENT_STEPS] = classes.gradient_factors
    tables[PALETTE:] = classes.palette.T.ravel()
    return tables


def _sampled(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
    values, *curves = np.transpose(rows)
    return np.column_stack([np.interp(at, values, curve) for curve in curves])


def _table_range(
    field: Field, look: Look, curves_range: tuple[float, float], opacities: np.ndarray
) -> tuple[float, float]:
    """The real values over which the curves change and the data lies."""
    low, high = curves_range
    if look.mode == "iso" and look.iso is not None:
        half = (high - low) / 2
        low, high = look.iso - half, look.iso + half
    elif look.mode == "mip" and look.colormap is None:  # What is lower need not be looked at.
        first = np.argmax(opacities[:, 1] > 0)
        low = opacities[first - 1, 0] if first else low
    elif look.mode != "mip" and max(low, field.least) < min(high, field.most):
        low, high = max(low, field.least), min(high, field.most)
    if field.has_holes and look.mode in ("composite", "xray") and opacities[0, 1] > 0:
        low = field.least  # So that the holes alone lie below the table.
    # Wide enough that levels fit in float32.
    least_width = max(1e-6 * abs(low), 1e-20 * field.slope) if high > low else max(1, abs(low))
    margin = max(0, least_width - (high - low)) / 2
    return low - margin, high + margin


def _surface_colour(look: Look, curves: TransferFunction) -> np.ndarray:
    """The curves' colour at the surface's value; a preset's is that of its typical matter."""
    low, high = curve_range(curves)
    chosen = look.transfer is not None or look.colormap is not None or look.preset == "signed"
    return _sampled(curves.colours, np.array([look.iso if chosen else 0.75 * low + 0.25 * high]))


def _palette(look: Look, colours: np.ndarray, opacities: np.ndarray) -> np.ndarray:
    """By a pixel's maximum level, or by the light that it absorbed."""
    fraction = np.linspace(0, 1, PALETTE_SIZE)
    levels = np.rint(fraction * (TABLE_SIZE - 1)).astype(int)
    if look.colormap is not None:
        colour, alpha = colours[levels], (16 * fraction).clip(0, 1)
    elif look.mode == "xray":
        colour, alpha = np.ones((PALETTE_SIZE, 3)), fraction
    else:
        colour, alpha = colours[levels], opacities[levels] / (opacities.max() or 1)
    alpha[0] = 0
    return np.column_stack([colour * alpha[:, None], alpha])

"""One Gaussian kernel of a volume on the canvas, and the pixel that kernels add up to."""

import math

from ewa_cli.maths.cells import colour_of
from ewa_cli.maths.lattices import PALETTE, PALETTE_SIZE, TABLE_SIZE, Lattice, VolumeView
from ewa_cli.maths.primitives import (
    Real,
    Real3,
    Real4,
    Table,
    fetch,
    floor,
    maximum,
    sqrt,
    where,
)
from ewa_cli.maths.projection import (
    HALF_LOG2_E,
    canvas_gradient,
    footprint,
    low_passed,
    ray_through,
    whitening,
)
from ewa_cli.maths.shading import lit
from ewa_cli.maths.vectors import clamp, cross, dot, scaled, turned_back

# The Gaussian is lowered to reach zero at the cut. With this pair, the ripples that the width and
# the cut each leave in a sheet of kernels nearly cancel: 1% remains, against 3% for 0.55 and 8.
KERNEL_SIGMA = 0.53  # In cells.
_CUT_SQUARED = 7.0  # In σ².
KERNEL_RADIUS = KERNEL_SIGMA * math.sqrt(_CUT_SQUARED)
KERNEL_FALLOFF = HALF_LOG2_E * _CUT_SQUARED
DISC_FALLOFF = HALF_LOG2_E * 0.5 / KERNEL_SIGMA**2  # A disc of radius √½ cell leaves no gaps.
_RIM = math.exp(-_CUT_SQUARED / 2)
_PEAK_PER_MASS = 1 / (2 * math.pi * (1 - _RIM * (1 + _CUT_SQUARED / 2)))


def kernel_shape(view: VolumeView, lattice: Lattice, u: Real3, extinction: Real) -> Real4:
    """The filtered footprint's `whitening`, then the factor on its height that gives τ."""
    across, down = canvas_gradient(view.lens, u, 0), canvas_gradient(view.lens, u, 1)
    sharp = footprint(
        scaled(turned_back(lattice.camera_from_cell, across), KERNEL_SIGMA),
        scaled(turned_back(lattice.camera_from_cell, down), KERNEL_SIGMA),
    )
    filtered = low_passed(sharp, view.lens.low_pass)
    area = cross(across, down)  # Its length is det J, in pixels² per unit².
    density = sqrt(dot(area, area) / filtered[3])
    a, b, c = whitening(filtered)
    return a, b, c, extinction * density * (lattice.cell_volume * _PEAK_PER_MASS)


def kernel_paint(
    view: VolumeView, tables: Table, u: Real3, level: Real, gradient: Real3, ambient: Real
) -> Real3:
    """What a kernel blends in. Where pixels take the maximum: its level from 0 to 1, then z."""
    z = u[2] * view.world_unit
    if view.takes_maximum:
        return level * (1.0 / TABLE_SIZE), z, z
    if view.paints_depth | view.uses_palette:
        return z, z, z
    return lit(view, colour_of(tables, level), gradient, ray_through(view.lens, u), ambient)


def kernel_alpha(peak: Real, halvings: Real) -> Real:
    return absorbed(optical_depth(peak, halvings))


def optical_depth(peak: Real, halvings: Real) -> Real:
    """τ where the footprint has halved so many times. The polynomial fits the lowered Gaussian."""
    t = maximum(KERNEL_FALLOFF - halvings, 0.0)
    upper = 6.030383e-3 + t * (-1.219440e-3 + t * 2.495694e-4)
    return peak * t * (2.305183e-2 + t * (1.955406e-3 + t * upper))


def absorbed(tau: Real) -> Real:
    """1 − exp(−τ), by a short series: exact for faint kernels, and within 0.03 for any."""
    root = maximum(1.0 + tau * (-0.5 + tau * (0.125 - tau * (1.0 / 64.0))), 0.0)
    return 1.0 - root * root


def settled(view: VolumeView, tables: Table, blended: Real4) -> Real4:
    """Premultiplied RGB and alpha, from the blended paint and the transmittance.

    A pixel that is nearly opaque is made wholly so, wherever its blending happened to stop.
    Where pixels take the maximum, the paint starts at zero and the transmittance is unused.
    """
    red, green, blue, clear = blended
    if view.takes_maximum:
        if view.paints_depth:
            return green, green, green, where(red > 0.0, 1.0, 0.0)
        return from_palette(tables, red)
    alpha = 1.0 - clear * clamp(clear * (1.0 / view.clear_enough) - 1.0, 0.0, 1.0)
    if view.uses_palette:
        return from_palette(tables, alpha)
    gain = alpha / maximum(1.0 - clear, 1e-9)
    return red * gain, green * gain, blue * gain, alpha


def from_palette(tables: Table, fraction: Real) -> Real4:
    at = PALETTE + floor(clamp(fraction, 0.0, 1.0) * (PALETTE_SIZE - 1.0) + 0.5)
    red, green = fetch(tables, at), fetch(tables, at + PALETTE_SIZE)
    return red, green, fetch(tables, at + 2 * PALETTE_SIZE), fetch(tables, at + 3 * PALETTE_SIZE)

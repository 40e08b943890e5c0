"""Interpolate a brick's values and slopes from the voxels, one axis after another.

A vector is two rows of a brick: eight cells along x, for two values of y.
"""

from ewa_cli.devices.cpu.kernels.compiler import inlined
from ewa_cli.devices.cpu.kernels.lanes import as_floats, lane_numbers, permuted, shuffled, truncated
from ewa_cli.devices.cpu.kernels.memory import load, store, view_as
from ewa_cli.devices.cpu.layout import LANES, Source
from ewa_cli.maths.cells import axis_sample, slope
from ewa_cli.maths.lattices import BRICK
from ewa_cli.maths.primitives import Real, Real4, maximum, minimum, where
from ewa_cli.maths.records import Floats, Ints
from ewa_cli.maths.vectors import mix

ROW_PAIRS = BRICK // 2

# The work area. For y and z: each cell's voxel, counted from the first read, and its three weights.
_AXES = 0
_ROWS = _AXES + 8 * LANES  # For one sheet of voxels: the values along x, then the slopes.
_SHEETS = _ROWS + LANES * LANES  # For each sheet and pair of rows: value, x slope, y slope.
_SHEET = 3 * ROW_PAIRS * LANES
SAMPLING_WORDS = _SHEETS + LANES * _SHEET


@inlined
def sample_sheets(source: Source, first_cell: Ints, work: Floats) -> None:
    """Interpolate along x and y, in each sheet of voxels that the brick needs."""
    lattice, steps = source.lattice, view_as(work, "int32")
    cell = lane_numbers() & (BRICK - 1)
    for axis in range(3):
        before, fraction, near, far = axis_sample(
            lattice, 2 - axis, as_floats(first_cell[2 - axis] + cell)
        )
        if axis < 2:
            store(steps + (_AXES + 4 * axis * LANES), truncated(before))
            for field, weights in enumerate((fraction, near, far)):
                store(work + (_AXES + (4 * axis + 1 + field) * LANES), weights)
    x = truncated(before)
    store(steps + _ROWS, x)
    start = min(max(steps[_ROWS] - 1, 0), source.row_length - LANES)
    last = lattice.voxels[0] - 1
    taps = maximum(x - 1, 0) - start, x - start, x + 1 - start, minimum(x + 2, last) - start

    z_steps, y_steps = steps + _AXES, steps + (_AXES + 4 * LANES)
    height = lattice.voxels[1]
    for sheet in range(z_steps[BRICK - 1] - z_steps[0] + 4):
        k = min(max(z_steps[0] + sheet - 1, 0), lattice.voxels[2] - 1)
        for row in range(y_steps[BRICK - 1] - y_steps[0] + 4):
            j = min(max(y_steps[0] + row - 1, 0), height - 1)
            voxels = _load_voxels(source, (k * height + j) * source.row_length + start)
            four = (
                permuted(voxels, taps[0]),
                permuted(voxels, taps[1]),
                permuted(voxels, taps[2]),
                permuted(voxels, taps[3]),
            )
            both = where(
                lane_numbers() < BRICK, mix(four[1], four[2], fraction), slope(four, near, far)
            )
            store(work + (_ROWS + row * LANES), both)
        for pair in range(ROW_PAIRS):
            even, even_slope = _interpolated(work + _ROWS, LANES, work + 4 * LANES, 2 * pair)
            odd, odd_slope = _interpolated(work + _ROWS, LANES, work + 4 * LANES, 2 * pair + 1)
            target = work + (_SHEETS + sheet * _SHEET + 3 * pair * LANES)
            store(target, shuffled(even, odd, "01234567ghijklmn"))
            store(target + LANES, shuffled(even, odd, "89abcdefopqrstuv"))
            store(target + 2 * LANES, shuffled(even_slope, odd_slope, "01234567ghijklmn"))


@inlined
def sample_cells(work: Floats, pair: int, z: int) -> Real4:
    """The value, then the slopes along x, y and z, of two rows of the brick."""
    first = work + (_SHEETS + 3 * pair * LANES)
    value, z_slope = _interpolated(first, _SHEET, work, z)
    x_slope = _interpolated(first + LANES, _SHEET, work, z)[0]
    return value, x_slope, _interpolated(first + 2 * LANES, _SHEET, work, z)[0], z_slope


@inlined
def _interpolated(vectors: Floats, step: int, axis: Floats, cell: int) -> tuple[Real, Real]:
    steps = view_as(axis, "int32")
    at = vectors + (steps[cell] - steps[0]) * step
    four = load(at), load(at + step), load(at + 2 * step), load(at + 3 * step)
    value = mix(four[1], four[2], axis[LANES + cell])
    return value, slope(four, axis[2 * LANES + cell], axis[3 * LANES + cell])


@inlined
def _load_voxels(source: Source, start: int) -> Real:
    if source.voxel_type == 0:
        return as_floats(load(source.voxels + start))
    if source.voxel_type == 1:
        return as_floats(load(view_as(source.voxels, "int16") + start))
    if source.voxel_type == 2:
        return as_floats(load(view_as(source.voxels, "uint16") + start))
    return load(view_as(source.voxels, "float32") + start)

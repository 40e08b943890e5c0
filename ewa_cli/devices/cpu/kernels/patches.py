"""Blend a volume's kernels into a tile, a patch of 4×4 pixels at a time.

Most kernels fit one patch, because the canvas is chosen so. A patch may start at any pixel: with
the channels interleaved, each of its rows is one vector.
"""

from ewa_cli.devices.cpu.kernels.compiler import inlined
from ewa_cli.devices.cpu.kernels.coverage import square_lanes
from ewa_cli.devices.cpu.kernels.lanes import as_floats, lane_numbers, mask_bits, shuffled
from ewa_cli.devices.cpu.kernels.memory import load, load_columns, store, view_as
from ewa_cli.devices.cpu.kernels.queues import (
    DX,
    DY,
    FIRST_PIXEL,
    FLOORS,
    FREE_COUNT,
    LEFT,
    NEXT_KERNEL,
    NONE,
    OPEN_ROWS,
    PATCHES,
    PEAK,
    PIXEL_ROW,
    PIXELS,
    PLANES,
    SLAB_NOW,
    TOP,
    UNCHECKED,
    A,
    B,
    C,
    Tile,
    free_list,
    kernel_heads,
)
from ewa_cli.devices.cpu.layout import KERNEL_WORDS, LANES, SLAB, TILE, TILE_AREA, VolumeJob
from ewa_cli.maths.kernels import DISC_FALLOFF, kernel_alpha, settled
from ewa_cli.maths.primitives import Real, Real4, maximum, minimum, where
from ewa_cli.maths.projection import falloff
from ewa_cli.maths.records import Floats, Ints
from ewa_cli.maths.lattices import PEAK_STEPS


@inlined
def clear_pixels(job: VolumeJob, state: Ints) -> None:
    """Pixels past the canvas's edge start out closed, so that they ask for no kernels."""
    pixels, lens = view_as(state + PIXELS, "float32"), job.camera.lens
    channel = lane_numbers() & 3
    blank, closed = where(channel >= 3, 1.0, 0.0), where(channel < 1, 1.0, 0.0)
    for row in range(TILE + 4):
        width = lens.width - state[LEFT] if state[TOP] + row < lens.height else 0
        for x in range(0, TILE + 4, 4):
            inside = x + (lane_numbers() >> 2) < width
            store(pixels + (row * PIXEL_ROW + 4 * x), where(inside, blank, closed))
    store(state + OPEN_ROWS, 0xFFFF)
    for row in range(LANES):
        store(view_as(state + FLOORS, "float32") + row * LANES, 0.0)


@inlined
def blend_slab(job: VolumeJob, tile: Tile, slab: int) -> None:
    state, queues = tile
    heads, free = kernel_heads(job, queues) + slab * SLAB, free_list(job, queues)
    if mask_bits(load(heads) != NONE) == 0:
        return
    pixels = view_as(state + PIXELS, "float32")
    free_count, patch_count = state[FREE_COUNT], state[UNCHECKED]
    across, down = square_lanes()
    for bucket in range(SLAB):
        slot = heads[bucket]
        while slot != NONE:
            words = queues + slot * KERNEL_WORDS
            kernel = view_as(words, "float32")
            paint = shuffled(load(kernel), load(kernel), "89ab89ab89ab89ab")
            shape, patches = (kernel[A], kernel[B], kernel[C]), words[PATCHES]
            column = row = 0
            while row <= patches >> 8:
                halvings = falloff(shape, kernel[DX] + (across + 4 * column), kernel[DY] + (down + 4 * row))
                at = pixels + (words[FIRST_PIXEL] + 4 * row * PIXEL_ROW + column * LANES)
                if job.camera.takes_maximum:
                    _raise_patch(at, halvings, paint)
                else:
                    _blend_patch(at, kernel_alpha(kernel[PEAK], halvings), paint)
                wraps = column == patches & 255
                column, row = (0 if wraps else column + 1), row + wraps
                patch_count += 1
            free[free_count] = slot
            free_count += 1
            slot = words[NEXT_KERNEL]
    store(heads, NONE)
    state[FREE_COUNT], state[UNCHECKED] = free_count, patch_count


@inlined
def _by_rows(patch: Real) -> Real4:
    """Each row's four numbers, repeated for the four channels."""
    return (
        shuffled(patch, patch, "0000111122223333"),
        shuffled(patch, patch, "4444555566667777"),
        shuffled(patch, patch, "88889999aaaabbbb"),
        shuffled(patch, patch, "ccccddddeeeeffff"),
    )


@inlined
def _blend_patch(at: Floats, alphas: Real, paint: Real) -> None:
    """The paint's fourth channel is -1, which takes the same share from the transmittance."""
    for row, alpha in enumerate(_by_rows(alphas)):
        old = load(at + row * PIXEL_ROW)
        store(at + row * PIXEL_ROW, old + shuffled(old, old, "33337777bbbbffff") * (alpha * paint))


@inlined
def _raise_patch(at: Floats, halvings: Real, paint: Real) -> None:
    levels = where(halvings <= DISC_FALLOFF, _reds(paint), 0.0)
    for row, level in enumerate(_by_rows(levels)):
        old = load(at + row * PIXEL_ROW)
        store(at + row * PIXEL_ROW, where(level > _reds(old), paint, old))


@inlined
def _reds(pixels: Real) -> Real:
    return shuffled(pixels, pixels, "000044448888cccc")


@inlined
def find_open_blocks(job: VolumeJob, state: Ints) -> None:
    """Update OPEN_ROWS, and for a maximum FLOORS: the lowest pixel within two blocks of each."""
    scratch = view_as(state, "float32")
    rows = scratch + (FLOORS + LANES * LANES)
    for row in range(LANES):
        if state[OPEN_ROWS + row] == 0 and not job.camera.takes_maximum:
            continue
        # One number for each pixel of a block's four rows, which falls as the pixel closes.
        for quarter in range(4):
            at = scratch + (PIXELS + 4 * row * PIXEL_ROW + 4 * quarter * LANES)
            most = as_floats(-1.0)
            for line in range(4):
                red, _, _, clear = load_columns(at + line * PIXEL_ROW, 4)
                most = maximum(most, -red if job.camera.takes_maximum else clear)
            store(scratch + (PLANES + quarter * LANES), most)
        a, b, c, d = load_columns(scratch + PLANES, 4)
        most = maximum(maximum(a, b), maximum(c, d))
        limit = state[SLAB_NOW] / PEAK_STEPS - 1.0 if job.camera.takes_maximum else job.camera.clear_enough
        state[OPEN_ROWS + row] = mask_bits(most > limit)
        store(rows + row * LANES, _widened(_widened(-most)))
    if job.camera.takes_maximum:
        for row in range(LANES):
            least = as_floats(1.0)
            for other in range(max(row - 2, 0), min(row + 3, LANES)):
                least = minimum(least, load(rows + other * LANES))
            store(scratch + (FLOORS + row * LANES), least)
    state[UNCHECKED] = 0


@inlined
def _widened(floors: Real) -> Real:
    left, right = shuffled(floors, floors, "00123456789abcde"), shuffled(floors, floors, "123456789abcdeff")
    return minimum(floors, minimum(left, right))


@inlined
def to_planes(job: VolumeJob, scratch: Floats) -> None:
    for run in range(TILE_AREA // LANES):
        blended = load_columns(scratch + (PIXELS + (run >> 2) * PIXEL_ROW + (run & 3) * 4 * LANES), 4)
        for channel, values in enumerate(settled(job.camera, job.tables, blended)):
            store(scratch + (PLANES + channel * TILE_AREA + run * LANES), values)

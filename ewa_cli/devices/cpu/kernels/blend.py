"""Blend a scene's splats into tiles, front to back.

A tile is 16×16 blocks, each four vectors: red, green, blue and alpha. Splats go through in
batches: first list the open blocks that each touches, then blend that flat list, so that no
branch depends on a splat's size.
"""

from ewa_cli.devices.cpu.kernels.compiler import inlined
from ewa_cli.devices.cpu.kernels.coverage import may_be_open, pixel_span, square_lanes, touches
from ewa_cli.devices.cpu.kernels.finish import write_tile
from ewa_cli.devices.cpu.kernels.lanes import (
    as_floats,
    bit_count,
    compressed,
    lowest_bit,
    mask_bits,
    permuted,
    shuffled,
)
from ewa_cli.devices.cpu.kernels.memory import (
    gather_columns,
    load,
    prefetch,
    store,
    view_as,
)
from ewa_cli.devices.cpu.kernels.packing import unpacked_paint
from ewa_cli.devices.cpu.kernels.sorting import sort_keys
from ewa_cli.devices.cpu.layout import LANES, SCRATCH_BYTES, SPLAT_FLOATS, TILE, TILE_AREA, BlendJob
from ewa_cli.maths.primitives import Real, maximum
from ewa_cli.maths.projection import falloff, reach
from ewa_cli.maths.records import Floats, Longs
from ewa_cli.maths.splats import CLEAR_ENOUGH, LOG2_LEAST_ALPHA, splat_alpha

_BATCH = 64
_BLOCKS = 256
_ENOUGH_WORK = 512  # Blocks; large splats close blocks quickly, so their batches end early.

# A batch is stored field by field.
_X, _Y, _A, _B, _C, _LOG_OPACITY, _RED, _GREEN, _BLUE, _LEFT, _RIGHT, _TOP, _BOTTOM = range(
    0, 13 * _BATCH, _BATCH
)

# The scratch memory, in 32-bit words.
_PIXELS = 0
_PLANES = _PIXELS + 4 * TILE_AREA
_SPLATS = _PLANES + 5 * TILE_AREA
_CENTRES = _SPLATS + 13 * _BATCH  # x of a block's pixels for each column, then y for each row.
_OPEN_PIXELS = _CENTRES + 2 * LANES * LANES  # For each block, a bit for each pixel.
_OPEN_ROWS = _OPEN_PIXELS + _BLOCKS
_GAUSSIANS = _OPEN_ROWS + LANES
_TALLY = _GAUSSIANS + LANES
_WORK = _TALLY + 2048  # Splat << 8 | block.


def run(job: BlendJob, worker: int, task: int) -> None:
    scratch = view_as(job.scratch + worker * SCRATCH_BYTES, "float32")
    across, down = square_lanes()
    for block in range(LANES):
        store(scratch + (_CENTRES + block * LANES), across + (4 * block + 0.5))
        store(scratch + (_CENTRES + (LANES + block) * LANES), down + (4 * block + 0.5))
    tile = job.tile_order[task]
    start = job.tile_starts[tile]
    count = job.tile_starts[tile + 1] - start
    left, top = tile % job.output.tiles_across * TILE, tile // job.output.tiles_across * TILE
    if count:
        spare = job.spare_keys + worker * job.spare_count
        keys = sort_keys(job.keys + start, spare, count, view_as(scratch + _TALLY, "int32"))
        _blend_tile(job, keys, count, left, top, scratch)
        _to_planes(scratch + _PIXELS, scratch + _PLANES)
    write_tile(job.output, left, top, scratch + _PLANES, count == 0)


@inlined
def _blend_tile(
    job: BlendJob, keys: Longs, count: int, left: int, top: int, scratch: Floats
) -> None:
    words = view_as(scratch, "int32")
    for block in range(_BLOCKS):
        for channel in range(4):
            store(scratch + (_PIXELS + (4 * block + channel) * LANES), 0.0)
        words[_OPEN_PIXELS + block] = 1
    open_rows = _open_rows(scratch)
    slot = work = 0
    for first in range(0, count, LANES):
        for lane in range(LANES):
            words[_GAUSSIANS + lane] = keys[min(first + lane, count - 1)]
            ahead = keys[min(first + lane + 2 * LANES, count - 1)] & 0xFFFFFFFF
            prefetch(job.splats + SPLAT_FLOATS * ahead)
        live = _unpack(job, left, top, open_rows, scratch, slot)
        live &= (1 << min(count - first, LANES)) - 1
        while live:
            work = _list_blocks(scratch, slot + lowest_bit(live), open_rows, work)
            live &= live - 1
        slot += LANES
        if slot == _BATCH or work >= _ENOUGH_WORK or first + LANES >= count:
            _blend_blocks(scratch, work)
            slot = work = 0
            open_rows = _open_rows(scratch)
            if mask_bits(open_rows != 0) == 0:
                break


@inlined
def _open_rows(scratch: Floats) -> Real:
    words = view_as(scratch, "int32")
    for row in range(LANES):
        words[_OPEN_ROWS + row] = mask_bits(load(words + (_OPEN_PIXELS + row * LANES)) != 0)
    return load(words + _OPEN_ROWS)


@inlined
def _unpack(job: BlendJob, left: int, top: int, open_rows: Real, scratch: Floats, slot: int) -> int:
    """Put 16 splats in the batch, and return a bit for each that may still show."""
    numbers = view_as(scratch + _GAUSSIANS, "int32")
    x, y, a, b, c, warm, cool, depth = gather_columns(job.splats, numbers)
    red, green, blue, log_opacity = unpacked_paint(warm, cool)
    if job.paints_depth:
        red = depth
    x, y = x - left, y - top
    half_width, half_height = reach((a, b, c), maximum(log_opacity - LOG2_LEAST_ALPHA, 0.0))
    x0, x1 = pixel_span(x, half_width, TILE)
    y0, y1 = pixel_span(y, half_height, TILE)
    columns, rows = (x0 >> 2, x1 >> 2), (y0 >> 2, y1 >> 2)
    batch = scratch + (_SPLATS + slot)
    for field, value in enumerate((x, y, a, b, c, log_opacity, red, green, blue)):
        store(batch + field * _BATCH, value)
    for field, value in enumerate(columns + rows):
        store(view_as(batch + (_LEFT + field * _BATCH), "int32"), value)
    return mask_bits((x0 <= x1) & (y0 <= y1) & may_be_open(open_rows, columns, rows))


@inlined
def _list_blocks(scratch: Floats, slot: int, open_rows: Real, work: int) -> int:
    splat = scratch + (_SPLATS + slot)
    box = view_as(splat, "int32")
    items = view_as(scratch + _WORK, "int32")
    shape, limit = (
        (splat[_A], splat[_B], splat[_C]),
        as_floats(splat[_LOG_OPACITY]) - LOG2_LEAST_ALPHA,
    )
    across, down = square_lanes()
    left, top = box[_LEFT], box[_TOP]
    while True:
        column, row = left + across, top + down
        hit = touches(shape, (splat[_X], splat[_Y]), limit, column, row, 4)
        hit = hit & (column <= box[_RIGHT]) & (row <= box[_BOTTOM])
        hit = hit & (permuted(open_rows, row & 15) >> column & 1 != 0)
        store(items + work, compressed(slot << 8 | row << 4 | column, hit))
        work += bit_count(mask_bits(hit))
        next_row = left + 4 > box[_RIGHT]
        left, top = (box[_LEFT] if next_row else left + 4), top + 4 * next_row
        if top > box[_BOTTOM]:
            return work


@inlined
def _blend_blocks(scratch: Floats, work: int) -> None:
    words = view_as(scratch, "int32")
    for i in range(work):
        item = words[_WORK + i]
        splat, block = scratch + (_SPLATS + (item >> 8)), item & 255
        dx = load(scratch + (_CENTRES + (block & 15) * LANES)) - splat[_X]
        dy = load(scratch + (_CENTRES + LANES * LANES + (block & 240))) - splat[_Y]
        alpha = splat_alpha(splat[_LOG_OPACITY], falloff((splat[_A], splat[_B], splat[_C]), dx, dy))
        pixels = scratch + (_PIXELS + 4 * LANES * block)
        opaque = load(pixels + 3 * LANES)  # Not transmittance, which would sink to slow denormals.
        share = alpha - opaque * alpha
        store(pixels, load(pixels) + share * splat[_RED])
        store(pixels + LANES, load(pixels + LANES) + share * splat[_GREEN])
        store(pixels + 2 * LANES, load(pixels + 2 * LANES) + share * splat[_BLUE])
        store(pixels + 3 * LANES, opaque + share)
        words[_OPEN_PIXELS + block] = mask_bits(opaque + share < 1.0 - CLEAR_ENOUGH)


@inlined
def _to_planes(blocks: Floats, planes: Floats) -> None:
    """Turn each run of four blocks into four rows of 16 pixels."""
    for channel in range(4):
        for run in range(_BLOCKS // 4):
            source = blocks + (16 * run + channel) * LANES
            a, b, c, d = load(source), load(source + 64), load(source + 128), load(source + 192)
            upper = shuffled(a, b, "0123ghij4567klmn"), shuffled(c, d, "0123ghij4567klmn")
            lower = shuffled(a, b, "89abopqrcdefstuv"), shuffled(c, d, "89abopqrcdefstuv")
            target = planes + (channel * TILE_AREA + (run >> 2) * 4 * TILE + (run & 3) * LANES)
            store(target, shuffled(upper[0], upper[1], "01234567ghijklmn"))
            store(target + TILE, shuffled(upper[0], upper[1], "89abcdefopqrstuv"))
            store(target + 2 * TILE, shuffled(lower[0], lower[1], "01234567ghijklmn"))
            store(target + 3 * TILE, shuffled(lower[0], lower[1], "89abcdefopqrstuv"))

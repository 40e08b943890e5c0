"""One tile's cubes and kernels, waiting in linked lists by distance, and its scratch memory."""

from typing import Any, TypeAlias

from ewa_cli.devices.cpu.kernels.compiler import inlined
from ewa_cli.devices.cpu.kernels.lanes import lane_numbers
from ewa_cli.devices.cpu.kernels.memory import store
from ewa_cli.devices.cpu.layout import (
    CUBE_WORDS,
    KERNEL_WORDS,
    LANES,
    SLAB,
    TILE,
    TILE_AREA,
    VolumeJob,
)
from ewa_cli.maths.lattices import BRICK
from ewa_cli.maths.records import Ints

NONE = -1
BRICK_CELLS = BRICK**3

# A kernel: its first patch's offset from its centre, its shape and paint, and where it goes.
DX, DY, A, B, C, PEAK, FIRST_PIXEL, PATCHES, PAINT = range(9)
BUCKET, NEXT_KERNEL = 12, 13

# A cube of cells: its first cell, then these. BOX holds the blocks of pixels that it may paint, a
# hexadecimal digit each for left, right, top and bottom.
SOURCE, LEVEL, BOX, NEXT_CUBE = range(3, 7)

# A tile's pixels are red, green, blue and alpha in turn, with room for a patch to overhang.
PIXEL_ROW = 4 * (TILE + 4)

# The scratch memory, in 32-bit words. It starts with the tile's state.
LEFT, TOP, SLAB_NOW, LAST_SLAB, FREE_COUNT, KERNELS_USED, CUBES_USED, UNCHECKED = range(8)
OPEN_ROWS = LANES
SPILL = OPEN_ROWS + LANES  # 32 vectors, for moving between lanes and scalars.
PIXELS = SPILL + 32 * LANES
PLANES = PIXELS + (TILE + 4) * PIXEL_ROW
FLOORS = PLANES + 5 * TILE_AREA
BRICK_WORK = FLOORS + 2 * LANES * LANES

Tile: TypeAlias = tuple[Any, Any]  # A worker's scratch memory and its queues, as int32.


@inlined
def free_list(job: VolumeJob, queues: Ints) -> Ints:
    return queues + job.capacity * KERNEL_WORDS


@inlined
def cubes(job: VolumeJob, queues: Ints) -> Ints:
    return queues + job.capacity * (KERNEL_WORDS + 1)


@inlined
def kernel_heads(job: VolumeJob, queues: Ints) -> Ints:
    return queues + job.capacity * (KERNEL_WORDS + 1 + CUBE_WORDS)


@inlined
def cube_heads(job: VolumeJob, queues: Ints) -> Ints:
    return kernel_heads(job, queues) + job.slab_count * SLAB


@inlined
def push_cube(job: VolumeJob, tile: Tile, slab: int, fields: tuple[int, ...]) -> None:
    state, queues = tile
    number = state[CUBES_USED]
    if number == job.capacity:
        job.overflowed[0] = 1
        return
    cube, heads = cubes(job, queues) + number * CUBE_WORDS, cube_heads(job, queues)
    cube[0], cube[1], cube[2], cube[SOURCE], cube[LEVEL], cube[BOX] = fields
    cube[NEXT_CUBE], heads[slab] = heads[slab], number
    state[CUBES_USED] = number + 1
    state[LAST_SLAB] = max(state[LAST_SLAB], slab)


@inlined
def reserve_brick(job: VolumeJob, tile: Tile) -> bool:
    """See that the free list can take a brick's kernels. Slots just freed are reused first."""
    state, queues = tile
    while state[FREE_COUNT] < BRICK_CELLS:
        if state[KERNELS_USED] + LANES > job.capacity:
            job.overflowed[0] = 1
            return False
        store(free_list(job, queues) + state[FREE_COUNT], state[KERNELS_USED] + lane_numbers())
        state[FREE_COUNT] += LANES
        state[KERNELS_USED] += LANES
    return True

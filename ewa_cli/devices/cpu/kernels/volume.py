"""Draw one tile of a volume, front to back, making only the kernels that it can still see.

Cubes of cells wait in order of their nearest distance. When its turn comes a cube is dropped if
hidden, else split, or at the size of a brick turned into kernels. Those wait in order of their own
distance, so that a slab is blended only when no nearer kernel can appear.
"""

from ewa_cli.devices.cpu.kernels.bricks import make_kernels
from ewa_cli.devices.cpu.kernels.compiler import inlined
from ewa_cli.devices.cpu.kernels.cubes import is_open, split
from ewa_cli.devices.cpu.kernels.finish import write_tile
from ewa_cli.devices.cpu.kernels.lanes import mask_bits
from ewa_cli.devices.cpu.kernels.memory import load, store, view_as
from ewa_cli.devices.cpu.kernels.patches import (
    blend_slab,
    clear_pixels,
    find_open_blocks,
    to_planes,
)
from ewa_cli.devices.cpu.kernels.queues import (
    BOX,
    LAST_SLAB,
    LEFT,
    LEVEL,
    NEXT_CUBE,
    NONE,
    OPEN_ROWS,
    PLANES,
    SLAB_NOW,
    TOP,
    UNCHECKED,
    Tile,
    cube_heads,
    cubes,
    kernel_heads,
    push_cube,
    reserve_brick,
)
from ewa_cli.devices.cpu.layout import CUBE_WORDS, LANES, SCRATCH_BYTES, SLAB, TILE, VolumeJob

_WHOLE_TILE = 0xF0F0
_PATCHES_PER_CHECK = 320  # Looking for opaque blocks costs about as much as 100 patches.


def run(job: VolumeJob, worker: int, number: int) -> None:
    state = view_as(job.scratch + worker * SCRATCH_BYTES, "int32")
    queues = job.queues + worker * job.queue_words
    tile = state, queues
    store(state, 0)
    state[LEFT] = number % job.output.tiles_across * TILE
    state[TOP] = number // job.output.tiles_across * TILE
    for head in range(0, job.slab_count * (SLAB + 1), LANES):
        store(kernel_heads(job, queues) + head, NONE)
    clear_pixels(job, state)
    for source in range(job.source_count):
        push_cube(job, tile, 0, (0, 0, 0, source, (job.sources + source).root_level, _WHOLE_TILE))

    while state[SLAB_NOW] <= state[LAST_SLAB] and mask_bits(load(state + OPEN_ROWS) != 0):
        _open_cubes(job, tile)
        blend_slab(job, tile, state[SLAB_NOW])
        state[SLAB_NOW] += 1
        if state[UNCHECKED] > (0 if job.camera.takes_maximum else _PATCHES_PER_CHECK):
            find_open_blocks(job, state)

    scratch = view_as(state, "float32")
    to_planes(job, scratch)
    write_tile(job.output, state[LEFT], state[TOP], scratch + PLANES, False)


@inlined
def _open_cubes(job: VolumeJob, tile: Tile) -> None:
    state, queues = tile
    head = cube_heads(job, queues) + state[SLAB_NOW]
    while head[0] != NONE:
        cube = cubes(job, queues) + head[0] * CUBE_WORDS
        head[0] = cube[NEXT_CUBE]
        if is_open(state, cube[BOX]):
            if cube[LEVEL]:
                split(job, tile, cube)
            elif reserve_brick(job, tile):
                make_kernels(job, tile, cube)

"""The sizes and job records on which the CPU's host code and its kernels agree."""

from typing import Annotated, Any, TypeAlias

from ewa_cli.maths.lattices import Lattice, VolumeView
from ewa_cli.maths.pixels import Finish
from ewa_cli.maths.records import Bytes, Element, Floats, Ints, Longs, Record, record
from ewa_cli.maths.splats import SceneView

LANES = 16
TILE = 64  # Pixels each way: 16×16 blocks of 4×4 pixels, and a block is one vector.
TILE_AREA = TILE * TILE
ON_CANVAS = -1  # A `Finish.pixels` that keeps four planes of floats, for resampling.
SPLAT_FLOATS = 8  # x, y, the whitening's a, b, c, red|green, blue|log opacity, camera z.
KERNEL_WORDS = 16
CUBE_WORDS = 8
SLAB = 16  # Buckets of distance in each slab, which is about one kernel thick.
SCRATCH_BYTES = 1 << 20  # For each worker; no kernel needs more, apart from its own buffers.


@record
class Output(Record):
    """Where finished tiles go. Planes for resampling are whole tiles wide and high."""

    finish: Finish
    picture: Bytes
    tiles_across: int
    tiles_down: int


@record
class ProjectJob(Record):
    """Turn Gaussians into splats, and list the tiles that each touches. A task is a part.

    Attributes:
        parts: rows of the first Gaussian, the count, and the row of the arrays where it starts.
        pairs: for each part, `capacity` tiles and then as many Gaussians.
        pair_counts: for each part; over `capacity` if the list was cut short.
        tile_counts: (parts, tiles) pairs.
    """

    scratch: Bytes
    camera: SceneView
    degree: int
    positions: Floats
    scales: Floats
    rotations: Floats
    opacities: Floats
    sh: Floats
    parts: Longs
    splats: Floats
    tiles_across: int
    tiles_down: int
    first_row: int  # Only these rows of pixels are paired.
    last_row: int
    pairs: Ints
    capacity: int
    pair_counts: Longs
    tile_counts: Longs


@record
class ScatterJob(Record):
    """Move each part's pairs to their tiles, as keys: the bits of camera z, then the Gaussian."""

    tiles: int
    splats: Floats
    pairs: Ints
    capacity: int
    pair_counts: Longs
    cursors: Longs
    keys: Longs


@record
class BlendJob(Record):
    """Sort and blend the keys of each tile. A task is a place in `tile_order`."""

    scratch: Bytes
    paints_depth: int
    splats: Floats
    keys: Longs
    tile_starts: Longs
    tile_order: Longs
    spare_keys: Longs
    spare_count: int
    output: Output


@record
class ResampleJob(Record):
    """Make each tile of the picture from a canvas. The taps are padded to whole tiles."""

    scratch: Bytes
    canvas: Floats
    canvas_width: int
    canvas_height: int
    tap_count: int
    first_columns: Ints
    column_weights: Floats
    first_rows: Ints
    row_weights: Floats
    output: Output


@record
class Source(Record):
    """A lattice, with the voxels and peaks that it reads."""

    lattice: Lattice
    voxels: Bytes
    voxel_type: int  # An index of `volumes.grid.VOXEL_TYPES`.
    row_length: int
    peaks: Bytes
    levels: Ints
    least_level: float  # The layer is empty outside these.
    most_level: float
    root_level: int  # A cube of level n is 2ⁿ bricks wide.
    reach: float  # No kernel reaches more pixels than this; over z, in perspective.


Sources: TypeAlias = Annotated[Any, Element(Source)]


@record
class VolumeJob(Record):
    """Make and blend the kernels of each tile. A task is a tile.

    Attributes:
        queues: for each worker, `queue_words`: room for `capacity` kernels, their free list and
            as many cubes, then the heads of each bucket's kernels and of each slab's cubes.
        overflowed: set if a tile had more kernels or cubes waiting than that.
    """

    scratch: Bytes
    camera: VolumeView
    sources: Sources
    source_count: int
    tables: Floats
    ambient: Floats
    nearest: float
    buckets_per_unit: float
    slab_count: int
    queues: Ints
    queue_words: int
    capacity: int
    overflowed: Longs
    output: Output

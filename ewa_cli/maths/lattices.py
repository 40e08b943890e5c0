"""The parameters of one frame of a volume: its view, and its lattices of Gaussian kernels.

Lengths are in units of the volume's typical voxel. A kernel sits at each whole-numbered cell
position of a lattice, and a brick is BRICK³ cells.
"""

from typing import Annotated, Any, TypeAlias

from ewa_cli.maths.projection import Lens
from ewa_cli.maths.records import Affine, Element, Float3, Int3, Record, record

BRICK = 8
PEAK_STEPS = 255  # The ranks by which bricks are ordered and culled for a maximum.
MOST_PLANES = 7  # A crop box and a clip.

# One array of floats holds all the look-up tables.
TABLE_SIZE = 4096
COLOURS = 0  # By level: red·65536 + green·256 + blue, in bytes.
INTEGRALS = TABLE_SIZE  # For each of two layers, the sum of its extinction below each level.
GRADIENT_FACTORS = INTEGRALS + 2 * (TABLE_SIZE + 1)
GRADIENT_STEPS = 256
PALETTE = GRADIENT_FACTORS + GRADIENT_STEPS  # Premultiplied red, green, blue, then alpha.
PALETTE_SIZE = 1024
TABLES_SIZE = PALETTE + 4 * PALETTE_SIZE

NO_LIGHT, HEADLIGHT, STUDIO_LIGHT = 0, 1, 2

Planes: TypeAlias = Annotated[Any, Element("float32", 5 * MOST_PLANES)]


@record
class VolumeView(Record):
    """What all the lattices of a frame share."""

    lens: Lens
    level_scale: float  # A stored value's level in the tables is value · scale + shift.
    level_shift: float
    gradient_scale: float  # From levels per unit to GRADIENT_FACTORS; 0 if that table is unused.
    edge_gradient: float  # In levels per unit. Much weaker gradients are noise, not surfaces.
    erosion: float  # In cells; see `cells.eroded`.
    light: int
    takes_maximum: int  # A pixel keeps the highest kernel's red, not a blend.
    uses_palette: int  # A pixel's maximum, or else its alpha, picks its colour.
    paints_depth: int
    world_unit: float
    clear_enough: float  # A pixel that lets less light through counts as opaque.
    plane_count: int
    planes: Planes  # In camera space: the outward unit normal, the offset, and 1 if it is seen.
    ambient_from_camera: Affine
    ambient_size: Int3


@record
class Lattice(Record):
    """Evenly spaced kernels that carry one layer of the extinction, in one shell of distances."""

    camera_from_cell: Affine
    camera_from_slope: Affine  # From stored value per voxel, to levels per unit in camera space.
    cells: Int3
    box_low: Float3  # The field's extent, in cells.
    box_high: Float3
    voxels: Int3  # The size of the grid that is sampled.
    first_voxel: Float3  # Cell i lies at voxel first_voxel + i · voxel_step, on each axis.
    voxel_step: Float3
    first_block: Float3  # The same for the blocks of the layer's pyramid of peaks.
    block_step: Float3
    pitch: float
    cell_volume: float
    hardness: float  # A factor on the extinction.
    opaqueness: float  # 1 where a few cells are opaque, so that blur fattens them; else to 0.
    layer: int
    extinction_below: float  # Beyond the table's ends.
    extinction_above: float
    shell_start: float  # Kernels fade in from this distance to SHELL_FADE times it.
    shell_end: float  # And out likewise.

"""A volume and a look, made ready for any camera."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ewa_cli.model.errors import Notice
from ewa_cli.model.volume import Look, Volume, corners_of
from ewa_cli.volumes.ambient import Ambient, sky_shares
from ewa_cli.volumes.coarse import coarse_opacity
from ewa_cli.volumes.field import Field, prepare_field
from ewa_cli.volumes.grid import Grid, reduced
from ewa_cli.volumes.layers import Layer, split_layers
from ewa_cli.volumes.looks import curves_of, settle
from ewa_cli.volumes.presets import PRESETS
from ewa_cli.volumes.survey import survey
from ewa_cli.volumes.tables import Classes, classify, pack_tables


@dataclass(frozen=True, eq=False)
class Medium:
    """What the devices draw a volume from.

    Attributes:
        look: with every automatic choice settled.
        planes: (n, 4) world planes that cut; a point is cut away where its product is positive.
        tables: as `maths.lattices` lays them out.
        edge_gradient: in levels per unit.
    """

    field: Field
    look: Look
    classes: Classes
    layers: list[Layer]
    tables: np.ndarray
    planes: np.ndarray
    edge_gradient: float
    notices: tuple[Notice, ...]
    _grids: dict[tuple[int, ...], Grid] = dataclasses.field(default_factory=dict)

    def grid(self, factors: tuple[int, ...]) -> Grid:
        """The voxels, reduced by boxes of this size; made when first needed, then kept."""
        if max(factors) == 1:
            return self.field.grid
        if factors not in self._grids:
            self._grids[factors] = reduced(self.field.grid, factors, self.look.mode == "mip")
        return self._grids[factors]

    @property
    def kernel_count(self) -> int:
        """About how many voxels are not transparent."""
        blocks = sum(np.count_nonzero(layer.blocks) for layer in self.layers)
        return int(min(blocks * self.field.block.prod(), np.prod(self.field.grid.size)))

    @cached_property
    def ball(self) -> tuple[np.ndarray, float]:
        """The world centre and radius of a ball that holds the volume, or its crop."""
        corners = corners_of(self.field.grid.values, self.field.world_from_voxel)
        centre = corners.mean(0)
        radius = float(np.linalg.norm(corners - centre, axis=1).max())
        if self.look.crop is not None:
            low, high = np.reshape(self.look.crop, (2, 3)).clip(corners.min(0), corners.max(0))
            if 0 < (cropped := float(np.linalg.norm(high - low)) / 2) < radius:
                return (low + high) / 2, cropped
        return centre, radius

    def visible_points(self) -> np.ndarray:
        """(M, 3) world points spread evenly through what is not transparent."""
        opacity, world_from_cell = self._coarse_opacity
        k, j, i = np.nonzero(opacity > 0.02 * opacity.max())
        return np.column_stack([i, j, k, np.ones(len(i))]) @ world_from_cell[:3].T

    @cached_property
    def ambient(self) -> Ambient:
        opacity, world_from_cell = self._coarse_opacity
        return Ambient(sky_shares(opacity), np.linalg.inv(world_from_cell))

    @cached_property
    def _coarse_opacity(self) -> tuple[np.ndarray, np.ndarray]:
        return coarse_opacity(self.field, self.classes, self.planes, self.look.mode)


def prepare_medium(volume: Volume, look: Look) -> Medium:
    voxels = prepare_field(volume)
    found = survey(voxels, volume.modality)
    notices = []
    preset = PRESETS.get(look.preset) if look.transfer is None else None
    if preset and preset.hounsfield and not found.is_hounsfield and look.value_range is None:
        message = (
            f"the {look.preset} preset is for Hounsfield units, but the values run from "
            f"{voxels.least:g} to {voxels.most:g}. Give --range, or use --preset auto."
        )
        notices.append(Notice("not-hounsfield", message))
    look = settle(look, voxels, found)
    classes = classify(voxels, look, curves_of(look, voxels))
    layers = split_layers(voxels, classes, look.mode)
    tables = pack_tables(classes, [layer.extinctions for layer in layers])
    # The step up to the object, spread over 30 voxels or a sixth of the volume.
    contrast = abs(found.threshold - found.background) / voxels.slope * classes.level_scale
    edge_gradient = max(contrast, 1) * min(0.03, 6 * voxels.unit / voxels.diagonal)
    return Medium(voxels, look, classes, layers, tables, _planes(look), edge_gradient, (*notices,))


def _planes(look: Look) -> np.ndarray:
    cuts = []
    if look.crop is not None:
        low, high = np.sort(np.reshape(look.crop, (2, 3)), 0)
        cuts += [(low, -normal) for normal in np.eye(3)] + [(high, normal) for normal in np.eye(3)]
    if look.clip is not None:
        point, normal = np.reshape(look.clip, (2, 3))
        cuts.append((point, normal / np.linalg.norm(normal)))
    return np.reshape([[*normal, -normal @ point] for point, normal in cuts], (-1, 4))

"""A volume's figures for `ewa info`."""

import itertools
from typing import Any

import numpy as np

from ewa_cli.formats.volumes.file import VolumeFile, spacing_of
from ewa_cli.formats.volumes.resample import ResampledVolume, finite_range
from ewa_cli.model.volume import Volume


def describe_volume(file: VolumeFile, volume: Volume) -> dict[str, Any]:
    """The stored grid, its real values and the world box of its voxel centres, ready for JSON."""
    size = volume.values.shape[::-1]
    corners = np.array(list(itertools.product(*((0, side - 1) for side in size), [1])))
    world = (corners @ volume.world_from_voxel.T)[:, :3] + 0.0  # No negative zeros.
    stored = (
        volume.stored_range if isinstance(volume, ResampledVolume) else finite_range(volume.values)
    )
    ends = [end * volume.slope + volume.intercept for end in stored]
    return {
        "format": file.format,
        "size": list(size),
        "spacing": spacing_of(volume.world_from_voxel).tolist(),
        "min": min(ends, default=None),
        "max": max(ends, default=None),
        "box_min": world.min(axis=0).tolist(),
        "box_max": world.max(axis=0).tolist(),
        "frame": "LPS" if volume.oriented else "grid",
        "times": file.time_count,
        **({"modality": volume.modality} if volume.modality else {}),
        **file.facts,
        **({"spacing": list(file.spacing)} if file.spacing else {}),
    }

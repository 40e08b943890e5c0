"""Rings of cameras, as files that ewa and the peers both read."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from tests.benchmarks.store import cached_json


@dataclass(frozen=True)
class Orbit:
    """Angles are in degrees. At azimuth 0 the camera is on the +x side of the centre."""

    centre: tuple
    distance: float
    elevation: float = 15
    azimuth: float = -60
    up: tuple = (0, 0, 1)
    fov: float = 30
    size: tuple = (1024, 1024)

    def file(self, frames=8, turns=1):
        """Inria's cameras.json, with this many frames in a turn."""
        name = f"cameras-{frames}x{turns}-{zlib.crc32(repr(self).encode()):08x}.json"
        return cached_json(name, [self._camera(index, frames) for index in range(frames * turns)])

    def _camera(self, index, frames):
        up, start = np.array(self.up, float), np.array([1.0, 0.0, 0.0])
        azimuth, elevation = np.radians([self.azimuth + 360 * index / frames, self.elevation])
        outward = math.cos(azimuth) * start + math.sin(azimuth) * np.cross(up, start)
        forward = -math.cos(elevation) * outward - math.sin(elevation) * up
        right = np.cross(up, outward)
        width, height = self.size
        focal = height / 2 / math.tan(math.radians(self.fov) / 2)
        return {
            "id": index,
            "img_name": f"{index:04d}",
            "width": width,
            "height": height,
            "position": (self.centre - self.distance * forward).tolist(),
            "rotation": np.column_stack([right, np.cross(forward, right), forward]).tolist(),
            "fx": focal,
            "fy": focal,
        }

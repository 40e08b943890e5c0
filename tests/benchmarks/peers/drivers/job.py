"""What a driver is asked to draw, and the timing of it. Drivers run in the peers' own Python."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Picture = TypeVar("Picture")


@dataclass(frozen=True)
class Camera:
    fov: float  # Vertical, in degrees.
    position: list[float]
    target: list[float]
    forward: list[float]
    up: list[float]


@dataclass(frozen=True)
class Job:
    input: str
    size: list[int]
    cameras: list[Camera]
    tf: str | None
    mip: bool
    shade: bool
    output: str | None  # Where each picture is written; None to time the frames alone.


def read_job() -> Job:
    fields = json.loads(sys.argv[1])
    return Job(**fields | {"cameras": [Camera(**camera) for camera in fields["cameras"]]})


def measure(
    job: Job, render: Callable[[Camera], Picture], save: Callable[[Picture, Path], None]
) -> None:
    """Print the milliseconds of each frame, from camera to finished pixels."""
    times = []
    for camera in job.cameras:
        start = time.perf_counter()
        picture = render(camera)
        times.append((time.perf_counter() - start) * 1000)
        if job.output:
            save(picture, Path(job.output))
    print(json.dumps(times), flush=True)

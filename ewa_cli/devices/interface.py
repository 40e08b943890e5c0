"""What a device offers to the jobs."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from ewa_cli.model.gaussians import Scene
from ewa_cli.model.shot import Shot
from ewa_cli.volumes.medium import Medium

Subject = Scene | Medium


class Device(Protocol):
    @property
    def name(self) -> str:
        """`cpu` or `gpu:N`."""

    @property
    def description(self) -> str:
        """The hardware, in a few words."""

    def warm_up(self, kind: type[Subject]) -> None:
        """Load or compile the kernels for this kind of subject. Safe beside a reading thread."""

    def draw(self, subject: Subject, shots: Iterable[Shot]) -> Iterator[np.ndarray]:
        """Yield a new array for each shot, in order. One thread at a time.

        A device may start on the next shot before it yields, so pass all of them in one call.
        """

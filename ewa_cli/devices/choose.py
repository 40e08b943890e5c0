"""Finding the devices of this machine. Only the one in use is imported."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import tee

import numpy as np

from ewa_cli.devices.gpu.driver import Driver, find_driver
from ewa_cli.devices.interface import Device, Subject
from ewa_cli.model.errors import DeviceError, Notice
from ewa_cli.model.shot import Shot

_log = logging.getLogger("ewa")


def open_device(choice: str, threads: int | None) -> tuple[Device, tuple[Notice, ...]]:
    """Open `auto`, `cpu`, `gpu` or `gpu:N`."""
    if choice == "cpu":
        return _cpu(threads), ()
    driver = find_driver()
    if choice == "auto":
        gpus, notices = _gpus(driver, most=1)
        if gpus:
            return GpuThenCpu(gpus[0], threads), ()
        return _cpu(threads), tuple(Notice(n.code, f"using the CPU: {n.message}") for n in notices)
    if driver is None:
        raise DeviceError("no NVIDIA card with a driver was found. Use --device cpu.")
    if choice != "gpu":
        return _gpu(driver, int(choice.removeprefix("gpu:"))), ()
    gpus, notices = _gpus(driver, most=1)
    if not gpus:
        raise DeviceError(notices[0].message)
    return gpus[0], ()


def list_devices(threads: int | None) -> tuple[list[Device], tuple[Notice, ...]]:
    gpus, notices = _gpus(find_driver())
    return [_cpu(threads), *gpus], notices


class GpuThenCpu:
    """A GPU, with the CPU for whatever it cannot draw. It goes by the name of the one last used."""

    def __init__(self, gpu: Device, threads: int | None) -> None:
        self._gpu = self._latest = gpu
        self._cpu: Device | None = None
        self._threads = threads

    @property
    def name(self) -> str:
        return self._latest.name

    @property
    def description(self) -> str:
        return self._latest.description

    def warm_up(self, kind: type[Subject]) -> None:
        with suppress(DeviceError, MemoryError):  # `draw` will meet it again, and say so.
            self._gpu.warm_up(kind)

    def draw(self, subject: Subject, shots: Iterable[Shot]) -> Iterator[np.ndarray]:
        started, undrawn = tee(shots)
        self._latest = self._gpu
        try:
            for picture in self._gpu.draw(subject, started):
                next(undrawn)
                yield picture
            return
        except DeviceError as error:
            _log.warning("using the CPU: %s", error)
        self._latest = self._cpu = self._cpu or _cpu(self._threads)
        yield from self._cpu.draw(subject, undrawn)


def _gpus(
    driver: Driver | None, most: int | None = None
) -> tuple[list[Device], tuple[Notice, ...]]:
    """The first cards that open, and why those before them did not."""
    if driver is None:
        return [], ()
    gpus: list[Device] = []
    reasons: dict[str, None] = {}
    for index in range(max(1, len(driver.capabilities))):
        if len(gpus) == most:
            break
        try:
            gpus.append(_gpu(driver, index))
        except DeviceError as error:
            reasons[str(error)] = None
    return gpus, tuple(Notice("gpu-unusable", reason) for reason in reasons)


def _gpu(driver: Driver, index: int) -> Device:
    from ewa_cli.devices.gpu.opening import open_gpu

    return open_gpu(driver, index)


def _cpu(threads: int | None) -> Device:
    from ewa_cli.devices.cpu.device import Cpu

    return Cpu(threads)

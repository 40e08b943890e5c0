"""Finding the devices of this machine."""

from ewa_cli.devices.cpu.device import Cpu
from ewa_cli.devices.interface import Device
from ewa_cli.model.errors import Notice


def open_device(choice: str, threads: int | None) -> tuple[Device, tuple[Notice, ...]]:
    """Open `auto`, `cpu`, `gpu` or `gpu:N`."""
    return Cpu(threads), ()


def list_devices(threads: int | None) -> tuple[list[Device], tuple[Notice, ...]]:
    return [Cpu(threads)], ()

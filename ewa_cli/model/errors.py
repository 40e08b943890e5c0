"""What the library raises and warns of. The command line prints each as one line."""

from dataclasses import dataclass


class EwaError(Exception):
    """A failure that the user can act on. The message names the file, the cause and the remedy."""


class InputError(EwaError):
    """A file cannot be read or drawn."""


class OutputError(EwaError):
    """A result cannot be written."""


class DeviceError(EwaError):
    """A device is missing, or cannot do the job."""


class UsageError(EwaError):
    """The options contradict each other or the inputs."""


@dataclass(frozen=True)
class Notice:
    """A warning. `code` is stable for scripts; the message leaves out the input's name."""

    code: str
    message: str

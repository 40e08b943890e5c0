"""What all camera formats have in common: sound values, lens models and the order of photos."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ewa_cli.model.camera import Camera, CameraSet
from ewa_cli.model.errors import InputError, Notice
from ewa_cli.model.limits import MAX_FRAMES

DISTORTION_IGNORED = Notice(
    "distortion-ignored",
    "the cameras' lens distortion is ignored, so pictures match the undistorted photos.",
)

# COLMAP's names for the lenses that are a pinhole plus distortion: how many focal lengths come
# first among their parameters, and how many parameters there are.
PINHOLE_MODELS = {
    "SIMPLE_PINHOLE": (1, 3),
    "PINHOLE": (2, 4),
    "SIMPLE_RADIAL": (1, 4),
    "RADIAL": (1, 5),
    "OPENCV": (2, 8),
    "FULL_OPENCV": (2, 12),
}

_LARGEST_VALUE = 1e15  # Its square still fits the float32 that devices work in.


def make_camera(
    path: Path,
    name: str,
    pose: np.ndarray,
    size: tuple[float, float],
    focal: tuple[float, float],
    centre: tuple[float, float] | None = None,
    parallel: bool = False,
) -> Camera:
    """`pose` is (3, 4): the camera's right, down and forward axes, and its position, as columns."""

    def refuse(cause: str) -> InputError:
        label = f"camera {name!r}" if name else "a camera"
        return InputError(f"{path}: {label} has {cause}. Correct it, or export the file again.")

    width, height = map(float, size)
    fx, fy = map(float, focal)
    cx, cy = map(float, centre or (width / 2, height / 2))
    if not all(
        abs(value) < _LARGEST_VALUE for value in (*pose.flat, width, height, fx, fy, cx, cy)
    ):
        raise refuse("a value that is not finite")
    if min(width, height) < 1 or min(fx, fy) <= 0:
        raise refuse("a size or a focal length that is not positive")
    # Exporters leave an object's scale in the matrix, and people round the numbers.
    axes = pose[:, :3] / np.maximum(np.linalg.norm(pose[:, :3], axis=0), 1e-300)
    error = np.abs(axes.T @ axes - np.eye(3)).max()
    if error > 0.05 or np.linalg.det(axes) < 0:
        raise refuse("a matrix that is skewed or mirrored, not a rotation")
    if error > 1e-5:
        left, _, right = np.linalg.svd(axes)
        axes = left @ right
    elif np.abs(axes - pose[:, :3]).max() < 1e-12:
        axes = pose[:, :3].copy()  # So that saved cameras read back to the last bit.
    position = pose[:, 3].copy()
    return Camera(position, axes, fx, fy, cx, cy, round(width), round(height), parallel, name)


def from_opengl(matrix: object) -> np.ndarray:
    """A (3, 4) pose from a camera-to-world matrix whose camera has y up and looks along -z."""
    return np.array(matrix, np.float64).reshape(-1, 4)[[0, 1, 2]] * [1, -1, -1, 1]


def focal_length(pixels: float, angle: float) -> float:
    """For a field of view in radians; NaN if no pinhole has it."""
    return pixels / (2 * math.tan(angle / 2)) if 0 < angle < math.pi else math.nan


def undrawable(path: Path, model: str) -> InputError:
    return InputError(
        f"{path}: the camera model {model[:40]!r} cannot be drawn; only pinhole cameras can. "
        "Undistort the data set, for example with `colmap image_undistorter`."
    )


def require_count(path: Path, count: int) -> None:
    if count == 0:
        raise InputError(f"{path}: the file holds no cameras. Export it again.")
    if count > MAX_FRAMES:
        raise InputError(f"{path}: {count:,} cameras are more than {MAX_FRAMES:,}. Split the file.")


def photo_set(cameras: Iterable[Camera], notices: Iterable[Notice] = ()) -> CameraSet:
    """Sorted by name as trainers sort them, so that every eighth is their test split."""
    return CameraSet(tuple(sorted(cameras, key=lambda camera: camera.name)), notices=tuple(notices))

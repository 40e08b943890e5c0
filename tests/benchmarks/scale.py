"""The largest inputs and outputs, growth towards them, and refusals past them."""

import math
import tempfile
from pathlib import Path

import numpy as np

from ewa_cli.model import limits
from tests.benchmarks import made
from tests.benchmarks.cases import BONE, CRANIUM_ORBIT, SOFT, cranium, playbot, resampled_cranium
from tests.benchmarks.runner import ewa, frames, read_bytes
from tests.benchmarks.tables import times
from tests.formats.scenes.writers import inria_columns, random_gaussians
from tests.oracles.compare import psnr

_MANY = 6_000_000
_MEMORY_CAP = 4 << 30


def large_scene():
    """Six million Gaussians with SH of degree 3, at 1080p.

    Copies of real scenes in one PLY, from the page cache. The floor is reading its bytes.
    """
    path = made.copies(_MANY)
    floor_s, megabytes = read_bytes(path), path.stat().st_size / 1e6
    for where, radii in ("outside", 1.25), ("within", 0.4):
        run = frames("render", path, made.orbit_about(path, radii).file())
        yield {
            "Camera": where,
            "Frame, ms": run.frame_ms,
            "Load, s": run.load_s,
            "Floor, s": floor_s,
            "File, MB": megabytes,
            "Peak, MB": run.peak_mb,
            "Peak ÷ file": times(run.peak_mb, megabytes),
        }


def large_volumes():
    """One head on ever finer grids, at 1024², with `--light head`.

    The last has more than 2³¹ voxels. Frames and pictures are compared with those at 512³.
    """
    volumes = {f"{side}³ uint8": made.byte_cranium(side) for side in (512, 1024, 1300)}
    volumes["512×512×500 int16"] = resampled_cranium((512, 512, 500))
    for preset in BONE, SOFT:
        base = None
        for name, path in volumes.items():
            look = "--tf", preset, "--light", "head", *(made.BYTE_RANGE if "uint8" in name else ())
            run, picture = _orbit_and_picture(path, look)
            base = base or (run, picture)
            yield {
                "Volume": f"{name}, {preset.stem}",
                "Load, s": run.load_s,
                "Frame, ms": run.frame_ms,
                "Frame ÷ 512³": times(run.frame_ms, base[0].frame_ms),
                "From 512³, dB": None if run is base[0] else psnr(picture, base[1]),
                "Whole orbit of 8, s": run.seconds,
                "Peak, MB": run.peak_mb,
            }


def growth():
    """Ten times the work.

    Whole processes, with the automatic view. Each draws a 12-frame orbit, or writes a 256² PNG of
    each file.
    """
    orbit = "--orbit", "--frames", 12, "--discard"
    scene, head = ("render", playbot().scene), ("volume", cranium())
    grids = (238, 238, 231), (512, 512, 500)
    thumbnails = "--size", "256x256", "-o", "{name}.png"
    jobs = {
        "Gaussians, to 6M": [("render", made.copies(n), *orbit) for n in (_MANY // 10, _MANY)],
        "Voxels, to 512×512×500": [("volume", resampled_cranium(size), *orbit) for size in grids],
        "Scene pixels, to 6072×3416": [(*scene, *orbit, "--size", side) for side in (1920, 6072)],
        "Volume pixels, to 3238²": [(*head, *orbit, "--size", side) for side in (1024, 3238)],
        "Volume frames, to 120": [(*head, "--orbit", "--frames", n) for n in (12, 120)],
        "Files, to 1,000": [("render", *made.small_scenes(n), *thumbnails) for n in (100, 1000)],
    }
    for name, commands in jobs.items():
        small, large = (ewa(*command) for command in commands)
        yield {
            "Of": name,
            "Time, s": small.seconds,
            "Then, s": large.seconds,
            "Time grows": times(large.seconds, small.seconds),
            "Peak, MB": small.peak_mb,
            "Then, MB": large.peak_mb,
            "Peak grows": times(large.peak_mb, small.peak_mb),
        }


def largest_still():
    """The largest still, 16384², as a PNG."""
    for command, path in ("render", playbot().scene), ("volume", cranium()):
        run = ewa(command, path, "--size", "16384x16384")
        yield {"Input": path.stem, "Time, s": run.seconds, "Peak, MB": run.peak_mb}


def refusals():
    """Refusals, with the address space capped at 4 GiB.

    The files are sparse, and as long as their headers say.
    """
    scene, side = made.small_scenes(1)[0], limits.MAX_PICTURE_SIDE + 1
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        jobs = {
            "Too many Gaussians": (1, "render", _hollow_ply(folder, limits.MAX_GAUSSIANS + 1)),
            "100M Gaussians": (1, "render", _hollow_ply(folder, 100_000_000)),
            "Too many voxels": (1, "volume", _hollow_raw(folder, limits.MAX_VOXELS * 1.01)),
            "2048³ voxels": (1, "volume", _hollow_raw(folder, 2048**3)),
            "Too many pixels": (2, "render", scene, "--size", f"{side}x{side}"),
            "Too many frames": (2, "render", scene, "--orbit", "--frames", limits.MAX_FRAMES + 1),
        }
        for asked, (status, *command) in jobs.items():
            run = ewa(*command, status=status, memory_cap=_MEMORY_CAP)
            message = run.stderr.splitlines()[-1].replace(f"{folder}/", "")
            cells = {"Time, s": run.seconds, "Peak, MB": run.peak_mb, "Message": message}
            yield {"Asked for": asked, **cells}


def _orbit_and_picture(path, look):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "{frame}.npy")
        run = ewa("volume", path, "--cameras", CRANIUM_ORBIT.file(), *look, "-o", output)
        return run, np.load(Path(folder, "0000.npy"))


def _hollow_ply(folder, count):
    names = inria_columns(random_gaussians(1, degree=0))
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {count}"]
    header = "\n".join([*lines, *(f"property float {name}" for name in names), "end_header\n"])
    return _hollow(folder / f"{count}.ply", header.encode(), 4 * len(names) * count)


def _hollow_raw(folder, voxels):
    side = round(math.cbrt(voxels))
    return _hollow(folder / f"ct_{side}x{side}x{side}_uint8.raw", b"", side**3)


def _hollow(path, header, length):
    with path.open("wb") as stream:
        stream.write(header)
        stream.truncate(len(header) + length)
    return path


TABLES = large_scene, large_volumes, growth, largest_still, refusals

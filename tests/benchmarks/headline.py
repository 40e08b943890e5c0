"""The main jobs: a frame, a still, a turntable and a batch."""

import tempfile

from tests.benchmarks import made
from tests.benchmarks.cases import (
    BONE,
    SOFT,
    SceneCase,
    VolumeCase,
    playbot,
    volume_cases,
)
from tests.benchmarks.orbits import Orbit
from tests.benchmarks.peers.timing import (
    SCENE_PEERS,
    VOLUME_PEERS,
    fastest,
    peer_frames,
    peer_still,
)
from tests.benchmarks.runner import ewa, frames
from tests.benchmarks.store import DATA, SAMPLES
from tests.benchmarks.tables import beside, times

_ORBIT = 120
_SAMPLE_ORBIT = Orbit((0, -10, 10), 500)


def scene_frames():
    """A frame of a scene, at 1080p.

    The median over eight cameras, without loading or writing.
    """
    name, path, cameras = _scene()
    ours = frames("render", path, cameras, repeats=3)
    peers = {peer: peer_frames(peer, path, cameras) for peer in SCENE_PEERS}
    yield {
        "Scene": name,
        **beside(ours.frame_ms, {peer: run.frame_ms for peer, run in peers.items()}, "ms"),
        **_memory(ours, peers),
    }


def volume_frames():
    """A frame of a volume, at 1024², with `--light head`.

    Ours is the mean of a 120-frame orbit, with loading and all set-up counted. A peer's is the
    median of four cameras on that orbit, with neither counted.
    """
    for few, (name, path, preset, cameras) in zip(_volumes(4), _volumes(_ORBIT), strict=True):
        ours = frames("volume", path, cameras, "--tf", preset, "--light", "head")
        peers = {peer: peer_frames(peer, path, few.cameras, preset) for peer in VOLUME_PEERS}
        figures = {peer: run.frame_ms for peer, run in peers.items()}
        yield {"Volume": name, **beside(ours.overall_ms, figures, "ms"), **_memory(ours, peers)}
    name, path, _, cameras = _volumes(_ORBIT)[0]
    ours = frames("volume", path, cameras, "--mode", "mip")
    vtk = peer_frames("VTK", path, _volumes(4)[0].cameras, mip=True)
    yield {
        "Volume": f"{name.partition(',')[0]}, MIP",
        **beside(ours.overall_ms, {"OSPRay": None, "VTK": vtk.frame_ms}, "ms"),
        **_memory(ours, {"OSPRay": None, "VTK": vtk}),
    }


def scene_still():
    """One still of a scene, as a whole process."""
    name, path, cameras = _scene(1)
    ours = ewa("render", path, "--cameras", cameras, "-o", "still.png", repeats=3)
    peers = {peer: peer_still(peer, path, cameras).seconds for peer in SCENE_PEERS}
    yield {"Scene": name, **beside(ours.seconds, peers, "s"), "Peak, MB": ours.peak_mb}


def volume_stills():
    """One still of a volume, as a whole process."""
    for name, path, preset, cameras in _volumes(1):
        look = "--tf", preset, "--light", "head"
        ours = ewa("volume", path, "--cameras", cameras, *look, "-o", "still.png", repeats=2)
        peers = {peer: peer_still(peer, path, cameras, preset).seconds for peer in VOLUME_PEERS}
        yield {"Volume": name, **beside(ours.seconds, peers, "s"), "Peak, MB": ours.peak_mb}


def turntable():
    """A 120-frame turntable at 1080p.

    Ours is the whole process, files included. The peer's is 120 times its frame alone.
    """
    name, path, cameras = _scene()
    peer_ms = fastest(peer_frames(peer, path, cameras).frame_ms for peer in SCENE_PEERS)
    for kind, output in ("MP4", "turntable.mp4"), ("PNGs", "frames/"):
        ours = ewa("render", path, "--cameras", _scene(_ORBIT).cameras, "-o", output)
        cells = beside(ours.seconds, {"Fastest peer": peer_ms * _ORBIT / 1000}, "s")
        yield {"Output": f"{name} to {kind}", **cells, "Peak, MB": ours.peak_mb}


def long_turntable():
    """Ten times the frames, at 1080p, to MP4."""
    path, runs = _scene().scene, []
    for count in _ORBIT, 10 * _ORBIT:
        runs.append(run := ewa("render", path, "--orbit", "--frames", count))
        yield {
            "Frames": count,
            "Time, s": run.seconds,
            "Time grows": times(run.seconds, runs[0].seconds),
            "Peak, MB": run.peak_mb,
            "Peak grows": times(run.peak_mb, runs[0].peak_mb),
        }


def batch():
    """100 scenes of 1,000 Gaussians, each to a 256² PNG."""
    paths, options = made.small_scenes(100), ("--size", "256x256", "-o", "{name}.png")
    together = ewa("render", *paths, *options, repeats=2)
    apart = sum(ewa("render", path, *options).seconds for path in paths)
    yield {
        "One command, s": together.seconds,
        "100 commands, s": apart,
        "Ratio": times(apart, together.seconds),
        "Peak, MB": together.peak_mb,
    }


def start_up():
    """Start-up.

    A first run has an empty kernel cache, so it compiles, then writes one still.
    """
    runs = {"`ewa --help`": ewa("--help", repeats=5)}
    for command, path in ("render", _scene().scene), ("volume", _volumes(1)[0].volume):
        with tempfile.TemporaryDirectory() as empty:
            runs[f"First `ewa {command}`"] = ewa(command, path, env={"EWA_CACHE": empty})
    for name, run in runs.items():
        yield {"Run": name, "Time, s": run.seconds, "Peak, MB": run.peak_mb}


def _scene(count=8):
    if DATA.is_dir():
        return playbot(count)
    path = made.as_ply(SAMPLES / "scene.ply")
    return SceneCase("sample scene", path, made.orbit_about(path, 2.5).file(count))


def _volumes(count):
    if DATA.is_dir():
        return volume_cases(count)
    path, cameras = SAMPLES / "ct.mhd", _SAMPLE_ORBIT.file(count)
    return [VolumeCase(f"sample CT, {look.stem}", path, look, cameras) for look in (BONE, SOFT)]


def _memory(ours, peers):
    theirs = {f"{peer}, MB": run and run.peak_mb for peer, run in peers.items()}
    return {"Peak, MB": ours.peak_mb, **theirs}


TABLES = (
    scene_frames,
    volume_frames,
    scene_still,
    volume_stills,
    turntable,
    long_turntable,
    batch,
    start_up,
)

"""Running a command as a whole process, and what that took."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path

_METER = Path(__file__).with_name("meter.py")
_EWA = shutil.which("ewa", path=sysconfig.get_path("scripts"))


class Failure(Exception):
    """A command ended with the wrong status."""


@dataclass(frozen=True)
class Run:
    """A figure that was not measured is NaN.

    Attributes:
        seconds, peak_mb: the whole process's wall time, and its or its largest child's memory.
        frame_ms: the median frame, from camera to finished pixels.
        load_s: reading an input and making it ready to draw.
        overall_ms: loading, set-up, drawing and writing, divided by the frames.
    """

    seconds: float = nan
    peak_mb: float = nan
    frame_ms: float = nan
    load_s: float = nan
    overall_ms: float = nan
    stdout: str = ""
    stderr: str = ""


def execute(*command, env=None, status=0, memory_cap=0):
    """Run in a new folder, so that outputs with relative paths are thrown away."""
    words = list(map(str, command))
    with tempfile.TemporaryDirectory() as folder:
        report, stats = Path(folder, "meter.json"), Path(folder, "stats.json")
        done = subprocess.run(
            [sys.executable, "-I", "-S", _METER, report, str(memory_cap), *words],
            cwd=folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            check=True,
        )
        ended, seconds, peak_mb = json.loads(report.read_text())
        if ended != status:
            raise Failure(f"{shlex.join(words)[:400]} ended with {ended}: {done.stderr[-400:]}")
        run = Run(seconds, peak_mb, stdout=done.stdout, stderr=done.stderr)
        return _with_stats(run, stats) if stats.exists() and not status else run


def ewa(*arguments, repeats=1, env=None, **limits):
    """The quickest of some runs, on the CPU."""
    stats = ["--stats", "stats.json"] if arguments[0] in ("render", "volume") else []
    env = {"EWA_DEVICE": "cpu"} | (env or {})
    runs = (execute(_EWA, *arguments, *stats, env=env, **limits) for _ in range(repeats))
    return min(runs, key=lambda run: run.seconds)


def frames(command, path, cameras, *options, **settings):
    """Draw every camera of a file, and write nothing."""
    return ewa(command, path, "--cameras", cameras, "--discard", *options, **settings)


def read_bytes(*paths):
    """The floor under any reader, in seconds. It also brings the files into the page cache."""

    def once():
        started = time.perf_counter()
        for path in paths:
            path.read_bytes()
        return time.perf_counter() - started

    return min(once(), once())


def _with_stats(run, path):
    first = json.loads(path.read_text().splitlines()[0])
    if "empty-picture" in first["warnings"]:
        raise Failure(f"{first['input']} gave an empty picture, whose time means nothing")
    times = first["render_ms"]
    overall_ms = 1000 * first["total_s"] / len(times)
    median = statistics.median(times)
    return replace(run, frame_ms=median, load_s=first["load_s"], overall_ms=overall_ms)

"""Install as users do, from the package index, and run outside the checkout."""

import os
import shutil
import stat
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from tests.commands.program import picture, posix
from tests.formats.pictures.decoding import decode

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"
PIP = [sys.executable, "-m", "pip"]
SIZE = 64
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def call(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **{"env": CLEAN} | settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def folder_of(environment, kind):
    return Path(sysconfig.get_path(kind, "venv", {"base": environment}))


def program(environment, name):
    return shutil.which(name, path=folder_of(environment, "scripts"))


@contextmanager
def installed(requirement, environment):
    venv.create(environment, symlinks=os.name == "posix")
    call(*PIP, "--python", program(environment, "python"), "install", "--no-compile", requirement)
    yield environment
    shutil.rmtree(environment)  # pytest would keep these hundreds of megabytes.


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")  # In the checkout, a stale build/ would get in.
    shutil.copytree(ROOT / "ewa_cli", source / "ewa_cli")
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", source, source)
    (wheel,) = source.glob("*.whl")
    with installed(wheel, tmp_path_factory.mktemp("wheel")) as environment:
        yield environment


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """The last commit."""
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs git and a clone")
    with installed(f"git+{ROOT.as_uri()}", tmp_path_factory.mktemp("git")) as environment:
        yield environment


def assert_both_commands_work(ewa, folder, environ):
    small = "--size", f"{SIZE}x{SIZE}", "--device", "cpu"
    where = {"cwd": folder, "env": environ}
    call(*ewa, "render", SAMPLES / "scene.ply", *small, "-o", "out.png", **where)
    call(*ewa, "volume", SAMPLES / "ct.raw", *small, "--orbit", "--frames", "3", **where)

    frames = decode(folder / "ct.mp4", (SIZE, SIZE))[0]
    assert len(frames) == 3
    for drawn in picture(folder / "out.png"), *frames:
        assert 0.1 < np.mean(drawn[..., :3].max(axis=-1) > 40) < 0.8


def package_files(folder):
    found = (path for path in (folder / "ewa_cli").rglob("*.*") if path.suffix != ".pyc")
    return {path.relative_to(folder) for path in found if not path.name.startswith(".")}


@pytest.mark.parametrize("origin", ["from_wheel", "from_git"])
def test_an_installation_draws_and_holds_the_cuda_sources(request, origin, tmp_path):
    environment = request.getfixturevalue(origin)

    assert_both_commands_work([program(environment, "ewa")], tmp_path, CLEAN)
    names = {path.name for path in package_files(folder_of(environment, "purelib"))}
    assert {"scene.cu", "volume.cu", "generated.cuh"} <= names


def test_the_wheel_holds_every_file_of_the_package(from_wheel):
    assert package_files(folder_of(from_wheel, "purelib")) == package_files(ROOT)


@contextmanager
def read_only(*folders):
    paths = [path for top in folders for path in (top, *top.rglob("*")) if not path.is_symlink()]
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.fixture
def unprivileged():
    """What to put before a command for file modes to bind it.

    Root gives up its capabilities rather than its uid, since Python may be in root's own home.
    """
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("root cannot give up its right to write everywhere")
    return prefix


@posix
def test_a_read_only_installation_with_a_read_only_home(from_wheel, unprivileged, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    environ = {"HOME": str(home), "PATH": os.environ["PATH"]}

    with read_only(from_wheel, home):
        for folder in home, folder_of(from_wheel, "purelib") / "ewa_cli":
            touch = subprocess.run([*unprivileged, "touch", folder / "probe"], capture_output=True)
            assert touch.returncode
        assert_both_commands_work([*unprivileged, program(from_wheel, "ewa")], tmp_path, environ)

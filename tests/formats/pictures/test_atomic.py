import os
from pathlib import Path

import pytest

from ewa_cli.formats.pictures.atomic import check_writable, drafting
from ewa_cli.model.errors import OutputError

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


def write(path, text, replace=True):
    with drafting(path, replace) as draft:
        draft.path.write_text(text)
    return draft.final


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    write(tmp_path / "a.png", "earlier")

    with pytest.raises(KeyboardInterrupt), drafting(tmp_path / "a.png") as draft:
        draft.path.write_text("half")
        raise KeyboardInterrupt

    assert contents(tmp_path) == {"a.png": "earlier"}


@pytest.mark.parametrize("has_links", [True, False])
def test_a_name_taken_even_during_the_write_is_numbered(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    write(tmp_path / "ct.mp4", "first", replace=False)

    with drafting(tmp_path / "ct.mp4", replace=False) as draft:
        draft.path.write_text("third")
        write(tmp_path / "ct.mp4", "second", replace=False)

    assert draft.final == tmp_path / "ct-3.mp4"
    assert contents(tmp_path) == {"ct.mp4": "first", "ct-2.mp4": "second", "ct-3.mp4": "third"}


@posix
def test_replacing_follows_a_link_and_keeps_a_file_private(tmp_path):
    real = write(tmp_path / "new" / "folder" / ("x" * 250), "earlier")
    real.chmod(0o600)
    (tmp_path / "link").symlink_to(real)

    write(tmp_path / "link", "later")

    assert (real.read_text(), real.stat().st_mode & 0o777) == ("later", 0o600)


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    write(tmp_path / "pipe", "line")

    assert os.read(reader, 99) == b"line"
    os.close(reader)


@pytest.mark.parametrize("name", ["file/a.png", "file/deep/a.png", ".", "x" * 300])
def test_an_impossible_output_is_refused_beforehand(tmp_path, name):
    (tmp_path / "file").touch()

    with pytest.raises(OutputError, match="cannot write"):
        check_writable(tmp_path / name)


def test_the_check_leaves_nothing_behind(tmp_path):
    check_writable(tmp_path / "new" / "a.png")

    assert contents(tmp_path) == {}

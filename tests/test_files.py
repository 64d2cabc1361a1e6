import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from drumvae import files
from drumvae.errors import OutputError


@pytest.fixture(params=["hard links", "no hard links"])
def folder(request, tmp_path, monkeypatch):
    def refuse(*args):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse)
    return tmp_path


def test_a_file_is_replaced_only_when_asked(folder):
    path = files.write(folder / "new" / "a.wav", b"first")
    with pytest.raises(OutputError, match=r"a\.wav already exists"):
        files.write(path, b"second")
    assert path.read_bytes() == b"first"
    files.write(path, b"third", overwrite=True)
    assert path.read_bytes() == b"third"
    assert list(path.parent.iterdir()) == [path]


def test_a_dangling_link_is_not_written_through(folder):
    (folder / "a.wav").symlink_to(folder / "elsewhere.wav")
    with pytest.raises(OutputError):
        files.write(folder / "a.wav", b"x")
    assert not (folder / "elsewhere.wav").exists()


def test_racing_writers_lose_nothing(folder):
    def write(number):
        return files.write_free(folder, files.numbered("kick", ".wav"), b"%d" % number)

    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(write, range(64)))
    assert [int(path.read_bytes()) for path in paths] == list(range(64))
    assert len(list(folder.iterdir())) == 64


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    path = files.write(tmp_path / "a.wav", b"old")

    def fill_up(self, data):
        self.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OutputError, match="No space left"):
        files.write(path, b"new", overwrite=True)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["file/a.wav", "file/deeper/a.wav"])
def test_a_file_in_the_way_is_named_as_the_cause(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="a file stands where its folder should be"):
        files.write(tmp_path / name, b"x")


def test_free_folders_are_numbered(tmp_path):
    assert [files.free_folder(tmp_path / "kit").name for _ in range(3)] == ["kit", "kit-2", "kit-3"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../../up", "up"),
        ("a=b <c>\n", "a_b_c"),
        ("kick_A#1", "kick_A#1"),
        ("cafe\u0301", "café"),
        ("तबला", "तबला"),
        ("NUL", "NUL_"),
        ("..", "sound"),
        ("x" * 300, "x" * 48),
    ],
)
def test_any_text_becomes_a_safe_name(text, name):
    assert files.safe_name(text) == name

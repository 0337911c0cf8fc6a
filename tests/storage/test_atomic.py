import os
import resource
import signal
import subprocess
import sys

import pytest

from shapefilter.storage import atomic
from shapefilter.storage.atomic import atomic_write, sweep

KILLED = """
import os, sys
from shapefilter.storage import atomic
if sys.argv[2] == "named":
    atomic._nameless_file = lambda folder: None
with atomic.atomic_write(sys.argv[1], overwrite=False) as file:
    file.write(bytes(100_000))
    os.kill(os.getpid(), 9)
"""


@pytest.fixture(params=["nameless", "named"])
def kind(request, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(atomic, "_nameless_file", lambda folder: None)
    return request.param


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_what_a_killed_run_leaves_is_gone_after_the_next_write(tmp_path, kind):
    done = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "a.obj", kind])
    assert done.returncode == -signal.SIGKILL
    nameless = kind == "nameless" and atomic._nameless_file(tmp_path)
    assert len(names(tmp_path)) == (0 if nameless else 1)
    assert "a.obj" not in names(tmp_path)
    atomic.write_text(tmp_path / "b.txt", "b")
    assert names(tmp_path) == ["b.txt"]


def test_a_write_under_way_and_other_files_are_not_swept(tmp_path, kind):
    (tmp_path / "mine.partial").write_text("mine")
    with atomic_write(tmp_path / "a") as file:
        file.write(bytes(100_000))
        sweep(tmp_path)
    assert names(tmp_path) == ["a", "mine.partial"]


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_full_disk_leaves_nothing(tmp_path, kind, size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5, before[1]))
    try:
        with pytest.raises(OSError) as caught, atomic_write(tmp_path / "a", overwrite=False) as f:
            f.write(bytes(size))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert caught.value.filename == str(tmp_path / "a")
    assert names(tmp_path) == []


@pytest.mark.parametrize("links", [True, False])
def test_a_name_taken_meanwhile_is_not_overwritten(tmp_path, monkeypatch, links):
    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(atomic, "_nameless_file", lambda folder: None)
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(FileExistsError), atomic_write(tmp_path / "a", overwrite=False):
        (tmp_path / "a").write_text("theirs")
    with atomic_write(tmp_path / "b", overwrite=False) as file:
        file.write(b"ours")
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["theirs", "ours"]

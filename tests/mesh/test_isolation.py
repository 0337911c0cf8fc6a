"""A decoder's child process, when it or its parent meets with trouble."""

import ctypes
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from shapefilter.mesh import MeshError, isolation, limits, load_mesh
from shapefilter.mesh.isolation import isolated
from shapefilter.mesh.readers import draco
from tests.mesh import packers
from tests.mesh.test_manifest import FILES
from tests.mesh.writers import area

BOX = FILES / "more/draco_box.drc"


def child():
    return isolated(os.getpid, work=0)


def test_a_child_is_reused_and_keeps_quiet(capfd):
    assert child() == child() != os.getpid()
    isolated(os.write, 1, b"noise", work=0)
    isolated(os.write, 2, b"noise", work=0)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ((ctypes.string_at, 0), "crashed on it"),
        ((time.sleep, 99), "stopped after 1 seconds"),
        ((np.ones, 1 << 28), "not enough memory"),
        ((__import__, "absent_library"), "cannot be imported"),
    ],
)
def test_trouble_costs_one_file(monkeypatch, call, cause):
    child()
    with monkeypatch.context() as patch:
        if "stopped" in cause:
            patch.setattr(limits, "DECODING_SECONDS", 1)
        patch.setattr(draco, "isolated", lambda *_, work: isolated(*call, work=work))
        with pytest.raises(MeshError, match=cause):
            load_mesh(BOX)
    assert area(load_mesh(BOX)) == pytest.approx(22, rel=1e-3)


def test_a_child_that_died_in_between_costs_nothing():
    psutil.Process(first := child()).kill()
    assert child() != first


def test_an_idle_child_ends(monkeypatch):
    monkeypatch.setattr(isolation, "_IDLE_SECONDS", 0)
    psutil.Process(child()).wait(10)


def test_threads_get_their_own_answers(tmp_path):
    for size in range(1, 41):
        (tmp_path / f"{size}.drc").write_bytes(packers.drc(size * np.eye(3), [[0, 1, 2]]))
    with ThreadPoolExecutor(8) as threads:
        meshes = threads.map(load_mesh, (tmp_path / f"{size}.drc" for size in range(1, 41)))
        assert [round(mesh.vertices.max()) for mesh in meshes] == list(range(1, 41))
    assert len(isolation._pool.idle) <= os.cpu_count()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_daemon_starts_its_own_child():
    ours = child()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        theirs = pool.apply(isolated, [os.getpid], {"work": 0})
    assert theirs != ours == child()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its time limit")
def test_a_busy_child_ends_with_its_killed_parent():
    code = (
        "import os; from shapefilter.mesh.isolation import isolated\n"
        "print(isolated(os.getpid, work=0), flush=True)\n"
        "isolated(sum, range(10**15), work=10**9)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        busy = psutil.Process(int(parent.stdout.readline()))
        time.sleep(0.2)
        parent.kill()
    deadline = time.monotonic() + 10
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if busy.status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(busy.pid)
            time.sleep(0.02)

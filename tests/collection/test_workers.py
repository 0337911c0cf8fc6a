"""The functions are made inside the tests, so that they reach the workers by value."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from shapefilter.collection.sources import Held, Skipped
from shapefilter.collection.workers import DIED, map_shapes
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshError, MeshFile

NUMBERS = [Held(i, i) for i in range(100)]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_costs_only_its_own_shape(workers):
    def square(source):
        if source.mesh == 3:
            raise MeshError("whatever", "it is bent")
        return 1 // 0 if source.mesh == 7 else source.mesh**2

    results = dict(map_shapes(square, NUMBERS, workers))
    assert results.pop(3) == Skipped("<mesh 3>", "it is bent")
    assert "ZeroDivisionError" in results.pop(7).cause
    assert results == {i: i * i for i in range(100) if i not in (3, 7)}


def test_a_shape_that_kills_its_worker_is_named_and_the_rest_are_done_once():
    def square(source):
        if source.mesh == 40:
            os.kill(os.getpid(), signal.SIGKILL)
        return source.mesh**2

    expected = {i: i * i for i in range(100)} | {40: Skipped("<mesh 40>", DIED)}
    assert sorted(map_shapes(square, NUMBERS, 2)) == sorted(expected.items())


def test_a_worker_that_dies_by_chance_costs_no_shape(tmp_path):
    def square(source):
        if source.mesh == 40 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return source.mesh**2

    assert sorted(map_shapes(square, NUMBERS, 2)) == [(i, i * i) for i in range(100)]
    assert (tmp_path / "died").exists()


def test_reused_workers_follow_the_working_folder(tmp_path, monkeypatch):
    sources = [MeshFile("a.obj", "."), MeshFile("missing.obj", ".")]
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.obj").write_text(name)
        monkeypatch.chdir(tmp_path / name)
        results = dict(map_shapes(lambda source: Path(source.path).read_text(), sources, 2))
        assert (results[0], results[1].path) == (name, "missing.obj")


def test_only_a_job_that_repays_them_starts_processes():
    def processes(sources, *arguments, **options):
        results = map_shapes(lambda source: os.getpid(), sources, *arguments, **options)
        return {result for _, result in results}

    assert processes(NUMBERS[:5]) == processes(NUMBERS, 2, light=True) == {os.getpid()}
    assert os.getpid() not in processes(NUMBERS)


def test_no_workers_is_refused():
    with pytest.raises(ShapefilterError, match="workers must be 1 or more"):
        map_shapes(str, NUMBERS, 0)


@pytest.mark.skipif(os.name != "posix", reason="needs signal masks")
def test_the_first_workers_of_a_program_start_with_ctrl_c_held_back():
    code = (
        "from signal import *\n"
        "from shapefilter.collection.workers import map_shapes\n"
        "held = lambda _: SIGINT in pthread_sigmask(SIG_BLOCK, [])\n"
        "print({result for _, result in map_shapes(held, range(50), 2)}, held(0))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{True} False\n"

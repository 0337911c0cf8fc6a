"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from shapefilter.collection.index import build_index
from shapefilter.collection.sources import Held, Skipped
from shapefilter.collection.workers import DIED, map_shapes
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshFile

distributed = pytest.importorskip("distributed")

NUMBERS = [Held(i, i) for i in range(64)]


def test_an_index_made_on_a_cluster_that_loses_a_worker_is_the_local_one(
    cluster, home, shapes, computed, monkeypatch
):
    from shapefilter.collection.writing import Writer

    victim, add, added = cluster.workers[0].pid, Writer.add, []

    def add_and_kill(writer, place, *rest):
        added.append(place)
        if len(added) == 5:
            os.kill(victim, signal.SIGKILL)
        add(writer, place, *rest)

    monkeypatch.setattr(Writer, "add", add_and_kill)
    monkeypatch.chdir(shapes)
    update = build_index(".", home.cache, scheduler=cluster.scheduler_address)
    described = home.describe(".")
    assert (update.described, update.skipped, computed) == (40, [], [])
    assert home.agrees(described, ".")
    assert cluster.workers[0].pid != victim


def test_a_shape_that_kills_every_worker_it_meets_is_skipped(cluster):
    def square(source):
        if source.mesh == 20:
            os.kill(os.getpid(), signal.SIGKILL)
        return source.mesh**2

    expected = {i: i * i for i in range(64)} | {20: Skipped("<mesh 20>", DIED)}
    results = map_shapes(square, NUMBERS, scheduler=cluster.scheduler_address)
    assert sorted(results) == sorted(expected.items())


def test_a_result_that_is_lost_with_its_worker_is_made_again(cluster, monkeypatch):
    from shapefilter.collection import cluster as module

    faults, result = [TimeoutError()], distributed.Future.result

    def slow_at_first(future, timeout):
        if faults:
            raise faults.pop()
        return result(future, timeout)

    monkeypatch.setattr(module.Future, "result", slow_at_first)
    with module.connected(cluster.scheduler_address, []) as connection:
        assert list(connection.run(iter([lambda: [7]]))) == [[7]]
    assert not faults


def test_workers_that_cannot_see_the_files_are_refused(cluster, tmp_path):
    if not os.path.isdir("/proc/self"):  # noqa: PTH112
        pytest.skip("needs a path that differs from process to process")
    (tmp_path / "a.obj").touch()
    with (tmp_path / "a.obj").open() as file:
        number = os.dup2(file.fileno(), 777)
    try:
        sources = [MeshFile(f"/proc/self/fd/{number}", "/")]
        with pytest.raises(ShapefilterError, match="must see the meshes at the same paths"):
            list(map_shapes(str, sources, scheduler=cluster.scheduler_address))
    finally:
        os.close(number)


@pytest.mark.parametrize(("lost", "message"), [("worker", "no worker"), ("scheduler", "Lost")])
def test_losing_the_whole_cluster_ends_the_run_with_a_message(monkeypatch, tmp_path, lost, message):
    from shapefilter.collection import cluster as module

    def start(*words):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = sys.executable, "-m", "dask", *words, *local, "--scheduler-file", contact
        process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
        stack.callback(process.kill)
        return process

    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        processes = {
            "scheduler": start("scheduler", "--port", "0"),
            "worker": start("worker", "--no-nanny", "--nthreads", "1"),
        }
        with distributed.Client(scheduler_file=contact, timeout=60) as client:
            client.wait_for_workers(1, 60)
            address = client.scheduler.address
        monkeypatch.setattr(module, "NO_WORKER_SECONDS", 1)
        monkeypatch.setattr(module, "CONNECT_SECONDS", 2)
        results = map_shapes(lambda _: time.sleep(0.2) or os.getpid(), NUMBERS, scheduler=address)
        assert next(results)[1] == processes["worker"].pid
        processes[lost].kill()
        with pytest.raises(ShapefilterError, match=message):
            list(results)


def test_an_address_where_no_scheduler_listens(monkeypatch):
    from shapefilter.collection import cluster as module

    monkeypatch.setattr(module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ShapefilterError, match="No Dask scheduler answers"):
            list(map_shapes(str, NUMBERS, scheduler=f"127.0.0.1:{reserved.getsockname()[1]}"))

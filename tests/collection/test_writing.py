"""Real processes that are killed, interrupted, short of disk, or run side by side."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import warnings

import psutil
import pytest

from shapefilter.collection import store, writing
from shapefilter.collection.index import build_index, forget
from shapefilter.collection.sources import gather
from shapefilter.collection.store import Store
from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import SIZE
from shapefilter.features.source import DESCRIPTIONS

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


def forked(action):
    """Start `action` in a copy of this process, which exits with 0, or 1 on a clear error."""
    if child := os.fork():
        return child
    status = 2
    try:
        signal.alarm(120)
        action()
        status = 0
    except (ShapefilterError, KeyboardInterrupt):
        status = 1
    finally:
        os._exit(status)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def stored_rows(index, sources):
    with index:
        keys = index.keys_of(sources, index=False)[0]
        file, records = index.find([key for key in keys if key], DESCRIPTIONS.stored_as("auto"))
    found = {source: records.get(key) for source, key in zip(sources, keys, strict=True)}
    return {source: file.read(*record[:2]) for source, record in found.items() if record}


@pytest.fixture
def changed(home):
    """An update that will append, rename, remove and compact."""
    home.index()
    for file in home.files[:3]:
        file.unlink()
    home.files[3].rename(home.folder / "renamed.obj")
    for spare in home.spare:
        shutil.copy(spare, home.folder)
    time.sleep(0.06)
    fresh, index = home.describe(cache=False), Store.of(home.cache, "y")
    rows = dict(zip(fresh.sources, fresh.rows.raw(), strict=True))
    saved = shutil.copytree(index.folder, home.cache / "saved")

    def restore():
        shutil.rmtree(index.folder)
        shutil.copytree(saved, index.folder)

    def check():
        """What is listed is right, and the next run finishes the job and tidies up."""
        for resumed in (False, True):
            found = stored_rows(index, fresh.sources)
            assert found.items() <= rows.items()
            assert len(found) >= (5 if resumed else 2)
            assert resumed or update().shapes == 5
        assert len(list(index.folder.iterdir())) == 4  # with the lock and the note of changes
        assert next(index.folder.glob("*.int8")).stat().st_size == 5 * SIZE

    def update():
        return build_index(home.folder, home.cache, workers=1)

    return restore, update, check


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_stopping_between_any_two_lines_leaves_a_usable_index(changed, how):
    restore, update, check = changed

    def stop_at(count):
        seen = set()

        def trace(frame, event, _):
            if frame.f_code.co_filename not in (writing.__file__, store.__file__):
                return None
            if event == "line" and frame.f_code.co_filename == writing.__file__:
                seen.add(frame.f_lineno)
                if len(seen) == count:
                    sys.settrace(None)
                    signal.raise_signal(how)
            return trace

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.settrace(trace)
        update()

    for count in itertools.count(1, 1 if how == signal.SIGKILL else 4):
        restore()
        status = status_of(forked(lambda count=count: stop_at(count)))
        check()
        if status == 0:
            break
        assert status == (-how if how == signal.SIGKILL else 1)
    assert count > 50


@pytest.mark.parametrize("room", [0, 5000, 6 * SIZE + 100, 8 * SIZE - 1])
def test_a_full_disk_gives_a_message_and_leaves_a_usable_index(home, changed, room):
    """Files cannot grow past `room` bytes, so writes fail part of the way as on a full disk."""
    _, update, check = changed
    rows = home.describe(cache=False).rows.raw()

    def cramped(action):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        action()

    def query():
        assert home.describe().rows.raw() == rows

    assert status_of(forked(lambda: cramped(update))) == 1
    assert status_of(forked(lambda: cramped(query))) == 0
    check()


def test_queries_during_two_updates_at_once_are_right(home, changed, monkeypatch):
    monkeypatch.setattr(writing, "_SAVE_READINGS", 1)
    fresh = home.describe(home.folder / "b", False)

    def churn(name):
        for _ in range(8):
            folder = home.folder.with_name(name)
            folder.mkdir()
            for spare in home.spare:
                shutil.copy(spare, folder)
            build_index([folder, home.folder / "b"], home.cache, workers=1)
            shutil.rmtree(folder)
            forget([folder, home.folder], home.cache)

    children = [forked(lambda name=name: churn(name)) for name in ("one", "other")]
    queries = 0
    while any(psutil.Process(child).status() != psutil.STATUS_ZOMBIE for child in children):
        with warnings.catch_warnings(action="error"):
            described = home.describe(home.folder / "b")
        assert described.rows.raw() == fresh.rows.raw()
        queries += 1
        time.sleep(0.005)
    assert [status_of(child) for child in children] == [0, 0]
    assert queries > 5


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_keeps_its_work_and_leaves_no_workers(home, how):
    home.describe(home.files[0], False)  # compiles
    for i in range(400):
        (home.folder / f"{i}.obj").write_bytes(home.files[0].read_bytes() + b"# %d\n" % i)
    index = Store.of(home.cache, "y")
    command = ["shapefilter", "index", home.folder, "--cache-dir", home.cache, "--workers", "2"]
    with subprocess.Popen(
        [sys.executable, "-m", *command],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not (index.exists() and index.contents()[0]):
            time.sleep(0.02)
        (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
        errors = run.communicate(timeout=60)[1]  # It ends only once every worker has gone.
    assert run.returncode != 0
    assert "Traceback" not in errors
    saved = index.contents()[0]
    assert 0 < saved < 406
    assert len(stored_rows(index, gather(home.folder))) == saved

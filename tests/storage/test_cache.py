import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pytest

from shapefilter.errors import ShapefilterError
from shapefilter.storage.cache import Cache, digest, parse_size
from shapefilter.storage.memory import remembered


def fill(cache, count, size=1000):
    keys = [digest(i) for i in range(count)]
    for key in keys:
        cache.put(key, {"zeros": np.zeros(size, np.int8)})
    return keys


def file_of(cache, key):
    (path,) = cache.root.rglob(f"{key}*")
    return path


def test_a_value_comes_back_unless_the_cache_is_off(tmp_path):
    Cache(tmp_path).put(digest(1), {"name": np.arange(3)})
    assert Cache(tmp_path).get(digest(1))["name"].tolist() == [0, 1, 2]
    assert Cache(tmp_path).get(digest(2)) is None
    Cache(False).put(digest(3), {"one": np.ones(1)})
    assert Cache(None).get(digest(3)) is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-500] + b"\1" + data[-499:]],
)
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    cache = Cache(tmp_path)
    (key,) = fill(cache, 1)
    file_of(cache, key).write_bytes(damage(file_of(cache, key).read_bytes()))
    assert cache.get(key) is None


@pytest.mark.parametrize("form", ["pickle", "joblib", "array", "member"])
def test_a_planted_entry_runs_no_code(tmp_path, form):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "unpickled",)

    cache = Cache(tmp_path)
    assert remembered(cache, doubled, "key", value=2)["value"] == 4
    assert remembered(cache, doubled, "key", value=3)["value"] == 4
    (entry,) = cache.entries()
    with np.load(entry.path) as archive:
        arrays = {**archive, "value": np.array([Touch()])}
    with Path(entry.path).open("wb") as file:
        {
            "pickle": lambda: pickle.dump(Touch(), file),
            "joblib": lambda: joblib.dump(Touch(), file),
            "array": lambda: np.save(file, arrays["value"]),
            "member": lambda: np.savez(file, **arrays),
        }[form]()
    assert remembered(cache, doubled, "key", value=3)["value"] == 6
    assert not (tmp_path / "unpickled").exists()


def doubled(key, value):
    return {"value": np.array(2 * value)}


def test_an_entry_under_another_name_is_a_miss(tmp_path):
    cache = Cache(tmp_path)
    first, second = fill(cache, 2)
    file_of(cache, first).replace(file_of(cache, second))
    assert cache.get(second) is None


@pytest.mark.filterwarnings("ignore:Nothing more can be cached")
def test_a_folder_that_cannot_be_written_only_loses_the_entry(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file")
    assert cache.get(fill(cache, 1)[0]) is None


def test_two_processes_that_write_read_and_prune_one_folder_never_get_a_wrong_value(tmp_path):
    script = """
import sys, numpy as np
from shapefilter.storage.cache import Cache, digest
cache, hits = Cache(sys.argv[1]), 0
for i in range(300):
    cache.put(digest(i % 25), {"a": np.full(5000, i % 25, np.int8)})
    value = cache.get(digest((i - 1) % 25))
    if value is not None:
        hits += 1
        assert value["a"].tolist() == [(i - 1) % 25] * 5000
assert hits > 100
"""
    env = os.environ | {"SHAPEFILTER_CACHE_LIMIT": "200kB"}
    runs = [subprocess.Popen([sys.executable, "-c", script, tmp_path], env=env) for _ in range(2)]
    assert [run.wait(120) for run in runs] == [0, 0]


def test_pruning_takes_the_longest_unused(tmp_path):
    cache = Cache(tmp_path)
    keys = fill(cache, 5)
    for age, key in enumerate(keys):
        os.utime(file_of(cache, key), (1000 + age, 1000 + age))
    cache.get(keys[0])
    assert len(cache.prune(2 * cache.entries()[0].size)) == 3
    assert [cache.get(key) is not None for key in keys] == [True, False, False, False, True]


def test_the_limit_holds_by_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_CACHE_LIMIT", "2MB")
    cache = Cache(tmp_path)
    keys = fill(cache, 300, 10_000)
    assert 0.8e6 < sum(entry.size for entry in cache.entries()) < 1.2e6
    assert cache.get(keys[-1]) is not None


def test_pruning_takes_abandoned_writes_but_not_those_under_way(tmp_path):
    cache = Cache(tmp_path)
    folder = file_of(cache, fill(cache, 1)[0]).parent
    old, new = (folder / f".{digit * 32}.partial" for digit in "01")
    old.touch(), new.touch()
    os.utime(old, (0, time.time() - 86400))
    cache.prune(10**9)
    assert (old.exists(), new.exists()) == (False, True)


def test_clearing_deletes_only_what_the_cache_wrote(tmp_path):
    cache = Cache(tmp_path / "cache")
    folder = file_of(cache, fill(cache, 3)[0]).parent
    (tmp_path / "elsewhere").mkdir()
    (cache.root / "00").symlink_to(tmp_path / "elsewhere")
    others = [
        folder / "model.joblib",
        cache.root / "notes.txt",
        cache.root.parent / "chair.npz",
        tmp_path / "elsewhere" / f"{'0' * 64}.npz",
    ]
    for path in others:
        path.write_text("mine")
    assert len(cache.prune(-1)) == 3
    assert all(path.exists() for path in others)
    assert cache.entries() == []


@pytest.mark.parametrize(
    ("text", "size"),
    [("0", 0), ("12 B", 12), ("500MB", 5e8), (" 2.5 gb", 2.5e9), ("1GiB", 2**30), ("3k", 3000)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "-1GB", "1,5GB", "lots", "nan"])
def test_bad_sizes(text):
    with pytest.raises(ShapefilterError, match="such as 500MB"):
        parse_size(text)

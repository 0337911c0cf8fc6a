"""Without an index, the cache spares the work."""

import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from shapefilter.collection import reading, writing
from shapefilter.collection.store import CATALOGUE, Store
from shapefilter.features.dictionary import SIZE


def test_only_a_changed_or_added_file_is_described_again(home, computed):
    home.describe()
    assert len(computed) == 6
    home.files[0].rename(home.folder / "renamed.obj")
    home.describe()
    assert len(computed) == 6
    shutil.copy(home.spare[0], home.files[1])
    home.describe()
    assert len(computed) == 7
    shutil.copy(home.spare[1], home.folder / "new.obj")
    described = home.describe()
    assert len(computed) == 8
    assert home.agrees(described)


def test_the_papers_bags_take_the_same_route(home, monkeypatch):
    home.describe()
    assert home.agrees(home.describe(method="paper"), method="paper")
    monkeypatch.setattr(reading, "mesh_of", None)
    assert home.describe(method="paper").rows.raw() != home.describe().rows.raw()
    assert len(home.describe(method="paper")) == 6


def test_the_limit_drops_the_longest_unused_rows_and_never_the_index(home, monkeypatch, computed):
    now = time.time()
    home.index(home.files[0])
    monkeypatch.setenv("SHAPEFILTER_CACHE_LIMIT", str(2 * 4 * SIZE))
    for days, at in enumerate([1, 2, 3, 1, 4, 5]):
        monkeypatch.setattr(time, "time", lambda days=days: now + 86400 * days)
        home.describe(home.files[at])
    assert len(writing.cached_rows(home.cache)) == 3
    assert next(home.cache.rglob("*.int8")).stat().st_size == 4 * SIZE
    home.describe([home.files[at] for at in (0, 1, 4, 5)])
    assert len(computed) == 6


@pytest.mark.parametrize("trick", ["name", "link"])
def test_a_planted_catalogue_cannot_have_another_file_written(home, tmp_path, trick):
    home.describe(home.files[0])
    victim, data = tmp_path / "victim", next(home.cache.rglob("*.int8"))
    victim.write_text("mine")
    if trick == "link":
        data.unlink()
        data.symlink_to(victim)
    else:
        with closing(sqlite3.connect(Store.of(home.cache, "y").folder / CATALOGUE)) as db, db:
            db.execute("UPDATE state SET file = ?", [os.fspath(victim)])
    with pytest.warns(UserWarning, match="damaged"):
        assert home.agrees(home.describe())
    assert victim.read_text() == "mine"


def test_another_up_axis_is_another_entry(home):
    home.describe()
    assert home.agrees(home.describe(up="z"), up="z")


def test_a_file_that_changes_while_it_is_read_is_kept_under_neither_content(home, monkeypatch):
    original, read = home.files[0].read_bytes(), reading.object_of
    with monkeypatch.context() as patch:
        patch.setattr(
            reading, "object_of", lambda f, up: shutil.copy(home.spare[0], f.path) and read(f, up)
        )
        (skipped,) = home.describe(home.files[0]).skipped
    assert "changed while" in skipped.cause
    home.files[0].write_bytes(original)
    assert home.agrees(home.describe())


def test_meshes_in_memory_are_cached_by_their_geometry(home, computed):
    tetrahedron = [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]], [[0, 1, 2], [0, 1, 3], [1, 2, 3]]
    flat = [[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2]]
    for _ in range(2):
        described = home.describe([flat, tetrahedron, flat])
        assert [skipped.path for skipped in described.skipped] == ["<mesh 0>", "<mesh 2>"]
        assert len(described) == len(computed) == 1

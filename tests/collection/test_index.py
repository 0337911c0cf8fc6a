import dataclasses
import hashlib
import os
import random
import shutil
import sqlite3
import warnings
from contextlib import closing

import numpy as np
import pytest
import trimesh

import shapefilter
from shapefilter.collection import describing, reading, space, stamps
from shapefilter.collection.index import Update, build_index, forget, locked
from shapefilter.collection.sources import Skipped
from shapefilter.collection.store import CATALOGUE, Store
from shapefilter.collection.workers import DIED
from shapefilter.collection.writing import cached_rows
from shapefilter.errors import ShapefilterError, SkippedWarning
from shapefilter.features.dictionary import SIZE
from shapefilter.features.source import DESCRIPTIONS
from shapefilter.mesh import MeshFile
from shapefilter.storage.cache import digest


@pytest.fixture
def opened(monkeypatch):
    """The sources whose content was hashed in this process."""
    sources, key = [], reading.content_key
    monkeypatch.setattr(reading, "content_key", lambda s: sources.append(s) or key(s))
    return sources


def data_file(home):
    (path,) = home.cache.rglob("*.int8")
    return path


def execute(home, statement):
    with closing(sqlite3.connect(Store.of(home.cache, "y").folder / CATALOGUE)) as db, db:
        return db.execute(statement).fetchall()


def test_any_part_of_a_collection_is_served_from_anywhere_without_opening_a_file(
    home, opened, monkeypatch, tmp_path
):
    before = sorted(home.folder.rglob("*"))
    assert home.index() == Update(6, 0, 0, 0, [])
    assert sorted(home.folder.rglob("*")) == before
    (tmp_path / "link").symlink_to(home.folder)
    monkeypatch.chdir(home.folder / "a")
    for inputs in (home.folder, ".", "../b", "../*/[25].obj", "1.obj", tmp_path / "link" / "b"):
        opened.clear()
        described = home.describe(inputs)
        assert opened == []
        assert home.agrees(described, inputs)


def test_each_change_costs_only_its_own_work(home, computed, opened):
    home.index()
    computed.clear(), opened.clear()
    assert home.index() == Update(0, 0, 6, 0, [])
    assert opened == []
    shutil.copy(home.spare[0], home.folder / "added.obj")
    shutil.copy(home.spare[1], home.files[0])
    home.files[1].rename(home.folder / "renamed.obj")
    home.files[2].unlink()
    assert home.index() == Update(2, 1, 3, 2, [])
    assert (len(computed), len(set(opened))) == (2, 3)
    assert home.agrees(home.describe())


def test_a_moved_collection_is_recognised_and_its_old_place_forgotten(home):
    home.index()
    moved = home.folder.rename(home.folder.with_name("moved"))
    assert home.index(moved) == Update(0, 6, 0, 6, [])
    assert Store.of(home.cache, "y").contents() == (6, 6 * SIZE, [f"{moved.resolve()}{os.sep}"])


def test_a_collection_that_is_away_is_not_forgotten(home, tmp_path):
    home.index()
    home.folder.rename(tmp_path / "unplugged")
    assert home.index(shutil.copy(home.spare[0], tmp_path)).removed == 0
    (tmp_path / "unplugged").rename(home.folder)
    assert home.index().unchanged == 6


def test_indexing_takes_what_a_query_has_cached_and_holds_it_once(home, computed):
    home.describe(home.folder / "a")
    assert len(cached_rows(home.cache)) == 3
    assert home.index() == Update(6, 0, 0, 0, [])
    assert (len(computed), cached_rows(home.cache)) == (6, [])
    assert data_file(home).stat().st_size == 6 * SIZE


def test_a_query_adds_new_files_of_an_indexed_folder_but_no_others(home, computed):
    home.index()
    (home.folder / "new").mkdir()
    shutil.copy(home.spare[0], home.folder / "new")
    inputs = [home.folder, home.spare[1]]
    described = home.describe(inputs)
    assert len(computed) == 8
    assert Store.of(home.cache, "y").contents()[0] == 7
    assert home.agrees(described, inputs)


def test_a_query_does_not_wait_for_an_update(home, computed):
    home.index()
    shutil.copy(home.spare[0], home.files[0])
    with locked(Store.of(home.cache, "y")):
        described = home.describe()
    assert len(computed) == 7
    assert home.agrees(described)


def test_an_edit_that_restores_the_size_and_the_time_is_seen(home):
    home.index()
    file, status = home.files[0], home.files[0].stat()
    before = home.describe()
    file.write_bytes(file.read_bytes().replace(b"v 0.", b"v 1.", 50))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = home.describe()
    assert file.stat().st_size == status.st_size
    assert after.fingerprints[0] != before.fingerprints[0]
    assert home.agrees(after)


def test_an_edit_within_one_tick_of_the_clock_is_seen(home, monkeypatch):
    monkeypatch.setattr(stamps, "_FINE_TICK", 3600 * 10**9)
    monkeypatch.setattr(stamps, "_line", lambda status: "the same all through the tick")
    home.index()
    shutil.copy(home.spare[0], home.files[0])
    assert home.agrees(home.describe())


@pytest.fixture
def gltf(home):
    """A glTF file, and the buffer with its vertices."""
    for name, data in trimesh.exchange.gltf.export_gltf(
        trimesh.Scene(trimesh.creation.box((1, 2, 3))), merge_buffers=True
    ).items():
        (home.folder / name).write_bytes(data)
    return next(home.folder.glob("*.gltf")), next(home.folder.glob("*.bin"))


@pytest.mark.filterwarnings("ignore::shapefilter.errors.SkippedWarning")
def test_a_gltf_buffer_that_changes_goes_or_comes_back_is_seen(home, gltf):
    model, buffer = gltf
    home.index()
    before = home.describe(model)
    longer = buffer.read_bytes().replace(np.float32(1.5).tobytes(), np.float32(4).tobytes())
    buffer.write_bytes(longer)
    assert home.describe(model).rows.raw() != before.rows.raw()
    buffer.unlink()
    home.index()
    assert "missing" in home.describe(model).skipped[0].cause
    buffer.write_bytes(longer)
    assert len(home.describe(model)) == 1
    assert home.agrees(home.describe())


def test_the_index_does_not_let_a_link_leave_the_folder_that_was_named(home, gltf, opened):
    model, buffer = gltf
    inner = home.folder / "a" / model.name
    inner.write_text(model.read_text().replace(buffer.name, f"../{buffer.name}"))
    assert home.index().shapes == 8
    opened.clear()
    assert (home.describe().skipped, opened) == ([], [])
    assert "outside the folder" in home.describe(home.folder / "a").skipped[0].cause
    assert home.describe().skipped == []


def test_an_unreadable_file_is_remembered_reported_and_mended(home, opened):
    home.files[0].write_text("v 0 0 0\nf 1 2 3\n")
    (home.folder / "dangling.obj").symlink_to("nowhere")
    for _ in range(2):
        with pytest.warns(SkippedWarning, match="Skipped 2 shapes"):
            assert home.index().shapes == 5
    with pytest.raises(ShapefilterError, match="Could not use 2 shapes"):
        home.index(strict=True)
    opened.clear()
    described = home.describe()
    assert set(opened) == {MeshFile(str(home.folder / "dangling.obj"), str(home.folder))}
    assert len(described.skipped) == 2
    assert home.agrees(described)
    shutil.copy(home.spare[0], home.files[0])
    assert len(home.describe()) == 6


def test_a_file_that_killed_a_worker_is_not_tried_in_the_main_process(home, monkeypatch, computed):
    def dying(function, sources, *_, **__):
        return ((i, Skipped(source.path, DIED)) for i, source in enumerate(sources))

    with monkeypatch.context() as patch, pytest.warns(SkippedWarning, match="died"):
        patch.setattr(describing, "map_shapes", dying)
        home.index(home.files[0])
    assert home.describe(home.files[0]).skipped == [Skipped(str(home.files[0]), DIED)]
    assert home.index(home.files[0]).described == 1
    assert computed == []


def test_the_room_of_deleted_shapes_is_freed_under_a_reader(home, monkeypatch):
    monkeypatch.setattr(describing, "IN_MEMORY", 0)
    home.index()
    earlier = home.describe()
    values = earlier.rows[:]
    shutil.rmtree(home.folder / "a")
    assert home.index().removed == 3
    assert data_file(home).stat().st_size == 3 * SIZE
    assert np.array_equal(earlier.rows[:], values)
    assert home.agrees(home.describe())


def test_forgetting(home):
    home.index()
    assert forget([home.folder / "a", home.files[5], home.folder / "b" / "3"], home.cache) == 4
    assert forget(home.folder, home.cache) == 2
    assert data_file(home).stat().st_size == 0
    assert Store.of(home.cache, "y").contents() == (0, 0, [])


@pytest.mark.parametrize("fault", ["algorithm", "cut", "deleted"])
def test_a_query_renews_descriptions_that_are_outdated_or_lost(home, computed, monkeypatch, fault):
    home.index()
    if fault == "algorithm":
        newer = dataclasses.replace(DESCRIPTIONS, id="descriptions 999")
        monkeypatch.setitem(describing.METHODS, "default", newer)
        monkeypatch.setattr("shapefilter.collection.index.DESCRIPTIONS", newer)
    elif fault == "cut":
        os.truncate(data_file(home), 2 * SIZE)
    else:
        data_file(home).unlink()
    home.describe(home.folder / "a")
    described = home.describe()
    assert len(computed) == (10 if fault == "cut" else 12)
    assert home.index().unchanged == 6
    assert (data_file(home).stat().st_size, cached_rows(home.cache)) == (6 * SIZE, [])
    assert home.agrees(described)


def overwrite(path, start, content):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(content)


@pytest.mark.parametrize("mender", ["index", "describe"])
@pytest.mark.parametrize(("content", "rows"), [(bytes(4096), 2), (b"\x7f\x80", 1)])
def test_damaged_rows_are_found_and_mended(home, computed, mender, content, rows):
    home.index()
    overwrite(data_file(home), 2 * SIZE - 1000, content)
    result = getattr(home, mender)()
    assert mender == "describe" or result == Update(rows, 0, 6 - rows, 0, [])
    described = home.describe()
    assert len(computed) == 6 + rows
    assert home.agrees(described)


@pytest.mark.parametrize("mender", ["index", "describe"])
def test_damage_to_any_page_of_the_catalogue_gives_no_wrong_row(home, mender):
    home.index()
    catalogue = Store.of(home.cache, "y").folder / CATALOGUE
    fresh, pages = home.describe(cache=False), catalogue.stat().st_size // 4096
    for page in range(pages):
        overwrite(catalogue, 4096 * page, bytes(4096))
        with pytest.warns(UserWarning, match="damaged.*Rebuilding"):
            result = getattr(home, mender)()
        assert mender == "index" or result.rows.raw() == fresh.rows.raw()
        with warnings.catch_warnings(action="error"):
            assert home.index().shapes == 6
            assert home.describe().rows.raw() == fresh.rows.raw()


def test_a_newer_format_is_left_alone(home):
    home.index()
    execute(home, "PRAGMA user_version = 3")
    with pytest.raises(ShapefilterError, match="format 3 is newer"):
        home.index()
    with pytest.warns(UserWarning, match="Upgrade shapefilter"):
        assert home.agrees(home.describe())
    assert data_file(home).stat().st_size == 6 * SIZE


@pytest.fixture
def format_1(home):
    """Format 1, spelled out: every later release must read this. Its first row is unused."""
    fresh, folder = home.describe(cache=False), home.cache / "shapefilter-indexes/up_y"
    folder.mkdir(parents=True)
    (folder / f"{'a' * 32}.int8").write_bytes(b"".join([fresh.rows.raw()[0], *fresh.rows.raw()]))
    (broken := home.folder / "broken.obj").write_text("v 0 0 0")
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as db, db:
        db.executescript(f"""
            PRAGMA user_version = 1;
            CREATE TABLE state (algorithm, width, file, count);
            CREATE TABLE folders (path PRIMARY KEY);
            CREATE TABLE files (path PRIMARY KEY, stamp, key);
            CREATE TABLE shapes (key PRIMARY KEY, row, moments, cause);
            INSERT INTO state VALUES (2, {SIZE}, '{"a" * 32}.int8', 7);
            INSERT INTO folders VALUES (x'{os.fsencode(home.folder.resolve()).hex()}2f');
        """)
        for at, file in enumerate([*home.files, broken]):
            status, content = file.stat(), hashlib.sha256(file.read_bytes()).hexdigest()
            key = digest("default", 2, "y", digest("obj", content))
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
            db.execute("INSERT INTO files VALUES (?, ?, ?)", [os.fsencode(file), stamp, key])
            row = [at + 1, fresh.moments[at].tobytes(), None] if at < 6 else [None, None, "bent"]
            db.execute("INSERT INTO shapes VALUES (?, ?, ?, ?)", [key, *row])
    return fresh


@pytest.mark.parametrize("writable", [True, False])
def test_a_format_1_index_opens_whole(home, format_1, monkeypatch, writable):
    """Its rows are an older algorithm's. Its files stay in the index, and are described again."""
    monkeypatch.setattr(os, "access", lambda *_: writable)
    described = home.describe()
    assert described.rows.raw() == format_1.rows.raw()
    assert np.array_equal(described.moments, format_1.moments)
    assert [skipped.cause for skipped in described.skipped] == ["it has 1 points but no faces"]
    contents = 7, 6 * SIZE * writable, [f"{home.folder.resolve()}/"]
    assert Store.of(home.cache, "y").contents() == contents
    assert execute(home, "PRAGMA user_version") == [(1 + writable,)]


def test_each_up_axis_has_its_own_index(home):
    home.index()
    assert home.index(up="-z").described == 6
    assert home.agrees(home.describe(up="-z"), up="-z")


def test_odd_names(home, opened):
    for file, name in zip(home.files, ["caf\udce9.obj", "it's\n%.obj", "椅子.OBJ"], strict=False):
        file.rename(home.folder / name)
    home.index()
    opened.clear()
    assert (len(home.describe()), opened) == (6, [])


def test_the_ranking_is_the_same_with_all_some_or_none_indexed(shapes, tmp_path, monkeypatch):
    def scores():
        like = shapes / "chair.low" / "*[12].obj"
        return shapefilter.rank(like, shapes, tmp_path, workers=1).all_scores.tolist()

    plain = scores()
    monkeypatch.setattr(describing, "IN_MEMORY", 0)
    monkeypatch.setattr(space, "_WORTH_CACHING", 0)
    for part in (shapes / "humanoid.sitting", shapes):
        build_index(part, tmp_path, workers=1)
        assert scores() == plain


def test_random_changes_never_give_a_stale_answer(home):
    """The oracle is a table from each content to its row."""
    rng, contents = random.Random(0), [file.read_bytes() for file in home.files]
    fresh = home.describe(cache=False)
    truth = dict(zip(contents, fresh.rows.raw(), strict=True))
    home.index()
    for _ in range(40):
        source, target = rng.sample(home.files[1:], 2)
        action = rng.choice(["write", "write", "rename", "delete", "index"])
        if action == "write":
            target.write_bytes(rng.choice(contents))
        elif action == "rename" and source.exists():
            source.replace(target)
        elif action == "delete":
            target.unlink(missing_ok=True)
        elif action == "index":
            home.index()
        described = home.describe()
        expected = [truth[file.read_bytes()] for file in home.files if file.exists()]
        assert described.rows.raw() == expected


def test_what_cannot_be_indexed(home):
    with pytest.raises(ShapefilterError, match="in memory"):
        home.index(trimesh.creation.box())
    with pytest.raises(ShapefilterError, match="cannot be False"):
        build_index(home.folder, False)
    with pytest.raises(ShapefilterError, match="cannot write the index"):
        build_index(home.folder, home.files[0])

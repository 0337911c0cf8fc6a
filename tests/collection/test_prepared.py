"""What the index keeps of a large collection. Here, twelve shapes count as one."""

import os
import shutil
import time

import pytest
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app
from shapefilter.collection import describing, index, prepared, space
from shapefilter.collection.store import Store
from shapefilter.errors import ShapefilterError, SkippedWarning
from shapefilter.mesh import find


@pytest.fixture
def large(tmp_path, shapes, monkeypatch):
    for module in (prepared, index):
        monkeypatch.setattr(module, "LEAST_SHAPES", 12)
    monkeypatch.setattr(space, "SAMPLE", 8)
    monkeypatch.chdir(tmp_path)
    return Large(tmp_path, sorted(shapes.rglob("*.obj")))


class Large:
    def __init__(self, home, originals):
        self.folder, self.cache, self.originals = home / "méshes", home / "cache", originals
        self.like = originals[:2]
        self.add(range(2, 40, 2))
        shutil.copy(originals[2], self.folder / "copy.obj")
        self.index()

    def add(self, numbers):
        for at in numbers:
            (self.folder / str(at % 3)).mkdir(parents=True, exist_ok=True)
            shutil.copy(self.originals[at], self.folder / str(at % 3) / f"{at}.obj")

    def index(self, *inputs):
        time.sleep(0.06)
        return shapefilter.build_index(inputs or self.folder, self.cache, workers=1)

    def rank(self, inputs=None, **options):
        time.sleep(0.06)
        options = {"cache_dir": self.cache, "workers": 1} | options
        return shapefilter.rank(self.like, inputs or self.folder, **options)

    def afresh(self, inputs=None, **options):
        return self.rank(inputs, cache_dir=False, **options).records()


def watch(monkeypatch, owner, name, what=lambda *arguments: arguments):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(what(*a)) or original(*a, **k))
    return calls


def test_a_query_fits_nothing_and_asks_the_store_only_for_its_examples(large, monkeypatch):
    expected = large.afresh()
    placed = watch(monkeypatch, space, "_placed")
    asked = watch(monkeypatch, describing.Survey, "run", lambda survey, _: len(survey.sources))
    assert large.rank().records() == expected
    assert (placed, sum(asked)) == ([], 2)


@pytest.mark.parametrize("spelled", ["méshes", "./méshes/", "."])
def test_trust_lists_no_folder_however_it_is_spelled(large, monkeypatch, spelled):
    monkeypatch.chdir(large.folder if spelled == "." else large.folder.parent)
    expected, listed = large.afresh(spelled, top=5), watch(monkeypatch, find, "_entries")
    assert large.rank(spelled, top=5, trust_index=True).records() == expected
    assert listed == []


def test_by_default_added_changed_and_removed_files_are_found(large):
    large.add([3, 5])
    shutil.copy(large.originals[7], large.folder / "1" / "4.obj")
    (large.folder / "0" / "6.obj").unlink()
    assert large.rank().records() == large.afresh()
    assert large.rank(trust_index=True).records() == large.afresh()


def test_trust_misses_new_files_but_returns_no_stale_row(large):
    before = [row.path for row in large.rank()]
    large.add([3])
    shutil.copy(large.originals[39], before[0])
    before[1].unlink()
    os.utime(before[2])
    with pytest.warns(SkippedWarning, match="changed or gone"):
        ranking = large.rank(top=4, trust_index=True)
    assert [row.path for row in ranking] == before[2:6]
    assert {skip.path for skip in ranking.skipped} == set(map(str, before[:2]))
    with pytest.raises(ShapefilterError, match="changed or gone"):
        large.rank(top=4, trust_index=True, strict=True)


def test_trust_follows_an_update_of_one_subfolder(large):
    large.add([3])
    large.index(large.folder / "0")
    assert large.rank(trust_index=True).records() == large.afresh()


def test_a_collection_checks_only_what_it_returns(large, monkeypatch):
    collection = shapefilter.Collection(large.folder, large.cache)
    first, second, *_ = collection.rank(large.like)
    checked = watch(monkeypatch, type(collection.pool.shapes), "is_stale")
    assert collection.rank(large.like, top=3)[0] == first and len(checked) == 3
    first.path.unlink()
    with pytest.warns(SkippedWarning):
        assert list(collection.rank(large.like, top=1)) == [second]


def test_growth_in_any_order_gives_the_same_and_mostly_keeps_the_fit(large, monkeypatch):
    fits = watch(monkeypatch, space, "_axes")
    for at in range(39, 20, -2):
        large.add([at])
        large.index()
    assert 0 < len(fits) < 10
    grown = shapefilter.Collection(large.folder, large.cache, trust_index=True)
    assert grown.vectors.tolist() == shapefilter.Collection(large.folder, False).vectors.tolist()
    assert large.rank(trust_index=True).records() == large.afresh()


def test_trust_makes_again_a_fit_that_other_code_made(large, monkeypatch):
    monkeypatch.setattr(space, "_code", lambda: "a later release")
    assert large.rank(trust_index=True).records() == large.afresh()


def test_several_folders_and_an_unusable_file(large):
    (large.folder / "1" / "bad.obj").write_text("no mesh")
    folders = [large.folder / name for name in "201"]
    with pytest.warns(SkippedWarning, match="bad.obj"):
        large.index(*folders)
        expected = large.afresh(folders)
    for trust in (True, False):
        with pytest.warns(SkippedWarning, match="bad.obj"):
            assert large.rank(folders, trust_index=trust).records() == expected


@pytest.mark.parametrize("kept", [0, 50, 100_000])
def test_a_file_that_is_cut_short_is_made_again(large, kept):
    (path,) = Store.of(large.cache, "auto").prepared_files()
    size = path.stat().st_size
    os.truncate(path, kept)
    assert large.rank(trust_index=True).records() == large.afresh()
    assert path.stat().st_size == size


def test_a_damaged_row_is_never_scored_and_index_mends_it(large):
    (rows,) = large.cache.rglob("*.int8")
    with rows.open("r+b") as file:
        file.seek(20_000)
        file.write(bytes(64))
    with pytest.raises(ShapefilterError, match="Run `shapefilter index`"):
        large.rank()
    large.index()
    assert large.rank().records() == large.afresh()


@pytest.mark.parametrize("option", ["distinct", "intact"])
def test_options_that_read_the_meshes_again(large, option):
    ranking = large.rank(trust_index=True, top=6, **{option: True})
    assert ranking.records() == large.afresh(top=6, **{option: True})
    assert ranking.sources[3] is ranking.sources[2:4][1] is [*ranking.sources][3]


def test_the_commands_use_and_remove_it(large):
    def run(*words):
        result = CliRunner().invoke(build_app(), [*map(str, words), "--cache-dir", "cache"])
        assert result.exit_code == 0, result.output
        return result.output

    large.add([3])
    assert "3.obj" not in run("rank", large.folder, "--trust-index", "--like", large.like[0])
    run("index", large.folder, "--forget")
    assert Store.of(large.cache, "auto").prepared_files() == []

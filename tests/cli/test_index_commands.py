"""rank, index, duplicates and cache."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shapefilter.cli import build_app
from shapefilter.errors import ShapefilterError

LIKE = "--like", "meshes/a.obj", "--like", "meshes/b.obj"


@pytest.fixture(autouse=True)
def folder(shapes, tmp_path, monkeypatch):
    """Three chairs, a to c, three people, d to f, and a copy of c."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHAPEFILTER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "cache" / "filters"))
    Path("meshes").mkdir()
    kinds = ("chair.low", "humanoid.standing")
    files = [file for kind in kinds for file in sorted((shapes / kind).iterdir())[:3]]
    for name, file in zip([*"abcdef", "z"], [*files, files[2]], strict=True):
        shutil.copy(file, f"meshes/{name}.obj")


def run(*words):
    result = CliRunner().invoke(build_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_three_formats_of_a_ranking_agree(monkeypatch):
    monkeypatch.setattr("shapefilter.cli.output._AT_ONCE", 2)
    rows = json.loads(run("rank", "meshes", *LIKE, "--format", "json"))
    assert {Path(row["path"]).stem for row in rows[:4]} == set("abcz")
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    sheet = csv.DictReader(run("rank", "meshes", *LIKE, "--format", "csv").splitlines())
    assert list(sheet) == [{name: str(value) for name, value in row.items()} for row in rows]
    table = run("rank", "meshes", *LIKE, "--top", "3").splitlines()[1:]
    assert [line.split()[-1] for line in table] == [row["path"] for row in rows[:3]]


def test_indexing_says_what_it_did_and_changes_no_ranking():
    before = run("rank", "meshes", *LIKE, "--format", "json", "--cache-dir", "other")
    assert run("index", "meshes").startswith("Indexed 7 shapes: 7 new")
    assert run("rank", "meshes", *LIKE, "--format", "json") == before
    Path("meshes/f.obj").unlink()
    assert "Removed 1, skipped 0" in run("index", "meshes")
    assert run("index", "meshes", "--forget") == "Forgot 6 files.\n"


def test_duplicates_and_a_distinct_ranking():
    pair = [str(Path("meshes", name)) for name in ("c.obj", "z.obj")]
    assert json.loads(run("duplicates", "meshes", "--format", "json")) == [pair]
    assert run("duplicates", "meshes", "--format", "csv").split() == [
        "group,path",
        *(f"1,{name}" for name in pair),
    ]
    assert run("duplicates", "meshes").split() == ["group", "path", "1", pair[0], "1", pair[1]]
    listed = run("rank", "meshes", *LIKE, "--distinct")
    assert (pair[0] in listed, pair[1] in listed) == (True, False)


def test_the_cache_commands_spare_the_index_until_asked_and_filters_always():
    assert "Cache: 0 items" in run("cache", "info")
    assert not Path("cache").exists()
    run("learn", "chair", "meshes/a.obj")
    run("rank", "meshes", *LIKE)
    run("index", "meshes")
    run("rank", "meshes", *LIKE, "--up", "z")
    mine = Path("cache/shapefilter-indexes/up_y/notes.txt")
    mine.touch()
    assert "Deleted 0 items" in run("cache", "prune")
    assert "Kept 2 items" in run("cache", "prune", "--limit", "10kB")
    assert "Kept the index" in run("cache", "clear")
    info = run("cache", "info")
    assert "Cache: 0 items" in info
    assert "7 mesh files" in info
    assert str(Path("meshes").resolve()) in info
    assert "Deleted the index" in run("cache", "clear", "--index")
    assert "Index: none" in run("cache", "info")
    assert mine.exists()
    assert "a.obj" in run("filter", "chair", "meshes")


def test_a_bad_limit_deletes_nothing():
    run("rank", "meshes", *LIKE)
    with pytest.raises(ShapefilterError, match="such as 500MB"):
        run("cache", "prune", "--limit", "plenty")
    assert "Cache: 6 items" in run("cache", "info")


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["rank", "meshes", *LIKE], {"joblib", "sklearn", "trimesh", "shapefilter.mesh.clean"}),
    ],
)
def test_help_and_an_indexed_query_import_nothing_that_they_do_not_need(words, unwanted):
    run("index", "meshes")
    command = [sys.executable, "-X", "importtime", "-m", "shapefilter", *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "typer" in imported
    assert not imported & unwanted

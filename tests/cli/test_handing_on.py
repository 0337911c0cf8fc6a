import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shapefilter
from shapefilter import ShapefilterError
from shapefilter.cli import build_app
from shapefilter.errors import SkippedWarning
from shapefilter.pipeline import run_pipeline

RANK_JOB = Path(__file__).parents[2] / "pipelines" / "rank.toml"


@pytest.fixture(autouse=True)
def scratch(shapes, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "saved"))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shapes, "pile")
    shutil.copy("pile/chair.low/chair.low_000.obj", "pile/twin  copy.obj")
    for kind in ("low", "tall"):
        shapefilter.learn(f"{kind} chair", f"pile/chair.{kind}/*00[0-3].obj")


def run(*words):
    result = CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows(*words):
    return json.loads(run(*words, "--format", "json").stdout)


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


LIKE = ("--like", "pile/chair.low/*00[0-3].obj")


@pytest.mark.parametrize("style", ["table", "csv"])
@pytest.mark.parametrize(
    "command", [("rank", *LIKE, "--up", "y"), ("filters", "apply"), ("sort",)], ids=lambda c: c[0]
)
def test_what_a_command_prints_is_a_list_of_what_it_copies(command, style):
    printed = run(*command, "pile", "--format", style, "--copy-to", "out", "--link")
    Path("list.txt").write_text(printed.output if style == "table" else printed.stdout)  # 2>&1
    kept = run("duplicates", "list.txt", "--keep", "--tolerance", 0)
    linked = {path.readlink() for path in Path("out").rglob("*.obj")}
    assert 4 < len(linked) < 41
    listed = shapefilter.Collection("list.txt").names
    assert {Path(name).resolve() for name in listed} == linked
    assert f"{'labelled' if 'sort' in command else 'accepted'} of" in kept.stderr


def test_lists_serve_on_every_side():
    Path("like.txt").write_text("pile/chair.low/chair.low_001.obj\n")
    Path("unlike.csv").write_text("path,x\npile/chair.tall/chair.tall_001.obj,1\n")
    Path("all.txt").write_text(run("duplicates", "pile", "--keep").stdout)
    run("learn", "x", "like.txt", "--unlike", "unlike.csv", "--among", "all.txt")
    learned = shapefilter.load_filter("x")
    assert [*map(len, (learned.examples, learned.counter_examples, learned.background))] == [
        1,
        1,
        38,
    ]
    assert "Indexed 40 shapes" in run("index", "all.txt", "--cache-dir", "c").stdout
    assert "Forgot 1 file." in run("index", "--forget", "like.txt", "--cache-dir", "c").stdout
    Path("pile/chair.low/chair.low_007.obj").unlink()
    with pytest.warns(SkippedWarning, match=r"chair\.low_007\.obj: no such file"):
        found = rows("rank", "all.txt", "--like", "like.txt", "--unlike", "unlike.csv")
    assert (len(found), found[0]["score"], found[-1]["score"]) == (39, 1, 0)


@pytest.mark.parametrize("style", ["table", "csv"])
def test_duplicates_lists_its_groups_or_what_to_keep(style):
    twins = ["pile/chair.low/chair.low_000.obj", "pile/twin  copy.obj"]
    Path("groups.txt").write_text(run("duplicates", "pile", "--format", style).stdout)
    assert shapefilter.Collection("groups.txt").names == twins
    Path("keep.txt").write_text(run("duplicates", "pile", "--keep", "--format", style).stdout)
    others = [name for name in shapefilter.Collection("pile").names if name != twins[1]]
    assert (
        shapefilter.Collection("keep.txt").names == others == rows("duplicates", "pile", "--keep")
    )


@pytest.mark.parametrize("command", [("filter", "low chair"), ("filters", "apply")])
def test_distinct_leaves_out_the_twin(command):
    every = [row for row in rows(*command, "pile") if "twin" not in row["path"]]
    assert rows(*command, "pile", "--distinct") == every
    assert rows(*command, "pile", "--distinct", "--top", 5)[:5] == every[:5]


def test_sort_makes_folders_with_plain_names():
    found = rows("sort", "pile", "--copy-to", "out")
    assert names("out") == ["low chair", "tall chair"]
    for label in names("out"):
        expected = sorted(Path(row["path"]).name for row in found if row["label"] == label)
        assert names(f"out/{label}") == expected
    assert {row["label"] for row in rows("sort", "pile", "--filter", "low chair")} == {
        "low chair",
        None,
    }
    run("filters", "extend", "tall chair", "--threshold", 1)
    with pytest.raises(ShapefilterError, match="--relabel"):
        run("sort", "pile", "--copy-to", "out")
    assert "Deleted out/tall chair/" in run("sort", "pile", "--copy-to", "out", "--relabel").stderr
    assert len(names("out/tall chair")) == 4
    with pytest.raises(ShapefilterError, match="--copy-to"):
        run("sort", "pile", "--link")


def test_a_stored_threshold_outlives_extending():
    run("filters", "extend", "low chair", "--threshold", 0.9)
    run("filters", "extend", "low chair", "--like", "pile/chair.low/chair.low_005.obj")
    with pytest.raises(ShapefilterError, match="from 0 to 1"):
        run("filters", "extend", "low chair", "--threshold", 90)
    extended = shapefilter.load_filter("low chair")
    assert (extended.threshold, len(extended.examples)) == (0.9, 5)


def test_the_pipeline_takes_lists_and_hands_on_as_rank_does():
    Path("all.txt").write_text("pile\n")
    expected = rows("rank", "pile", *LIKE, "--distinct", "--copy-to", "copies")
    settings = ["data.candidates=all.txt", f"data.like={LIKE[1]}", "describe.cache_dir=none"]
    settings += [
        f"output.{s}" for s in ("report=false", "distinct=true", "copy_to=links", "link=true")
    ]
    run_pipeline(RANK_JOB, settings)
    assert json.loads(Path("results/rank/ranking.json").read_text()) == expected
    assert names("links") == names("copies") != []
    assert all(path.is_symlink() for path in Path("links").iterdir())
    assert not any(path.is_symlink() for path in Path("copies").iterdir())

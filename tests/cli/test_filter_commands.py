import csv
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "saved"))
    monkeypatch.chdir(tmp_path)


def run(*words):
    result = CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*words):
    return json.loads(run(*words, "--format", "json"))


def files(shapes, kind):
    return sorted((shapes / kind).iterdir())


def counts():
    return {
        r["name"]: (r["examples"], r["counter_examples"], r["among"])
        for r in rows("filters", "list")
    }


def test_learn_filter_and_copy(shapes):
    run("learn", "standing humanoid", *files(shapes, "humanoid.standing")[:4])
    found = rows("filter", "standing humanoid", shapes, "--copy-to", "kept")
    expected = shapefilter.load_filter("standing humanoid").apply(shapes)
    assert found == [{"path": r.name, "score": r.score, "accepted": r.accepted} for r in expected]
    assert {p.name for p in Path("kept").iterdir()} == {r.path.name for r in expected.accepted}
    cut = rows("filter", "standing humanoid", shapes, "--top", 6, "--threshold", 1)
    assert [row["accepted"] for row in cut] == [True] * 4 + [False] * 2  # the examples
    last = expected.accepted[-1].name
    assert not rows("filter", "standing humanoid", last, "--unlike", last)[0]["accepted"]
    assert counts() == {"standing humanoid": (4, 0, 0)}
    Path("bad.obj").write_text("nothing")
    with pytest.raises(shapefilter.ShapefilterError, match=r"bad\.obj"):
        run("filter", "standing humanoid", last, "bad.obj", "--strict", "--copy-to", "none")
    assert not Path("none").exists()


def test_an_expanded_glob_stays_with_its_option(shapes):
    tall, low = files(shapes, "chair.tall"), files(shapes, "chair.low")
    run("learn", "a", *tall[:2], "--unlike", *low[:3], "--among", *low[3:], "--replace", tall[2])
    run("learn", "b", *tall[:2], "--among", shapes / "chair.low")
    run("filters", "extend", "b", "--unlike", *low[:2], "--like", *tall[2:4])
    assert counts() == {"a": (3, 3, 5), "b": (4, 2, 6)}
    with pytest.raises(shapefilter.ShapefilterError, match="before any option"):
        run("learn", "c", "--unlike", *low[:2], tall[0])


def test_sharing(shapes):
    run("learn", "=tall", *files(shapes, "chair.tall")[:2])
    before = rows("filter", "=tall", shapes)
    run("filters", "export", "=tall", "tall.shapefilter")
    shutil.rmtree("saved")
    assert rows("filter", "tall.shapefilter", shapes) == before
    run("filters", "import", "tall.shapefilter")
    run("filters", "import", "tall.shapefilter", "--name", "mine")
    assert rows("filter", "mine", shapes) == before
    run("filters", "remove", "mine")
    assert run("filters", "list").split()[-1] == "=tall"
    assert run("filters", "list", "--format", "csv").splitlines()[1:] == ["2,0,0,auto,'=tall"]


@pytest.mark.filterwarnings("ignore:.*damaged")
@pytest.mark.parametrize("place", [0, 5000])
def test_strict_fails_on_a_damaged_filter(shapes, place):
    for name in ("a", "b"):
        run("learn", name, files(shapes, "chair.low")[0])
    with next(Path("saved").glob("a-*")).open("r+b") as file:
        file.seek(place)
        file.write(bytes(100))
    assert {row["filter"] for row in rows("filters", "apply", shapes / "chair.low")} == {"b"}
    with pytest.raises(shapefilter.ShapefilterError, match="damaged"):
        run("filters", "apply", shapes / "chair.low", "--strict")


def test_chains_and_many_filters(shapes):
    tall = files(shapes, "chair.tall")[:4]
    run("learn", "chair", *tall[:3], *files(shapes, "chair.low")[:3])
    run("learn", "tall", *tall)
    table = run("filters", "apply", shapes, "--format", "csv", "--copy-to", "out")
    accepted = {"chair": set(), "tall": set()}
    for row in csv.DictReader(table.splitlines()):
        if row["accepted"] == "True":
            accepted[row["filter"]].add(Path(row["path"]).name)
    for name, names in accepted.items():
        assert {path.name for path in Path("out").glob(f"{name}-*/*")} == names
    chained = rows("filter", "chair", shapes, "--then", "tall")
    kept = {Path(row["path"]).name for row in chained if row["accepted"]}
    assert kept == accepted["chair"] & accepted["tall"] != set()
    assert len(rows("filters", "apply", shapes, "--filter", "tall", "--top", 2)) == 2


def test_the_reports_command_extends_the_filter(shapes, monkeypatch):
    from shapefilter.report import page

    tall, seen, write = files(shapes, "chair.tall"), {}, page.write_report
    monkeypatch.setattr(page, "write_report", lambda *a, **k: seen.update(k) or write(*a, **k))
    run("learn", "--", "-<tall>", tall[0])
    run("filter", "--report", "page.html", "--", "-<tall>", tall[1], tall[2])
    assert "-&lt;tall&gt;" in Path("page.html").read_text()
    run(*seen["command"][1:], "--like", tall[1], "--unlike", tall[2])
    assert counts() == {"-<tall>": (2, 1, 0)}

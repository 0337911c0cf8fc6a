"""`check` and `intact` on the command line, in Python, in filters and in pipeline files."""

import csv
import io
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app
from shapefilter.synthetic.shapes import generate
from tests.defects import made

WHOLE = {f"whole{seed}" for seed in range(3, 7)}


def run(*words):
    result = CliRunner().invoke(build_app(), [*map(str, words), "--workers", "1"])
    assert result.exit_code == 0, result.output
    return result


def stems(rows):
    return [row.path.stem for row in rows]


def accepted(text):
    return {Path(row["path"]).stem for row in json.loads(text) if row["accepted"]}


def test_check_prints_words_and_columns_in_each_format(herd, monkeypatch):
    monkeypatch.chdir(herd / "pool")
    words = "check", "=specks<b>.obj", "lame.obj", "whole3.obj"
    table = run(*words, "--like", herd / "like")
    assert [line.split()[0] for line in table.stdout.splitlines()] == ["intact", "no", "no", "yes"]
    assert "a missing part  lame.obj" in table.stdout
    assert "Intact: 1 of 3 shapes. With defects: loose pieces 1, missing part 1." in table.stderr
    specks, lame, _ = json.loads(run(*words, "--format", "json").stdout)
    assert specks["loose_pieces"] == specks["grade"] > 0.5
    assert (lame["intact"], lame["missing_part"], lame["defects"]) == (True, None, "")
    row, *_ = csv.DictReader(io.StringIO(run(*words, "--format", "csv").stdout))
    assert (row["path"], row["defects"]) == ("'=specks<b>.obj", "3 loose pieces")


def test_defective_shapes_go_last_in_their_own_order_and_stay_rejected(herd):
    collection = shapefilter.Collection(herd / "pool", workers=1)
    plain, intact = (collection.rank(herd / "like", intact=flag) for flag in (False, True))
    assert {"floor", "=specks<b>"} <= set(stems(plain.accepted))
    assert stems(intact) == sorted(stems(plain), key=lambda stem: stem not in WHOLE)
    assert set(stems(intact.accepted)) == set(stems(intact.with_threshold(0).accepted)) == WHOLE
    assert intact.scores[:4].tolist() == [row.score for row in plain if row.path.stem in WHOLE]
    assert {row.path.stem: row.check.words for row in intact}["lame"] == "a missing part"


def test_top_checks_only_what_it_needs():
    like = [made.beast(seed) for seed in range(3)]
    pool = [made.with_specks(like[0]), made.on_a_floor(like[1]), made.beast(3), made.beast(4)]
    pool += [generate("chair.low", seed) for seed in range(12)]
    ranking = shapefilter.rank(like, pool, top=2, intact=True, workers=1)
    assert {row.position for row in ranking} == {2, 3}
    assert sorted(ranking.checks) == [0, 1, 2, 3]
    assert "defects in 2 of the 4" in ranking.tally()


def test_an_intact_copy_stands_for_its_group(herd):
    ranking = shapefilter.rank(herd / "like", herd / "pool", distinct=True, intact=True, workers=1)
    assert "floor" not in stems(ranking)
    assert ranking[0].path.stem in WHOLE


def test_commands_filters_and_pipelines_agree(herd, tmp_path):
    options = "--intact", "--format", "json"
    assert accepted(run("rank", herd / "pool", "--like", herd / "like", *options).stdout) == WHOLE
    saved = shapefilter.learn("beasts", herd / "like", replace=True, workers=1)
    assert accepted(run("filter", "beasts", herd / "pool", *options).stdout) == WHOLE
    both = run("filters", "apply", herd / "pool", "--filter", "beasts", *options)
    assert accepted(both.stdout) == WHOLE
    assert saved.accepts(herd / "pool/floor.obj")
    assert not saved.accepts(herd / "pool/floor.obj", intact=True)
    assert saved.accepts(herd / "pool/whole3.obj", intact=True)
    shapefilter.remove_filter("beasts")

    from shapefilter.pipeline import run_pipeline

    (tmp_path / "job.toml").write_text(
        f"job = 'rank'\n[data]\nlike = ['{herd / 'like'}']\ncandidates = ['{herd / 'pool'}']\n"
        f"[output]\nfolder = '{tmp_path}'\nintact = true\nreport = false\n"
        "[[stages]]\nname = 'rank'\n"
    )
    run_pipeline(tmp_path / "job.toml")
    assert accepted((tmp_path / "ranking.json").read_text()) == WHOLE


def test_intact_needs_chances_and_meshes(herd):
    with pytest.raises(shapefilter.ShapefilterError, match="intact needs the default method"):
        shapefilter.rank(herd / "like", herd / "pool", method="paper", intact=True)
    collection = shapefilter.Collection.from_vectors([[1, 0], [0, 1], [1, 1]], ["a", "b", "c"])
    with pytest.raises(shapefilter.ShapefilterError, match="intact needs the meshes"):
        collection.rank("a", intact=True)

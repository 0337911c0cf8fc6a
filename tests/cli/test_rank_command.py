import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app


def ranked(*words):
    result = CliRunner().invoke(build_app(), ["rank", *map(str, words), "--format", "json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_glob_that_the_shell_expanded_gives_only_examples(shapes):
    low, pool = sorted((shapes / "chair.low").iterdir()), shapes / "chair.tall"
    expected = ranked(pool, "--like", low[0], "--like", low[1], "--like", low[2])
    assert len(expected) == 8
    assert ranked(pool, "--like", *low[:3]) == expected
    assert ranked(pool, f"--like={low[0]}", *low[1:3]) == expected
    assert ranked("--like", *low[:3], "--top", 8, pool) == expected


def test_one_word_after_an_example_is_the_candidates_if_nothing_else_is(shapes):
    low, pool = min((shapes / "chair.low").iterdir()), shapes / "chair.tall"
    assert ranked("--like", low, pool) == ranked(pool, "--like", low)


def test_folders_after_an_option_belong_to_it(shapes):
    pool, like = shapes / "chair.low", min((shapes / "chair.low").iterdir())
    first, second = shapes / "chair.tall", shapes / "humanoid.sitting"
    found = ranked(pool, "--like", like, "--unlike", first, second)
    assert len(found) == 8
    assert found == ranked(pool, "--like", like, "--unlike", first, "--unlike", second)


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_odd_names_stay_text_and_skips_go_to_stderr(shapes, tmp_path, style):
    example = next((shapes / "chair.low").iterdir())
    names = ["=cmd().obj", "é\x1b[31m.obj"]
    for name in names:
        shutil.copy(example, tmp_path / name)
    (tmp_path / "broken.off").write_text("OFF\n3 1 0\n0 0 0\n")
    command = [sys.executable, "-m", "shapefilter", "rank", ".", "--like", example]
    settings = {"cwd": tmp_path, "capture_output": True, "text": True}
    settings["env"] = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, "--format", style], **settings)
    assert done.returncode == 0
    assert "\x1b" not in done.stdout + done.stderr
    assert "Skipped 1 shape:\n  broken.off: " in done.stderr
    if style == "json":
        assert sorted(row["path"] for row in json.loads(done.stdout)) == names
    elif style == "csv":
        assert "'=cmd().obj" in [row["path"] for row in csv.DictReader(io.StringIO(done.stdout))]
    else:
        assert subprocess.run([*command, "--strict"], **settings).returncode == 1


def test_the_report_is_written_even_if_the_reader_of_the_rows_leaves(shapes, tmp_path):
    first, second = sorted((shapes / "chair.low").iterdir())[:2]
    report = tmp_path / "page.html"
    words = ["rank", second, "--like", first, "--report", report]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        subprocess.run([sys.executable, "-m", "shapefilter", *words], stdout=pipe)
    assert second.name in report.read_text(encoding="utf-8")


def test_a_glob_may_span_folders(shapes):
    firsts = sorted(shapes.glob("chair.*/*000.obj"))
    assert ranked(shapes, "--like", *firsts) == ranked(
        shapes, "--like", shapes / "chair.*/*000.obj"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rank --like chair.low/*00[01].obj chair.tall/*.obj", "Put the candidates first"),
        ("rank --like a.obj b.obj folder", "Put the candidates first"),
        ("rank --like a.obj b.obj --unlike=c.obj d.obj", "Put the candidates first"),
        ("filter low --unlike a.obj folder", "Put the candidates first"),
        ("learn low --among folder a.obj", "before any option"),
        ("learn chair.low/*.obj", "The first word is the filter's name"),
    ],
)
def test_ambiguous_words_are_refused(shapes, words, message):
    expanded = [str(x) for word in words.split() for x in sorted(shapes.glob(word)) or [word]]
    assert message in str(CliRunner().invoke(build_app(), expanded).exception)


@pytest.mark.parametrize(
    "words",
    [
        "rank bad --like like",
        "index bad",
        "duplicates bad",
        "filter low bad --copy-to out",
        "filters apply bad --filter low --format json",
        "run rank.toml --set data.candidates=bad --set data.like=like",
    ],
)
def test_a_run_with_no_usable_candidate_fails(shapes, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", "saved")
    shutil.copy(Path(__file__).parents[2] / "pipelines/rank.toml", ".")
    shapefilter.learn("low", shutil.copytree(shapes / "chair.low", "like"))
    Path("bad").mkdir()
    Path("bad/empty.obj").touch()
    result = CliRunner().invoke(build_app(), words.split())
    assert isinstance(result.exception, shapefilter.ShapefilterError)
    assert "None of the candidates" in str(result.exception)
    assert "empty.obj: the file is empty" in str(result.exception)
    assert not result.stdout


def test_evaluate_writes_its_files_though_nobody_reads_its_output(shapes, tmp_path):
    words = ["evaluate", shapes, "--draws", "1", "--out", tmp_path]
    with subprocess.Popen([sys.executable, "-m", "shapefilter", *words], stdout=-1) as run:
        run.stdout.close()
    assert (tmp_path / "evaluation.json").exists()

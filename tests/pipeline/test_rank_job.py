import csv
import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app
from shapefilter.pipeline import load_pipeline, run_pipeline
from shapefilter.storage.cache import Cache

ROOT = Path(__file__).parents[2]
FILE, DATA = ROOT / "pipelines" / "rank.toml", ROOT / "data"
SITTING = min(DATA.glob("candidates/*sitting*"))


def run(folder, *overrides):
    common = [f"data.candidates={DATA / 'candidates'}", f"data.like={DATA / 'examples'}"]
    common += ["describe.cache_dir=none", "output.report=false", f"output.folder={folder}"]
    return run_pipeline(FILE, [*common, *overrides])


def test_it_runs_as_shipped(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    result = run_pipeline(FILE)
    assert all("standing" in row.name for row in result.values["ranking"][:2])
    assert [path.name for path in result.files] == ["ranking.csv", "ranking.json", "report.html"]
    pictures = len(Cache("kernels_cache").entries())
    run_pipeline(FILE, ["describe.method=paper"])
    assert len(Cache("kernels_cache").entries()) == pictures + 3  # each example's Gram rows


@pytest.mark.parametrize(
    ("overrides", "options"),
    [
        ([], []),
        (["describe.method=paper", "describe.up=z"], ["--method", "paper", "--up", "z"]),
        (
            [f"data.unlike={SITTING}", "output.top=4", "output.threshold=0.55"],
            ["--unlike", str(SITTING), "--top", "4", "--threshold", "0.55"],
        ),
    ],
)
def test_the_ranking_is_the_commands(tmp_path, overrides, options):
    words = ["rank", str(DATA / "candidates"), "--like", str(DATA / "examples"), *options]
    expected = json.loads(CliRunner().invoke(build_app(), [*words, "--format", "json"]).stdout)
    run(tmp_path, *overrides)
    assert json.loads((tmp_path / "ranking.json").read_text()) == expected
    rows = csv.DictReader((tmp_path / "ranking.csv").read_text().splitlines())
    assert [float(row["score"]) for row in rows] == [row["score"] for row in expected]


@pytest.mark.parametrize(
    "override",
    [
        "rank.C=0.1",
        "rank.uniformity=0",
        "rank.diffusion=false",
        "conditioning.enabled=false",
        "kernels.reeb_graphs=height",
        "kernels.whole_shape=[]",
    ],
)
def test_each_stages_settings_change_the_result(tmp_path, override):
    plain, changed = (run(tmp_path, *more).values["ranking"] for more in ([], [override]))
    assert not np.allclose(plain.all_scores, changed.all_scores)


def test_the_stages_are_scikit_learn_estimators():
    pipeline = clone(load_pipeline(FILE).pipeline).set_params(describe__cache_dir=None)
    ranking = pipeline.fit(DATA / "examples").predict(DATA / "candidates")
    assert list(ranking) == list(shapefilter.rank(DATA / "examples", DATA / "candidates"))
    with pytest.raises(shapefilter.ShapefilterError, match="for each of the 1 inputs"):
        pipeline.fit([SITTING], [1, -1])


def test_fit_runs_the_solver_on_the_candidates_that_it_is_given():
    pipeline = load_pipeline(FILE, ["describe.cache_dir=none"]).pipeline
    assert list(pipeline.named_steps) == ["describe", "kernels", "conditioning", "rank"]
    fitted = pipeline.fit([DATA / "examples", SITTING, DATA / "candidates"], [1, -1, 0])["rank"]
    assert (fitted.weights_.shape, fitted.weights_.sum()) == ((230,), pytest.approx(1))
    assert (fitted.alpha_[:3] > 0).all() and fitted.alpha_[3] <= 0
    assert np.ptp(fitted.weights_[:216]) > 1e-5  # The prior is even over these.
    assert list(fitted.ranking_) == list(pipeline.predict(DATA / "candidates"))


def test_stages_that_a_file_leaves_out_take_their_defaults(tmp_path):
    short, whole = (
        run(tmp_path, *more).values["ranking"] for more in (["stages=[describe, rank]"], [])
    )
    assert list(short) == list(whole)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["kernels.reeb_graphs=hight"], "Did you mean 'height'"),
        (["kernels.reeb_graphs=[]", "describe.method=paper"], "No kernel is left"),
    ],
)
def test_a_bad_dictionary_is_named(tmp_path, overrides, message):
    with pytest.raises(shapefilter.ShapefilterError, match=message):
        run(tmp_path, *overrides)


def test_the_samples_are_what_their_script_makes(tmp_path):
    runpy.run_path(str(DATA / "make_samples.py"))["main"](tmp_path)
    names = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.ply"))
    assert names == sorted(path.relative_to(DATA) for path in DATA.glob("*/*.ply"))
    for name in names:
        made, kept = (shapefilter.load_mesh(folder / name) for folder in (tmp_path, DATA))
        np.testing.assert_allclose(made.vertices, kept.vertices, atol=1e-5)

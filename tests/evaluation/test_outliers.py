from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shapefilter import ShapefilterError, SlimMKOCSVM, SlimMKSVDD
from shapefilter.evaluation.outliers import aucs, cross_chosen_auc, random_half
from shapefilter.evaluation.outliers_methods import Grid, score_methods
from shapefilter.pipeline import load_pipeline, run_pipeline

FILE = Path(__file__).parents[2] / "pipelines" / "outliers.toml"
SMALL = ["planar_classes=2", "planar_C=0.2", "set_C=0.1", "slims=0.1", "sizes=3,20", "repeats=1"]


def run(folder, *overrides):
    small = [f"experiments.{setting}" for setting in [*SMALL, "workers=1"]]
    return run_pipeline(FILE, [*small, f"output.folder={folder / 'out'}", *overrides])


def test_aucs_equal_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    decisions, is_outlier = rng.integers(0, 5, (6, 40)), rng.random(40) < 0.3
    assert_allclose(aucs(decisions, is_outlier), [roc_auc_score(is_outlier, -d) for d in decisions])


def test_choosing_among_random_scores_gains_nothing():
    rng = np.random.default_rng(0)
    is_outlier, noise = np.arange(100) < 10, rng.normal(size=(100, 50, 100))
    fair = [cross_chosen_auc(scores, is_outlier, random_half(is_outlier, rng)) for scores in noise]
    assert np.mean(fair) == pytest.approx(0.5, abs=0.04)
    assert np.mean([aucs(scores, is_outlier).max() for scores in noise]) > 0.68


def test_the_grid_gives_what_the_estimators_give():
    train, points = np.random.default_rng(0).normal(3, 2, size=(2, 30, 3))
    kernels = [("rbf", 1), ("poly", 2)]
    shared = {"kernels": kernels, "normalize": True, "uniformity": 0.5, "C": 0.2}
    found = score_methods(
        make_pipeline(StandardScaler(), SlimMKSVDD(**shared)), Grid([0.2], [0.1]), train, points
    )
    for name, estimator in [("SVDD", SlimMKSVDD), ("OCSVM", SlimMKOCSVM)]:
        forms = {"": {"kernels": kernels[1:]}, "MK-": {"slim": 0}, "Slim-MK-": {"slim": 0.1}}
        for prefix, change in forms.items():
            model = make_pipeline(StandardScaler(), estimator(**shared | change)).fit(train)
            expected = model.decision_function(points)
            assert_allclose(found[prefix + name].decisions[-1], expected, atol=1e-7)
    assert_allclose(found["OneClassSVM"].decisions[0] / 5, found["OCSVM"].decisions[0], atol=1e-3)


def test_the_peer_gets_its_usual_settings_and_our_share_of_outliers():
    train = np.random.default_rng(0).normal(size=(200, 2))
    found = score_methods(make_pipeline(SlimMKSVDD(kernels=[("rbf", 9)])), Grid([1], [0]), train)
    untuned = found["Untuned: OneClassSVM(nu=0.1)"].decisions[0]
    assert (untuned < 0).mean() == pytest.approx(0.1, abs=0.02)
    assert any(np.allclose(row, untuned, atol=1e-6) for row in found["OneClassSVM"].decisions)


def test_the_shipped_file_holds_the_jobs_defaults():
    settings = load_pipeline(FILE).settings
    assert all(table == type(table)() for table in vars(settings).values())


def test_the_job_runs_without_data_and_names_its_stand_in(tmp_path):
    result = run(tmp_path)
    assert "generated stand-in" in result.blocks[0]
    stems = ["boundaries", "planar", "unsupervised-generated-stand-in", "sizes-generated-stand-in"]
    names = {f"{stem}.{kind}" for stem in stems for kind in ("csv", "png")} | {"summary.md"}
    assert {path.name for path in result.files if path.stat().st_size} == names
    loose, *_, tight = result.blocks[1].rows
    assert tight[1] > loose[1] and tight[3] < loose[3]


def test_the_job_finds_planted_outliers_in_a_folder(tmp_path):
    points = np.random.default_rng(0).normal(size=(16, 2))
    lines = [f'{x},{y},"n"' for x, y in points] + ['30,30,"o"', '-30,20,"O"']
    (tmp_path / "My $set$.CSV").write_text("\n".join(lines))
    result = run(tmp_path, f"data.folder={tmp_path}", "experiments.run=unsupervised,sizes")
    _, unsupervised, note, sizes = result.blocks
    assert "My $set$, 2 outliers in 18" in unsupervised.title
    assert {row[0]: row[1:5] for row in unsupervised.rows}["k-NN distance"] == [1, 1, 1, 2]
    assert "more than 14" in note
    assert dict(sizes.rows)["Slim-MK-SVDD"] == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data.folder={}/missing"], "no such folder"),
        (["data.folder={}/empty"], "no CSV files"),
        (["data.folder={}"], "Valid choices: bad, good"),
        (["data.folder={}/a.csv", "data.outlier_label=bad"], "at least 2 outliers"),
        (["experiments.repeats=0"], "repeats needs values of 1 or more"),
        (["experiments.set_C=[]"], "set_C needs"),
        (["stages=minmax,svdd", "minmax.feature_range=2,1"], "minmax: bad settings"),
        (["svdd.kernels=precomputed"], "runs on vectors"),
        (["stages=minmax,svdd", "minmax.feature_range=1,2", "svdd.C=-1"], "C must be"),
    ],
)
def test_bad_input_is_explained(tmp_path, overrides, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.csv").write_text("1,2,good\n3,4,good\n5,6,bad\n")
    with pytest.raises(ShapefilterError, match=message):
        run(tmp_path, *(override.format(tmp_path) for override in overrides))

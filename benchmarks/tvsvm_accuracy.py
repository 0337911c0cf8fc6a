"""TV-SVM against a tuned SVC, with every setting chosen inside the training folds.

python benchmarks/tvsvm_accuracy.py vectors [--repeats 5] [--jobs 8]
python benchmarks/tvsvm_accuracy.py skeletons [--folder SBU] [--seeds 5] [--all] [--jobs 8]
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from shapefilter.evaluation.actions import Experiment, candidates
from shapefilter.pipeline import Table
from shapefilter.pipeline.jobs._classification import SkeletonData, skeleton_experiment
from shapefilter.skeleton.describe import Describe
from shapefilter.skeleton.normalise import Normalise
from shapefilter.tvsvm import TVSVM, fit_together

VIEWS = {"mirror": [False, True], "normalise.turn": [False, True]}
WIDTHS = {"model.gamma": [1, 0.5, 2, 0.25]}
FIFTY = {
    "": {},
    ", tuned": WIDTHS | {"model.C": ["auto", 10], "model.loss": ["leaky_hinge", "squared"]},
    ", no mirror or turn": {"mirror": [False], "normalise.turn": [False]},
}


class RelativeSVC(SVC):
    """An SVC whose gamma is in units of the total variance, as the TV-SVM's is."""

    def fit(self, X, y):
        self.unit_ = np.sqrt(X.var(0).sum())
        return super().fit(X / self.unit_, y)

    def predict(self, X):
        return super().predict(X / self.unit_)


def fit_each(models, data):
    for model, (x, y) in zip(models, data, strict=True):
        model.fit(x, y)


def skeleton_row(options, measures, name, model, grid):
    stages = [("normalise", Normalise()), ("describe", Describe(measures=measures))]
    pipeline = Pipeline([*stages, ("model", model)])
    found = skeleton_experiment(SkeletonData(options.folder), 5, pipeline)
    learned = isinstance(model, TVSVM)
    experiment = Experiment(
        found.data, found.folds, pipeline, fit_together if learned else fit_each
    )
    seeds = range(options.seeds if learned else 1)
    outcome = experiment.cross_validate(candidates(VIEWS | grid, pipeline), seeds)
    accuracies = 100 * outcome.fold_accuracies
    summary = [accuracies.mean(), accuracies.mean(1).std(), 100 * outcome.class_accuracies.mean()]
    return [measures, name, *accuracies.mean(0), *summary]


def skeletons(options):
    def tvsvm(**changes):
        return TVSVM(scaling="none", **changes)

    cases = [
        ("TV-SVM, defaults", tvsvm(), {}),
        ("SVC, tuned", RelativeSVC(), WIDTHS | {"model.C": [10, 100, 1]}),
    ]
    if options.all:
        cases += [
            ("TV-SVM, gamma tuned as for the SVC", tvsvm(), WIDTHS),
        ]
        for name, grid in FIFTY.items():
            cases.append((f"50 learned{name}", tvsvm(n_vectors=50), grid))
            cases.append((f"50 fixed{name}", tvsvm(n_vectors=50, learn_vectors=False), grid))
    rows = Parallel(options.jobs)(
        delayed(skeleton_row)(options, measures, *case)
        for measures in (["full", "paper"] if options.all else ["full"])
        for case in cases
    )
    columns = ["Measures", "Model", *(f"Fold {fold}" for fold in range(1, 6))]
    columns += ["Mean", "SD over seeds", "Mean per class"]
    return Table(f"Accuracy (%) on {options.folder or 'generated sequences'}", columns, rows, 1)


def vectors(options):
    rows = []
    for name in ("digits", "wine", "breast_cancer"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        grid = {
            "scale": [StandardScaler(), "passthrough"],
            "svc__C": [1, 10, 100],
            "svc__gamma": ["scale", 0.2 / x.shape[1], 5 / x.shape[1]],
        }
        peer = GridSearchCV(Pipeline([("scale", "passthrough"), ("svc", SVC())]), grid, cv=3)
        splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=options.repeats, random_state=1)
        ours, theirs = (
            100 * cross_val_score(model, x, y, cv=splits, n_jobs=options.jobs)
            for model in (TVSVM(), peer)
        )
        rows.append(
            [name, ours.mean(), theirs.mean(), (ours - theirs).mean(), (ours - theirs).std()]
        )
    columns = ["Set", "TVSVM()", "SVC, tuned", "Difference", "Its SD over folds"]
    return Table(f"Accuracy (%), {options.repeats} x 5 folds", columns, rows, 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["vectors", "skeletons"], default="vectors")
    parser.add_argument("--folder", help="labelled sequences, such as SBU; otherwise generated")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--all", action="store_true", help="also the paper's measures, 50 vectors")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    print({"vectors": vectors, "skeletons": skeletons}[options.part](options))

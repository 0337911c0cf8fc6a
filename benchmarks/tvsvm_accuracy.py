"""TV-SVM against a tuned SVC, with every setting chosen inside the training folds.

python benchmarks/tvsvm_accuracy.py vectors [--repeats 5] [--jobs 8]
python benchmarks/tvsvm_accuracy.py skeletons [--folder SBU] [--seeds 5] [--all] [--jobs 8]
python benchmarks/tvsvm_accuracy.py damage [--folder SBU] [--jobs 8]
"""

import argparse
from dataclasses import replace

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

VIEWS = {"mirror": [True, False], "normalise.turn": [False, True]}
WIDTHS = {"model.gamma": [0.5, 1, 0.25, 2]}


def shuffled_joints(points, random):
    return points[:, :, np.random.default_rng(0).permutation(points.shape[2])]


def waiting(points, random):
    ends = (random.uniform(0, 0.7, 2) * len(points)).astype(int)
    return np.pad(points, [ends, (0, 0), (0, 0), (0, 0)], "edge")


def noisy(points, random):
    glitches = random.random((*points.shape[:3], 1)) < 0.03
    return points + random.normal(0, np.where(glitches, 0.25, 0.02), points.shape)


def lost_joints(points, random):
    lost = random.random((*points.shape[:3], 1)) < 0.1
    lost |= random.random((*points.shape[1:3], 1)) < 0.02
    return np.where(lost, 0, points)


DAMAGE = {
    "Joints shuffled, millimetres, z up": lambda p, r: 1000 * shuffled_joints(p, r)[..., [0, 2, 1]],
    "Waits of up to 70% at each end": waiting,
    "2 cm of noise, and 25 cm in 3% of points": noisy,
    "Zeros for 10% of points, and 2% of whole joints": lost_joints,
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


def skeleton_row(options, measures, name, model, grid, damage=None):
    stages = [("normalise", Normalise()), ("describe", Describe(measures=measures))]
    pipeline = Pipeline([*stages, ("model", model)])
    found = skeleton_experiment(SkeletonData(options.folder), 5, pipeline)
    learned = isinstance(model, TVSVM)
    data, random = found.data, np.random.default_rng(0)
    if damage:
        data = replace(data, sequences=[damage(points, random) for points in data.sequences])
        pipeline.set_params(normalise__pairs=())
    experiment = Experiment(data, found.folds, pipeline, fit_together if learned else fit_each)
    seeds = range(options.seeds if learned else 1)
    outcome = experiment.cross_validate(candidates(VIEWS | grid, pipeline), seeds)
    accuracies = 100 * outcome.fold_accuracies
    summary = [accuracies.mean(), accuracies.mean(1).std(), 100 * outcome.class_accuracies.mean()]
    return [measures, name, *accuracies.mean(0), *summary]


def skeleton_table(options, cases):
    rows = Parallel(options.jobs)(delayed(skeleton_row)(options, *case) for case in cases)
    columns = ["Measures", "Case", *(f"Fold {fold}" for fold in range(1, 6))]
    columns += ["Mean", "SD over seeds", "Mean per class"]
    return Table(f"Accuracy (%) on {options.folder or 'generated sequences'}", columns, rows, 1)


def skeletons(options):
    model = TVSVM(scaling="none")
    cases = [
        ("motion", "TV-SVM, defaults", model, {}),
        ("motion", "SVC, tuned", RelativeSVC(), WIDTHS | {"model.C": [10, 100, 1]}),
    ]
    if options.all:
        cases += [(measures, "TV-SVM, defaults", model, {}) for measures in ("full", "paper")]
        for name, learned in (("50 learned vectors", True), ("50 fixed vectors", False)):
            few = TVSVM(scaling="none", n_vectors=50, learn_vectors=learned)
            cases.append(("motion", name, few, {}))
    return skeleton_table(options, cases)


def damaged(options):
    model = TVSVM(scaling="none")
    return skeleton_table(options, [("motion", name, model, {}, f) for name, f in DAMAGE.items()])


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
    parts = {"vectors": vectors, "skeletons": skeletons, "damage": damaged}
    parser.add_argument("part", nargs="?", choices=parts, default="vectors")
    parser.add_argument("--folder", help="labelled sequences, such as SBU; otherwise generated")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--all", action="store_true", help="also other measures, and 50 vectors")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    print(parts[options.part](options))

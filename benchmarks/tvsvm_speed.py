"""TV-SVM on one CPU core: training against the paper's literal network, prediction against SVC.

python benchmarks/tvsvm_speed.py train [--sbu FOLDER]
python benchmarks/tvsvm_speed.py predict [--hard] [--vectors 2048] [--fit-on cuda]
python benchmarks/tvsvm_speed.py memory
"""

import argparse
import multiprocessing
import resource
import time

import numpy as np
import torch
import tvsvm_literal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from shapefilter.pipeline import Table
from shapefilter.skeleton.describe import Describe
from shapefilter.skeleton.normalise import Normalise
from shapefilter.skeleton.sets import read_set
from shapefilter.synthetic.skeletons import make_sequences
from shapefilter.tvsvm import TVSVM


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def train(options):
    if options.sbu:
        data = read_set(options.sbu)
        rows = np.flatnonzero(data.folds != 4)
        sequences, y = [data.sequences[row] for row in rows], data.labels[rows]
    else:
        sequences, y, _ = make_sequences()
    describe = Describe(measures="paper", components=None)
    x = describe.fit_transform(Normalise().fit_transform(sequences))
    model = TVSVM(n_vectors=50, C=10, gamma=0.5, scaling="none", loss="logistic", device="cpu")
    start = clone(model).set_params(learn_vectors=False, epochs=1).fit(x, y)

    def scaled(values):
        return torch.tensor((values - start.center_) * start.scale_).float()

    torch.manual_seed(0)
    signs = torch.tensor(np.where(y[:, None] == start.classes_, 1.0, -1.0)).float()
    literal = (scaled(x), signs, scaled(start.support_vectors_), model.C, options.rate)
    target, baseline = timed(tvsvm_literal.train, *literal)
    rows = [["Literal network, the paper's schedule", target, baseline, 1.0]]

    def measure(name, **changes):
        fitted, seconds = timed(clone(model).set_params(**changes).fit, x, y)
        parts = (scaled(fitted.support_vectors_), fitted.dual_coef_.T, fitted.intercept_)
        parts = [torch.as_tensor(part).float() for part in parts]
        reached = tvsvm_literal.objective(scaled(x), signs, *parts, model.C).item()
        return [name, reached, seconds, baseline / seconds]

    rows.append(measure('solver="paper"', solver="paper", learning_rate=options.rate))
    rows.append(measure("Default solver"))
    for epochs in (25, 50, 100, 200, 400, 800, 1600):
        row = measure(f"Default solver, {epochs} epochs: the first to pass", epochs=epochs)
        if row[1] <= target:
            rows.append(row)
            break
    title = f"Training on {len(x)} x {x.shape[1]}, 50 Gaussian vectors, the same start"
    return Table(title, ["Method", "Eq. 7", "CPU seconds", "Speed-up"], rows, 2)


def predict(options):
    shape = {"n_classes": 4, "n_clusters_per_class": 3} if options.hard else {}
    x, y = make_classification(options.rows + 10_000, 20, n_informative=12, random_state=0, **shape)
    known, unseen = slice(options.rows), slice(options.rows, None)
    gamma = 1 / x[known].var(0).sum()
    grid = {"C": [1, 10], "gamma": [gamma / 2, gamma * 1.5, gamma * 4]}
    tuned = GridSearchCV(SVC(), grid, cv=3).fit(x[:4000], y[:4000]).best_estimator_
    models = {"SVC, tuned on 4,000 rows": tuned, "TVSVM()": TVSVM(device=options.fit_on)}
    for count in options.vectors:
        models[f"TVSVM(n_vectors={count}, epochs={options.epochs})"] = TVSVM(
            n_vectors=count, epochs=options.epochs, device=options.fit_on
        )
    rows = []
    for name, model in models.items():
        _, fitting = timed(model.fit, x[known], y[known])
        if model is not tuned:
            model.set_params(device="cpu")
        accuracy, seconds = timed(model.score, x[unseen], y[unseen])
        speed_up = rows[0][4] / seconds if rows else 1.0
        rows.append([name, len(model.support_vectors_), 100 * accuracy, fitting, seconds, speed_up])
    columns = ["Model", "Vectors", "Accuracy (%)", "Fit (s)", "Predict 10,000 (s)", "Speed-up"]
    title = f"{options.rows:,} generated rows of 20 features, {y.max() + 1} classes"
    return Table(title, columns, rows)


def peak_growth(kernel, rows, features):
    """MiB by which a fit and a prediction raise the peak, and the seconds of the first call."""
    torch.set_num_threads(1)
    x = np.random.default_rng(0).random((rows, features), np.float32)
    y = x[:, 0] > 0.5
    model = TVSVM(kernel=kernel, n_vectors=200, C=1, gamma=1, epochs=1, device="cpu")
    _, first = timed(lambda: model.fit(x[:60, :5], y[:60]).predict(x[:60, :5]))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    model.fit(x, y).predict(x)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024, first


def memory(_):
    rows = []
    for kernel in ("gaussian", "intersection"):
        for count in (5000, 50_000):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                growth, first = pool.apply(peak_growth, (kernel, count, 360))
            data = count * 360 * 4 / 2**20
            rows.append([kernel, count, data, growth, data * 200, first])
    columns = ["Kernel", "Rows", "Data", "Peak growth", "Rows x vectors x features", "Warm-up (s)"]
    return Table("Memory (MiB), 360 features and 200 vectors", columns, rows, 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["train", "predict", "memory"], default="train")
    parser.add_argument("--sbu", help="train on SBU's first four folds, not on generated sequences")
    parser.add_argument("--rate", type=float, default=0.1, help="the literal build's first step")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--hard", action="store_true", help="12 overlapping clusters, not 4")
    parser.add_argument("--vectors", type=int, nargs="*", default=[], help="further models")
    parser.add_argument("--epochs", type=int, default=200, help="for those further models")
    parser.add_argument("--fit-on", default="cpu", help="prediction is always on the CPU")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        print({"train": train, "predict": predict, "memory": memory}[options.part](options))

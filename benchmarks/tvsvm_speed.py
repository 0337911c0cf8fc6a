"""TV-SVM on one CPU core: training against the paper's literal network, prediction against SVC.

python benchmarks/tvsvm_speed.py train [--sbu FOLDER]
python benchmarks/tvsvm_speed.py predict [--hard] [--vectors 2048] [--fit-on cuda]
python benchmarks/tvsvm_speed.py memory
"""

import argparse
import itertools
import multiprocessing
import resource
import time

import numpy as np
import torch
import tvsvm_literal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.utils import gen_batches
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


def gaussian_sums(x, vectors, gamma, weights):
    """A Gaussian machine as two matrix products, in blocks that stay in the cache, as TVSVM's."""
    x, vectors, weights = (
        torch.tensor(part, dtype=torch.float64) for part in (x, vectors, weights)
    )
    left = torch.column_stack([x, x.square().sum(1), x.new_ones(len(x))])
    right = torch.column_stack([2 * vectors, -x.new_ones(len(vectors)), -vectors.square().sum(1)])
    sums = x.new_zeros(len(x), weights.shape[1])
    for some in gen_batches(len(vectors), 1024):
        block = gamma * right[some].T
        for rows in gen_batches(len(x), 128):
            sums[rows] += (left[rows] @ block).exp_() @ weights[some]
    return sums.numpy()


def svc_as_product(svc):
    """The SVC's own one-against-one vote, without libsvm's loop over rows and vectors."""
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    pairs = np.array(list(itertools.combinations(range(len(svc.classes_)), 2)))
    alpha = svc.dual_coef_
    weights = np.transpose(
        [(owner == a) * alpha[b - 1] + (owner == b) * alpha[a] for a, b in pairs]
    )
    sign = -1 if len(pairs) == 1 else 1  # scikit-learn negates a two-class machine

    def label(x):
        scores = sign * (
            gaussian_sums(x, svc.support_vectors_, svc.gamma, weights) + svc.intercept_
        )
        votes = np.eye(len(svc.classes_))[np.where(scores > 0, *pairs.T)].sum(1)
        return svc.classes_[votes.argmax(1)]

    return label


def nystroem_as_product(x, y, gamma, count):
    """Least squares on `count` fixed training rows: the usual way to a small kernel machine."""
    features = Nystroem(gamma=gamma, n_components=count, random_state=0).fit(x)
    ridge = RidgeClassifierCV(np.logspace(-4, 1, 6)).fit(features.transform(x), y)
    weights = features.normalization_.T @ np.atleast_2d(ridge.coef_).T

    def label(x):
        scores = gaussian_sums(x, features.components_, gamma, weights) + ridge.intercept_
        return ridge.classes_[(scores[:, 0] > 0) * 1 if scores.shape[1] == 1 else scores.argmax(1)]

    return label


def predict(options):
    shape = {"n_classes": 4, "n_clusters_per_class": 3} if options.hard else {}
    x, y = make_classification(options.rows + 10_000, 20, n_informative=12, random_state=0, **shape)
    known, unseen = slice(options.rows), slice(options.rows, None)
    gamma = 1 / x[known].var(0).sum()
    grid = {"C": [1, 10], "gamma": [gamma / 2, gamma * 1.5, gamma * 4]}
    tuned = GridSearchCV(SVC(), grid, cv=3).fit(x[:4000], y[:4000]).best_estimator_
    peers = {
        "SVC, tuned on 4,000 rows, as a matrix product": svc_as_product(
            tuned.fit(x[known], y[known])
        ),
        "The same SVC in libsvm": tuned.predict,
    }
    cases = [(name, len(tuned.support_), label) for name, label in peers.items()]
    models = {"TVSVM()": TVSVM(device=options.fit_on)}
    for count in options.vectors:
        models[f"TVSVM(n_vectors={count}, epochs={options.epochs})"] = TVSVM(
            n_vectors=count, epochs=options.epochs, device=options.fit_on
        )
    for name, model in models.items():
        model.fit(x[known], y[known]).set_params(device="cpu")
        cases.append((name, len(model.support_vectors_), model.predict))
    count = len(models["TVSVM()"].support_vectors_)
    smaller = [nystroem_as_product(x[known], y[known], tuned.gamma * f, count) for f in (1, 1 / 3)]
    best = max(smaller, key=lambda label: np.mean(label(x[known]) == y[known]))
    cases.append(("Nystroem and ridge, as a matrix product", count, best))
    rows = []
    for name, count, label in cases:
        said, seconds = min((timed(label, x[unseen]) for _ in range(5)), key=lambda run: run[1])
        speed_up = rows[0][3] / seconds if rows else 1.0
        rows.append([name, count, 100 * np.mean(said == y[unseen]), seconds, speed_up])
    columns = ["Model", "Vectors", "Accuracy (%)", "Predict 10,000, best of 5 (s)", "Speed-up"]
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

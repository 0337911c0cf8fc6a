"""Time whole fits, kernels included, with the SMO solver and with cvxopt. One thread, CPU time."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np
from cvxopt import solvers
from sklearn.base import clone
from sklearn.svm import OneClassSVM
from threadpoolctl import threadpool_limits

from shapefilter import SlimMKOCSVM, SlimMKSVDD
from shapefilter.oneclass.dictionary import PAPER_KERNELS
from shapefilter.oneclass.simplemkl import simple_mkl
from shapefilter.pipeline import Table
from shapefilter.synthetic.planar import random_planar_class


def milliseconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1e3 * statistics.median(times)


def at_its_defaults(qp: Callable, *problem: object, options: dict) -> dict:
    """`solver="cvxopt"` asks for tighter tolerances, which would make the peer look slower."""
    return qp(*problem, options={"show_progress": False})


def against_cvxopt(vectors: dict[str, np.ndarray], repeats: int) -> Table:
    models = {
        "Slim MK-SVDD, defaults": SlimMKSVDD(),
        "MK-SVDD, C = 0.1": SlimMKSVDD(C=0.1, slim=0, uniformity=0),
        "Slim MK-SVDD, lambda = 0.1": SlimMKSVDD(C=0.1, slim=0.1, uniformity=0),
        "Slim MK-OCSVM, lambda = 0.1": SlimMKOCSVM(C=0.1, slim=0.1, uniformity=0),
    }
    rows = []
    for data_name, X in vectors.items():
        for name, model in models.items():
            ours = model.set_params(kernels=PAPER_KERNELS)
            peer = clone(ours).set_params(solver="cvxopt")
            fast = milliseconds(partial(ours.fit, X), 5 * repeats)
            with patch.object(solvers, "qp", partial(at_its_defaults, solvers.qp)):
                slow = milliseconds(partial(peer.fit, X), repeats)
            objectives = [f"{fitted.result_.objective:.5g}" for fitted in (ours, peer)]
            rows.append([data_name, name, fast, slow, slow / fast, *objectives])
    columns = ["Data", "Model", "SMO ms", "cvxopt ms", "Ratio", "SMO objective", "cvxopt objective"]
    return Table("Eleven kernels", columns, rows, digits=1)


def against_libsvm(rng: np.random.Generator, repeats: int) -> Table:
    rows = []
    for n in (200, 2000):
        X = rng.normal(size=(n, 10))
        models = SlimMKOCSVM(kernels=[("rbf", 2)], C=10 / n), OneClassSVM(gamma=0.125, nu=0.1)
        fits = [milliseconds(partial(model.fit, X), repeats) for model in models]
        scores = [milliseconds(partial(model.score_samples, X), repeats) for model in models]
        rows.append([n, *fits, *scores])
    columns = ["Vectors", "Fit ms", "OneClassSVM fit ms", "Score ms", "OneClassSVM score ms"]
    return Table("One Gaussian kernel", columns, rows, digits=1)


def few_examples(rng: np.random.Generator, repeats: int) -> Table:
    rows = []
    for n in (1, 5, 10):
        features = rng.normal(size=(230, n, 12)) + rng.normal(size=(230, 1, 12))
        features /= np.linalg.norm(features, axis=2, keepdims=True)
        fit = partial(simple_mkl, features @ features.transpose(0, 2, 1), slim=0.1)
        rows.append([n, *(milliseconds(partial(fit, uniformity=u), 5 * repeats) for u in (1, 0))])
    columns = ["Examples", "uniformity = 1, ms", "uniformity = 0, ms"]
    return Table("simple_mkl on 230 kernels", columns, rows, digits=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    vectors = {
        "2D": random_planar_class(rng, 3).sample(options.vectors, rng),
        "10D normal": rng.normal(size=(options.vectors, 10)),
    }
    first = milliseconds(partial(simple_mkl, np.eye(3)[None]), 1)
    print(f"Compiling, or loading cached code: {first / 1e3:.2f} s")
    with threadpool_limits(1):
        print(
            against_cvxopt(vectors, options.repeats),
            against_libsvm(rng, options.repeats),
            few_examples(rng, options.repeats),
            sep="\n\n",
        )


if __name__ == "__main__":
    main()

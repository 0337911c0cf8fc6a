"""The one-class methods that the vector experiments compare, each over its grid of settings."""

import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.svm import OneClassSVM

from shapefilter.oneclass.dictionary import gram_stack, kernel_blocks, kernel_diagonals
from shapefilter.oneclass.estimators import MKLConvergenceWarning, SlimMKSVDD
from shapefilter.oneclass.simplemkl import PROBLEMS, simple_mkl

_NEIGHBOURS = (1, 2, 5, 10, 20, 50)
_UNTUNED_NEIGHBOURS = 10
_SHARE_ACCEPTED = 0.95
_UNTUNED_NUS = (0.1, 0.5)  # the share outside that `SlimMKSVDD()` allows, and the peer's default
_USUAL_NUS = (0.01, 0.05, 0.1, 0.2, 0.5)
_USUAL_WIDTHS = 2.0 ** np.arange(-3, 3)  # times the default bandwidth

Scored = tuple[str, str, np.ndarray]  # The method, its setting, and its decision values.


@dataclass(frozen=True)
class Grid:
    """The values of C and of lambda to choose from."""

    C: Sequence[float]
    slim: Sequence[float]


@dataclass(frozen=True)
class Candidates:
    """One method's decision values (settings, points): negative outside its boundary."""

    settings: list[str]
    decisions: np.ndarray


def score_methods(
    pipeline: Pipeline, grid: Grid, train: np.ndarray, points: np.ndarray | None = None
) -> dict[str, Candidates]:
    """Fit every method and setting on `train`, and score `points`, or else `train` itself.

    `pipeline` ends in a `SlimMKSVDD`. Every method sees the output of its earlier stages, and the
    paper's six take its kernels, penalty and solver.
    """
    fitted = clone(pipeline).fit(train)
    model = fitted[-1]
    unsupervised = points is None
    points = train if points is None else points
    if len(fitted) > 1:
        train, points = fitted[:-1].transform(train), fitted[:-1].transform(points)
    # Every C up to 1 / n is the same problem.
    grid = Grid(sorted({max(C, 1 / len(train)) for C in grid.C}), grid.slim)
    found = defaultdict(list)
    for method, setting, decisions in itertools.chain(
        _paper_methods(model, grid, train / model.scale_, points / model.scale_),
        _tuned_peers(model, grid, train, points, unsupervised),
        _untuned_methods(model, train, points, unsupervised),
    ):
        found[method].append((setting, decisions))
    return {
        method: Candidates([setting for setting, _ in rows], np.array([row for _, row in rows]))
        for method, rows in found.items()
    }


def _paper_methods(
    model: SlimMKSVDD, grid: Grid, train: np.ndarray, points: np.ndarray
) -> Iterator[Scored]:
    """SVDD and the one-class SVM, with their MK and slim forms, on kernels computed once."""
    kernels = model.kernels_
    grams = gram_stack(kernels, train)
    grams /= model.kernel_scale_[:, None, None]
    shared = {name: getattr(model, name) for name in ("uniformity", "solver", "tol", "max_iter")}
    single = [(slice(m, m + 1), f"{kind} {value:g}, ") for m, (kind, value) in enumerate(kernels)]
    forms = [("", chosen, label, 0.0) for chosen, label in single]
    forms.append(("MK-", slice(None), "", 0.0))
    forms += [("Slim-MK-", slice(None), f"lambda {slim:g}, ", slim) for slim in grid.slim]
    cases = list(itertools.product(PROBLEMS, forms, grid.C))
    fits = [
        simple_mkl(grams[chosen], problem=problem, C=C, slim=slim, **shared)
        for problem, (_, chosen, _, slim), C in cases
    ]
    if not all(fit.converged for fit in fits):
        warnings.warn(
            "Some fits in the grid did not converge.", MKLConvergenceWarning, stacklevel=2
        )
    weights = np.zeros((len(fits), len(kernels)))
    for row, fit, (_, (_, chosen, _, _), _) in zip(weights, fits, cases, strict=True):
        row[chosen] = fit.weights / model.kernel_scale_[chosen]
    alphas = np.array([fit.alpha for fit in fits])
    projections = np.zeros((len(fits), len(points)))
    for rows, block in kernel_blocks(kernels, points, train):
        for values, weight in zip(block, weights.T, strict=True):
            users = weight.nonzero()[0]
            projections[users, rows] += weight[users, None] * (alphas[users] @ values.T)
    own = weights @ kernel_diagonals(kernels, points)
    for index, (problem, (prefix, _, label, _), C) in enumerate(cases):
        decisions = fits[index].score_projections(projections[index], own[index])
        yield prefix + problem.upper(), f"{label}C {C:.3g}", decisions - fits[index].offset


def _tuned_peers(
    model: SlimMKSVDD, grid: Grid, train: np.ndarray, points: np.ndarray, unsupervised: bool
) -> Iterator[Scored]:
    """`OneClassSVM` chooses among the paper's settings, and among those usual for it."""
    sigmas = [value for kind, value in model.kernels_ if kind == "rbf"]
    scaled_train, scaled_points = train / model.scale_, points / model.scale_
    nus = [min(1 / (C * len(train)), 0.999) for C in grid.C]  # LIBSVM finds no offset at nu = 1.
    usual = np.sqrt(scaled_train.shape[1] * (scaled_train.var() or 1.0) / 2)  # gamma="scale"
    for sigma, nu in itertools.chain(
        itertools.product(sigmas, nus), itertools.product(usual * _USUAL_WIDTHS, _USUAL_NUS)
    ):
        peer = OneClassSVM(gamma=0.5 / sigma**2, nu=nu).fit(scaled_train)
        decisions = peer.decision_function(scaled_points)
        yield "OneClassSVM", f"rbf {sigma:.3g}, nu {nu:.3g}", decisions
    by_count = _neighbour_decisions(train, points, _NEIGHBOURS, unsupervised)
    for count, decisions in zip(_NEIGHBOURS, by_count, strict=True):
        yield "k-NN distance", f"k {count}", decisions


def _untuned_methods(
    model: SlimMKSVDD, train: np.ndarray, points: np.ndarray, unsupervised: bool
) -> Iterator[Scored]:
    yield "Untuned: the pipeline as set", "", model.decision_function(points)
    yield "Untuned: SlimMKSVDD()", "", SlimMKSVDD().fit(train).decision_function(points)
    for nu in _UNTUNED_NUS:
        decisions = OneClassSVM(nu=nu).fit(train).decision_function(points)
        yield f"Untuned: OneClassSVM(nu={nu})", "", decisions
    (decisions,) = _neighbour_decisions(train, points, [_UNTUNED_NEIGHBOURS], unsupervised)
    yield f"Untuned: {_UNTUNED_NEIGHBOURS}-NN distance", "", decisions


def _neighbour_decisions(
    train: np.ndarray, points: np.ndarray, counts: Sequence[int], unsupervised: bool
) -> Iterator[np.ndarray]:
    """By mean distance to the nearest training points, none of which is its own neighbour."""
    index = NearestNeighbors().fit(train)
    within = index.kneighbors(n_neighbors=min(max(counts), len(train) - 1))[0]
    distances = within if unsupervised else index.kneighbors(points, within.shape[1])[0]
    for count in counts:
        limit = np.quantile(within[:, :count].mean(axis=1), _SHARE_ACCEPTED)
        yield limit - distances[:, :count].mean(axis=1)

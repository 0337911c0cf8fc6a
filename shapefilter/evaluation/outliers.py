"""The vector experiments of the slim MK-SVDD paper. Each function is one trial.

No figure comes from a setting that was chosen on the same labels, except those named `best`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import average_precision_score, precision_recall_curve
from sklearn.pipeline import Pipeline

from shapefilter.evaluation.outliers_data import OutlierSet
from shapefilter.evaluation.outliers_methods import Grid, score_methods
from shapefilter.synthetic.planar import EXTENT, PlanarClass, random_planar_class

Seed = int | Sequence[int]

_PLANAR_POINTS = 250  # Of each kind: validation, background, test inside, test outside.
_PIXELS = 200
_HALVINGS = 10


@dataclass(frozen=True)
class Boundaries:
    """Decision values (pixels, pixels) over the square, by title, with y along the first axis."""

    target: PlanarClass
    train: np.ndarray
    decisions: dict[str, np.ndarray]


@dataclass(frozen=True)
class Detection:
    """One method on one set, trained on all of it."""

    auc: float
    best_auc: float
    best_setting: str
    best_average_precision: float
    best_found_first: int  # Outliers that rank before any normal sample.
    best_precision: np.ndarray
    best_recall: np.ndarray


def square_points() -> np.ndarray:
    """The points (pixels, pixels, 2) at which boundaries are drawn."""
    ticks = np.linspace(-EXTENT, EXTENT, _PIXELS)
    return np.dstack(np.meshgrid(ticks, ticks))


def aucs(decisions: np.ndarray, is_outlier: np.ndarray) -> np.ndarray:
    """The ROC AUC of each row of `decisions` (settings, n), in which outliers should be low."""
    outliers, normals = is_outlier.sum(), (~is_outlier).sum()
    rank_sums = rankdata(decisions, axis=1)[:, ~is_outlier].sum(axis=1)
    return (rank_sums - normals * (normals + 1) / 2) / (normals * outliers)


def random_half(is_outlier: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask that holds half of the outliers and half of the normal samples."""
    half = np.zeros(len(is_outlier), dtype=bool)
    for kind in (is_outlier, ~is_outlier):
        half[rng.permutation(np.flatnonzero(kind))[::2]] = True
    return half


def cross_chosen_auc(decisions: np.ndarray, is_outlier: np.ndarray, half: np.ndarray) -> float:
    """Choose the setting on one half and score it on the other, both ways. Ties are averaged."""
    first, second = (aucs(decisions[:, part], is_outlier[part]) for part in (half, ~half))
    return float(second[first == first.max()].mean() + first[second == second.max()].mean()) / 2


def lambda_boundaries(
    pipeline: Pipeline, slims: Sequence[float], examples: int, seed: Seed
) -> tuple[Boundaries, list[tuple[float, int, float, float]]]:
    """The pipeline on one class of three areas, for each lambda.

    Also returns rows of lambda, support vectors, and the shares of the class and of the rest of
    the square that are accepted.
    """
    rng = np.random.default_rng(seed)
    target = random_planar_class(rng, areas=3)
    train, points = target.sample(examples, rng), square_points().reshape(-1, 2)
    inside = target.contains(points)
    decisions, rows = {}, []
    for slim in slims:
        model = clone(pipeline)
        model[-1].set_params(slim=slim)
        values = model.fit(train).decision_function(points)
        count, accepted = model[-1].result_.support_count, values >= 0
        decisions[f"lambda {slim:g}: {count} support vectors"] = values.reshape(_PIXELS, _PIXELS)
        rows.append((slim, count, accepted[inside].mean(), accepted[~inside].mean()))
    return Boundaries(target, train, decisions), rows


def planar_trial(
    pipeline: Pipeline, grid: Grid, examples: int, areas: int, seed: Seed, draw: bool
) -> tuple[dict[str, tuple[float, float]], Boundaries]:
    """Each method's test accuracy and AUC on one random class and, if `draw`, its boundary.

    As in the paper, validation has positive examples only. Those alone would favour the loosest
    boundary, so the chosen setting is the one whose share of them most exceeds its share of the
    square. The test set is half inside the class and half outside.
    """
    rng = np.random.default_rng(seed)
    target = random_planar_class(rng, areas)
    train = target.sample(examples, rng)
    parts = [
        target.sample(_PLANAR_POINTS, rng),
        rng.uniform(-EXTENT, EXTENT, (_PLANAR_POINTS, 2)),
        target.sample(_PLANAR_POINTS, rng),
        target.sample(_PLANAR_POINTS, rng, inside=False),
        square_points().reshape(-1, 2) if draw else np.empty((0, 2)),
    ]
    is_outlier = np.repeat([False, True], _PLANAR_POINTS)
    measures, drawn = {}, {}
    for method, found in score_methods(pipeline, grid, train, np.concatenate(parts)).items():
        validation, background, test, square = np.split(
            found.decisions, _PLANAR_POINTS * np.array([1, 2, 4]), axis=1
        )
        chosen = ((validation >= 0).sum(axis=1) - (background >= 0).sum(axis=1)).argmax()
        accuracy = ((test[chosen] < 0) == is_outlier).mean()
        measures[method] = accuracy, aucs(test[[chosen]], is_outlier)[0]
        if draw:
            drawn[f"{method}\n{found.settings[chosen]}"] = square[chosen].reshape(_PIXELS, _PIXELS)
    return measures, Boundaries(target, train, drawn)


def unsupervised_trial(
    pipeline: Pipeline, grid: Grid, data: OutlierSet, seed: Seed
) -> dict[str, Detection]:
    """Train on the whole set, outliers included, and rank it."""
    rng = np.random.default_rng(seed)
    # Files often list outliers first, and rounding must not break ties in their favour.
    order = rng.permutation(len(data.vectors))
    is_outlier = data.is_outlier[order]
    halves = [random_half(is_outlier, rng) for _ in range(_HALVINGS)]
    detections = {}
    for method, found in score_methods(pipeline, grid, data.vectors[order]).items():
        by_setting = aucs(found.decisions, is_outlier)
        best = found.decisions[by_setting.argmax()]
        precision, recall, _ = precision_recall_curve(is_outlier, -best)
        detections[method] = Detection(
            auc=float(np.mean([cross_chosen_auc(found.decisions, is_outlier, h) for h in halves])),
            best_auc=by_setting.max(),
            best_setting=found.settings[by_setting.argmax()],
            best_average_precision=average_precision_score(is_outlier, -best),
            best_found_first=int((best < best[~is_outlier].min()).sum()),
            best_precision=precision,
            best_recall=recall,
        )
    return detections


def training_size_trial(
    pipeline: Pipeline, grid: Grid, data: OutlierSet, size: int, seed: Seed
) -> dict[str, float]:
    """Train on `size` random normal samples, and give each method's AUC on all the others."""
    rng = np.random.default_rng(seed)
    train = rng.permutation(np.flatnonzero(~data.is_outlier))[:size]
    points, is_outlier = np.delete(data.vectors, train, axis=0), np.delete(data.is_outlier, train)
    half = random_half(is_outlier, rng)
    return {
        method: cross_chosen_auc(found.decisions, is_outlier, half)
        for method, found in score_methods(pipeline, grid, data.vectors[train], points).items()
    }

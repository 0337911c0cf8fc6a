"""How good one ranking is, and how sure a mean over rankings is."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

MEASURES = {
    "auc": "AUC",
    "average_precision": "AP",
    "first_match": "First match",
    "nearest_neighbour": "NN",
    "first_tier": "FT",
    "second_tier": "ST",
    "e_measure": "E",
    "dcg": "DCG",
    "f1": "F1",
}
CONFIDENCE = 0.95
RECALLS = np.arange(1, 21) / 20
_E_DEPTH = 32


class Estimate(NamedTuple):
    """A mean and its confidence interval. A single value has no interval."""

    mean: float
    low: float | None
    high: float | None


def measure(
    matches: np.ndarray, scores: np.ndarray, threshold: float, standard: bool = False
) -> np.ndarray:
    """The `MEASURES` of a ranking, from `matches` (n,) and `scores` (n,), both best first.

    NN, the tiers, E and DCG are those of the Princeton Shape Benchmark, and take equal scores in
    the order given. AUC treats them as ties, and so does AP unless it is the `standard` one. All
    are NaN unless some, but not all, match.
    """
    ranks = np.flatnonzero(matches) + 1
    count, others = len(ranks), len(matches) - len(ranks)
    if not count or not others:
        return np.full(len(MEASURES), np.nan)
    falling, own = -scores, -scores[matches]
    above, down_to = (np.searchsorted(falling, own, side) for side in ("left", "right"))
    precisions = _precisions(matches) if standard else np.searchsorted(own, own, "right") / down_to
    depth, accepted = min(_E_DEPTH, len(matches)), scores >= threshold
    return np.array(
        [
            1 - ((above + down_to).sum() - count**2) / (2 * count * others),
            precisions.mean(),
            ranks[0],
            matches[0],
            matches[:count].sum() / count,
            matches[: 2 * count].sum() / count,
            2 * matches[:depth].sum() / (depth + count),
            _gain(ranks) / _gain(np.arange(1, count + 1)),
            2 * matches[accepted].sum() / (accepted.sum() + count),
        ]
    )


def _gain(ranks: np.ndarray) -> float:
    return float((1 / np.log2(np.maximum(ranks, 2))).sum())


def _precisions(matches: np.ndarray) -> np.ndarray:
    ranks = np.flatnonzero(matches) + 1
    return np.arange(1, len(ranks) + 1) / ranks


def precision_curve(matches: np.ndarray) -> np.ndarray:
    """The best precision at or past each of `RECALLS`, from `matches` (n,), best first."""
    best = np.maximum.accumulate(_precisions(matches)[::-1])[::-1]
    return best[np.ceil(RECALLS * len(best) - 1e-9).astype(int) - 1]


def standard_curve(matches: np.ndarray) -> np.ndarray:
    """Precision at `RECALLS` as in psbPlot: linear between matches, and NaN before the first."""
    precisions = _precisions(matches)
    recalls = np.arange(1, len(precisions) + 1) / len(precisions)
    return np.interp(RECALLS, recalls, precisions, left=np.nan)


def estimates(samples: np.ndarray) -> dict[str, Estimate]:
    """Each measure's mean over `samples` (n, measures), with Student's interval, in range."""
    count, means = len(samples), samples.mean(0).tolist()
    if count == 1:
        return {name: Estimate(m, None, None) for name, m in zip(MEASURES, means, strict=True)}
    halves = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * samples.std(0, ddof=1) / count**0.5
    found = {}
    for name, mean, half in zip(MEASURES, means, halves.tolist(), strict=True):
        least, most = (1.0, np.inf) if name == "first_match" else (0.0, 1.0)
        found[name] = Estimate(mean, max(mean - half, least), min(mean + half, most))
    return found


def weighted_estimates(means: np.ndarray, counts: np.ndarray) -> dict[str, Estimate]:
    """The mean over all queries, from the classes' `means` (n, measures) and `counts` (n,).

    A class's queries are not independent, so the interval is that of a cluster sample.
    """
    mean = np.average(means, axis=0, weights=counts)
    return estimates(mean + (counts / counts.mean())[:, None] * (means - mean))

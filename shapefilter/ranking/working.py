"""Which shapes a query scores in full, and how the others' scores follow from theirs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapefilter.collection.packed import SearchVectors

WORKING_SET = 768
_SAMPLE_SHARE = 0.25  # of a working set; the rest is the shortlist
_COUNTED = 2048  # of the most promising shapes, and as many of a sample, stand for a large pool
_ROUNDS, _LOOKS_A_ROUND = 4, 64
_GREED = 0.7  # A round seeks exp(this x score), so the few best shapes lead it.
_HIGHEST_SCORE = 6
_RIDGE = 0.3


class Trend(NamedTuple):
    """A ridge regression on search vectors."""

    slopes: np.ndarray  # (m, d)
    offsets: np.ndarray  # (m,)

    @classmethod
    def fit(cls, known: np.ndarray, values: np.ndarray) -> "Trend":
        """Of `values` (m, k) on the `known` vectors (k, d)."""
        centre = known.mean(0)
        known = known - centre
        ridged = known.T @ known + _RIDGE * np.eye(len(centre), dtype=np.float32)
        slopes = np.linalg.solve(ridged, known.T @ values.T.astype(np.float32)).T
        return cls(slopes, values.mean(1) - slopes @ centre)

    def of(self, vectors: np.ndarray) -> np.ndarray:
        """(m, n) for a few vectors."""
        return self.slopes @ vectors.T + self.offsets[:, None]

    def scan(self, vectors: SearchVectors, mix: np.ndarray) -> np.ndarray:
        """(n,) one `mix` (m,) of the values, for any number of vectors."""
        values = vectors @ (mix @ self.slopes).astype(np.float32)
        values += np.float32(mix @ self.offsets)
        return values


def best_of(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` greatest values, greatest first. Equal ones keep their order."""
    if len(values) <= 4 * count:
        return np.argsort(-values, kind="stable")[:count]
    sample = values[:: len(values) // (16 * count) or 1]  # It gives a quick bound.
    places = np.flatnonzero(values >= np.partition(sample, -count)[-count])
    places = places[values[places] >= np.partition(values[places], -count)[-count]]
    return places[np.argsort(-values[places], kind="stable")[:count]]


def most_promising(vectors: SearchVectors, towards: np.ndarray, size: int) -> np.ndarray:
    """As many places as a working set of this `size` and a census need, best first."""
    return best_of(vectors @ towards, max(size, _COUNTED))


def shortlisted(promising: np.ndarray, size: int) -> np.ndarray:
    """The first shapes, which are a fair sample, and the most `promising` of the others."""
    sample = min(int(_SAMPLE_SHARE * size), len(promising))
    return np.r_[:sample, promising[promising >= sample]][:size]


def census(count: int, singly: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted places among `count` shapes, and how many shapes each stands for.

    Those that count `singly` stand for themselves, and the first shapes for all the others.
    """
    places = np.union1d(np.arange(min(count, _COUNTED)), singly)
    counts, sampled = np.ones(len(places)), ~np.isin(places, singly)
    counts[sampled] += (count - len(places)) / max(int(sampled.sum()), 1)
    return places, counts


def worth_a_look(
    vectors: SearchVectors,
    first: np.ndarray,
    scores_of: Callable[[np.ndarray], np.ndarray],
    outside: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """The `first` shapes, and then in rounds those whose geometry promises the best scores.

    `scores_of` looks at shapes, and gives standard deviations. `outside` holds the search vectors
    and the scores of examples that are not among the `vectors`. What is cached plays no part.
    Also returns the most promising of the shapes that were left.
    """
    if len(vectors) <= len(first) + _ROUNDS * _LOOKS_A_ROUND:
        return np.arange(len(vectors)), first[:0]
    seen, new, (known, scores) = first, first, outside
    for _ in range(_ROUNDS):
        known, scores = np.r_[known, vectors[new]], np.r_[scores, scores_of(new)]
        wanted = np.exp(_GREED * np.minimum(scores, _HIGHEST_SCORE))
        promise = Trend.fit(known, wanted[None]).scan(vectors, np.ones(1))
        promise[seen] = -np.inf
        promising = best_of(promise, _COUNTED)
        new = np.sort(promising[:_LOOKS_A_ROUND])
        seen = np.r_[seen, new]
    return seen, promising

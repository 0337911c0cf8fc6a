"""Which shapes a query scores in full, and how the others' scores follow from theirs."""

from collections.abc import Callable

import numpy as np

WORKING_SET = 1024
_SAMPLE_SHARE = 0.25  # of a working set; the rest is the shortlist
_ROUNDS, _LOOKS_A_ROUND = 4, 64
_GREED = 0.7  # A round seeks exp(this x score), so the few best shapes lead it.
_HIGHEST_SCORE = 6
_RIDGE = 0.3
_AT_ONCE = 16_384


def shortlisted(vectors: np.ndarray, towards: np.ndarray, size: int) -> np.ndarray:
    """The first shapes, which are a fair sample, and the most promising of the others."""
    if len(vectors) <= size:
        return np.arange(len(vectors))
    promise = _products(vectors, towards)
    promise[: int(_SAMPLE_SHARE * size)] = np.inf
    return np.argpartition(promise, -size)[-size:]


def worth_a_look(
    vectors: np.ndarray,
    first: np.ndarray,
    scores_of: Callable[[np.ndarray], np.ndarray],
    outside: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """The `first` shapes, and then in rounds those whose geometry promises the best scores.

    `scores_of` looks at shapes, and gives standard deviations. `outside` holds the search vectors
    and the scores of examples that are not among the `vectors`. What is cached plays no part.
    """
    if len(vectors) <= len(first) + _ROUNDS * _LOOKS_A_ROUND:
        return np.arange(len(vectors))
    seen, new, (known, scores) = first, first, outside
    for _ in range(_ROUNDS):
        known, scores = np.r_[known, vectors[new]], np.r_[scores, scores_of(new)]
        wanted = np.exp(_GREED * np.minimum(scores, _HIGHEST_SCORE))
        promise = _predicted(vectors, known, wanted[None])[0]
        promise[seen] = -np.inf
        new = np.sort(np.argpartition(promise, -_LOOKS_A_ROUND)[-_LOOKS_A_ROUND:])
        seen = np.r_[seen, new]
    return seen


def extended(vectors: np.ndarray, working: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """(m, n) for all shapes, from the `terms` (m, working) and the search vectors."""
    if len(working) == len(vectors):
        return terms
    everyones = _predicted(vectors, vectors[working], terms)
    everyones[:, working] = terms
    return everyones


def _predicted(vectors: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(m, n) by ridge regression of the `values` (m, k) on the `known` vectors (k, d)."""
    known = known.astype(np.float32)
    centre, means = known.mean(0), values.mean(1)
    known -= centre
    slopes = np.linalg.solve(known.T @ known + _RIDGE * np.eye(len(centre)), known.T @ values.T)
    return (_products(vectors, slopes.astype(np.float32)) + (means - centre @ slopes)).T


def _products(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    parts = (vectors[start : start + _AT_ONCE] for start in range(0, len(vectors), _AT_ONCE))
    return np.concatenate([part.astype(np.float32, copy=False) @ others for part in parts])

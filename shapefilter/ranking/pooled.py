"""The default method on a whole pool, where the candidates help to rank each other."""

from typing import NamedTuple

import numpy as np

from shapefilter.collection.pool import Pool
from shapefilter.collection.space import Space, unit
from shapefilter.ranking.chances import Evidence
from shapefilter.ranking.query import Query
from shapefilter.ranking.similarity import Ball, weigh
from shapefilter.ranking.spreading import Spreading
from shapefilter.ranking.svdd import Svdd

WORKING_SET = 1024
_SAMPLE_SHARE = 0.25  # of a working set; the rest is the shortlist
_EXTENSION_RIDGE = 0.3
_AT_ONCE = 16_384


class Weighed(NamedTuple):
    """`evidence.ratios` follow the pool's distinct shapes, less those that the user has judged."""

    ball: Ball
    evidence: Evidence


def weigh_pool(pool: Pool, query: Query, svdd: Svdd, spread: bool, working_set: int) -> Weighed:
    """Past `working_set` shapes, only a shortlist and a sample are scored in full."""
    space, rows = pool.space, query.rows[:]
    assert space is not None
    places = pool.places_of(query.fingerprints)
    outside = places < 0
    vectors = np.empty((len(rows), space.vectors.shape[1]), np.float32)
    vectors[~outside] = space.vectors[places[~outside]]
    vectors[outside] = space.vectors_of(space.conditionings[0].embed(rows[outside])[0])
    working = _working_set(space, vectors[query.signs > 0].mean(0), working_set)
    working = np.union1d(working, places[~outside])
    nodes = np.where(outside, len(working) + outside.cumsum() - 1, working.searchsorted(places))

    spread_rows, diagonal = np.zeros((len(rows), len(working) + outside.sum())), 0.0
    if spread:
        graph = pool.reuse(
            (working.tobytes(), query.fingerprints[outside].tobytes()),
            lambda: Spreading(unit(np.r_[space.vectors[working], vectors[outside]])),
        )
        spread_rows, diagonal = graph.rows(nodes), graph.diagonal
    ball = Ball.fit(space.conditionings, rows, query.signs, svdd, spread_rows[:, nodes])
    terms = ball.terms(pool.distinct.rows[working], space.lengths[working])
    terms[1] = ball.alpha @ spread_rows[:, : len(working)]
    if len(working) < len(pool.distinct):
        terms = _extended(space, working, terms)
    unjudged = np.delete(terms, places[~outside], axis=1)
    return Weighed(ball, weigh(ball, unjudged, diagonal, False, space.built_in_lengths)[1])


def _working_set(space: Space, towards: np.ndarray, size: int) -> np.ndarray:
    """The first shapes, which are a fair sample, and the most promising of the others."""
    if len(space.vectors) <= size:
        return np.arange(len(space.vectors))
    promise = _products(space.vectors, towards)
    promise[: int(_SAMPLE_SHARE * size)] = np.inf
    return np.argpartition(promise, -size)[-size:]


def _extended(space: Space, working: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """(3, n) for all shapes. Ridge regression on the search vectors gives those of the rest."""
    vectors = space.vectors[working].astype(np.float32)
    centre, means = vectors.mean(0), terms.mean(1)
    vectors -= centre
    covariance = vectors.T @ vectors + _EXTENSION_RIDGE * np.eye(len(centre))
    slopes = np.linalg.solve(covariance, vectors.T @ terms.T)
    extended = (_products(space.vectors, slopes.astype(np.float32)) + (means - centre @ slopes)).T
    extended[:, working] = terms
    return extended


def _products(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    parts = (vectors[start : start + _AT_ONCE] for start in range(0, len(vectors), _AT_ONCE))
    return np.concatenate([part.astype(np.float32) @ others for part in parts])

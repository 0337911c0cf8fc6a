"""The default method on a whole pool, where the candidates help to rank each other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapefilter.collection.pool import Pool
from shapefilter.ranking.chances import Evidence
from shapefilter.ranking.cues import AS_EXAMPLES, cancelling
from shapefilter.ranking.nodes import Nodes
from shapefilter.ranking.query import Query
from shapefilter.ranking.similarity import Ball, weigh
from shapefilter.ranking.spreading import Spreading
from shapefilter.ranking.svdd import Svdd
from shapefilter.ranking.working import Trend, census

_SEEDS, _SEED_GREED = 64, 3  # The best shapes by the cues spread, by exp(greed x score).
_SEED_WEIGHT = 1.2  # of their spreading, whose diagonal is 1.7 in a large pool
_BEST = 5  # shapes, whose mean score is the level of words and pictures
_TYPICAL_MATCH = 0.7  # of that level
_USUAL_FITNESS, _FITNESS_SCALE = 1.0, 0.5  # They bring it to the range of a general similarity.


class Weighed(NamedTuple):
    """`evidence.ratios` follow the pool's distinct shapes, less those that the user has judged.

    In a large pool, they are only those of a census.
    """

    ball: Ball | None  # None without an example
    evidence: Evidence
    ratios: np.ndarray  # of all the distinct shapes


def weigh_pool(pool: Pool, query: Query, svdd: Svdd, spread: bool, working_set: int) -> Weighed:
    """In a large pool, only a sample and a shortlist are scored in full."""
    nodes = Nodes(pool, query, working_set)
    graph = Spreading(np.empty((len(nodes), 0)), ())
    if spread and len(nodes):
        graph = pool.reuse(nodes.key, lambda: Spreading(nodes.vectors))
    count, like, among = len(nodes.working), query.signs > 0, graph.rows(nodes.judged)
    terms, ball, by_cues = np.empty((0, count)), None, None
    if like.any():
        further = None if nodes.further is None else nodes.further[nodes.judged]
        conditionings = pool.space.conditionings if pool.space else ()
        ball = Ball.fit(
            conditionings, query.shapes.rows, query.signs, svdd, among[:, nodes.judged], further
        )
        terms = ball.terms(
            nodes.rows,
            pool.space.lengths_of(nodes.working, nodes.rows) if pool.space else None,
            None if nodes.further is None else nodes.further[:count],
        )
        terms[1] = ball.alpha @ among[:, :count]
    if nodes.probe:
        by_cues = _by_cues(nodes, graph, among[~like], nodes.judged[~like])
        terms = np.r_[terms, by_cues[:, :count]]

    places, counts = census(len(pool.vectors), np.r_[nodes.working, nodes.promising])
    trend = Trend.fit(nodes.vectors_in_pool, terms) if count < len(pool.vectors) else None
    counted = trend.of(pool.vectors[places]) if trend else terms.copy()
    counted[:, places.searchsorted(nodes.working)] = terms
    unjudged = ~np.isin(places, nodes.inside)
    counted, counts = counted[:, unjudged], counts[unjudged]
    if ball:
        lengths = pool.space.built_in_lengths if pool.space else None
        mix, evidence = weigh(ball, counted[:3], graph.diagonal, False, lengths, counts)
        # In a review, the typical matches are taken first, and the rest lie ever further out.
        reviewing = query.from_the_top or not like.all()
        evidence = replace(evidence, kind="review" if reviewing else query.cues.kind(True))
        if by_cues is not None:
            mix, evidence = _blended(mix, evidence, counted, by_cues[0, nodes.judged], like)
    else:
        mix = np.array([1.0, 0.0])
        evidence = Evidence.of_cues(counted[0], counted[1], query.cues.kind(False), counts)
    ratios = trend.scan(pool.vectors, mix) if trend else np.empty(count)
    ratios[nodes.working] = mix @ terms
    return Weighed(ball, evidence, ratios)


def _blended(
    mix: np.ndarray, evidence: Evidence, terms: np.ndarray, judged: np.ndarray, like: np.ndarray
) -> tuple[np.ndarray, Evidence]:
    """The cues join the examples. Their ratios are the fourth of the `terms`, and `judged`."""
    share = AS_EXAMPLES / (AS_EXAMPLES + evidence.examples)
    mix = np.r_[(1 - share) * mix, share / _TYPICAL_MATCH, 0]
    return mix, replace(
        evidence,
        ratios=mix @ terms,
        held_out=(1 - share) * evidence.held_out + mix[3] * judged[like][: len(evidence.held_out)],
        counter=(1 - share) * evidence.counter + mix[3] * judged[~like],
    )


def _by_cues(nodes: Nodes, graph: Spreading, spread: np.ndarray, unlike: np.ndarray) -> np.ndarray:
    """(2, nodes) ratios to the best shapes' level, and how well the cues fit in themselves.

    `spread` has the graph's rows for the counter-examples, which are at the nodes `unlike`.
    """
    assert nodes.probe and nodes.views is not None
    if not len(nodes.views):
        return np.empty((2, 0))
    scores, fitness = nodes.probe.scores(nodes.views)
    seeds = np.setdiff1d(np.argsort(-scores)[:_SEEDS], unlike)
    gained = np.exp(_SEED_GREED * (scores[seeds] - scores.max())) @ graph.rows(seeds)
    weight = _SEED_WEIGHT * graph.diagonal
    ratios = (scores / _level(scores, 1) + weight * gained / _level(gained, 1e-30)) / (1 + weight)
    if len(unlike):
        kernel = (nodes.vectors[unlike] @ nodes.vectors.T + spread) / (1 + graph.diagonal)
        ratios -= cancelling(kernel[:, unlike], ratios[unlike]) @ kernel
        ratios /= _level(ratios, _TYPICAL_MATCH)
    return np.array([ratios, _FITNESS_SCALE * (fitness - _USUAL_FITNESS)])


def _level(values: np.ndarray, least: float) -> float:
    return max(np.sort(values)[-min(_BEST, 1 + len(values) // 10) :].mean(), least)

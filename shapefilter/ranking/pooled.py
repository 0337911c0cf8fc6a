"""The default method on a whole pool, where the candidates help to rank each other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapefilter.collection.pool import Pool, joined
from shapefilter.collection.space import unit
from shapefilter.ranking.chances import Evidence
from shapefilter.ranking.cues import AS_EXAMPLES, Probe, cancelling
from shapefilter.ranking.query import Query
from shapefilter.ranking.similarity import Ball, weigh
from shapefilter.ranking.spreading import Spreading
from shapefilter.ranking.svdd import Svdd
from shapefilter.ranking.working import extended, shortlisted, worth_a_look

_SEEDS, _SEED_GREED = 64, 3  # The best shapes by the cues spread, by exp(greed x score).
_SEED_WEIGHT = 1.2  # of their spreading, whose diagonal is 1.7 in a large pool
_BEST = 5  # shapes, whose mean score is the level of words and pictures
_TYPICAL_MATCH = 0.7  # of that level
_USUAL_FITNESS, _FITNESS_SCALE = 1.0, 0.5  # They bring it to the range of a general similarity.


class Weighed(NamedTuple):
    """`evidence.ratios` follow the pool's distinct shapes, less those that the user has judged."""

    ball: Ball | None  # None without an example
    evidence: Evidence


class _Nodes:
    """The shapes that are scored in full: the `working` set, and then the query's from outside.

    `judged` has the node of each example and counter-example.
    """

    def __init__(self, pool: Pool, query: Query, size: int) -> None:
        places = pool.places_of(query.fingerprints)
        self.inside, outside = places[places >= 0], np.flatnonzero(places < 0)
        strangers = query.shapes.take(outside)
        own, further = pool.vectors_of(strangers)
        self.probe = self.views = None
        if query.cues.vision:
            sight, like = pool.sight, query.signs > 0
            self.probe = Probe.of(query.cues, sight.eyes, sight.usual)
            views = np.empty((len(places), sight.usual.views.shape[1]), np.float32)
            views[places >= 0], views[outside] = (
                sight.views(self.inside),
                sight.eyes.views(strangers),
            )
            direction = sight.usual.whitening.towards(views[like].mean(0)) if like.any() else None

            def scores(some: np.ndarray) -> np.ndarray:
                parts = [self.probe.scores(some)[0]] if self.probe else []
                if direction is not None:
                    parts.append(sight.usual.standardised(some, direction[None])[:, 0])
                return np.mean(parts, axis=0)

            first = np.union1d(np.arange(sight.sample), self.inside)
            known = own, scores(views[outside])
            working = worth_a_look(pool.vectors, first, lambda at: scores(sight.views(at)), known)
        else:
            vectors = np.empty((len(places), pool.vectors.shape[1]), np.float32)
            vectors[places >= 0], vectors[outside] = pool.vectors[self.inside], own
            working = shortlisted(pool.vectors, vectors[query.signs > 0].mean(0), size)
        self.working = working = np.union1d(working, self.inside)
        self.judged = working.searchsorted(places)
        self.judged[outside] = len(working) + np.arange(len(outside))
        self.vectors, self.further = np.r_[pool.vectors[working], own], None
        if query.cues.vision:
            self.views = np.r_[sight.views(working), views[outside]]
            self.further = sight.usual.whitening.of(self.views)
            self.vectors = joined(self.vectors, self.further)
        elif pool.given and further is not None:
            self.further = np.r_[pool.given.vectors[working], further]
        self.key = working.tobytes(), strangers.fingerprints.tobytes(), query.cues.vision


def weigh_pool(pool: Pool, query: Query, svdd: Svdd, spread: bool, working_set: int) -> Weighed:
    """In a large pool, only a sample and a shortlist are scored in full."""
    nodes = _Nodes(pool, query, working_set)
    graph = Spreading(nodes.vectors, ())
    if spread and len(nodes.vectors):
        graph = pool.reuse(nodes.key, lambda: Spreading(unit(nodes.vectors)))
    count, like, among = len(nodes.working), query.signs > 0, graph.rows(nodes.judged)
    terms, ball = np.empty((0, count)), None
    if like.any():
        further = None if nodes.further is None else nodes.further[nodes.judged]
        conditionings = pool.space.conditionings if pool.space else ()
        ball = Ball.fit(
            conditionings, query.shapes.rows, query.signs, svdd, among[:, nodes.judged], further
        )
        terms = ball.terms(
            pool.distinct.rows.take(nodes.working),
            pool.space.lengths[nodes.working] if pool.space else None,
            None if nodes.further is None else nodes.further[:count],
        )
        terms[1] = ball.alpha @ among[:, :count]
    if nodes.probe:
        by_cues = _by_cues(nodes, graph, among[~like], nodes.judged[~like])
        terms = np.r_[terms, by_cues[:, :count]]
    terms = np.delete(extended(pool.vectors, nodes.working, terms), nodes.inside, axis=1)
    if not ball:
        return Weighed(None, Evidence.of_cues(terms[0], terms[1], query.cues.kind(False)))
    lengths = pool.space.built_in_lengths if pool.space else None
    evidence = weigh(ball, terms[:3], graph.diagonal, False, lengths)[1]
    # In a review, the typical matches are taken first, and the rest lie ever further out.
    reviewing = query.from_the_top or not like.all()
    evidence = replace(evidence, kind="review" if reviewing else query.cues.kind(True))
    if nodes.probe:
        share = AS_EXAMPLES / (AS_EXAMPLES + evidence.examples)

        def blend(ratios: np.ndarray, of_cues: np.ndarray) -> np.ndarray:
            return (1 - share) * ratios + share * of_cues[: len(ratios)] / _TYPICAL_MATCH

        evidence = replace(
            evidence,
            ratios=blend(evidence.ratios, terms[3]),
            held_out=blend(evidence.held_out, by_cues[0, nodes.judged[like]]),
            counter=blend(evidence.counter, by_cues[0, nodes.judged[~like]]),
        )
    return Weighed(ball, evidence)


def _by_cues(nodes: _Nodes, graph: Spreading, spread: np.ndarray, unlike: np.ndarray) -> np.ndarray:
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
        kernel = (unit(nodes.vectors[unlike]) @ unit(nodes.vectors).T + spread) / (
            1 + graph.diagonal
        )
        ratios -= cancelling(kernel[:, unlike], ratios[unlike]) @ kernel
        ratios /= _level(ratios, _TYPICAL_MATCH)
    return np.array([ratios, _FITNESS_SCALE * (fitness - _USUAL_FITNESS)])


def _level(values: np.ndarray, least: float) -> float:
    return max(np.sort(values)[-min(_BEST, 1 + len(values) // 10) :].mean(), least)

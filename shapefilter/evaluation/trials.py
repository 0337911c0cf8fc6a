"""Rank and measure many queries on shapes that were described once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.pool import Pool
from shapefilter.evaluation.measures import measure, precision_curve, standard_curve
from shapefilter.evaluation.queries import Draw
from shapefilter.progress import progress_bar
from shapefilter.ranking.query import Query
from shapefilter.ranking.stages import Ranker, Stages
from shapefilter.ranking.svdd import Svdd
from shapefilter.threads import in_threads

SHOWN = 10  # candidates of each kind that a trial keeps
_AT_ONCE = 16  # queries between two steps of the progress bar


class Ranked(NamedTuple):
    """A candidate, by its place in the set. Ranks count from 1, without the examples."""

    place: int
    rank: int
    score: float


@dataclass(frozen=True)
class Trial:
    """How one query went. All but `figures` are of the first variant."""

    figures: np.ndarray  # (variants, 2, measures): matching the class, then its main class
    curve: np.ndarray  # precision at each of RECALLS
    examples: np.ndarray  # their places
    intruders: np.ndarray  # the places of the first tier's candidates that do not match
    best: list[Ranked]  # the first candidates
    errors: list[Ranked]  # the first that do not match and are ahead of a match
    worst: list[Ranked]  # the last matches that are behind an error, the last one first


def run_trials(
    queries: Sequence[Draw],
    shapes: Shapes,
    stages: Stages,
    variants: Sequence[Ranker],
    standard: bool,
) -> list[Trial]:
    """One trial for each query. Its pool has its examples too, so that many queries share one."""
    trials: list[Trial] = []
    work = shapes.work
    with progress_bar("Ranking", len(queries), work.progress) as advance:
        quiet = replace(shapes, work=replace(work, progress=False))
        for _, group in groupby(queries, lambda query: _pool_of(query).tobytes()):
            batch = list(group)
            places = _pool_of(batch[0])
            task = partial(_trials, stages.pool(quiet.take(places)), places, variants, standard)
            for start in range(0, len(batch), _AT_ONCE):
                some = batch[start : start + _AT_ONCE]
                trials += in_threads(task, some, work.workers)
                advance(len(some))
    return trials


def _pool_of(query: Draw) -> np.ndarray:
    return np.union1d(query.of.members, query.of.rivals)


def _trials(
    pool: Pool, places: np.ndarray, variants: Sequence[Ranker], standard: bool, draw: Draw
) -> Trial:
    """`places` are those of the pool in the set. Variants that must give the same fit share one."""
    like, candidates = (places.searchsorted(part) for part in (draw.examples, draw.candidates))
    query = Query.of(pool.shapes.take(like), pool.shapes.take(like[:0]))
    kinds = [_kind_of_fit(ranker, len(like)) for ranker in variants]
    fits: dict[Svdd, Trial] = {}
    for kind, ranker in zip(kinds, variants, strict=True):
        if kind not in fits:
            ranking = ranker.answer(pool, query).ranking
            fits[kind] = _trial(draw, ranking.all_scores[candidates], ranking.threshold, standard)
    return replace(fits[kinds[0]], figures=np.concatenate([fits[kind].figures for kind in kinds]))


def _kind_of_fit(ranker: Ranker, examples: int) -> Svdd:
    """With C <= 1 / examples, all have one weight, and neither C nor lambda can act."""
    svdd = ranker.svdd(paper=True)
    return replace(svdd, C=0, slim=0) if svdd.C * examples <= 1 else svdd


def _trial(query: Draw, scores: np.ndarray, threshold: float, standard: bool = False) -> Trial:
    order = np.argsort(-scores, kind="stable")
    order = order[~np.isin(query.candidates[order], query.examples)]
    ranked, scores = query.candidates[order], scores[order]
    matches = np.isin(ranked, query.of.members)
    levels = matches, matches | np.isin(ranked, query.of.relatives)
    figures = np.array([[measure(level, scores, threshold, standard) for level in levels]])
    right, wrong = np.flatnonzero(matches), np.flatnonzero(~matches)
    kinds = np.arange(len(ranked)), wrong[wrong < right[-1]], right[right > wrong[0]][::-1]
    shown = (
        [Ranked(int(ranked[at]), at + 1, float(scores[at])) for at in kind[:SHOWN].tolist()]
        for kind in kinds
    )
    intruders = ranked[wrong[wrong < len(right)]]
    curve = standard_curve(matches) if standard else precision_curve(matches)
    return Trial(figures, curve, query.examples, intruders, *shown)

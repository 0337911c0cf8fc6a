"""Rank and measure many queries on shapes that were described once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapefilter.evaluation.measures import measure, precision_curve
from shapefilter.evaluation.queries import Draw
from shapefilter.progress import progress_bar
from shapefilter.retrieval.describing import Described
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.workers import local_processes, starting_processes
from shapefilter.storage.cache import Cache
from shapefilter.threads import one_thread

SHOWN = 10
_GRAM_ENTRIES = 160_000  # of each kernel at a time, which is 280 MB for the 216
_MOST_CACHED = 1000  # shapes whose Gram blocks, which are read all at once, fit in memory
_SECONDS_PER_CANDIDATE = 4e-4
_SECONDS_PER_FIT = 2e-4  # on average over the paper's grid
_START_SECONDS = 1.5  # what a new process spends on imports


@dataclass(frozen=True)
class Trial:
    """How one query went. All but `figures` are of the first variant."""

    figures: np.ndarray  # (variants, 2, measures): matching the class, then its main class
    curve: np.ndarray  # precision at each of RECALLS
    examples: np.ndarray  # their places
    best: np.ndarray  # the places of the first SHOWN candidates
    scores: np.ndarray  # their scores


def run_trials(
    queries: Sequence[Draw], shapes: Described, variants: Sequence[Settings], work: Work
) -> list[Trial]:
    """One trial for each query. The `variants` share a method."""
    from joblib import Parallel, delayed

    trials: list[Trial] = []
    paper = variants[0].method == "paper"
    if paper:
        batches = _paper_batches(queries, shapes, variants, work)
    else:
        values = shapes.values[:]  # a plain array, which joblib shares between its workers
        run = partial(_default_trials, values, _key_order(shapes), variants[0])
        batches = iter([(queries, run)])
    workers = work.workers or _useful_workers(queries, variants)
    size = max(1, min(64 if paper else 4, len(queries) // (4 * workers)))
    parallel = Parallel(workers, return_as="generator", **local_processes())
    job = next(batches, None)  # Preparing the first batch shows a bar of its own.
    with progress_bar("Ranking", len(queries), work.progress) as advance:
        while job:
            batch, task = job
            tasks = (delayed(task)(batch[at : at + size]) for at in range(0, len(batch), size))
            with starting_processes():
                results = parallel(tasks)
            for done in results:
                trials += done
                advance(len(done))
            job = next(batches, None)
    return trials


def _useful_workers(queries: Sequence[Draw], variants: Sequence[Settings]) -> int:
    from joblib import cpu_count

    if variants[0].method == "paper":
        seconds = len(queries) * len(variants) * _SECONDS_PER_FIT
    else:
        in_full = sum(min(len(query.candidates), variants[0].working_set) for query in queries)
        seconds = in_full * _SECONDS_PER_CANDIDATE
    return max(1, min(cpu_count(), int(seconds / (1.5 * _START_SECONDS))))


_Batches = Iterator[tuple[Sequence[Draw], Callable[[Sequence[Draw]], list[Trial]]]]


def _key_order(shapes: Described) -> np.ndarray:
    """Each shape's place when sorted by key, which is the order that `rank` scores them in."""
    return np.unique(np.array(shapes.keys, "S"), return_inverse=True)[1]


def _default_trials(
    values: np.ndarray, key_order: np.ndarray, settings: Settings, queries: Sequence[Draw]
) -> list[Trial]:
    from shapefilter.retrieval.scoring import score_pool

    trials = []
    for query in queries:
        like = query.examples[np.argsort(key_order[query.examples])]
        order = np.argsort(key_order[query.candidates])
        rows = query.candidates[order]
        scored = score_pool(values[like], np.ones(len(like)), values, rows, settings)
        trials.append(_trial(query, scored.values[np.argsort(order)], scored.threshold))
    return trials


def _paper_batches(
    queries: Sequence[Draw], shapes: Described, variants: Sequence[Settings], work: Work
) -> _Batches:
    """As many queries at a time as their examples' Gram rows allow. Usually that is all."""
    from shapefilter.kernels.gram import gram_rows

    count, start = len(shapes.keys), 0
    cache = Cache(work.cache_dir if count <= _MOST_CACHED else False)
    while start < len(queries):
        needed: set[int] = set()
        end = start
        while end < len(queries) and len(needed) * count <= _GRAM_ENTRIES:
            needed.update(queries[end].examples.tolist())
            end += 1
        rows = sorted(needed)
        shown = not start and work.progress
        gram = gram_rows(shapes.keys, shapes.values, rows, cache, shown, work.workers)
        yield queries[start:end], partial(_paper_trials, gram, rows, _key_order(shapes), variants)
        start = end


def _paper_trials(
    gram: np.ndarray,
    rows: list[int],
    key_order: np.ndarray,
    variants: Sequence[Settings],
    queries: Sequence[Draw],
) -> list[Trial]:
    """`gram` (216, rows, shapes). Variants that must give the same fit share one."""
    from shapefilter.retrieval.paper import score_as_paper

    trials = []
    with one_thread():
        for query in queries:
            like = query.examples[np.argsort(key_order[query.examples])]
            cross = gram[:, np.searchsorted(rows, like)]
            kinds = [_kind_of_fit(settings, len(like)) for settings in variants]
            fits: dict[tuple, Trial] = {}
            for kind, settings in zip(kinds, variants, strict=True):
                if kind not in fits:
                    scored = score_as_paper(cross[:, :, like], cross, np.ones(len(like)), settings)
                    fits[kind] = _trial(query, scored.values[query.candidates], scored.threshold)
            figures = np.concatenate([fits[kind].figures for kind in kinds])
            trials.append(replace(fits[kinds[0]], figures=figures))
    return trials


def _kind_of_fit(settings: Settings, examples: int) -> tuple:
    """With C <= 1 / examples, all have one weight, and neither C nor lambda can act."""
    solver = settings.solver
    if solver["C"] <= 1 / examples:
        solver |= {"C": None, "slim": None}
    return tuple(solver.values())


def _trial(query: Draw, scores: np.ndarray, threshold: float) -> Trial:
    order = np.argsort(-scores, kind="stable")
    ranked, scores = query.candidates[order], scores[order]
    matches = np.isin(ranked, query.of.members)
    levels = matches, matches | np.isin(ranked, query.of.relatives)
    figures = np.array([[measure(level, scores, threshold) for level in levels]])
    shown = ranked[:SHOWN].copy(), scores[:SHOWN].copy()
    return Trial(figures, precision_curve(matches), query.examples, *shown)

"""The paper's method as written: the exact 216 kernels, no conditioning, and SVDD's own radius."""

from dataclasses import replace

import numpy as np

from shapefilter.collection.pool import Pool
from shapefilter.features.gram import ExactGrams
from shapefilter.features.paths import unpack
from shapefilter.oneclass.simplemkl import OneClassFit
from shapefilter.progress import progress_bar
from shapefilter.ranking.query import Query
from shapefilter.ranking.svdd import Svdd
from shapefilter.storage.cache import Cache, digest
from shapefilter.threads import in_threads

_SLOW = 50_000  # Gram entries, which take about two seconds


def decision_values(pool: Pool, query: Query, svdd: Svdd) -> tuple[np.ndarray, OneClassFit]:
    """One for each of the pool's distinct shapes: zero on the boundary and positive inside."""
    shapes, work = pool.distinct, pool.shapes.work
    together = np.r_[shapes.fingerprints, query.fingerprints]
    names, firsts, places = np.unique(together, return_index=True, return_inverse=True)
    candidates, own = places[: len(shapes)], places[len(shapes) :]

    def exact() -> ExactGrams:
        rows = shapes.rows.raw() + query.shapes.rows.raw()
        return ExactGrams(key, [unpack(rows[at]) for at in firsts], Cache(work.cache_dir))

    key = digest(names.tobytes())
    grams = pool.reuse(key, exact)
    slow = len(own) * len(names) > _SLOW
    workers = work.workers if slow else 1

    def among(some: np.ndarray) -> np.ndarray:
        rows = in_threads(lambda at: grams.row(at)[own[some]], own[some].tolist(), workers)
        return np.transpose(rows, (2, 0, 1))

    def combined(at: int) -> np.ndarray:
        advance(1)
        return grams.row(at) @ weights

    with progress_bar("Comparing graphs", len(own) * slow, work.progress) as advance:
        weights = svdd.weights(among, query.signs, pool.dictionary.prior)
        gram = np.array(in_threads(combined, own.tolist(), workers))
    fit = svdd.ball(gram[:, own], query.signs)
    scores = fit.score_projections(fit.alpha @ gram[:, candidates], 1.0) - fit.offset
    return scores, replace(fit, weights=weights)

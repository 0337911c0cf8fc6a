"""Rank candidates against examples."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.retrieval.describing import Described, describe_examples, describe_shapes
from shapefilter.retrieval.duplicates import groups
from shapefilter.retrieval.ranking import Ranking
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import Source, name_of, report_skipped
from shapefilter.storage.cache import Cache, CacheDir

MAX_EXAMPLES = 1000


@dataclass(frozen=True)
class Query:
    """Distinct examples and then counter-examples, each group in the order of its keys."""

    sources: list[Source]
    keys: list[str]
    values: Any
    signs: np.ndarray

    @classmethod
    def of(cls, like: Described, unlike: Described) -> "Query":
        """Copies count once. A shape on both sides is an error."""
        if not like.keys:
            raise ShapefilterError("Give at least one example.")
        check_example_count(len(like.keys) + len(unlike.keys), "the candidates")
        for source, key in zip(unlike.sources, unlike.keys, strict=True):
            if key in like.keys:
                raise ShapefilterError(f"{name_of(source)} is an example and a counter-example.")
        picked = [
            (side.sources[i], side.keys[i], side.values[i], sign)
            for side, sign in ((like, 1), (unlike, -1))
            for i in np.unique(side.keys, return_index=True)[1]
        ]
        sources, keys, values, signs = map(list, zip(*picked, strict=True))
        return cls(sources, keys, values, np.array(signs))


def rank(
    examples: Any,
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    unlike: Any = (),
    top: int | None = None,
    threshold: float | None = None,
    up: str = "y",
    method: str = "default",
    distinct: bool = False,
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Ranking:
    """Rank `candidates` by how like the `examples` they are, best first.

    Shapes are files, folders, globs, trimesh objects or (vertices, faces) pairs, singly or in a
    list. An unreadable example raises `MeshError`. An unreadable candidate is listed in the
    ranking's `skipped`, with a warning, or raises under `strict`. `distinct` keeps only the best
    of each group of near-duplicates.
    """
    settings, work = Settings(method=method, up=up), Work(cache_dir, workers, progress, scheduler)
    check_cut(top, threshold)
    if distinct and method == "paper":
        raise ShapefilterError("distinct needs the default method, not the paper's.")
    query = Query.of(*(describe_examples(side, settings, work) for side in (examples, unlike)))
    pool = describe_shapes(candidates, settings, work)
    report_skipped(pool.skipped, strict)
    ranking = rank_described(query, pool, settings, work)
    if distinct:
        best = [group[0] for group in islice(groups(pool, ranking.order), top)]
        ranking = replace(ranking, order=np.array(best, np.intp))
    return cut(ranking, top, threshold)


def rank_described(query: Query, pool: Described, settings: Settings, work: Work) -> Ranking:
    """The part of `rank` that follows reading. Copies among the candidates score alike."""
    _, rows, copies = np.unique(np.array(pool.keys, "S"), return_index=True, return_inverse=True)
    if settings.method == "paper":
        from shapefilter.kernels.gram import gram_rows
        from shapefilter.retrieval.paper import score_as_paper

        count = len(query.keys)
        keys = query.keys + [pool.keys[i] for i in rows]
        bags = query.values + [pool.values[i] for i in rows]
        cache = Cache(work.cache_dir)
        gram = gram_rows(keys, bags, range(count), cache, work.progress, work.workers)
        scores = score_as_paper(gram[:, :, :count], gram[:, :, count:], query.signs, settings)
    else:
        from shapefilter.retrieval.scoring import score_pool

        scores = score_pool(np.array(query.values), query.signs, pool.values, rows, settings)
    matcher, liked = scores.matcher, int((query.signs > 0).sum())
    return Ranking.of(
        pool.sources,
        scores.values[copies],
        scores.threshold,
        skipped=pool.skipped,
        examples=query.sources[:liked],
        counter_examples=query.sources[liked:],
        up=settings.up,
        explainer=matcher and (lambda at: matcher.explain(pool.values[at])),
    )


def check_example_count(count: int, likely: str) -> None:
    """Refuse more examples than any query takes. `likely` is what they may have been meant as."""
    if count > MAX_EXAMPLES:
        raise ShapefilterError(
            f"{count} examples are more than the limit of {MAX_EXAMPLES}. Were they meant as "
            f"{likely}?"
        )


def check_cut(top: int | None, threshold: float | None) -> None:
    """Refuse a bad `top` or `threshold` before the long work."""
    if top is not None and top < 1:
        raise ShapefilterError(f"top must be 1 or more, not {top}.")
    if threshold is not None and np.isnan(threshold):
        raise ShapefilterError("threshold must be a number, not NaN.")


def cut(ranking: Ranking, top: int | None, threshold: float | None) -> Ranking:
    """Keep the best `top` rows, and move the threshold."""
    return (ranking if threshold is None else ranking.with_threshold(threshold))[:top]

"""Judge batches by one standard: their distinct shapes are ranked together, as one pool.

Ranking each batch alone would condition on that batch, and so move the cut with its quality.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from shapefilter.batches.measures import Estimate, spread
from shapefilter.batches.result import Batch, Comparison
from shapefilter.collection.conditioning import general_conditioning
from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.duplicates import all_groups
from shapefilter.collection.skips import report_skipped
from shapefilter.collection.sources import Source, gather
from shapefilter.collection.work import Work
from shapefilter.defects.checking import Checker
from shapefilter.defects.result import Check
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.collection import Collection
from shapefilter.ranking.query import Query
from shapefilter.ranking.result import Ranking, check_cut
from shapefilter.ranking.stages import Stages
from shapefilter.storage.cache import CacheDir
from shapefilter.threads import one_thread

_SPREAD_OF = 1024  # shapes of a batch, at most


def compare(
    batches: Any,
    like: Any,
    cache_dir: CacheDir = None,
    *,
    unlike: Any = (),
    threshold: float | None = None,
    up: str = "auto",
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Set batches side by side: their matches, defects, variety and coverage of the examples.

    `batches` is a list, or a dict by name. Each is whatever `rank` takes as candidates, and the
    other arguments mean what `rank`'s do. A batch with no readable shape is an error.
    """
    check_cut(None, threshold)
    named = [(name, gather(inputs)) for name, inputs in _named(batches)]
    work = Work(cache_dir, workers, progress, scheduler)
    describer = Describer.of(work, up=up, strict=strict)
    query = Query.read(describer, like, unlike)
    examples = query.shapes.take(np.flatnonzero(query.signs > 0))
    checker = Checker(describer, examples.sources)
    read = [_read(describer, checker, name, sources) for name, sources in named]

    firsts, shape_of, copies_example = _distinct(query, [shapes for shapes, _ in read])
    ranking = Collection.of(Stages(describer), firsts).answer(query, threshold=threshold)
    nearest = _nearest_examples(ranking)
    results = [
        Batch(
            name,
            _part_of(ranking, shapes, own),
            checks,
            own,
            nearest[own],
            copies_example[own],
            _spread(firsts.take(np.unique(own))),
        )
        for (name, _), (shapes, checks), own in zip(named, read, shape_of, strict=True)
    ]
    return Comparison(results, _spread(examples))


def _named(batches: Any) -> list[tuple[str, Any]]:
    path = str | os.PathLike
    if isinstance(batches, Mapping):
        named = [(str(name), inputs) for name, inputs in batches.items()]
    else:
        named = [
            (os.fspath(inputs) if isinstance(inputs, path) else f"batch {number}", inputs)
            for number, inputs in enumerate([batches] if isinstance(batches, path) else batches, 1)
        ]
    if not named:
        raise ShapefilterError("Give at least one batch.")
    return named


def _read(
    describer: Describer, checker: Checker, name: str, sources: list[Source]
) -> tuple[Shapes, list[Check]]:
    """The shapes that can be both described and checked."""
    shapes = describer.describe(sources)
    checks = checker.check(shapes.sources)
    checked = {id(check.source) for check in checks}
    shapes = shapes.take(np.flatnonzero([id(source) in checked for source in shapes.sources]))
    shapes = replace(shapes, skipped=[*shapes.skipped, *checks.skipped])
    report_skipped(shapes.skipped, shapes.sources, describer.strict)
    if not len(shapes):
        raise ShapefilterError(f"The batch {name!r} has no shape that can be used. Leave it out.")
    return shapes, list(checks)


def _distinct(query: Query, batches: list[Shapes]) -> tuple[Shapes, list[np.ndarray], np.ndarray]:
    """One of each group of near-duplicates, each file's place among those, and which are examples.

    The query's shapes stand for their groups, and otherwise content decides. So neither names nor
    the order of the batches play a part.
    """
    judged, everything = len(query.shapes), reduce(Shapes.joined, batches, query.shapes)
    order = np.r_[:judged, judged + np.argsort(everything.fingerprints[judged:], kind="stable")]
    first_of = np.empty(len(order), int)
    for group in all_groups(everything.take(order)):
        first_of[order[group]] = group[0]
    firsts, places = np.unique(first_of[judged:], return_inverse=True)
    by_batch = np.split(places, np.cumsum([len(batch) for batch in batches])[:-1])
    return everything.take(order[firsts]), by_batch, firsts < np.count_nonzero(query.signs > 0)


def _nearest_examples(ranking: Ranking) -> np.ndarray:
    """For each source, or -1 if it is rejected."""
    assert ranking.explainer
    nearest = np.full(len(ranking.sources), -1)
    with one_thread():
        for at in ranking.accepted.order.tolist():
            nearest[at] = ranking.explainer(at).nearest
    return nearest


def _part_of(ranking: Ranking, shapes: Shapes, places: np.ndarray) -> Ranking:
    """The `shapes`, with the scores of the sources at those places."""
    scores, explainer = ranking.all_scores[places], ranking.explainer
    assert explainer
    return replace(
        ranking,
        sources=shapes.sources,
        all_scores=scores,
        order=np.argsort(-scores, kind="stable"),
        skipped=shapes.skipped,
        explainer=lambda at: explainer(int(places[at])),
    )


def _spread(shapes: Shapes) -> Estimate:
    """Under the kernel that is conditioned on the built-in shapes, which no batch can sway."""
    kernels = shapes.features.dictionary
    with one_thread():
        embeddings = general_conditioning(kernels).embed(shapes.rows[:_SPREAD_OF])[0]
        return spread(embeddings * np.sqrt(kernels.by_feature(kernels.prior)))

"""Choose one label for each shape, among saved filters and plain words."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.errors import ShapefilterError
from shapefilter.filters.sorting import Labelled, Sorting
from shapefilter.ranking.collection import Collection
from shapefilter.ranking.cues import Cues
from shapefilter.ranking.query import Query
from shapefilter.ranking.stages import Stages

if TYPE_CHECKING:
    from shapefilter.filters.scorers import Scorer

_SHARPNESS = 100  # of the choice among words, by a shape's cosine with each


def label(
    candidates: object,
    filters: Sequence["Scorer"],
    texts: Sequence[str],
    describer: Describer,
    model: str | os.PathLike | None,
) -> Sorting:
    """A shape that several accept goes to the highest chance, once each has heard of its rivals."""
    cues = [Cues.read(text) for text in texts]
    labels = [scorer.name for scorer in filters] + [each.text or "" for each in cues]
    if len(set(labels)) < len(labels):
        raise ShapefilterError("The filters and words that sort shapes must all differ.")
    stages = Stages.of(describer, model, vision=bool(cues))
    shapes = describer.transform(candidates)
    collection = Collection.of(stages, shapes) if cues else None
    nothing = shapes.take(np.arange(0))
    by_words = [collection.answer(Query.of(nothing, nothing, each)) for each in cues if collection]
    scores = np.array([*(f.scores(shapes) for f in filters), *(r.all_scores for r in by_words)])
    accepted = scores >= [[f.threshold] for f in filters] + [[r.threshold] for r in by_words]
    merits, contested = np.where(accepted, scores, -1), accepted.sum(0) > 1
    _against_other_filters(merits, contested, filters, shapes)
    if collection and len(places := np.flatnonzero(accepted[len(filters) :].sum(0) > 1)):
        eyes, words = collection.pool.sight.eyes, merits[len(filters) :, places]
        cosines = [eyes.of_text(text) for text in labels[len(filters) :]] @ eyes.views(
            shapes, places
        ).T
        cosines[words < 0] = -1
        merits[len(filters) :, places] = words * np.exp(_SHARPNESS * (cosines - cosines.max(0)))
    best = np.where(accepted.any(0), np.where(accepted, merits, -1).argmax(0), len(labels))
    shown = np.vstack([scores, scores.max(0)])[best, np.arange(len(shapes))]
    names = [*labels, None]
    rows = [
        Labelled(shapes.sources[at], names[best[at]], float(shown[at]))
        for at in np.lexsort((-shown, best)).tolist()
    ]
    return Sorting(labels, rows, shapes.skipped, shapes.up)


def _against_other_filters(
    merits: np.ndarray, contested: np.ndarray, filters: Sequence["Scorer"], shapes: Shapes
) -> None:
    """Fit each with the others' examples against it. benchmarks/sorting.py tries other rules."""
    examples = [scorer.example_descriptions() for scorer in filters]
    for at, scorer in enumerate(filters):
        if len(places := np.flatnonzero((merits[at] >= 0) & contested)):
            merits[at, places] = scorer.against(np.concatenate(examples)).scores(
                shapes.take(places)
            )

"""Keep files that have changed since they were read out of a ranking."""

from dataclasses import replace

import numpy as np

from shapefilter.collection.shapes import Shapes
from shapefilter.collection.skips import report_skipped
from shapefilter.collection.sources import Skipped, name_of
from shapefilter.ranking.result import Ranking
from shapefilter.ranking.working import best_of

_CAUSE = "it has changed or gone since the collection was read"


def without_stale(ranking: Ranking, shapes: Shapes, top: int | None, strict: bool) -> Ranking:
    """Check the rows, and as many next ones as it takes to have `top` again."""
    order, checked, stale = ranking.order, 0, list[int]()
    while checked < len(order):
        stale += filter(shapes.is_stale, order[checked:].tolist())
        checked = len(order)
        if top and stale and checked - len(stale) < top:
            order = best_of(ranking.all_scores, top + 2 * len(stale))
    if not stale:
        return ranking
    lost = [Skipped(name_of(shapes.sources[at]), _CAUSE) for at in stale]
    order, scores = order[~np.isin(order, stale)][:top], ranking.all_scores.copy()
    scores[stale] = scores.min(initial=0)
    report_skipped(lost, [shapes.sources[at] for at in order[:1]], strict)
    return replace(ranking, order=order, all_scores=scores, skipped=[*ranking.skipped, *lost])

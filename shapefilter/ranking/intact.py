"""Put defective shapes below intact ones, and reject them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.skips import report_skipped
from shapefilter.ranking.result import Ranking

if TYPE_CHECKING:
    from shapefilter.defects.result import Check

_AHEAD = 0.25  # of the shapes checked so far, so that a pool full of defects takes few rounds


def narrowed(
    ranking: Ranking, shapes: Shapes, top: int | None, distinct: bool, intact: bool
) -> Ranking:
    """Apply `distinct` and `intact` to a ranking of the `shapes`, as far as its `top` rows need.

    A defective shape's chance becomes 0, and such shapes keep their order among themselves. So the
    best intact one stands for a group of near-duplicates.
    """

    def listed(rows: Ranking) -> Ranking:
        return rows.distinct(shapes, top) if distinct else rows

    if not intact:
        return listed(ranking)
    from shapefilter.defects.checking import Checker

    checker = Checker(Describer.of(shapes.work, up=shapes.up), ranking.examples)
    checks: dict[int, Check] = {}
    checked, failed = np.zeros((2, len(ranking.sources)), bool)
    wanted = ranking.order[:top]
    while True:
        waiting = ranking.order[~checked[ranking.order]]
        batch = np.union1d(wanted, waiting[: int(_AHEAD * checked.sum())]).tolist()
        sources = [ranking.sources[at] for at in batch]
        found = checker.check(sources)
        report_skipped(found.skipped, ranking.sources, strict=False)
        for at, row in zip(batch, found.of(sources), strict=True):
            if row:
                checks[at] = row
            checked[at], failed[at] = True, not (row and row.intact)
        order = ranking.order[failed[ranking.order].argsort(stable=True)]
        scores = np.where(failed, 0.0, ranking.all_scores)
        result = listed(replace(ranking, all_scores=scores, order=order, checks=checks))
        wanted = result.order[:top][~checked[result.order[:top]]]
        if not len(wanted):
            return result

"""A ranking as thumbnails in a notebook."""

from functools import partial

from shapefilter.collection.workers import map_shapes
from shapefilter.ranking.result import Ranking
from shapefilter.report.document import fill
from shapefilter.report.portraits import short_names, thumbnail_of

SHOWN = 24
_PICTURE_SIZE = 192


def ranking_html(ranking: Ranking) -> str:
    """The first rows, as HTML with inline styles and no script. Slice a ranking to see others."""
    rows = list(ranking[:SHOWN])
    task = partial(thumbnail_of, size=_PICTURE_SIZE, up=ranking.up)
    return fill(
        "notebook.html",
        ranking=ranking,
        rows=rows,
        pictures=dict(map_shapes(task, [row.source for row in rows], workers=1)),
        labels=short_names([row.name for row in rows]),
    )

"""A ranking as thumbnails in a notebook."""

from functools import partial

from shapefilter.report.document import fill
from shapefilter.report.portraits import short_names
from shapefilter.report.render import thumbnail
from shapefilter.retrieval.ranking import Ranking
from shapefilter.retrieval.sources import Source, mesh_of
from shapefilter.retrieval.workers import map_shapes

SHOWN = 24


def ranking_html(ranking: Ranking) -> str:
    """The first rows, as HTML with inline styles and no script. Slice a ranking to see others."""
    rows = list(ranking[:SHOWN])
    task = partial(_picture, up=ranking.up)
    return fill(
        "notebook.html",
        ranking=ranking,
        rows=rows,
        pictures=dict(map_shapes(task, [row.source for row in rows], workers=1)),
        labels=short_names([row.name for row in rows]),
    )


def _picture(source: Source, up: str) -> bytes:
    return thumbnail(mesh_of(source), up=up)

"""The page of a comparison: its tables, a sample of each batch, and what each covers."""

import os
from functools import partial
from typing import NamedTuple

import numpy as np

from shapefilter.batches.measures import Estimate
from shapefilter.batches.result import Batch, Comparison, title_of
from shapefilter.collection.sources import Skipped, Source, name_of
from shapefilter.collection.workers import map_shapes
from shapefilter.progress import progress_bar
from shapefilter.report.document import check_report_path, write_page
from shapefilter.report.portraits import thumbnail_of

_ROW = 8  # cards of a batch in one view
_MOST_EXAMPLES = 24
_PICTURE_SIZE = 160


class _Card(NamedTuple):
    picture: int
    name: str
    verdict: str  # "example", "match" or "other"
    score: float = 1.0
    defects: str = ""
    copies: int = 1  # in its batch and view


class _Row(NamedTuple):
    batch: str
    files: int  # in this view
    size: int
    cards: list[_Card]


class _Cards:
    """Numbers the shapes that the page shows, so that each is drawn once."""

    def __init__(self) -> None:
        self.sources: list[Source] = []
        self._numbers: dict[int, int] = {}  # by identity, since a mesh in memory has no hash

    def of_example(self, source: Source) -> _Card:
        return _Card(self._number(source), name_of(source), "example")

    def of_file(self, batch: Batch, at: int, copies: int = 1) -> _Card:
        source, score = batch.ranking.sources[at], float(batch.ranking.all_scores[at])
        verdict, words = "match" if batch.matches[at] else "other", batch.checks[at].words
        return _Card(self._number(source), name_of(source), verdict, score, words, copies)

    def sample(self, batch: Batch, marked: np.ndarray) -> _Row:
        """The most repeated of the marked shapes, and then others in the order of their hashes."""
        places = np.flatnonzero(marked)
        _, firsts, copies = np.unique(batch.shape_of[places], return_index=True, return_counts=True)
        shown = np.argsort(-copies, kind="stable")[:_ROW]
        cards = [self.of_file(batch, places[firsts[at]], int(copies[at])) for at in shown]
        return _Row(batch.name, len(places), len(batch), cards)

    def covering(self, batch: Batch, example: int) -> _Card | None:
        """The best match whose nearest example it is."""
        places = batch.ranking.order[batch.nearest[batch.ranking.order] == example]
        return self.of_file(batch, places[0]) if len(places) else None

    def _number(self, source: Source) -> int:
        if id(source) not in self._numbers:
            self._numbers[id(source)] = len(self.sources)
            self.sources.append(source)
        return self._numbers[id(source)]


def write_comparison_report(
    path: str | os.PathLike,
    comparison: Comparison,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> None:
    """Write one self-contained HTML file. It may replace an earlier report, but no other file."""
    check_report_path(path)
    cards, marks = _Cards(), [_views(batch, comparison.kinds) for batch in comparison]
    views = {
        view: [cards.sample(batch, own[view]) for batch, own in zip(comparison, marks, strict=True)]
        for view in marks[0]
        if any(own[view].any() for own in marks)
    }
    least_covered = np.argsort(sum(batch.covering > 0 for batch in comparison), kind="stable")
    shown = least_covered[:_MOST_EXAMPLES].tolist()
    examples = [cards.of_example(comparison.examples[at]) for at in shown]
    coverage = [(batch.name, [cards.covering(batch, at) for at in shown]) for batch in comparison]
    task, pictures = partial(thumbnail_of, size=_PICTURE_SIZE, up=comparison[0].ranking.up), {}
    with progress_bar("Drawing the report", len(cards.sources), progress) as advance:
        for at, picture in map_shapes(task, cards.sources, workers):
            if not isinstance(picture, Skipped):
                pictures[at] = picture
            advance(1)
    write_page(
        path,
        "comparison.html",
        scripts=("sorting.js", "comparison.js"),
        title="Batches side by side",
        comparison=comparison,
        is_estimate=lambda cell: isinstance(cell, Estimate),
        file_name=os.path.basename,
        skipped=[skip for batch in comparison for skip in batch.skipped],
        views=views,
        examples=examples,
        coverage=coverage,
        pictures=dict(sorted(pictures.items())),
    )


def _views(batch: Batch, kinds: list[str]) -> dict[str, np.ndarray]:
    """By its button's words, the files that each view draws from."""
    return {
        "All": np.ones(len(batch), bool),
        "Matches": batch.matches,
        "Others": ~batch.matches,
        **{title_of(kind): batch.having(kind) for kind in kinds},
        "Repeated": np.bincount(batch.shape_of)[batch.shape_of] > 1,
        "Copies of examples": batch.copied,
    }

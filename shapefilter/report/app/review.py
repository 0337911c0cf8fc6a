"""One query on one snapshot of the collection: what is judged, and the order of the rest."""

import threading
from dataclasses import replace
from functools import cached_property

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.sources import Source
from shapefilter.ranking.cues import NO_CUES, Cues
from shapefilter.ranking.query import MAX_EXAMPLES, Query
from shapefilter.ranking.result import Ranking
from shapefilter.report.app.pile import Snapshot
from shapefilter.report.app.queries import Judgement, Mark
from shapefilter.report.app.shelf import Shelf

DONE_SHARE = 0.04  # for "under 5%": late in a review, the estimate runs about a quarter low
_COMPARED = 8  # examples; a close-up waits until each has been checked
_FEW_EXAMPLES = 5  # So few are no more typical for having been taken from the top.


class Review:
    """`outside` holds the query's copies of examples from outside the collection."""

    def __init__(
        self,
        snapshot: Snapshot,
        outside: Shelf,
        log: list[tuple[int, Judgement]],
        cues: Cues = NO_CUES,
    ) -> None:
        self.snapshot, self.outside, self.cues = snapshot, outside, cues
        self._ranked, self._ranking = list[Ranking | None](), threading.Lock()
        self.last_step = log[-1][0] if log else None
        self._has_steps = bool(log) and log[0][0] != log[-1][0]
        self.marks: dict[str, Mark] = {}  # by the shapes' ids, oldest first
        absent, self.is_about_the_collection = {}, False
        for _, (content, mark, _) in log:
            inside = snapshot.shelf.id_of(content)
            self.is_about_the_collection |= bool(inside)
            if shape := inside or outside.id_of(content):
                self.marks.pop(shape, None)
                self.marks |= {shape: mark} if mark else {}
            else:
                absent[content] = mark
        self.absent = sum(map(bool, absent.values()))  # judged files that are not here

    def marked(self, mark: Mark) -> list[str]:
        """Latest first."""
        return [shape for shape, own in reversed(self.marks.items()) if own == mark]

    @cached_property
    def found(self) -> list[str]:
        """The judged matches that lie in the collection."""
        return [shape for shape in self.marked("good") if shape in self.snapshot.shelf.places]

    def sides(self) -> tuple[list[str], list[str]]:
        """The examples and counter-examples: all, or as many as a query takes, evenly spread."""
        like, unlike = self.marked("good"), self.marked("bad")
        liked = min(len(like), max(MAX_EXAMPLES // 2, MAX_EXAMPLES - len(unlike)))
        return _spread(like, liked), _spread(unlike, min(len(unlike), MAX_EXAMPLES - liked))

    @cached_property
    def query(self) -> Query | None:
        """None while there is nothing to rank by."""
        like, unlike = map(self._shapes, self.sides())
        if not len(like) and not self.cues.stand_alone:
            return None
        from_the_top = self._has_steps and len(like) > _FEW_EXAMPLES
        return replace(Query.of(like, unlike, self.cues), from_the_top=from_the_top)

    @property
    def ranking(self) -> Ranking | None:
        """What `rank` gives for these judgements. The vision model may take minutes over it."""
        with self._ranking:
            if not self._ranked:
                self._ranked = [self.snapshot.collection.answer(self.query) if self.query else None]
        return self._ranked[0]

    def meanwhile(self, earlier: "Review | None") -> "Review":
        """The same judgements in the order of an `earlier` review, until their own is ready."""
        other = Review(self.snapshot, self.outside, [], self.cues)
        other.marks, other.absent, other.last_step = self.marks, self.absent, self.last_step
        other.query, other._ranked = None, [None]
        if earlier and earlier.snapshot is self.snapshot:
            other.query, other._ranked = earlier.query, earlier._ranked
        return other

    def why(self, shape: str) -> tuple[str, dict[str, float]] | None:
        """The id of the nearest example, and the kernels' parts. None for an example."""
        shelf, explainer = self.snapshot.shelf, self.ranking and self.ranking.explainer
        if not (self.query and explainer and shape in shelf.places) or shape in self.found:
            return None
        why = explainer(shelf.copies(shape)[0])
        return self.query.fingerprints[why.nearest].decode(), why.contributions

    def examples_for(self, shape: str) -> list[Source]:
        """The first few matches, to compare a probable one's parts with. None for other shapes."""
        if self.snapshot.shelf.places.get(shape, -1) not in self.probable:
            return []
        return list(self._shapes(self.marked("good")[-_COMPARED:]).sources)

    @cached_property
    def scores(self) -> np.ndarray:
        """By place. NaN while there is no ranking."""
        scores = np.full(len(self.snapshot.shelf.ids), np.nan)
        if self.ranking is not None:
            scores[self.snapshot.collection.pool.copies] = self.ranking.all_scores
        return scores

    @cached_property
    def unjudged(self) -> np.ndarray:
        """Their places, best first. Without a ranking they come group by group."""
        order, places = self.snapshot.order, self.snapshot.shelf.places
        if self.ranking is not None:
            order = np.argsort(-self.scores, kind="stable")
        return order[~np.isin(order, [places[shape] for shape in self.marks if shape in places])]

    @cached_property
    def probable(self) -> np.ndarray:
        """The unjudged that are accepted."""
        cut = np.inf if self.ranking is None else self.ranking.threshold
        return self.unjudged[self.scores[self.unjudged] >= cut]

    @property
    def unfound(self) -> float | None:
        """The expected number of matches among the unjudged."""
        return None if self.ranking is None else float(self.scores[self.unjudged].sum())

    @property
    def is_done(self) -> bool:
        """Whether few matches remain. Until a shape is ruled out, the class may go on and on."""
        if self.unfound is None or (len(self.unjudged) and "bad" not in self.marks.values()):
            return False
        return self.unfound <= DONE_SHARE * (len(self.found) + self.unfound)

    def _shapes(self, shapes: list[str]) -> Shapes:
        return self.snapshot.shelf.take(shapes).joined(self.outside.take(shapes))


def _spread(items: list[str], count: int) -> list[str]:
    return [items[at * len(items) // count] for at in range(count)]

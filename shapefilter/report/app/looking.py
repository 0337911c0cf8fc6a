"""Rankings that need the vision model are made in the background, one at a time."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from shapefilter.errors import ShapefilterError
from shapefilter.report.app.review import Review

_PATIENCE = 1.0  # seconds for which screens wait for a new ranking


class Shown(NamedTuple):
    """A review whose ranking is at hand. While it is `busy`, that is an earlier one, or none."""

    review: Review
    busy: bool = False
    problem: str = ""


class Looking:
    """Only each query's latest review is worked on."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._jobs: dict[int, tuple[Review, Future, float]] = {}
        self._finished: dict[int, Review] = {}

    def shown(self, query: int, review: Review) -> Shown:
        """Start its ranking if need be, and wait a moment for it."""
        if not review.cues.vision:
            try:
                _ = review.ranking
            except ShapefilterError as error:  # The query must stay open to changes.
                return Shown(review.meanwhile(None), problem=str(error))
            return Shown(review)
        if not review.snapshot.complete:  # The model would look at shapes that soon do not matter.
            return Shown(review.meanwhile(None), busy=True)
        known, job, due = self._jobs.get(query, (None, Future[None](), 0.0))
        if known is not review:
            job.cancel()
            job, due = self._worker.submit(lambda: review.ranking), time.monotonic() + _PATIENCE
            self._jobs[query] = review, job, due
        wait([job], max(due - time.monotonic(), 0))
        if not job.done() or job.cancelled():
            return Shown(review.meanwhile(self._finished.get(query)), busy=True)
        if failure := job.exception():
            return Shown(review.meanwhile(None), problem=str(failure) or repr(failure))
        self._finished[query] = review
        return Shown(review)

"""Check shapes for defects. Each is examined once, and then its findings come from the cache."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.skips import report_skipped, without_twins
from shapefilter.collection.sources import Source, gather
from shapefilter.collection.work import Work
from shapefilter.defects.findings import FINDINGS, Findings
from shapefilter.defects.grading import Standard
from shapefilter.defects.result import Check, Checks
from shapefilter.mesh import MeshError
from shapefilter.progress import progress_bar
from shapefilter.storage.cache import CacheDir
from shapefilter.threads import in_threads, one_thread

_AT_ONCE = 1024  # shapes' findings in memory
_A_STEP = 64  # of the progress bar


class Checker:
    """Holds shapes to the standard of some examples, or of none.

    An unreadable example is an error, unless it is `lenient`.
    """

    def __init__(
        self, describer: Describer, like: Sequence[Source] = (), *, lenient: bool = False
    ) -> None:
        self._describer = describer
        examples = describer.here().rows_of(list(like), FINDINGS)
        if not lenient and (lost := without_twins(examples.skipped, examples.sources, strict=True)):
            raise MeshError(*lost[0])
        self._standard = Standard(list(findings_of(examples.distinct())))

    def check(self, sources: Sequence[Source], parts: Sequence[bool] | None = None) -> Checks:
        """It only lists those that it skips. `parts` may say whose parts to compare."""
        shapes, rows = self._describer.rows_of(list(sources), FINDINGS), []
        wanted = dict(zip(map(id, sources), parts or (), strict=False))
        bar = progress_bar("Grading shapes", len(shapes), self._describer.progress, quiet=True)

        def graded(pair: tuple[Source, Findings]) -> Check:
            return Check(pair[0], self._standard.grades(pair[1], wanted.get(id(pair[0]), True)))

        pairs = zip(shapes.sources, findings_of(shapes), strict=True)
        with bar as advance, one_thread():
            while some := list(islice(pairs, _A_STEP)):
                rows += in_threads(graded, some, self._describer.workers)
                advance(len(some))
        return Checks(rows, shapes.skipped)


def findings_of(shapes: Shapes) -> Iterator[Findings]:
    """Of shapes whose feature source is `FINDINGS`."""
    for part in np.array_split(np.arange(len(shapes)), 1 + len(shapes) // _AT_ONCE):
        yield from map(Findings.of, shapes.rows.take(part).raw())


def check(
    candidates: Any,
    like: Any = (),
    cache_dir: CacheDir = None,
    *,
    up: str = "auto",
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Checks:
    """Grade each candidate's floor, loose pieces, holes and roughness.

    With intact examples to be `like`, also its missing and extra parts. What most of the examples
    have is then taken to be by design. The other arguments mean what `rank`'s do.
    """
    describer = Describer.of(Work(cache_dir, workers, progress, scheduler), up=up)
    checks = Checker(describer, gather(() if like is None else like)).check(gather(candidates))
    report_skipped(checks.skipped, [row.source for row in checks], strict)
    return checks

"""The collection that is being browsed. It is read in the background, and shown as it grows."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.grouping import similar_groups
from shapefilter.collection.skips import report_skipped
from shapefilter.collection.sources import Source, gather
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.collection import Collection
from shapefilter.ranking.stages import Stages
from shapefilter.report.app.shelf import Shelf

_FIRST, _GROWTH = 40, 4  # the shapes of the first sample, and from each sample to the next
_PATIENCE, _PATIENCE_PER_SHAPE = 0.2, 3e-4  # seconds; looking shapes up takes less, reading more


class Snapshot:
    """What has been read so far, ready for queries."""

    def __init__(self, stages: Stages, shapes: Shapes, complete: bool = True) -> None:
        self.collection, self.shelf = Collection.of(stages, shapes), Shelf(shapes)
        self.complete = complete
        self.groups = similar_groups(self.collection.pool.vectors)
        self.order = np.concatenate([np.empty(0, int), *self.groups])

    @cached_property
    def group_names(self) -> list[str]:
        """Empty where the files' folders suggest none."""
        return [self.shelf.usual_folder(group) for group in self.groups]


class _StoppedError(Exception):
    """Ends the reading."""


class Pile:
    """`snapshot` is None until the first shapes have been read. `looked` counts views."""

    def __init__(self, inputs: Sequence[str], stages: Stages) -> None:
        self.inputs, self.stages, self.sources = inputs, stages, gather(inputs)
        self.describer = stages.describe
        self.snapshot: Snapshot | None = None
        self.read, self.looked, self.complete = 0, 0, False
        self._stopped, self._refreshing, self._refreshed = False, threading.Lock(), 0.0

    def load(self, first: Sequence[Source] = ()) -> None:
        """Read ever larger fair samples, and show one whenever the next is slow to come."""
        shuffled = np.random.default_rng(0).permutation(len(self.sources))
        wanted = set(first)
        order = shuffled[
            np.argsort([self.sources[at] not in wanted for at in shuffled], stable=True)
        ]
        count, shapes = _FIRST, None
        with suppress(_StoppedError):
            with ThreadPoolExecutor(1) as reader:
                while shapes is None or self.read < len(order):
                    count = count if 2 * count < len(order) else len(order)
                    sample = [self.sources[at] for at in np.sort(order[:count])]
                    describer = replace(self.describer, progress=self._advance)
                    reading = reader.submit(describer.describe, sample)
                    patience = _PATIENCE + _PATIENCE_PER_SHAPE * count
                    if shapes and wait([reading], patience).not_done:
                        passing = replace(self.describer.work, cache_dir=False)
                        self.snapshot = Snapshot(self.stages, replace(shapes, work=passing), False)
                    shapes = reading.result()
                    self.read, count = count, _GROWTH * count
            self._publish(shapes)
            self.complete = True
            report_skipped(shapes.skipped, shapes.sources, self.describer.strict)

    def stop(self) -> None:
        """Make `load` return soon. What it has read stays in the cache."""
        self._stopped = True

    def refresh(self) -> None:
        """Look at the disk again, for files that were renamed, changed, added or removed."""
        if not self.complete:
            return
        asked = time.monotonic()
        with self._refreshing:
            if self._refreshed < asked:
                self._refreshed, old = time.monotonic(), self.snapshot
                try:
                    shapes = self.describer.describe(self.inputs)
                except ShapefilterError as error:
                    raise ShapefilterError(f"The collection has moved: {error}") from error
                assert old
                before = old.shelf.shapes
                if [*shapes.sources] != [*before.sources] or (shapes.keys != before.keys).any():
                    self._publish(shapes)

    def _publish(self, shapes: Shapes) -> None:
        work = replace(self.describer.work, progress=self._advance)
        self.snapshot = Snapshot(self.stages, replace(shapes, work=work))

    def _advance(self, count: int) -> None:
        if self._stopped:
            raise _StoppedError
        if self.complete:
            self.looked += count
        else:
            self.read = min(self.read + count, len(self.sources) - 1)

"""Describe many shapes: from the index or the cache where they can, and in parallel otherwise."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from shapefilter.mesh import MeshError, MeshFile
from shapefilter.retrieval.index.computing import keep, read_sources
from shapefilter.retrieval.index.store import Store, UnusableIndexError
from shapefilter.retrieval.index.tables import IN_MEMORY, MOMENTS, Descriptions, Spool
from shapefilter.retrieval.index.updating import catch_up
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import Skipped, Source, gather, name_of
from shapefilter.storage.cache import Cache


@dataclass(frozen=True)
class Described:
    """The shapes that could be read, in the order of their sources, and those that could not.

    `values` is an (n, SIZE) int8 array or, when n is large, `Descriptions` that stay on disk. For
    the paper's method it lists each shape's six bags.
    """

    sources: list[Source]
    keys: list[str]  # the same for the same content and settings
    values: Any
    skipped: list[Skipped]
    moments: np.ndarray  # (n, 6) `surface_moments`, which tell exact copies


def describe_shapes(inputs: Any, settings: Settings, work: Work) -> Described:
    """Describe files, folders, globs and meshes in memory."""
    sources, store = gather(inputs), Store.of(work.cache_dir, settings.up)
    if sources and work.cache_dir is not False and settings.method != "paper" and store.exists():
        try:
            return _Collector(sources, settings, work).with_index(store)
        except UnusableIndexError as error:
            warnings.warn(f"{error} Going on without it.", stacklevel=1)
    return _Collector(sources, settings, work).without_index()


def describe_examples(inputs: Any, settings: Settings, work: Work) -> Described:
    """The same for shapes that a query cannot do without: an unreadable one is an error.

    They are read on this machine, so a cluster need not see them.
    """
    described = describe_shapes(inputs, settings, replace(work, scheduler=None))
    if described.skipped:
        raise MeshError(*described.skipped[0])
    return described


class _Collector:
    """Finds, for each source, its key and its description's row, or else a cause."""

    def __init__(self, sources: list[Source], settings: Settings, work: Work) -> None:
        self.sources, self.settings, self.work = sources, settings, work
        self.keys: list[str | None] = [None] * len(sources)
        self.causes: dict[int, str] = {}
        self.rows = np.full(len(sources), -1)  # in the spool
        self.moments = np.zeros(len(sources), MOMENTS)
        self.spool: Spool | None = None
        self.bags: dict[int, Any] = {}

    def without_index(self) -> Described:
        self._read(range(len(self.sources)))
        return self._result([], self.rows)

    def with_index(self, store: Store) -> Described:
        self.keys, due = store.keys_of(self.sources)
        if due:
            files = [cast(MeshFile, self.sources[i]) for i in due]
            with suppress(UnusableIndexError):  # It is busy, read-only or on a full disk.
                for at, reading in catch_up(store, files, self.settings, self.work):
                    self.keys[due[at]] = reading.key
                    if reading.cause is not None:
                        self.causes[due[at]] = reading.cause
        self._read([i for i, key in enumerate(self.keys) if not key], store)
        table, rows, moments, causes = store.locate(self.keys)
        self.moments[rows >= 0] = moments[rows >= 0]
        self.causes = {i: cause for i, cause in causes.items() if self.rows[i] < 0} | self.causes
        # An update may have dropped some since they were looked up.
        self._read(np.flatnonzero((rows < 0) & (self.rows < 0)).tolist())
        return self._result([table], np.where(self.rows < 0, rows, len(table) + self.rows))

    def _read(self, positions: Sequence[int], store: Store | None = None) -> None:
        positions = [i for i in positions if i not in self.causes]
        if not positions:
            return
        sources, cache = [self.sources[i] for i in positions], Cache(self.work.cache_dir)
        self.spool = self.spool or Spool(len(positions))
        known = store.known if store else None
        for at, reading in read_sources(sources, self.settings, self.work, known):
            i = positions[at]
            self.keys[i] = reading.key
            if reading.cause is not None:
                self.causes[i] = reading.cause
            elif reading.value is not None:
                keep(reading, cache)
                self.moments[i] = np.frombuffer(reading.moments, MOMENTS)[0]
                if self.settings.method == "paper":
                    self.bags[i] = reading.value
                else:
                    self.rows[i] = self.spool.add(reading.value)

    def _result(self, tables: list[np.ndarray], rows: np.ndarray) -> Described:
        good = [i for i in range(len(self.sources)) if i not in self.causes]
        values: Any
        if self.settings.method == "paper":
            values = [self.bags[i] for i in good]
        else:
            values = Descriptions(tables + ([self.spool.table()] if self.spool else []), rows[good])
            values = values[:] if len(good) <= IN_MEMORY else values
        return Described(
            [self.sources[i] for i in good],
            cast(list[str], [self.keys[i] for i in good]),
            values,
            [Skipped(name_of(self.sources[i]), cause) for i, cause in sorted(self.causes.items())],
            self.moments[good],
        )

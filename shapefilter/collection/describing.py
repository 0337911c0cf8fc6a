"""The one route from shapes to their rows: from the store, or else worked out in parallel."""

import io
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from shapefilter.collection.prepared import Prepared
from shapefilter.collection.reading import Reading, identify, read
from shapefilter.collection.rows import FINGERPRINT, MOMENTS, RowFile, Rows, fingerprint
from shapefilter.collection.shapes import KEY, Shapes
from shapefilter.collection.skips import report_skipped, without_twins
from shapefilter.collection.sources import Skipped, Source, gather, listed, name_of
from shapefilter.collection.stamps import NEVER, Disk, mark_of
from shapefilter.collection.store import DamagedIndexError, Record, Store, UnusableIndexError
from shapefilter.collection.work import Work
from shapefilter.collection.workers import DIED, map_shapes
from shapefilter.collection.writing import Writer
from shapefilter.errors import unknown_choice
from shapefilter.features.source import DESCRIPTIONS, METHODS, FeatureSource
from shapefilter.mesh import MeshError, MeshFile
from shapefilter.mesh.up import up_name
from shapefilter.progress import Progress, progress_bar
from shapefilter.storage.cache import CacheDir

IN_MEMORY = 4096  # rows
_USE_NOTED_SECONDS = 3600


@dataclass(kw_only=True, repr=False, eq=False)
class Describer:
    """The first stage: from each mesh to its Reeb graphs, and from their paths to its row.

    The default method's row has the paths' features and the whole shape's. The paper's has the
    bags of paths themselves.
    """

    method: Literal["default", "paper"] = "default"
    up: str = "auto"
    strict: bool = False
    cache_dir: CacheDir = None
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = None

    @classmethod
    def of(cls, work: Work, **settings: Any) -> "Describer":
        """With the fields of `work`."""
        return cls(**vars(work), **settings)

    @property
    def work(self) -> Work:
        """How the work gets done."""
        return Work(self.cache_dir, self.workers, self.progress, self.scheduler)

    def transform(self, X: Any, trust_index: bool = False) -> Shapes:
        """Describe candidates. An unreadable one is skipped with a warning, unless `strict`."""
        shapes = self.describe(X, trust_index)
        report_skipped(shapes.skipped, shapes.sources, self.strict)
        return shapes

    def here(self) -> "Describer":
        """One that reads on this machine, so that a cluster need not see the files."""
        return replace(self, scheduler=None)

    def examples(self, inputs: Any) -> Shapes:
        """Shapes that a query cannot do without: an unreadable one is an error."""
        described = self.here().describe(inputs)
        if lost := without_twins(described.skipped, described.sources, strict=True):
            raise MeshError(*lost[0])
        return described

    def describe(self, inputs: Any, trust_index: bool = False) -> Shapes:
        """Files, folders, globs and meshes in memory. It only lists those that it skips.

        With `trust_index`, large, indexed folders are taken as the index last saw them.
        """
        if self.method not in METHODS:
            raise unknown_choice("method", self.method, METHODS)
        inputs, features = listed(inputs), METHODS[self.method]
        if features is DESCRIPTIONS and (kept := Prepared.of(inputs, up_name(self.up), self.work)):
            return (kept.trusted() if trust_index else None) or kept.checked(self.survey)
        return self.rows_of(gather(inputs), features)

    def rows_of(self, sources: Sequence[Source], features: FeatureSource) -> Shapes:
        """The same by any feature source."""
        return self.survey(sources, features).shapes()

    def survey(self, sources: Sequence[Source], features: FeatureSource = DESCRIPTIONS) -> "Survey":
        """A finished one, with the store if that can be used."""
        up = up_name(self.up)
        survey = Survey(sources, features, up, self.work)
        if sources and self.cache_dir is not False:
            with Store.of(self.cache_dir, up) as store:
                try:
                    return survey.run(store)
                except DamagedIndexError as error:
                    store.start_afresh(error)
                except UnusableIndexError as error:
                    warnings.warn(f"{error} Going on without it.", stacklevel=1)
        return survey.run(None)


class Survey:
    """Finds, for each source, its key and its row, or else a cause.

    To `index` is to keep the rows for good, and to try again what could not be used before.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        features: FeatureSource,
        up: str,
        work: Work,
        index: bool = False,
    ) -> None:
        self.sources, self.features, self.up, self.work = sources, features, up, work
        self.index, self._disk, self._name = index, Disk(), features.stored_as(up)

    def run(self, store: Store | None) -> "Survey":
        """Look up, and then read what is missing."""
        count = len(self.sources)
        self.keys: list[str | None] = [None] * count
        self._stamps = [NEVER] * count
        self.records: list[Record | None] = [None] * count
        self.hashed: dict[int, Reading] = {}  # the sources that their status did not identify
        self.fresh = np.zeros(count, bool)  # those that were read now
        self._indexed = [self.index] * count
        spool = io.BytesIO() if count <= IN_MEMORY else tempfile.TemporaryFile()  # noqa: SIM115
        self._files = [RowFile(io.BytesIO()), RowFile(spool)]
        self._writer = store and Writer(store, self._name, needed=self.index)
        try:
            if store and store.exists():
                self._look_up(store)
            self._read_missing()
        finally:
            if self._writer:
                self._writer.close()
        return self

    def usable(self) -> list[int]:
        """The places of the sources that have a row."""
        return [i for i, record in enumerate(self.records) if record and not record.cause]

    def shapes(self, on_disk: bool = False) -> Shapes:
        """The outcome. A few rows are held in memory, so that no file stays open for them."""
        usable = {i: r for i, r in enumerate(self.records) if r and not r.cause}
        spans = np.array([(self.fresh[i], r.start, r.size) for i, r in usable.items()], np.int64)
        prints = np.array([record.fingerprint for record in usable.values()], FINGERPRINT)
        rows = Rows.checked(self._files, spans.reshape(-1, 3), prints)
        return Shapes(
            [self.sources[i] for i in usable],
            Rows.of(rows.raw()) if len(rows) <= IN_MEMORY and not on_disk else rows,
            prints,
            np.array([self.keys[i] for i in usable], KEY),
            np.frombuffer(b"".join(record.moments for record in usable.values()), MOMENTS),
            np.array([mark_of(self._stamps[i]) for i in usable], np.int64),
            self.skipped(),
            self.features,
            self.up,
            self.work,
        )

    def skipped(self) -> list[Skipped]:
        """In the order of the sources."""
        pairs = zip(self.sources, self.records, strict=True)
        return [Skipped(name_of(source), r.cause) for source, r in pairs if r and r.cause]

    def _look_up(self, store: Store) -> None:
        self.keys, self._stamps, self._indexed = store.keys_of(self.sources, self.index)
        unknown = [i for i, key in enumerate(self.keys) if key is None]
        task, work = partial(identify, up=self.up), self.work
        sources = [self.sources[i] for i in unknown]
        with progress_bar("Checking files", len(unknown), work.progress, quiet=True) as advance:
            for at, result in map_shapes(task, sources, work.workers, work.scheduler, light=True):
                if not isinstance(result, Skipped):
                    self.keys[unknown[at]], self.hashed[unknown[at]] = result.key, result
                    self._stamps[unknown[at]] = result.stamp
                advance(1)
        self._files[0], found = store.find([key for key in self.keys if key], self._name)
        self.records = [found.get(key or "") for key in self.keys]
        lately = time.time() - _USE_NOTED_SECONDS
        for i, record in enumerate(self.records):
            if record and i in self.hashed and isinstance(self.sources[i], MeshFile):
                self._note(i, self.hashed[i]._replace(cause=record.cause))
            elif record and record.used and (record.used < lately or self._indexed[i]):
                assert self._writer
                self._writer.add(None, Reading(self.keys[i]), self._indexed[i])

    def _read_missing(self) -> None:
        causes = {i: r.cause for i, r in enumerate(self.records) if r and r.cause and self.index}
        # What has killed a worker is never tried in this process, however small the job.
        fatal = [i for i, cause in causes.items() if cause == DIED]
        missing = [i for i, r in enumerate(self.records) if not r or causes.get(i, DIED) != DIED]
        with progress_bar(
            self.features.title, len(missing) + len(fatal), self.work.progress
        ) as advance:
            for places, workers in ((missing, self.work.workers), (fatal, 2)):
                self._read(places, workers, advance)

    def _read(self, places: list[int], workers: int | None, advance: Callable[[int], None]) -> None:
        task = partial(read, features=self.features, up=self.up)
        sources = [self.sources[i] for i in places]
        scheduler, shared = self.work.scheduler, self.features.shared
        results = map_shapes(task, sources, workers, scheduler, shared=shared)
        with closing(results):  # Ctrl-C must not wait for the rest.
            for at, reading in results:
                self._keep(places[at], reading)
                advance(1)

    def _keep(self, i: int, reading: Reading | Skipped) -> None:
        if isinstance(reading, Skipped):
            known = identify(self.sources[i], self.up) if reading.cause == DIED else Reading()
            reading = known._replace(cause=reading.cause)
        row = reading.row or b""
        start = 0 if self.index else self._files[1].append(row)
        self.keys[i], self._stamps[i], self.fresh[i] = reading.key, reading.stamp, True
        self.records[i] = Record(
            start, len(row), fingerprint(row), reading.moments, reading.cause, None
        )
        self._note(i, reading)

    def _note(self, i: int, reading: Reading) -> None:
        if self._writer:
            source = self.sources[i]
            place = self._disk.place(source.path) if isinstance(source, MeshFile) else None
            self._writer.add(os.fsencode(place) if place else None, reading, self._indexed[i])

"""Bring an index in step with a collection."""

# ruff: noqa: PTH111, PTH112, PTH120

import os
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from shapefilter.collection.catalogue import select
from shapefilter.collection.describing import Describer, Survey
from shapefilter.collection.prepared import LEAST_SHAPES, Prepared
from shapefilter.collection.skips import report_skipped
from shapefilter.collection.sources import Skipped, gather, listed, name_of
from shapefilter.collection.stamps import Disk
from shapefilter.collection.store import DamagedIndexError, Store, UnusableIndexError
from shapefilter.collection.work import Work
from shapefilter.collection.writing import places_in, remove
from shapefilter.errors import ShapefilterError
from shapefilter.features.source import DESCRIPTIONS
from shapefilter.mesh import MeshFile
from shapefilter.mesh.up import up_name
from shapefilter.storage.cache import CacheDir


@dataclass(frozen=True)
class Update:
    """What `build_index` did, in files."""

    described: int  # with content that was new to the index, or whose row was damaged
    recognised: int  # renamed, copied or touched
    unchanged: int
    removed: int
    skipped: list[Skipped]

    @property
    def shapes(self) -> int:
        """How many of the files are now in the index."""
        return self.described + self.recognised + self.unchanged


def build_index(
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    up: str = "auto",
    vision: bool = False,
    model: str | os.PathLike | None = None,
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Update:
    """Index files, folders and globs, or update their index. Queries then use it by themselves.

    Work is saved every second, so a run that is stopped loses next to none. Files that could not
    be used before are tried again, and damaged rows are mended. `vision` also keeps the vision
    `model`'s views of every shape.
    """
    up, work = up_name(up), Work(cache_dir, workers, progress, scheduler)
    if cache_dir is False:
        raise ShapefilterError("An index lives in the cache folder, so cache_dir cannot be False.")
    inputs = listed(candidates)
    sources = gather(inputs)
    files = [source for source in sources if isinstance(source, MeshFile)]
    if not files or len(files) < len(sources):
        raise ShapefilterError("Give files, folders or globs: meshes in memory cannot be indexed.")
    names = [_spelled(item) for item in inputs if not isinstance(item, MeshFile)]
    folders = {os.fsencode(Disk().folder(name)) for name in names if os.path.isdir(name)}
    survey = Survey(sources, DESCRIPTIONS, up, work, index=True)
    views = None
    if vision:
        from shapefilter.collection.sight import view_source
        from shapefilter.vision.model import Model

        views = view_source(Model.named(model))
    with Store.of(cache_dir, up) as store, locked(store):
        try:
            update = _update(store, survey, files, folders)
        except DamagedIndexError as error:
            store.start_afresh(error)
            update = _update(store, survey, files, folders)
        usable = [sources[at] for at in survey.usable()]
        if len(usable) >= LEAST_SHAPES and (prepared := Prepared.of(inputs, up, work)):
            _prepare(prepared, survey)
        if views:
            unseen = Survey(usable, views, up, work, index=True).run(store).skipped()
            update = replace(update, skipped=update.skipped + unseen)
            failed = {path for path, _ in unseen}
            usable = [source for source in usable if name_of(source) not in failed]
    report_skipped(update.skipped, usable, strict)
    return update


def forget(places: Any, cache_dir: CacheDir = None) -> int:
    """Take files and folders, which need not exist, out of the index. Returns how many files."""
    count, disk = 0, Disk()
    names = [_spelled(item) for item in listed(places)]
    for store in Store.all(cache_dir):
        with locked(store):
            with store.transaction() as db:
                query = "SELECT path FROM files WHERE path IN ({}) AND indexed"
                files = [os.fsencode(disk.place(name)) for name in names]
                gone = {path for (path,) in select(db, query, files)}
                for name in names:
                    gone.update(places_in(db, os.fsencode(disk.folder(name))))
            remove(store, gone)
            for path in store.prepared_files() if gone else ():
                path.unlink()
            count += len(gone)
    return count


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """Be the only run that updates the index. The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    try:
        store.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(store.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            warnings.warn("Waiting for another run to finish updating the index.", stacklevel=1)
            lock.acquire()
    except OSError as error:
        raise UnusableIndexError(f"{store.folder}: cannot write the index ({error}).") from error
    try:
        yield
    finally:
        lock.release()


def _prepare(prepared: Prepared, survey: Survey) -> None:
    from shapefilter.collection.pool import Conditioner, Kernels

    again = Describer.of(prepared.work, up=prepared.up).survey
    if not prepared.trusted():
        Conditioner().transform(Kernels().transform(prepared.surveyed(survey, again)))


def _spelled(name: str | os.PathLike) -> str:
    return os.fspath(name) if os.path.lexists(name) else os.path.expanduser(name)


def _update(store: Store, survey: Survey, files: list[MeshFile], folders: set[bytes]) -> Update:
    with store.transaction(write=True) as db:
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("its catalogue fails SQLite's check")
        db.executemany("REPLACE INTO folders VALUES (?)", zip(folders))
    survey.run(store)
    skipped = survey.skipped()
    held = [
        i
        for i, record in enumerate(survey.records)
        if record and record.used is None and not survey.fresh[i]
    ]
    recognised = [survey.keys[i] for i in held if i in survey.hashed]
    gone = _vanished(store, files, folders, set(recognised))
    remove(store, gone)
    new, unchanged = len(files) - len(skipped) - len(held), len(held) - len(recognised)
    return Update(new, len(recognised), unchanged, len(gone), skipped)


def _vanished(
    store: Store, files: list[MeshFile], folders: set[bytes], recognised: set[str | None]
) -> list[bytes]:
    """Listed files that are gone from where this run looked, or that it found somewhere else.

    Others may only be on a disk that is not plugged in.
    """
    disk, tops = Disk(), tuple(folders)
    present = {os.fsencode(disk.place(file.path)) for file in files}
    visited = set(map(os.path.dirname, present))
    with store.transaction() as db:
        suspects = [
            place
            for place, key in db.execute("SELECT path, key FROM files WHERE indexed")
            if place not in present
            and (key in recognised or place.startswith(tops) or os.path.dirname(place) in visited)
        ]
    return [place for place in suspects if _is_gone(place)]


def _is_gone(place: bytes) -> bool:
    """A folder that cannot be read for the moment has not lost its files."""
    try:
        os.lstat(place)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False

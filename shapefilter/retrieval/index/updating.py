"""Bring an index in step with a collection."""

# ruff: noqa: PTH111, PTH112, PTH120

import os
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshFile
from shapefilter.retrieval.index.computing import Reading, read_sources
from shapefilter.retrieval.index.stamps import Disk
from shapefilter.retrieval.index.store import DamagedIndexError, Store, select
from shapefilter.retrieval.index.writing import Writer, locked, places_in
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import Skipped, gather, listed, name_of, report_skipped
from shapefilter.retrieval.workers import DIED
from shapefilter.storage.cache import CacheDir


@dataclass(frozen=True)
class Update:
    """What `build_index` did, in files."""

    described: int  # with content that was new to the index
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
    up: str = "y",
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Update:
    """Index files, folders and globs, or update their index. Queries then use it by themselves.

    Work is saved every second, so a run that is stopped loses next to none. Files that could not
    be used before are tried again.
    """
    settings, work = Settings(up=up), Work(cache_dir, workers, progress, scheduler)
    if cache_dir is False:
        raise ShapefilterError("An index lives in the cache folder, so cache_dir cannot be False.")
    inputs = listed(candidates)
    sources = gather(inputs)
    files = [source for source in sources if isinstance(source, MeshFile)]
    if not files or len(files) < len(sources):
        raise ShapefilterError("Give files, folders or globs: meshes in memory cannot be indexed.")
    names = [_spelled(item) for item in inputs if not isinstance(item, MeshFile)]
    folders = {os.fsencode(Disk().folder(name)) for name in names if os.path.isdir(name)}
    store = Store.of(cache_dir, settings.up)
    with locked(store, _say_waiting):
        try:
            update = _update(store, files, folders, settings, work)
        except DamagedIndexError:
            warnings.warn(f"{store.folder}: the index is damaged. Rebuilding it.", stacklevel=2)
            for path in store.own_files():
                path.unlink()
            update = _update(store, files, folders, settings, work)
    report_skipped(update.skipped, strict)
    return update


def forget(places: Any, cache_dir: CacheDir = None) -> int:
    """Take files and folders, which need not exist, out of the index. Returns how many files."""
    count, disk = 0, Disk()
    names = [_spelled(item) for item in listed(places)]
    for store in Store.all(cache_dir):
        with locked(store, _say_waiting):
            writer = Writer(store)
            with store.transaction() as db:
                gone = set(select(db, "files", "path", [os.fsencode(disk.place(n)) for n in names]))
                for name in names:
                    gone.update(places_in(db, os.fsencode(disk.folder(name))))
            writer.remove(gone)
            count += len(gone)
    return count


def catch_up(
    store: Store, files: Sequence[MeshFile], settings: Settings, work: Work
) -> Iterator[tuple[int, Reading]]:
    """Index files for a query, which never waits: it raises if an update is under way."""
    with locked(store):
        yield from _record(Writer(store), files, settings, work, store.known)


def _say_waiting() -> None:
    warnings.warn("Waiting for another run to finish updating the index.", stacklevel=2)


def _spelled(name: str | os.PathLike) -> str:
    return os.fspath(name) if os.path.lexists(name) else os.path.expanduser(name)


def _update(
    store: Store, files: list[MeshFile], folders: set[bytes], settings: Settings, work: Work
) -> Update:
    def described(keys: list[str]) -> set[str]:
        return {key for key, row in zip(keys, store.locate(keys).rows, strict=True) if row >= 0}

    writer = Writer(store)
    with store.transaction(write=True) as db:
        db.executemany("REPLACE INTO folders VALUES (?)", zip(folders))
        (rows,) = db.execute("SELECT count FROM state").fetchone()
    located = store.locate(store.keys_of(files)[0])
    due = [i for i, row in enumerate(located.rows) if row < 0]
    fatal = {i for i, cause in located.causes.items() if cause == DIED}
    del located
    new, recognised, skipped = 0, [], []
    # What has killed a worker is never tried in this process, however small the job.
    for positions, how in ((set(due) - fatal, work), (fatal, replace(work, workers=2))):
        some = [files[i] for i in sorted(positions)]
        for i, reading in _record(writer, some, settings, how, described if rows else None):
            if reading.cause is not None:
                skipped.append(Skipped(name_of(some[i]), reading.cause))
            elif reading.value is None:
                recognised.append(reading.key)
            else:
                new += 1
    gone = _vanished(store, files, folders, set(recognised))
    writer.remove(gone)
    return Update(new, len(recognised), len(files) - len(due), len(gone), sorted(skipped))


def _record(
    writer: Writer,
    files: Sequence[MeshFile],
    settings: Settings,
    work: Work,
    indexed: Callable[[list[str]], Container[str]] | None,
) -> Iterator[tuple[int, Reading]]:
    disk = Disk()
    try:
        for i, reading in read_sources(files, settings, work, indexed):
            writer.add(os.fsencode(disk.place(files[i].path)), reading)
            yield i, reading
    finally:
        writer.save()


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
            for place, key in db.execute("SELECT path, key FROM files")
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

"""Change an index, one process at a time, so that stopping at any moment leaves it whole."""

import os
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from shapefilter.kernels.dictionary import ALGORITHM, SIZE
from shapefilter.mesh import may_have_companions
from shapefilter.retrieval.index.computing import Reading
from shapefilter.retrieval.index.stamps import NEVER
from shapefilter.retrieval.index.store import Store, UnusableIndexError, indexed_folders, select
from shapefilter.retrieval.index.tables import Descriptions, blocks
from shapefilter.storage.atomic import PARTIAL_SUFFIX, atomic_write

_SAVE_SECONDS = 1
_SAVE_READINGS = 2000
_MOST_UNUSED = 0.2  # of the rows; past this share, the file is written again without them


@contextmanager
def locked(store: Store, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Be the only writer. If there is another, call `on_wait` and wait or, without that, raise.

    The system frees the lock when its holder dies.
    """
    from filelock import FileLock, Timeout

    try:
        store.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(store.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if on_wait is None:
                raise UnusableIndexError("The index is being updated. Try again later.") from None
            on_wait()
            lock.acquire()
    except OSError as error:
        raise UnusableIndexError(f"{store.folder}: cannot write the index ({error}).") from error
    try:
        yield
    finally:
        lock.release()


def delete(store: Store) -> None:
    """Delete an index's files, unless it is being updated."""
    with locked(store):
        for path in store.own_files():
            path.unlink()


class Writer:
    """For the holder of the lock. It starts by clearing up after a run that was stopped."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._pending: list[tuple[bytes, Reading]] = []
        self._saved_at = time.monotonic()
        with store.transaction(write=True) as db:
            if store.table(db) is None:
                db.execute("DELETE FROM shapes")
                db.execute("UPDATE files SET stamp = ?", [NEVER])
                _use_file(db, self._new_file([]), 0)
        self._remove_leftovers()

    def add(self, place: bytes, reading: Reading) -> None:
        """Note what a file holds. It is saved within a second, or by `save`."""
        self._pending.append((place, reading))
        if (
            len(self._pending) >= _SAVE_READINGS
            or time.monotonic() - self._saved_at > _SAVE_SECONDS
        ):
            self.save()

    def save(self) -> None:
        """Append the new descriptions, wait for the disk, and only then list them."""
        pending, self._pending = self._pending, []
        if not pending:
            return
        with self.store.transaction(write=True) as db:
            name, count = db.execute("SELECT file, count FROM state").fetchone()
            shapes = select(db, "shapes", "key", [reading.key for _, reading in pending])
            described = {key for key, row, *_ in shapes.values() if row is not None}
            with (self.store.folder / name).open("r+b") as file:
                file.seek(count * SIZE)
                for place, (key, stamp, value, moments, cause, _) in pending:
                    if key is None:
                        db.execute("DELETE FROM files WHERE path = ?", [place])
                        continue
                    if key not in described and value is not None:
                        file.write(value.tobytes())
                        db.execute(
                            "REPLACE INTO shapes VALUES (?, ?, ?, NULL)", [key, count, moments]
                        )
                        described.add(key)
                        count += 1
                    elif key not in described and cause is not None:
                        db.execute("REPLACE INTO shapes VALUES (?, NULL, NULL, ?)", [key, cause])
                    # A file that it links to may turn up, which no stamp would show.
                    if key not in described and may_have_companions(os.fsdecode(place)):
                        stamp = NEVER
                    db.execute("REPLACE INTO files VALUES (?, ?, ?)", [place, stamp, key])
                file.truncate()
                os.fsync(file.fileno())
            db.execute("UPDATE state SET count = ?", [count])
        self._saved_at = time.monotonic()

    def remove(self, places: Iterable[bytes]) -> None:
        """Forget files, then the shapes and folders that have no file left, and free the room."""
        with self.store.transaction(write=True) as db:
            db.executemany("DELETE FROM files WHERE path = ?", zip(places))
            db.execute("DELETE FROM shapes WHERE key NOT IN (SELECT key FROM files)")
            for folder in indexed_folders(db):
                if next(places_in(db, folder), None) is None:
                    db.execute("DELETE FROM folders WHERE path = ?", [folder])
            used, count = db.execute(
                "SELECT count(row), (SELECT count FROM state) FROM shapes"
            ).fetchone()
        if count - used > _MOST_UNUSED * count:
            self._compact()

    def _compact(self) -> None:
        """Readers keep the old file, which they have mapped, for as long as they need it."""
        with self.store.transaction() as db:
            table = self.store.table(db)
            kept = db.execute("SELECT row, key FROM shapes WHERE row >= 0 ORDER BY row").fetchall()
        assert table is not None
        try:
            rows = np.array([row for row, _ in kept], np.intp)
            name = self._new_file(blocks(Descriptions([table], rows)))
            with self.store.transaction(write=True) as db:
                renumbered = enumerate(key for _, key in kept)
                db.executemany("UPDATE shapes SET row = ? WHERE key = ?", renumbered)
                _use_file(db, name, len(kept))
        finally:
            del table
            self._remove_leftovers()
        self.store.vacuum()

    def _new_file(self, content: Iterable[np.ndarray]) -> str:
        name = f"{uuid.uuid4().hex}.int8"
        with atomic_write(self.store.folder / name) as file:
            file.writelines(block.tobytes() for block in content)
        return name

    def _remove_leftovers(self) -> None:
        with self.store.transaction() as db:
            (name,) = db.execute("SELECT file FROM state").fetchone()
        for path in self.store.own_files():
            if path.suffix in (".int8", PARTIAL_SUFFIX) and path.name != name:
                with suppress(PermissionError):  # Windows, while a query has it mapped
                    path.unlink()


def places_in(db: sqlite3.Connection, folder: bytes) -> Iterator[bytes]:
    """The listed files at any depth in a folder, whose name ends in a separator."""
    bounds = folder, folder[:-1] + bytes([folder[-1] + 1])
    return (
        path
        for (path,) in db.execute("SELECT path FROM files WHERE path >= ? AND path < ?", bounds)
    )


def _use_file(db: sqlite3.Connection, name: str, count: int) -> None:
    db.execute("DELETE FROM state")
    db.execute("INSERT INTO state VALUES (?, ?, ?, ?)", [ALGORITHM, SIZE, name, count])

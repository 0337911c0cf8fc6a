"""Change a store, so that stopping at any moment leaves it whole."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from shapefilter.collection.catalogue import indexed_folders, new_data_name
from shapefilter.collection.reading import Reading
from shapefilter.collection.rows import fingerprint
from shapefilter.collection.stamps import NEVER
from shapefilter.collection.store import CATALOGUE, REVISED, Store, UnusableIndexError
from shapefilter.features.source import DEFECTS, DESCRIPTIONS, METHODS, VIEWS
from shapefilter.mesh import may_have_companions
from shapefilter.storage.atomic import atomic_write, sweep
from shapefilter.storage.cache import CacheDir, size_limit, warn_not_cached

_SAVE_SECONDS = 1
_SAVE_READINGS = 2000
_QUERY_WAIT_SECONDS = 2
_MOST_UNUSED = 0.2  # of the bytes; past this share, the file is written again without them


class Writer:
    """Saves readings every second. For an index a failure is an error; a query goes on without."""

    def __init__(self, store: Store, source: str, *, needed: bool) -> None:
        self.store, self.source, self.needed = store, source, needed
        self._pending: list[tuple[bytes | None, Reading, bool]] = []
        self._saved_at, self._failed, self._cached = time.monotonic(), False, False

    def add(self, place: bytes | None, reading: Reading, indexed: bool) -> None:
        """Note what the file at `place` holds, or just that a row has served."""
        self._pending.append((place, reading, indexed))
        self._cached |= reading.row is not None and not indexed
        late = time.monotonic() - self._saved_at > _SAVE_SECONDS
        if late or len(self._pending) >= _SAVE_READINGS:
            self._save()

    def close(self) -> None:
        """Save the rest, and keep the cache within its limit."""
        self._save()
        if self._cached and not self._failed:
            with suppress(UnusableIndexError):
                limit = size_limit() // 2
                prune(self.store.folder.parents[1], limit, down_to=limit * 9 // 10)

    def _save(self) -> None:
        pending, self._pending = self._pending, []
        if not pending or self._failed:
            return
        patience = {} if self.needed else {"wait": _QUERY_WAIT_SECONDS}
        try:
            with self.store.transaction(write=True, **patience) as db:
                self._write(db, pending)
        except UnusableIndexError as error:
            self._failed = True
            if self.needed or type(error) is not UnusableIndexError:
                raise
            if getattr(error.__cause__, "sqlite_errorname", "") != "SQLITE_BUSY":
                warn_not_cached(self.store.folder.parents[1], error.__cause__)
        self._saved_at = time.monotonic()

    def _write(self, db: sqlite3.Connection, pending: list) -> None:
        path, size = self.store.data(db)
        appended: dict[str, bytes] = {}
        for place, (key, stamp, row, moments, cause), indexed in pending:
            if key is None:
                db.execute("DELETE FROM files WHERE path = ?", [place])
                continue
            used, name = None if indexed else int(time.time()), (key, self.source)
            if row is not None and key not in appended:
                db.execute(
                    "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, NULL, ?) "
                    "ON CONFLICT (key, source) DO UPDATE SET start = ?3, size = ?4, "
                    "fingerprint = ?5, moments = ?6, cause = NULL",
                    [*name, size, len(row), fingerprint(row), moments, used],
                )
                appended[key], size = row, size + len(row)
            elif cause is not None and indexed:
                db.execute(
                    "INSERT INTO rows (key, source, cause, fingerprint) VALUES (?, ?, ?, ?) "
                    "ON CONFLICT (key, source) DO UPDATE SET cause = ?3, fingerprint = ?4 "
                    "WHERE cause NOT NULL",
                    [*name, cause, REVISED.encode()],
                )
            query = "UPDATE rows SET used = ? WHERE key = ? AND source = ? AND used NOT NULL"
            db.execute(query, [used, *name])
            if place is not None:
                # A file that it links to may turn up, which no stamp would show.
                if cause is not None and may_have_companions(os.fsdecode(place)):
                    stamp = NEVER
                entry = place, REVISED + stamp, key, indexed
                db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", entry)
        if self.source.startswith(DESCRIPTIONS.id) and any(at and kept for at, _, kept in pending):
            self.store.note_change()
        path.touch()
        with path.open("r+b") as file:
            file.seek(size - sum(map(len, appended.values())))
            file.writelines(appended.values())
        db.execute("UPDATE state SET size = ?", [size])


def remove(store: Store, places: Iterable[bytes]) -> None:
    """Take files out of the index, then the rows and folders that have none left."""
    with store.transaction(write=True) as db:
        if db.executemany("DELETE FROM files WHERE path = ?", zip(places)).rowcount > 0:
            store.note_change()
        listed = "SELECT key FROM files WHERE indexed"
        db.execute(f"DELETE FROM rows WHERE used IS NULL AND key NOT IN ({listed})")
        current = [features.id for features in METHODS.values()] + [DEFECTS, VIEWS]
        outdated = " AND ".join(["source || ' ' NOT LIKE ? || ' %'"] * len(current))
        db.execute(f"DELETE FROM rows WHERE {outdated}", current)
        for folder in indexed_folders(db):
            if next(places_in(db, folder), None) is None:
                db.execute("DELETE FROM folders WHERE path = ?", [folder])
    _free_room(store, _MOST_UNUSED)


def cached_rows(cache_dir: CacheDir) -> list[tuple[int, int, str, str, str]]:
    """The time, size, up axis, key and source of each row outside the index, oldest first."""
    rows = []
    for store in Store.all(cache_dir):
        with suppress(UnusableIndexError), store.transaction() as db:
            query = "SELECT used, size, ?, key, source FROM rows WHERE used NOT NULL"
            rows += db.execute(query, [store.up]).fetchall()
    return sorted(rows)


def prune(cache_dir: CacheDir, limit: int, down_to: int | None = None) -> list[int]:
    """If the cached rows pass `limit` bytes, drop the longest unused. Returns their sizes."""
    files = (path for store in Store.all(cache_dir) for path in store.own_files())
    with suppress(FileNotFoundError):
        if sum(path.stat().st_size for path in files) <= limit:
            return []
    rows = cached_rows(cache_dir)
    total, count = sum(row[1] for row in rows), 0
    if total <= limit:
        return []
    while count < len(rows) and total > (limit if down_to is None else down_to):
        total, count = total - rows[count][1], count + 1
    for store in Store.all(cache_dir):
        if names := [row[3:] for row in rows[:count] if row[2] == store.up]:
            with store.transaction(write=True) as db:
                query = "DELETE FROM rows WHERE key = ? AND source = ? AND used NOT NULL"
                db.executemany(query, names)
                db.execute("DELETE FROM files WHERE NOT indexed")
            _free_room(store, _MOST_UNUSED if down_to else 0)
    return [row[1] for row in rows[:count]]


def places_in(db: sqlite3.Connection, folder: bytes) -> Iterator[bytes]:
    """The indexed files at any depth in a folder, whose name ends in a separator."""
    bounds = folder, folder[:-1] + bytes([folder[-1] + 1])
    query = "SELECT path FROM files WHERE path >= ? AND path < ? AND indexed"
    return (path for (path,) in db.execute(query, bounds))


def _free_room(store: Store, most_unused: float) -> None:
    """Copy the rows in use to a new file. Readers keep the old one for as long as they need it."""
    with store.transaction(write=True) as db:
        (used,), (_, size) = db.execute("SELECT total(size) FROM rows").fetchone(), store.data(db)
        if wasteful := size - used > most_unused * size:
            old, name = store.open_rows(db), new_data_name()
            query = "SELECT start, size, key, source FROM rows WHERE size ORDER BY start"
            with atomic_write(store.folder / name) as file:
                for start, length, *row in db.execute(query).fetchall():
                    query = "UPDATE rows SET start = ? WHERE key = ? AND source = ?"
                    db.execute(query, [file.tell(), *row])
                    file.write(old.read(start, length).ljust(length, b"\0"))
            db.execute("UPDATE state SET file = ?, size = ?", [name, int(used)])
            del old
    with store.transaction(write=True) as db:
        sweep(store.folder)
        for path in store.own_files():
            if path.suffix == ".int8" and path != store.data(db)[0]:
                with suppress(PermissionError):  # Windows, while a query has it open
                    path.unlink()
    if wasteful:
        catalogue = sqlite3.connect(store.folder / CATALOGUE)
        with suppress(sqlite3.OperationalError), closing(catalogue):  # if there is the room
            catalogue.execute("VACUUM")

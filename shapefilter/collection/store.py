"""The one store of shapes' rows: an SQLite catalogue, and a file of rows that only grows.

The index is the part of it that is never pruned, and the rest is cache. Each row is checked against
its fingerprint when it is looked up, so a damaged one is simply not found.
"""

import io
import os
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from shapefilter.collection import catalogue
from shapefilter.collection.catalogue import DATA_NAME, VERSION, indexed_folders, select
from shapefilter.collection.rows import RowFile, fingerprint
from shapefilter.collection.sources import Source
from shapefilter.collection.stamps import NEVER, Disk
from shapefilter.collection.workers import DIED
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshFile
from shapefilter.mesh.revisions import REVISION, may_be_misread
from shapefilter.mesh.up import filed_under
from shapefilter.storage.atomic import atomic_write
from shapefilter.storage.cache import CacheDir, cache_folder

FOLDER = "shapefilter-indexes"
CATALOGUE = "catalogue.sqlite"
PREPARED = ".prepared"  # the ending of what `prepared.py` writes
_CHANGES = "changes"
# Marks the stamps and causes that today's readers made. Other files are hashed or tried again.
REVISED = f"r{REVISION} "
_SOURCES_AT_ONCE = 50_000
_WAIT_SECONDS = 600


class UnusableIndexError(ShapefilterError):
    """The store cannot be read or written. Queries then do without it."""


class DamagedIndexError(UnusableIndexError):
    """The catalogue is beyond repair."""


class Record(NamedTuple):
    """A stored row, or else the cause why the content has none."""

    start: int
    size: int
    fingerprint: bytes
    moments: bytes
    cause: str | None
    used: int | None  # the time when a cached row last served; None in the index


class Store:
    """That of one cache folder and one up axis. It serves any number of collections."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db: sqlite3.Connection | None = None

    @classmethod
    def of(cls, cache_dir: CacheDir, up: str) -> "Store":
        """It need not exist yet."""
        return cls(cache_folder(cache_dir) / FOLDER / f"up_{filed_under(up)}")

    @classmethod
    def all(cls, cache_dir: CacheDir) -> Iterator["Store"]:
        """Those that exist in a cache folder. Each is closed once the next is asked for."""
        for path in sorted((cache_folder(cache_dir) / FOLDER).glob(f"up_*/{CATALOGUE}")):
            with cls(path.parent) as store:
                yield store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._db:
            self._db.close()
        self._db = None

    @property
    def up(self) -> str:
        """The axis that its shapes stand along."""
        return self.folder.name.removeprefix("up_")

    def exists(self) -> bool:
        """Whether anything was ever written."""
        return os.path.isfile(self.folder / CATALOGUE)  # noqa: PTH113 (pathlib's can raise)

    def own_files(self) -> list[Path]:
        """The catalogue and the rows, and nothing that someone else put beside them."""
        names = CATALOGUE, f"{CATALOGUE}-journal", _CHANGES
        named = (p for p in self.folder.iterdir() if p.name in names or DATA_NAME.fullmatch(p.name))
        return [*named, *self.prepared_files()]

    def prepared_files(self) -> list[Path]:
        """One for each large collection."""
        return list(self.folder.glob("[0-9a-f]" * 32 + PREPARED))

    def changes(self) -> str:
        """It differs after any change to the index's files."""
        with suppress(OSError):
            return (self.folder / _CHANGES).read_bytes().hex()
        return ""

    def note_change(self) -> None:
        """Call this within the transaction that makes the change."""
        with atomic_write(self.folder / _CHANGES, durable=False) as file:
            file.write(os.urandom(16))

    def delete(self) -> None:
        """Delete its files."""
        self.__exit__()
        for path in self.own_files():
            path.unlink(missing_ok=True)

    def start_afresh(self, error: DamagedIndexError) -> None:
        """Give up a damaged catalogue, and say so."""
        warnings.warn(f"{error} Rebuilding it: `shapefilter index` fills it again.", stacklevel=1)
        with suppress(OSError):
            self.delete()

    @contextmanager
    def transaction(
        self, *, write: bool = False, wait: float = _WAIT_SECONDS
    ) -> Iterator[sqlite3.Connection]:
        """One whole state of the catalogue. Writers take turns, also at the file of rows."""
        try:
            db = self._db = self._db or self._connect()
            db.execute(f"PRAGMA busy_timeout = {int(1000 * wait)}")
            with db:
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except (sqlite3.OperationalError, OSError) as error:
            if getattr(error, "sqlite_errorname", "") != "SQLITE_ERROR":  # such as a lost table
                problem = f"cannot {'write' if write else 'use'} the index ({error})"
                raise UnusableIndexError(f"{self.folder}: {problem}.") from error
            raise DamagedIndexError(f"{self.folder}: the index is damaged ({error}).") from error
        except sqlite3.DatabaseError as error:
            raise DamagedIndexError(f"{self.folder}: the index is damaged ({error}).") from error

    def _connect(self) -> sqlite3.Connection:
        self.folder.mkdir(parents=True, exist_ok=True)
        db = self._db = _connection(self.folder / CATALOGUE)
        try:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise UnusableIndexError(
                    f"{self.folder}: index format {version} is newer than this shapefilter "
                    f"reads (up to {VERSION}). Upgrade shapefilter."
                )
            if version < VERSION:
                if not os.access(self.folder / CATALOGUE, os.W_OK):  # Convert a copy in memory.
                    stored, db = db, _connection(":memory:")
                    stored.backup(db)
                    stored.close()
                catalogue.bring_up_to_date(db)
        except BaseException:
            self.__exit__()
            raise
        return db

    def data(self, db: sqlite3.Connection) -> tuple[Path, int]:
        """The file of rows, and how many of its bytes are taken."""
        name, size = db.execute("SELECT * FROM state").fetchone() or ("", 0)
        if not DATA_NAME.fullmatch(str(name)) or (self.folder / name).is_symlink():
            raise sqlite3.DatabaseError("it names no file of rows")
        return self.folder / name, size

    def open_rows(self, db: sqlite3.Connection) -> RowFile:
        """It stays as it is whatever a writer does afterwards."""
        try:
            path = self.data(db)[0]
            return RowFile(path.open("rb", buffering=0), path.name)
        except FileNotFoundError:
            return RowFile(io.BytesIO())

    def contents(self) -> tuple[int, int, list[str]]:
        """The index's number of files, its bytes of rows, and the folders that it has whole."""
        with self.transaction() as db:
            (files,) = db.execute("SELECT count(*) FROM files WHERE indexed").fetchone()
            (size,) = db.execute("SELECT total(size) FROM rows WHERE used IS NULL").fetchone()
            return files, int(size), [os.fsdecode(folder) for folder in indexed_folders(db)]

    def keys_of(
        self, sources: Sequence[Source], index: bool
    ) -> tuple[list[str | None], list[str], list[bool]]:
        """The key and stamp of each file that is unchanged, and whether each belongs in the index.

        A file does if it is there already, if its folder is, or if `index` is set.
        """
        keys: list[str | None] = [None] * len(sources)
        stamps, wanted, disk = [NEVER] * len(sources), [False] * len(sources), Disk()
        for start in range(0, len(sources), _SOURCES_AT_ONCE):
            files = [
                (i, source, os.fsencode(disk.place(source.path)))
                for i, source in enumerate(sources[start : start + _SOURCES_AT_ONCE], start)
                if isinstance(source, MeshFile)
            ]
            with self.transaction() as db:
                folders, places = tuple(indexed_folders(db)), [place for _, _, place in files]
                found = select(db, "SELECT * FROM files WHERE path IN ({})", places)
                entries = {entry[0]: entry[1:] for entry in found}
            for i, file, place in files:
                stamp, key, indexed = entries.get(place, ("", None, False))
                wanted[i] = bool(index or indexed or place.startswith(folders))
                if not stamp.startswith(REVISED) and may_be_misread(file.path):
                    continue
                if key and indexed == wanted[i] and disk.matches(file, stamp.removeprefix(REVISED)):
                    keys[i], stamps[i] = key, stamp.removeprefix(REVISED)
        return keys, stamps, wanted

    def find(self, keys: Sequence[str], source: str) -> tuple[RowFile, dict[str, Record]]:
        """The sound records of a feature source, by key, and the file that their rows are in."""
        query = (
            "SELECT key, start, size, fingerprint, moments, cause, used FROM rows "
            "WHERE key IN ({}) AND source = ?"
        )
        with self.transaction() as db:
            file = self.open_rows(db)
            records = {key: Record(*rest) for key, *rest in select(db, query, keys, source)}
        for key, record in sorted(records.items(), key=lambda item: item[1].start or 0):
            if record.cause:
                sound = record.cause == DIED or record.fingerprint == REVISED.encode()
            else:
                sound = record.fingerprint == fingerprint(file.read(*record[:2]))
            if not sound:
                del records[key]
        return file, records


def _connection(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    db.execute("PRAGMA cache_size = -65536")
    return db

"""The index on disk, as readers see it: an SQLite catalogue, and one file of descriptions.

Descriptions are appended and flushed before the catalogue counts them, so whatever it counts is
whole. docs/index.md gives the format.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.kernels.dictionary import ALGORITHM, SIZE
from shapefilter.mesh import MeshFile
from shapefilter.retrieval.index.stamps import Disk
from shapefilter.retrieval.index.tables import MOMENTS, mapped
from shapefilter.retrieval.sources import Source
from shapefilter.storage.cache import CacheDir, cache_folder
from shapefilter.storage.atomic import PARTIAL_SUFFIX

VERSION = 1
FOLDER = "shapefilter-indexes"
CATALOGUE = "catalogue.sqlite"
SCHEMA = (
    "CREATE TABLE state (algorithm INTEGER, width INTEGER, file TEXT, count INTEGER)",
    "CREATE TABLE folders (path BLOB PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT, key TEXT) WITHOUT ROWID",
    "CREATE TABLE shapes (key TEXT PRIMARY KEY, row INT, moments BLOB, cause TEXT) WITHOUT ROWID",
    "INSERT INTO state VALUES (0, 0, '', 0)",
    f"PRAGMA user_version = {VERSION}",
)
_BATCH = 900  # below the limit on parameters of any SQLite
_SOURCES_AT_ONCE = 50 * _BATCH
_WAIT_SECONDS = 600


class UnusableIndexError(ShapefilterError):
    """The index cannot be read or written. Queries then do without it."""


class DamagedIndexError(UnusableIndexError):
    """The catalogue is beyond repair."""


class Located(NamedTuple):
    """Where keys' descriptions are."""

    table: np.ndarray  # (rows, SIZE), mapped
    rows: np.ndarray  # for each key, or -1
    moments: np.ndarray  # (keys, 6), zero where there is no row
    causes: dict[int, str]  # by the key's position, for content that cannot be used


class Store:
    """The index of one cache folder and one up axis. It serves any number of collections."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def of(cls, cache_dir: CacheDir, up: str) -> "Store":
        """It need not exist yet."""
        return cls(cache_folder(cache_dir) / FOLDER / f"up_{up}")

    @classmethod
    def all(cls, cache_dir: CacheDir) -> list["Store"]:
        """Those that exist in a cache folder."""
        catalogues = (cache_folder(cache_dir) / FOLDER).glob(f"up_*/{CATALOGUE}")
        return [cls(path.parent) for path in sorted(catalogues)]

    @property
    def up(self) -> str:
        """The axis that its shapes stand along."""
        return self.folder.name.removeprefix("up_")

    def size(self) -> int:
        """Bytes on disk."""
        return sum(path.stat().st_size for path in self.own_files())

    def contents(self) -> tuple[int, list[str]]:
        """How many files it lists, and the folders that were indexed whole."""
        with self.transaction() as db:
            (files,) = db.execute("SELECT count(*) FROM files").fetchone()
            return files, [os.fsdecode(folder) for folder in indexed_folders(db)]

    def exists(self) -> bool:
        """Whether anything was ever written."""
        return os.path.isfile(self.folder / CATALOGUE)  # noqa: PTH113 (pathlib's can raise)

    def own_files(self) -> list[Path]:
        """The catalogue and the descriptions, and nothing that someone else put beside them."""
        unique = "[0-9a-f]" * 32
        patterns = CATALOGUE, f"{CATALOGUE}-journal", f"{unique}.int8", f".{unique}{PARTIAL_SUFFIX}"
        return [path for pattern in patterns for path in self.folder.glob(pattern)]

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """One whole state of the catalogue. Changes count only if the block ends normally."""
        try:
            path = self.folder / CATALOGUE
            with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA cache_size = -65536")
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise UnusableIndexError(
                        f"{self.folder}: index format {version} is newer than this shapefilter "
                        f"reads (up to {VERSION}). Upgrade shapefilter."
                    )
                db.execute("BEGIN IMMEDIATE" if write or not version else "BEGIN")
                if not db.execute("PRAGMA user_version").fetchone()[0]:
                    for statement in SCHEMA:
                        db.execute(statement)
                yield db
                db.execute("COMMIT" if write else "ROLLBACK")
        except (sqlite3.OperationalError, OSError) as error:
            raise UnusableIndexError(f"{self.folder}: cannot use the index ({error}).") from error
        except sqlite3.DatabaseError as error:
            raise DamagedIndexError(
                f"{self.folder}: the index is damaged ({error}). `shapefilter index` rebuilds it."
            ) from error

    def vacuum(self) -> None:
        """Give the catalogue's unused pages back, if there is the room to do it."""
        path = self.folder / CATALOGUE
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM")

    def table(self, db: sqlite3.Connection) -> np.ndarray | None:
        """The descriptions. None if another algorithm made them, or their file is cut short."""
        algorithm, width, name, count = db.execute("SELECT * FROM state").fetchone()
        if (algorithm, width) != (ALGORITHM, SIZE):
            return None
        try:
            with (self.folder / name).open("rb") as file:
                whole = os.fstat(file.fileno()).st_size >= count * SIZE
                return mapped(file, count) if whole else None
        except FileNotFoundError:
            return None

    def keys_of(self, sources: Sequence[Source]) -> tuple[list[str | None], list[int]]:
        """The key of each file that is as it was indexed, and the positions of those that are due.

        A file is due if it has changed, or is new in an indexed folder.
        """
        keys: list[str | None] = [None] * len(sources)
        due, disk = [], Disk()
        with self.transaction() as db:
            current, folders = self.table(db) is not None, tuple(indexed_folders(db))
        for start in range(0, len(sources), _SOURCES_AT_ONCE):
            files = [
                (i, source, os.fsencode(disk.place(source.path)))
                for i, source in enumerate(sources[start : start + _SOURCES_AT_ONCE], start)
                if isinstance(source, MeshFile)
            ]
            with self.transaction() as db:
                entries = select(db, "files", "path", [place for _, _, place in files])
            for i, file, place in files:
                entry = entries.get(place)
                if entry and current and disk.matches(file, entry[1]):
                    keys[i] = entry[2]
                elif entry or place.startswith(folders):
                    due.append(i)
        return keys, due

    def known(self, keys: Sequence[str]) -> set[str]:
        """Those of the keys that have a description, or a cause why they have none."""
        with self.transaction() as db:
            return set() if self.table(db) is None else set(select(db, "shapes", "key", keys))

    def locate(self, keys: Sequence[str | None]) -> Located:
        """The answer stays true whatever an update does afterwards."""
        rows, moments, causes = np.full(len(keys), -1), np.zeros(len(keys), MOMENTS), {}
        with self.transaction() as db:
            table = self.table(db)
            if table is None:
                return Located(np.empty((0, SIZE), np.int8), rows, moments, {})
            for start in range(0, len(keys), _SOURCES_AT_ONCE):
                some = keys[start : start + _SOURCES_AT_ONCE]
                shapes = select(db, "shapes", "key", some)
                for i, shape in enumerate(map(shapes.get, some), start):
                    if shape and shape[1] is None:
                        causes[i] = shape[3]
                    elif shape:
                        rows[i] = shape[1]
                packed = b"".join(shapes[key][2] or b"" for key in some if key in shapes)
                found = start + np.flatnonzero(rows[start : start + len(some)] >= 0)
                moments[found] = np.frombuffer(packed, MOMENTS)
        return Located(table, rows, moments, causes)


def select(db: sqlite3.Connection, table: str, column: str, wanted: Sequence) -> dict[Any, tuple]:
    """A table's records by their first `column`, for those of the `wanted` values that it has."""
    records = {}
    for start in range(0, len(wanted), _BATCH):
        some = wanted[start : start + _BATCH]
        query = f"SELECT * FROM {table} WHERE {column} IN ({','.join('?' * len(some))})"
        records.update({record[0]: record for record in db.execute(query, some)})
    return records


def indexed_folders(db: sqlite3.Connection) -> list[bytes]:
    """The folders that were indexed whole. Each ends in a separator."""
    return [path for (path,) in db.execute("SELECT path FROM folders")]

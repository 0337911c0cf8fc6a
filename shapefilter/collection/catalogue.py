"""The tables of a store, and the way from format 1 to them. docs/formats.md gives the format."""

import re
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from shapefilter.collection.rows import fingerprint

VERSION = 2
DATA_NAME = re.compile(r"[0-9a-f]{32}\.int8")
_ROWS = (
    "CREATE TABLE rows (key TEXT, source TEXT, start INT, size INT, fingerprint BLOB, "
    "moments BLOB, cause TEXT, used INT, PRIMARY KEY (key, source)) WITHOUT ROWID"
)
_STATE = "CREATE TABLE state (file TEXT, size INT)"
_FILES = "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT, key TEXT, indexed INT)"
_BATCH = 900  # below the limit on parameters of any SQLite
_STRETCH = 256  # half a sector, so that a lost sector covers one
_PATH_BYTES = 6912  # of a format 1 row


def bring_up_to_date(db: sqlite3.Connection, folder: Path) -> None:
    """Create or convert the tables, in one transaction. The file of rows is not touched."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version == 0:
            db.execute("CREATE TABLE folders (path BLOB PRIMARY KEY) WITHOUT ROWID")
            for statement in (f"{_FILES} WITHOUT ROWID", _ROWS, _STATE):
                db.execute(statement)
            db.execute("INSERT INTO state VALUES (?, 0)", [new_data_name()])
        elif version == 1:
            _from_format_1(db, folder)
        db.execute(f"PRAGMA user_version = {VERSION}")


def new_data_name() -> str:
    """A name that no reader can have open."""
    return f"{uuid.uuid4().hex}.int8"


def select(db: sqlite3.Connection, query: str, wanted: Sequence, *more: object) -> Iterator[tuple]:
    """Run a `query` whose first parameter is a list, written `{}`, in batches."""
    for start in range(0, len(wanted), _BATCH):
        some = wanted[start : start + _BATCH]
        yield from db.execute(query.format(",".join("?" * len(some))), [*some, *more]).fetchall()


def indexed_folders(db: sqlite3.Connection) -> list[bytes]:
    """The folders that were indexed whole. Each ends in a separator."""
    return [path for (path,) in db.execute("SELECT path FROM folders")]


def _from_format_1(db: sqlite3.Connection, folder: Path) -> None:
    """Format 1 has no checksums, so rows that look damaged are left to be described again."""
    algorithm, width, name, count = db.execute("SELECT * FROM state").fetchone()
    name = name if DATA_NAME.fullmatch(name) else new_data_name()
    checksums, damaged = list[bytes](), set[int]()
    with suppress(FileNotFoundError), (folder / name).open("rb") as file:
        while len(checksums) < count and len(row := file.read(width)) == width:
            if _looks_damaged(row):  # The damage may reach a little way into its neighbours.
                damaged.update(range(len(checksums) - 1, len(checksums) + 2))
            checksums.append(fingerprint(row))
    db.execute(_ROWS)
    source = f"descriptions {algorithm}"
    db.executemany(
        "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        (
            (key, source, None, None, None, None, cause)
            if at is None
            else (key, source, at * width, width, checksums[at], moments, None)
            for key, at, moments, cause in db.execute("SELECT * FROM shapes").fetchall()
            if at is None or (at < len(checksums) and at not in damaged)
        ),
    )
    for statement in ("DROP TABLE shapes", "DROP TABLE state", _STATE):
        db.execute(statement)
    db.execute("ALTER TABLE files ADD COLUMN indexed INT DEFAULT 1")
    db.execute("INSERT INTO state VALUES (?, ?)", [name, count * width])


def _looks_damaged(row: bytes) -> bool:
    """Whether it has a stretch of one value, or values that no description reaches."""
    values = np.frombuffer(row, np.int8).astype(np.float32)
    waves, whole = values[:_PATH_BYTES].reshape(-1, 2, 12), values[_PATH_BYTES:]
    stretches = np.r_[values[: len(row) // _STRETCH * _STRETCH], values[-_STRETCH:]]
    return bool(
        np.ptp(stretches.reshape(-1, _STRETCH), axis=1).min() == 0
        or np.linalg.norm(waves, axis=1).max() > 129  # a mean cosine and its mean sine
        or np.mean(whole**2) > 21**2
    )

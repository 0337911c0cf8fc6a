"""The tables of a store, and the way from format 1 to them."""

import re
import sqlite3
import uuid
from collections.abc import Iterator, Sequence

VERSION = 2
DATA_NAME = re.compile(r"[0-9a-f]{32}\.int8")
_ROWS = (
    "CREATE TABLE rows (key TEXT, source TEXT, start INT, size INT, fingerprint BLOB, "
    "moments BLOB, cause TEXT, used INT, PRIMARY KEY (key, source)) WITHOUT ROWID"
)
_STATE = "CREATE TABLE state (file TEXT, size INT)"
_FILES = "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT, key TEXT, indexed INT)"
_BATCH = 900  # below the limit on parameters of any SQLite


def bring_up_to_date(db: sqlite3.Connection) -> None:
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
            _from_format_1(db)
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


def _from_format_1(db: sqlite3.Connection) -> None:
    """Its files and folders stay. Its rows are an older algorithm's, and get described again."""
    for statement in ("DROP TABLE shapes", "DROP TABLE state", _ROWS, _STATE):
        db.execute(statement)
    db.execute("ALTER TABLE files ADD COLUMN indexed INT DEFAULT 1")
    db.execute("INSERT INTO state VALUES (?, 0)", [new_data_name()])

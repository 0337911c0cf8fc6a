"""The user's named queries, in one SQLite file. A change is on the disk when its call returns.

A query is a log of steps, so that each can be undone. A step gives marks to shapes, which it knows
by their files' content. A shape's latest mark counts.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from shapefilter.errors import ShapefilterError

VERSION = 1
FILE = "queries.sqlite"
_TABLES = (
    "CREATE TABLE queries (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, "
    "collection TEXT NOT NULL, revision INTEGER NOT NULL DEFAULT 0, text TEXT, "
    "vision INTEGER NOT NULL DEFAULT 0)",
    "CREATE TABLE pictures (query INTEGER NOT NULL, png BLOB NOT NULL)",
    "CREATE TABLE judgements (query INTEGER NOT NULL, step INTEGER NOT NULL, "
    "content TEXT NOT NULL, mark TEXT, name TEXT NOT NULL, PRIMARY KEY (query, step, content))",
)
_WAIT_SECONDS = 30

Mark = Literal["good", "bad", "unsure"]


class GoneError(ShapefilterError):
    """What was asked for does not exist, or no longer does."""


class Saved(NamedTuple):
    """A query. Its `revision` rises with every change to what it ranks by."""

    id: int
    name: str
    collection: str  # a digest of the paths that it was made on, or last opened on by name
    revision: int
    text: str | None
    vision: bool


class Judgement(NamedTuple):
    """A `mark` of None takes an earlier one back."""

    content: str  # `content_key`
    mark: Mark | None
    name: str  # of the file at the time, for people only


def query_dir() -> Path:
    """SHAPEFILTER_QUERY_DIR if that is set, or else a folder among the user's data."""
    from platformdirs import user_data_path

    chosen = os.environ.get("SHAPEFILTER_QUERY_DIR")
    return Path(chosen).expanduser() if chosen else user_data_path("shapefilter", False) / "queries"


class Queries:
    """Any number of threads and processes may share the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._transaction(write=True) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise ShapefilterError(
                    f"{folder / FILE}: query format {version} is newer than this shapefilter "
                    f"reads (up to {VERSION}). Upgrade shapefilter."
                )
            if not version:
                for statement in (*_TABLES, f"PRAGMA user_version = {VERSION}"):
                    db.execute(statement)

    def all(self) -> list[Saved]:
        """Oldest first."""
        with self._transaction() as db:
            return [Saved(*row) for row in db.execute("SELECT * FROM queries ORDER BY id")]

    def log(self, query: int) -> list[tuple[int, Judgement]]:
        """Every judgement with its step, oldest first."""
        sql = "SELECT step, content, mark, name FROM judgements WHERE query = ? ORDER BY rowid"
        with self._transaction() as db:
            return [(step, Judgement(*rest)) for step, *rest in db.execute(sql, (query,))]

    def examples_folder(self, query: int) -> Path:
        """For copies of the examples from outside the collection."""
        return self.folder / f"examples-{query}"

    def create(self, name: str, collection: str) -> int:
        """Returns the id, which is never used again."""
        with self._transaction(write=True) as db:
            sql = "INSERT INTO queries (name, collection) VALUES (?, ?)"
            return db.execute(sql, (name, collection)).lastrowid or 0

    def judge(self, query: int, judgements: Iterable[Judgement]) -> None:
        """Add them as one step."""
        with self._transaction(write=True) as db:
            step = _revise(db, query)
            rows = ((query, step, *judgement) for judgement in judgements)
            db.executemany("INSERT OR REPLACE INTO judgements VALUES (?, ?, ?, ?, ?)", rows)

    def undo(self, query: int, step: int) -> None:
        """Take a step back, if it is still there."""
        with self._transaction(write=True) as db:
            _revise(db, query)
            db.execute("DELETE FROM judgements WHERE query = ? AND step = ?", (query, step))

    def pictures(self, query: int) -> list[bytes]:
        """As PNG files."""
        with self._transaction() as db:
            sql = "SELECT png FROM pictures WHERE query = ? ORDER BY rowid"
            return [png for (png,) in db.execute(sql, (query,))]

    def set_cues(self, query: int, text: str | None, vision: bool, pictures: list[bytes]) -> None:
        """Replace what it asks of the vision model."""
        with self._transaction(write=True) as db:
            _revise(db, query)
            db.execute(
                "UPDATE queries SET text = ?, vision = ? WHERE id = ?", (text, vision, query)
            )
            db.execute("DELETE FROM pictures WHERE query = ?", (query,))
            db.executemany("INSERT INTO pictures VALUES (?, ?)", ((query, png) for png in pictures))

    def rename(self, query: int, name: str) -> None:
        """The judgements stay."""
        with self._transaction(write=True) as db:
            db.execute("UPDATE queries SET name = ? WHERE id = ?", (name, query))

    def adopt(self, query: int, collection: str) -> None:
        """Show it with this collection, even if none of its judged shapes is there."""
        with self._transaction(write=True) as db:
            db.execute("UPDATE queries SET collection = ? WHERE id = ?", (collection, query))

    def delete(self, query: int) -> None:
        """With its judgements and its copies of examples."""
        with self._transaction(write=True) as db:
            db.execute("DELETE FROM judgements WHERE query = ?", (query,))
            db.execute("DELETE FROM pictures WHERE query = ?", (query,))
            db.execute("DELETE FROM queries WHERE id = ?", (query,))
        shutil.rmtree(self.examples_folder(query), ignore_errors=True)

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        path = self.folder / FILE
        try:
            connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
            with closing(connection) as db, db:
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except sqlite3.Error as error:
            raise ShapefilterError(
                f"{path}: cannot {'write' if write else 'read'} the saved queries ({error}). "
                "SHAPEFILTER_QUERY_DIR names another folder for them."
            ) from error


def _revise(db: sqlite3.Connection, query: int) -> int:
    if not db.execute("UPDATE queries SET revision = revision + 1 WHERE id = ?", (query,)).rowcount:
        raise GoneError("That query has been deleted.")
    return db.execute("SELECT revision FROM queries WHERE id = ?", (query,)).fetchone()[0]

"""What a job hands back, and the folder that it writes to."""

import itertools
import json
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapefilter.errors import ShapefilterError
from shapefilter.storage.atomic import write_text
from shapefilter.storage.files import file_hash
from shapefilter.text import Table, csv_text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RECORD_NAME = ".shapefilter-outputs.json"
_RECORD_VERSION = 1


@dataclass(frozen=True)
class Result:
    """`str(result)` is what to print: the paragraphs and tables, then the files written."""

    blocks: Sequence[str | Table]
    files: Sequence[Path] = ()
    values: dict[str, Any] = field(default_factory=dict)  # For callers in Python.

    def __str__(self) -> str:
        parts = ["\n".join(map(printable, str(block).split("\n"))) for block in self.blocks]
        if self.files:
            parts.append("\n".join(f"Wrote {printable(path)}" for path in self.files))
        return "\n\n".join(parts)


class Output:
    """A folder for a job's files. Make it before the long work, so that a bad path fails early.

    A file is replaced only if it is just as an earlier run left it, which a record of checksums in
    its folder tells. Any other file stays, and the new one gets a numbered name and a warning.
    """

    def __init__(self, folder: str | os.PathLike) -> None:
        self.folder = Path(folder)
        self.files: list[Path] = []
        with _writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        if not os.access(self.folder, os.W_OK):
            raise ShapefilterError(f"Cannot write to {self.folder}: permission denied.")

    @contextmanager
    def file(self, name: str | os.PathLike) -> Iterator[Path]:
        """The path at which to write `name`. It joins `files` when the block ends."""
        wanted = self.folder / name
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
        with _writing(wanted):
            known = _read_record(wanted.parent)
            path = next(p for p in itertools.chain([wanted], numbered) if _replaceable(p, known))
            if path != wanted:
                warnings.warn(
                    f"{printable(wanted)} was not written by a pipeline, or has changed since, "
                    f"so it stays. The new file is {printable(path.name)}.",
                    stacklevel=3,
                )
            yield path
            checksums = _read_record(path.parent) | {path.name: file_hash(path)}
            record = {"version": _RECORD_VERSION, "sha256": checksums}
            write_text(path.parent / RECORD_NAME, json.dumps(record, indent=1))
        self.files.append(path)

    def text(self, name: str | os.PathLike, text: str) -> None:
        """Write UTF-8 text."""
        with self.file(name) as path:
            write_text(path, text)

    def table(self, name: str | os.PathLike, table: Table) -> None:
        """Write CSV, with numbers in full."""
        self.text(name, csv_text([table.columns, *table.rows]))

    def figure(self, name: str | os.PathLike, figure: "Figure") -> None:
        """Write a PNG, SVG or PDF file."""
        from shapefilter.report.figures import save_figure  # Matplotlib is slow to import.

        with self.file(name) as path:
            save_figure(figure, path)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ShapefilterError(f"Cannot write to {path}: {error.strerror or error}.") from error


def _replaceable(path: Path, checksums: dict[str, str]) -> bool:
    if not os.path.lexists(path):
        return True
    return path.name in checksums and path.is_file() and checksums[path.name] == file_hash(path)


def _read_record(folder: Path) -> dict[str, str]:
    """Without a readable record, no file counts as ours."""
    try:
        return dict(json.loads((folder / RECORD_NAME).read_bytes())["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}

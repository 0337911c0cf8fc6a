"""Text for terminals, spreadsheets and programs, in which users' text stays text."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
_SPELLED = re.compile(r"\\(?:[nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")


def printable(text: object) -> str:
    """Spell out control characters, which could otherwise drive the terminal or reorder a line."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in _UNPRINTABLE
        or unicodedata.bidirectional(letter) in _DIRECTION_CONTROLS
        else letter
        for letter in text
    )


def unspelled(text: str) -> str:
    """Undo `printable`. That leaves backslashes as they are, so the text may also mean itself."""
    return _SPELLED.sub(lambda match: match[0].encode().decode("unicode_escape"), text)


def spreadsheet_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV that is safe to open in a spreadsheet. Numbers stay numbers."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(spreadsheet_cell, row) for row in rows)
    return out.getvalue()


def json_text(
    columns: Sequence[str], rows: Iterable[Iterable[object]], indent: int | None = None
) -> str:
    """A JSON list with one object for each row."""
    return json.dumps([dict(zip(columns, row, strict=True)) for row in rows], indent=indent)


def folded(text: str) -> str:
    """Text without the differences that typing and file systems make: case, spacing, encoding."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def counted(count: int, noun: str) -> str:
    """As in "1 class" and "2,000 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers. Floats print with `digits` decimals, and None as nothing."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    digits: int = 3

    def __str__(self) -> str:
        """The title and an aligned Markdown table."""
        cells = [[self._cell(value) for value in row] for row in (self.columns, *self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells]
        return "\n".join([printable(self.title), "", *lines] if self.title else lines)

    def _cell(self, value: object) -> str:
        if isinstance(value, float):
            return f"{value:.{self.digits}f}"
        return "" if value is None else printable(value).replace("|", r"\|")

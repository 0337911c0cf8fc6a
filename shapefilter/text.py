"""Text for terminals and spreadsheets, in which users' text stays text."""

import csv
import io
import unicodedata
from collections.abc import Iterable

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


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


def counted(count: int, noun: str) -> str:
    """As in "1 class" and "2,000 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")

"""The cells of a CSV file as spreadsheets save it, and the numbers that they spell."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice

MAX_TEXT_BYTES = 512 << 20
_SEPARATORS = "\t;|, "  # in a tie the earlier wins: "1,5;2,5" is two numbers, not three
_SAMPLE_ROWS = 50
_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "-nan(ind)", "null", "?"}
_PLAIN = str.maketrans({"\N{MINUS SIGN}": "-", "\xa0": " ", "\u202f": " ", "\u2019": "'"})
_NUMBER = {
    decimal: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+)(?:[{decimal}][0-9]*)?"
        rf"|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )
    for decimal, group in (".,", ",.")
}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}

Row = tuple[int, list[str]]
"""A line number, counted from one, and that row's cells."""


def read_text(path: str | os.PathLike) -> str:
    """The text of a UTF-8 file of at most `MAX_TEXT_BYTES`."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise ShapefilterError(f"{path}: over the limit of {MAX_TEXT_BYTES >> 20} MiB")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ShapefilterError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ShapefilterError(
            f"{path}, line {line}: not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'."
        ) from error


def is_number(cell: str) -> bool:
    """Whether the cell spells a number with a decimal point or a decimal comma."""
    plain = cell.translate(_PLAIN)
    return any(pattern.fullmatch(plain) for pattern in _NUMBER.values())


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or says that it has no value."""
    return cell.casefold() in _MISSING


def read_rows(path: str | os.PathLike, *, points: bool = False) -> tuple[list[Row], str]:
    """The rows of a CSV file, all of one length, and its separator.

    Empty rows and columns, `#` comments and titles above the table are left out. In a table of
    `points`, each three empty columns side by side stay: they are a point that was never seen.
    """
    text = read_text(path)
    separator = max(_SEPARATORS, key=lambda candidate: _numbers_per_row(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            comment = raw and cells[0].startswith("# ") and not any(map(is_number, cells))
            if any(cells) and not comment:
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise ShapefilterError(f"{path}, line {reader.line_num}: {error}") from error
    if not rows:
        raise ShapefilterError(f"{path}: the file has no rows")
    return _rectangle(rows, path, points), separator


def _numbers_per_row(text: str, separator: str) -> float:
    """How many cells of a typical row are numbers, if `separator` parts them."""
    lines = (line for line in io.StringIO(text[: 1 << 22]) if line.strip(_SEPARATORS + "\n"))
    reader = csv.reader(islice(lines, _SAMPLE_ROWS), delimiter=separator, skipinitialspace=True)
    try:
        counts = [sum(is_number(cell.strip()) for cell in row) * (len(row) > 1) for row in reader]
    except csv.Error:
        return -1.0
    return float(np.median(counts)) if counts else 0.0


def _rectangle(rows: list[Row], path: str | os.PathLike, points: bool) -> list[Row]:
    """Drop titles and empty columns, and refuse a row with more or fewer cells than the rest."""
    used = [max(index for index, cell in enumerate(cells) if cell) + 1 for _, cells in rows]
    counts = Counter(used)
    width = max(counts, key=lambda size: (counts[size], size))
    start = 0
    while start < len(rows) - 1 and _is_title(rows[start][1], width):
        start += 1
    shortest = min(len(cells) for _, cells in rows[start:])
    width = max(width, shortest if points else min(used[start], shortest))
    for (line, cells), size in zip(rows[start:], used[start:], strict=True):
        if size > width or len(cells) < width:
            raise ShapefilterError(
                f"{path}, line {line}: {size} cells, where most rows have {width}"
            )
    rows = rows[start:]
    kept: list[int] = []
    for filled, group in groupby(range(width), lambda c: any(cells[c] for _, cells in rows)):
        run = list(group)
        kept += run if filled else run[: len(run) // 3 * 3 * points]
    return [(line, [cells[column] for column in kept]) for line, cells in rows]


def _is_title(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * len(filled) <= width and not any(map(is_number, filled))


def to_numbers(
    rows: Sequence[Row],
    names: Sequence[str],
    path: str | os.PathLike,
    separator: str,
    decimal: str | None = None,
) -> np.ndarray:
    """The finite numbers in `rows`, (rows, columns). `names` name the columns in messages.

    Without `decimal`, the decimal mark is the one under which every cell is a number.
    """
    if decimal is not None and decimal not in _NUMBER:
        raise unknown_choice("decimal mark", decimal, _NUMBER)
    if decimal == "." or (decimal is None and separator != ";"):
        try:
            values = np.array([cells for _, cells in rows], dtype=float)
        except ValueError:
            pass
        else:
            if np.isfinite(values).all() and not any("_" in "".join(c) for _, c in rows):
                return values
    readings = [_read_with(rows, mark) for mark in decimal or _NUMBER]
    best = max(readings, key=lambda values: np.isfinite(values).sum())
    faults, problem = ~np.isfinite(best), "is not a finite number"
    if not faults.any() and all(np.isfinite(values).all() for values in readings):
        faults = readings[0] != readings[-1]
        problem = "could hold a decimal mark or a thousands mark. Set decimal to '.' or ','"
    if faults.any():
        row, column = np.argwhere(faults)[0]
        line, cells = rows[row]
        what = f"{cells[column][:40]!r} {problem}" if cells[column] else "the cell is empty"
        if len(rows) > 1 and not any(is_number(cells[column]) for _, cells in rows):
            what += ". No row has a number there: remove the column, or name it as label or ignore"
        raise ShapefilterError(f"{path}, line {line}, column {names[column]}: {what}")
    return best


def _read_with(rows: Sequence[Row], decimal: str) -> np.ndarray:
    """The cells' values under one decimal mark; NaN where a cell is no number under it."""

    def value(cell: str) -> float:
        plain = cell.translate(_PLAIN)
        valid = _NUMBER[decimal].fullmatch(plain)
        return float(plain.translate(_TO_PYTHON[decimal])) if valid else np.nan

    return np.array([[value(cell) for cell in cells] for _, cells in rows])

"""Tables of vectors, one to a row, with an optional header and an optional label column."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.skeleton.cells import Row, is_missing, is_number, read_rows, to_numbers
from shapefilter.skeleton.spellings import one_spelling
from shapefilter.text import printable

_LABEL_NAMES = ("label", "class", "target")
_ROW_NAME = re.compile(r"|#|index|idx|row|row[ _]?(no|number)|no\.?|unnamed: \d+", re.IGNORECASE)
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uid|uuid)([\W_].*)?)|.*[a-z]I[dD]")
_COUNTER_ROWS = 10  # fewer rows may count up by chance


@dataclass(frozen=True)
class Table:
    """What `read_table` found."""

    features: np.ndarray
    """(rows, columns) finite floats."""
    labels: np.ndarray
    """(rows,) strings; empty when the table was read with `label=None`."""
    columns: tuple[str, ...]
    """The header's name for each feature; empty without a header."""
    lines: np.ndarray
    """(rows,) each row's line in the file, counted from one."""
    identifiers: tuple[str, ...] = ()
    """The names of the columns that were left out because they only identify a row."""


def read_table(
    path: str | os.PathLike,
    *,
    label: str | int | None = "auto",
    ignore: Sequence[str | int] = (),
    columns: Sequence[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a CSV file of numbers. A bad row raises `ShapefilterError` with its file and line.

    label: the label column, by name or by position (0 is the first, -1 the last). "auto" takes
        the column named label, class or target, else the only column of repeated words, else the
        last. None reads every column as a feature.
    ignore: columns to leave out. Identifiers, such as id, sample_id or index, always are.
    columns: if the file has a header, take only the features with these names, in this order.
    header: whether the first row holds names; None decides from the row.
    decimal: "." or ","; needed only where the numbers could be read either way.
    """
    rows, separator = read_rows(path)
    width = len(rows[0][1])
    names: list[str] = []
    if has_header(rows, label) if header is None else header:
        names = rows.pop(0)[1]
        rows = [(line, cells) for line, cells in rows if cells != names]
    if not rows:
        raise ShapefilterError(f"{path}: no rows of numbers")

    left_out = {_position(column, names, width, path) for column in ignore}
    identifiers = {c for c, name in enumerate(names) if _names_rows(name, c, rows)}
    labels: list[str] = []
    if label is not None:
        if label == "auto":
            open_columns = sorted(set(range(width)) - left_out - identifiers)
            label = _find_label(rows, names, open_columns or [0])
        position = _position(label, names, width, path)
        left_out.add(position)
        labels = _labels(rows, position, path)
    identifiers |= {column for column, name in enumerate(names) if _ID_NAME.fullmatch(name)}
    kept = sorted(set(range(width)) - left_out - identifiers)
    if names and columns:
        kept = [_position(name, names, width, path) for name in columns]
    if not kept:
        raise ShapefilterError(f"{path}: no columns of numbers")

    features = to_numbers(
        [(line, [cells[column] for column in kept]) for line, cells in rows],
        [repr(names[column]) if names else str(column + 1) for column in kept],
        path,
        separator,
        decimal,
    )
    if labels and len(rows) >= _COUNTER_ROWS:
        for column in np.compress((np.diff(features, axis=0) == 1).all(0), kept):
            message = (
                f"{path}: column {repr(names[column]) if names else column + 1} counts the rows, "
                f"and is used as a feature. If it is an identifier, set ignore to [{column}]."
            )
            warnings.warn(printable(message), stacklevel=2)
    return Table(
        features,
        np.array(labels, str),
        tuple(names[column] for column in kept) if names else (),
        np.array([line for line, _ in rows]),
        tuple(names[column] for column in sorted(identifiers - left_out - set(kept))),
    )


def _names_rows(name: str, column: int, rows: list[Row]) -> bool:
    """Whether a column is neither feature nor label, as class_id or a price index may be."""
    if name.casefold() == "id" or (column == 0 and name.casefold() in ("", "index", "unnamed: 0")):
        return True
    values = {cells[column] for _, cells in rows}
    if _ID_NAME.fullmatch(name):
        return 2 * len(values) > len(rows)
    distinct = len(values) == len(rows)
    return bool(_ROW_NAME.fullmatch(name)) and distinct and all(map(str.isdecimal, values))


def _is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_number(cell) or cell.casefold() in ("inf", "-inf"))


def has_header(rows: list[Row], label: str | int | None = None) -> bool:
    """A header has words above most of the numbers, names the label, or counts 0, 1, 2, ..."""
    first = rows[0][1]
    if (isinstance(label, str) and label != "auto") or len(rows) == 1:
        return len(rows) > 1 or not any(map(is_number, first))
    above = [name for name, cell in zip(first, rows[1][1], strict=True) if is_number(cell)]
    if not any(map(is_number, first)) and any(map(_is_word, above or first)):
        return True
    named = any(
        name.casefold() in _LABEL_NAMES and all(cells[column] != name for _, cells in rows[1:])
        for column, name in enumerate(first)
    )
    numbers = [name for name in first if is_number(name)]
    counts = len(numbers) > 2 and numbers == [str(count) for count in range(len(numbers))]
    fractions = not all(cell.isdigit() for cell in rows[1][1] if is_number(cell))
    return named or (counts and fractions) or 2 * sum(map(_is_word, above)) > len(above)


def _position(column: str | int, names: list[str], width: int, path: str | os.PathLike) -> int:
    if isinstance(column, int):
        if not -width <= column < width:
            raise ShapefilterError(f"{path}: no column at position {column}; it has {width}")
        return column % width
    known = [name.casefold() for name in names]
    if column.casefold() not in known:
        raise ShapefilterError(f"{path}: {unknown_choice('column', column, names)}")
    if known.count(column.casefold()) > 1:
        raise ShapefilterError(f"{path}: more than one column is named {column!r}")
    return known.index(column.casefold())


def _find_label(rows: list[Row], names: list[str], columns: list[int]) -> str | int:
    for name in _LABEL_NAMES:
        if name in map(str.casefold, names):
            return name
    values = {column: {cells[column] for _, cells in rows} for column in columns}
    worded = [c for c in columns if len(values[c]) < len(rows) and all(map(_is_word, values[c]))]
    return worded[0] if len(worded) == 1 else columns[-1]


def _labels(rows: list[Row], position: int, path: str | os.PathLike) -> list[str]:
    for line, cells in rows:
        if not cells[position]:
            raise ShapefilterError(f"{path}, line {line}: the label is empty")
    return one_spelling([cells[position] for _, cells in rows], path)

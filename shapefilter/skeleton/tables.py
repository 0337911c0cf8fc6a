"""Tables of vectors, one to a row, with an optional header and an optional label column."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.skeleton.cells import Row, is_number, read_rows, to_numbers
from shapefilter.text import folded

_LABEL_NAMES = ("label", "class", "target")
_ROW_NAMES = ("", "id", "index", "unnamed: 0")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "inf", "-inf"}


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
    ignore: columns to leave out. A first column named id or index, or unnamed, is always left out.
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
    if names and names[0].casefold() in _ROW_NAMES:
        left_out.add(0)
    labels: list[str] = []
    if label is not None:
        if label == "auto":
            label = _find_label(rows, names, [c for c in range(width) if c not in left_out] or [0])
        position = _position(label, names, width, path)
        left_out.add(position)
        labels = _labels(rows, position, path)
    kept = [column for column in range(width) if column not in left_out]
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
    found = tuple(names[column] for column in kept) if names else ()
    return Table(features, np.array(labels, str), found, np.array([line for line, _ in rows]))


def _is_word(cell: str) -> bool:
    return cell.casefold() not in _MISSING and not is_number(cell)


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
    counts = Counter(cells[position] for _, cells in rows)
    common = {word_key(label): label for label, count in counts.items() if count > 1}
    for line, cells in rows:
        label = cells[position]
        if not label:
            raise ShapefilterError(f"{path}, line {line}: the label is empty")
        if counts[label] == 1 and len(label) > 2 and (meant := common.get(word_key(label))):
            raise ShapefilterError(
                f"{path}, line {line}: the label {label!r} is spelled {meant!r} in other rows"
            )
    return [cells[position] for _, cells in rows]


def word_key(word: str) -> str:
    """The same for two spellings that differ only as typing makes them, a final stop included."""
    return folded(word).rstrip(".")

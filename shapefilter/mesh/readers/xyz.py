"""Points as text, one a line: `.xyz`, and `.pts` with or without Leica's lines of counts."""

import re

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.readers.scan import MARK_SIZE, unexpected
from shapefilter.mesh.readers.table import read_table
from shapefilter.mesh.source import Source, as_text

_LONGEST_HEADER = 1 << 16
_GAP = rb'[ \t,;"]'
_NUMBER = rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[ed][-+]?\d++)?|nan|inf)"
_ROW = re.compile(
    rb"(?i)(?<![^\r\n])~*+N(?:~++N){2,}+~*+(?=[\r\n#%/]|\Z)".replace(b"~", _GAP).replace(
        b"N", _NUMBER
    )
)
_COUNT = re.compile(rb"~*+(\d{1,18})~*+".replace(b"~", _GAP))


def read(data: bytearray, source: Source) -> np.ndarray:
    """Read from the first line of three or more numbers on. What precedes it is a header."""
    data = as_text(data)
    first = _ROW.search(bytes(data[:_LONGEST_HEADER]))
    if not first:
        raise RefusalError("it does not start with lines of numbers that each hold x, y and z")
    header = [line for line in bytes(data[: first.start()]).splitlines() if line.strip()]
    counts = [int(count[1]) for count in map(_COUNT.fullmatch, header[-1:]) if count]
    if len(data) > 6 * limits.POINTS.most:
        limits.POINTS.check(data.count(b"\n", first.end()) - 1)
    blanks = b';"' + b"," * _commas_separate(first[0])
    data = data.translate(bytes.maketrans(b"/%" + blanks, b"##" + b" " * len(blanks)))
    values, starts, stop = read_table(data, first.start())
    if stop < len(data) - MARK_SIZE:
        raise unexpected(data, stop, "a number")
    lengths = np.diff(starts)
    if counts:  # Each further scan has a count of its own.
        places = starts[:-1][lengths == 1]
        counts, lengths = [*counts, *values[places]], lengths[lengths > 1]
        values = np.delete(values, places) if len(places) else values
        if sum(counts) != len(lengths):
            raise RefusalError(
                f"it is truncated or damaged: it announces {sum(counts):,.0f} points, but has "
                f"{len(lengths):,}"
            )
    if not len(lengths) or lengths[0] < 3:
        raise RefusalError("its lines have under three numbers, if its commas are decimal")
    if (odd := lengths != lengths[0]).any():
        raise RefusalError(
            f"it is truncated or damaged: point {odd.argmax() + 1:,} has {lengths[odd][0]} "
            f"numbers, but the first has {lengths[0]}"
        )
    return _positions(values.reshape(len(lengths), -1), header)


def _commas_separate(row: bytes) -> bool:
    """Commas are decimal only between digits, in a row that something else divides."""
    is_divided = len(re.findall(rb"[^\s;]+", row)) >= 3
    return b"," in row and not (is_divided and b"." not in row and re.search(rb"\d,\d", row))


def _positions(table: np.ndarray, header: list[bytes]) -> np.ndarray:
    """The columns that a header names x, y and z, or else the first three after any row numbers."""
    for line in header:
        names = re.findall(rb"\w+", re.sub(rb"\[.*?\]|\(.*?\)", b"", line.lower()))
        if len(names) == table.shape[1] and {b"x", b"y", b"z"} <= set(names):
            return table[:, [names.index(name) for name in (b"x", b"y", b"z")]]
    is_numbered = table.shape[1] > 3 and (np.diff(table[:, 0]) == 1).all()
    return table[:, 1:4] if is_numbered else table[:, :3]

"""Lines of numbers, as in the body of an OFF or a text PLY file."""

from typing import NamedTuple

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.readers.scan import (
    HASH,
    MARK_SIZE,
    byte,
    ends_line,
    field,
    line_end,
    skip_blanks,
    terminated,
)


class Table(NamedTuple):
    """Line i, of those with numbers, holds `values[starts[i] : starts[i + 1]]`.

    `stop` is the position of the first word that is not a number, or else of the end of the text.
    """

    values: np.ndarray
    starts: np.ndarray
    stop: int


def read_table(data: bytearray, at: int) -> Table:
    """The numbers from position `at` on, without comments. Appends the end mark to `data`."""
    room = min((len(data) - at) // 2 + 1, limits.NUMBERS.most + 1)
    values, starts = np.empty(room), np.zeros(room + 1, np.int32)
    count, lines, stop = _scan(terminated(data), at, values, starts)
    limits.NUMBERS.check(count)
    return Table(values[:count], starts[: lines + 1], stop)


def numbers_in(data: bytearray) -> tuple[np.ndarray, bool]:
    """The numbers that `data` starts with, and whether they are all of it."""
    table = read_table(data, 0)
    return table.values.copy(), table.stop >= len(data) - MARK_SIZE


@compiled
def _scan(
    text: np.ndarray, at: int, values: np.ndarray, starts: np.ndarray
) -> tuple[int, int, int]:
    count = lines = 0
    size = len(text) - MARK_SIZE
    while at <= size:
        at = skip_blanks(text, at)
        if byte(text, at) == HASH:
            at = line_end(text, at)
        if ends_line(byte(text, at)):
            if count > starts[lines]:
                lines += 1
                starts[lines] = count
            at += 1
            continue
        value, end = field(text, at)
        if end == at or count == len(values):
            break
        values[count] = value
        count += 1
        at = end
    return count, lines, at

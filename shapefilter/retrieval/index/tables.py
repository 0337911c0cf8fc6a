"""Descriptions that stay on disk, and look like one array."""

import io
import mmap
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from shapefilter.kernels.dictionary import SIZE

MOMENTS = np.dtype(("<f4", 6))  # one shape's, as they are stored
IN_MEMORY = 4096  # rows
_AT_ONCE = 256


def mapped(file: IO[bytes], rows: int) -> np.ndarray:
    """The first rows of an open file, as a read-only (rows, SIZE) array that outlives the file."""
    if not rows:
        return np.empty((0, SIZE), np.int8)
    return np.memmap(file, np.int8, "r", shape=(rows, SIZE))


class Spool:
    """Collects up to `most` descriptions: in memory if they are few, or else in a nameless file."""

    def __init__(self, most: int) -> None:
        self.rows = 0
        self._file: IO[bytes] = io.BytesIO() if most <= IN_MEMORY else tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, values: np.ndarray) -> int:
        """Append one description or several, and return the row of the first."""
        first = self.rows
        self.rows += self._file.write(values.tobytes()) // SIZE
        return first

    def table(self) -> np.ndarray:
        """(rows, SIZE) all that was added."""
        if isinstance(self._file, io.BytesIO):
            return np.frombuffer(self._file.getvalue(), np.int8).reshape(-1, SIZE)
        self._file.flush()
        return mapped(self._file, self.rows)


class Descriptions:
    """A read-only (n, SIZE) array whose row i is row `rows[i]` of `tables` laid end to end.

    Indexing copies the rows asked for, and leaves none of a mapped table in the process's memory.
    """

    dtype, ndim = np.dtype(np.int8), 2

    def __init__(self, tables: Sequence[np.ndarray], rows: np.ndarray) -> None:
        self.tables, self.rows = [table for table in tables if len(table)], rows
        self.shape = (len(rows), SIZE)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> np.ndarray:
        rows = np.ravel(wanted := self.rows[which])
        values, first = np.empty((len(rows), SIZE), np.int8), 0
        for table in self.tables:
            here = np.flatnonzero((rows >= first) & (rows < first + len(table)))
            for start in range(0, len(here), _AT_ONCE):
                part = here[start : start + _AT_ONCE]
                values[part] = table[rows[part] - first]
                if isinstance(table.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
                    table.base.madvise(mmap.MADV_DONTNEED)
            first += len(table)
        return values.reshape(*np.shape(wanted), SIZE)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (row for block in blocks(self) for row in block)


def blocks(values: "np.ndarray | Descriptions") -> Iterator[np.ndarray]:
    """All the rows, a few at a time."""
    return (values[start : start + _AT_ONCE] for start in range(0, len(values), _AT_ONCE))

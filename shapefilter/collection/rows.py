"""Shapes' rows, which may stay on disk and look like one array."""

import hashlib
import io
import threading
import weakref
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from shapefilter.features.dictionary import SIZE

FINGERPRINT = np.dtype("S32")
MOMENTS = np.dtype(("<f4", 6))  # one shape's, as they are stored


def fingerprint(row: bytes | np.ndarray) -> bytes:
    """It is the row's checksum, and tells the same shape in any file or in memory."""
    return (
        hashlib.sha256(row.data if isinstance(row, np.ndarray) else row).hexdigest()[:32].encode()
    )


class RowFile:
    """An open file that threads can share. It closes once nothing refers to it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()
        weakref.finalize(self, file.close)

    def read(self, start: int, size: int) -> bytes:
        """Fewer bytes where the file is cut short."""
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def append(self, row: bytes) -> int:
        """Returns where the row starts."""
        with self._lock:
            start = self._file.seek(0, io.SEEK_END)
            self._file.write(row)
            return start


class Rows:
    """Row i has `spans[i]`: its place in `files`, its start and its size."""

    def __init__(self, files: Sequence[RowFile], spans: np.ndarray) -> None:
        self._files, self._spans = files, spans

    @classmethod
    def of(cls, rows: Sequence[bytes]) -> "Rows":
        """Held in memory."""
        sizes = np.array([len(row) for row in rows], np.int64)
        spans = np.column_stack([0 * sizes, sizes.cumsum() - sizes, sizes])
        return cls([RowFile(io.BytesIO(b"".join(rows)))], spans)

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, which: Any) -> np.ndarray:
        """Descriptions, indexed as in an (n, SIZE) int8 array."""
        spans = self._spans[which]
        values = np.empty((*spans.shape[:-1], SIZE), np.int8)
        rows, flat = values.reshape(-1, SIZE), spans.reshape(-1, 3).tolist()
        for row, (file, start, size) in zip(rows, flat, strict=True):
            row[:] = np.frombuffer(self._files[file].read(start, size), np.int8)
        return values

    def raw(self) -> list[bytes]:
        """Every row, as its feature source made it."""
        return [self._files[file].read(start, size) for file, start, size in self._spans.tolist()]

    def take(self, places: np.ndarray) -> "Rows":
        """Some of the rows, without reading them."""
        return Rows(self._files, self._spans[places])

"""Shapes' rows, which may stay on disk and look like one array."""

import hashlib
import io
import threading
import weakref
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import SIZE

FINGERPRINT = np.dtype("S32")
MOMENTS = np.dtype(("<f4", 6))  # one shape's, as they are stored
_CHECK = 8  # bytes of a fingerprint


def fingerprint(row: bytes | np.ndarray) -> bytes:
    """It is the row's checksum, and tells the same shape in any file or in memory."""
    return (
        hashlib.sha256(row.data if isinstance(row, np.ndarray) else row).hexdigest()[:32].encode()
    )


class RowFile:
    """An open file that threads can share. It closes once nothing refers to it."""

    def __init__(self, file: IO[bytes], name: str = "") -> None:
        self._file, self._lock, self.name = file, threading.Lock(), name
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
    """Row i has `spans[i]`: its place in `files`, its start, its size and its check or zero."""

    def __init__(self, files: Sequence[RowFile], spans: np.ndarray) -> None:
        self._files, self._spans = files, spans

    @classmethod
    def of(cls, rows: Sequence[bytes]) -> "Rows":
        """Held in memory."""
        sizes = np.array([len(row) for row in rows], np.int64)
        spans = np.column_stack([0 * sizes, sizes.cumsum() - sizes, sizes, 0 * sizes])
        return cls([RowFile(io.BytesIO(b"".join(rows)))], spans)

    @classmethod
    def checked(cls, files: Sequence[RowFile], spans: np.ndarray, prints: np.ndarray) -> "Rows":
        """With spans (n, 3). Descriptions are compared with their fingerprints as they are read."""
        return cls(files, np.c_[spans, prints.view("<i8")[:: FINGERPRINT.itemsize // _CHECK]])

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, which: Any) -> np.ndarray:
        """Descriptions, indexed as in an (n, SIZE) int8 array."""
        spans = self._spans[which]
        values = np.empty((*spans.shape[:-1], SIZE), np.int8)
        rows, flat = values.reshape(-1, SIZE), spans.reshape(-1, 4).tolist()
        for row, (file, start, size, check) in zip(rows, flat, strict=True):
            read = self._files[file].read(start, size)
            if check and fingerprint(read)[:_CHECK] != check.to_bytes(_CHECK, "little"):
                raise ShapefilterError("A row of the index is damaged. Run `shapefilter index`.")
            row[:] = np.frombuffer(read, np.int8)
        return values

    def raw(self) -> list[bytes]:
        """Every row, as its feature source made it."""
        return [self._files[file].read(at, size) for file, at, size, _ in self._spans.tolist()]

    def take(self, places: np.ndarray) -> "Rows":
        """Some of the rows, without reading them."""
        return Rows(self._files, self._spans.take(places, axis=0))

    def followed_by(self, other: "Rows") -> "Rows":
        """These and then the others, without reading them."""
        moved = other._spans + np.array([len(self._files), 0, 0, 0])
        return Rows([*self._files, *other._files], np.r_[self._spans, moved])

    def all_in(self, name: str) -> np.ndarray | None:
        """The spans with that file as the only one. None if some row lies elsewhere."""
        there = np.array([file.name == name for file in self._files])
        return self._spans * [0, 1, 1, 1] if there[self._spans[:, 0]].all() else None

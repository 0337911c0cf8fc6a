"""Search vectors at a byte an entry, so that a scan of a million reads only 256 MB."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.threads import in_threads

_SCALE = 256  # Hardly any entry of a unit vector passes a half.
_LARGEST = 32_767  # of a direction's entries; 256 products with bytes still fit in 32 bits
_AT_ONCE = 65_536


def pack(vectors: np.ndarray) -> np.ndarray:
    """From unit rows to `Packed.codes`."""
    return np.rint(_SCALE * vectors).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Packed:
    """It is indexed and multiplied like the (n, d) float32 array that it stands for."""

    codes: np.ndarray
    workers: int | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: Any) -> np.ndarray:
        return self.codes[which] * np.float32(1 / _SCALE)

    def __matmul__(self, direction: np.ndarray) -> np.ndarray:
        """(n,) in integers, so that no result depends on the row's place or the processor."""
        step = max(float(np.abs(direction).max()), 1e-30) / _LARGEST
        whole, products = np.rint(direction / step).astype(np.int16), np.empty(len(self), "f4")

        def scan(start: int) -> None:
            part = slice(start, start + _AT_ONCE)
            _products(self.codes[part], whole, np.float32(step / _SCALE), products[part])

        in_threads(scan, range(0, len(self), _AT_ONCE), self.workers)
        return products


SearchVectors = np.ndarray | Packed


@vectorised
def _products(codes: np.ndarray, direction: np.ndarray, scale: np.float32, out: np.ndarray) -> None:
    for row in range(len(codes)):
        total = np.int32(0)
        for k in range(len(direction)):
            total = np.int32(total + np.int32(codes[row, k]) * np.int32(direction[k]))
        out[row] = np.float32(total) * scale

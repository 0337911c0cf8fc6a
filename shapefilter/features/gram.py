"""The 216 exact Gram matrices of a set of shapes, which joblib caches a row at a time."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shapefilter.features.dictionary import ALGORITHM
from shapefilter.features.exact import raw_entries
from shapefilter.features.paths import Bag
from shapefilter.storage.cache import Cache, digest
from shapefilter.storage.memory import Arrays, remembered

_HELD_ENTRIES = 100_000  # of each kernel in memory, which is 86 MB for the 216


class ExactGrams:
    """`key` names the shapes' contents, in their order. Each kernel has a unit diagonal."""

    def __init__(self, key: str, bags: Sequence[Sequence[Bag]], cache: Cache) -> None:
        self._key, self._bags, self._cache = key, bags, cache
        own = [raw_entries(shape, shape) for shape in bags]
        self._lengths = np.sqrt(np.array(own))
        self.row = lru_cache(_HELD_ENTRIES // len(bags))(self._row)

    def _row(self, shape: int) -> np.ndarray:
        """(shapes, 216) one shape's kernel values with all."""
        key = digest(ALGORITHM, self._key, int(shape))
        raw = remembered(self._cache, _gram_row, key, shape=shape, bags=self._bags)["entries"]
        return raw / (self._lengths * self._lengths[shape])


def _gram_row(key: str, shape: int, bags: Sequence[Sequence[Bag]]) -> Arrays:
    pairs = (sorted((shape, other)) for other in range(len(bags)))  # one order, so one rounding
    return {"entries": np.array([raw_entries(bags[i], bags[j]) for i, j in pairs])}

"""A pool of candidates under a dictionary of kernels, and the two stages that prepare one."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.space import Space
from shapefilter.errors import unknown_choice
from shapefilter.features.dictionary import WHOLE_SHAPE_SIZES, Dictionary
from shapefilter.reeb import FUNCTIONS


@dataclass(frozen=True, eq=False)
class Pool:
    """All that queries share."""

    shapes: Shapes  # as they were given
    distinct: Shapes
    copies: np.ndarray  # each shape's place in `distinct`
    dictionary: Dictionary
    space: Space | None = None  # None before conditioning, and for the exact kernels
    _latest: dict[Any, Any] = field(default_factory=dict)

    def places_of(self, fingerprints: np.ndarray) -> np.ndarray:
        """Each one's place in `distinct`, or -1."""
        places = np.searchsorted(self.distinct.fingerprints, fingerprints)
        inside = places < len(self.distinct)
        inside[inside] = self.distinct.fingerprints[places[inside]] == fingerprints[inside]
        return np.where(inside, places, -1)

    def reuse(self, key: Any, compute: Any) -> Any:
        """`compute()`, unless the last query needed the same: a neighbour graph or Gram rows."""
        if (value := self._latest.get(key)) is None:
            self._latest.clear()
            value = self._latest[key] = compute()
        return value


@dataclass(kw_only=True, repr=False, eq=False)
class Kernels:
    """The second stage: 36 bag-of-paths kernels on each Reeb graph, and whole-shape ones.

    The paper's method has the first kind only.
    """

    reeb_graphs: tuple[str, ...] = FUNCTIONS
    whole_shape: tuple[str, ...] = tuple(WHOLE_SHAPE_SIZES)

    def __post_init__(self) -> None:
        for name in sorted(set(self.reeb_graphs) - set(FUNCTIONS)):
            raise unknown_choice("Reeb graph", name, FUNCTIONS)
        for name in sorted(set(self.whole_shape) - set(WHOLE_SHAPE_SIZES)):
            raise unknown_choice("whole-shape kernel", name, WHOLE_SHAPE_SIZES)

    def transform(self, X: Shapes) -> Pool:
        """Copies of a shape become one row and column of the Gram matrices."""
        groups = [*(f"{function} paths" for function in self.reeb_graphs), *self.whole_shape]
        distinct = X.distinct()
        copies = np.searchsorted(distinct.fingerprints, X.fingerprints)
        return Pool(X, distinct, copies, X.features.dictionary.only(groups))


@dataclass(kw_only=True, repr=False, eq=False)
class Conditioner:
    """The third stage: centre and whiten each kernel on the pool. The paper's method does not."""

    enabled: bool = True

    def transform(self, X: Pool) -> Pool:
        """The same pool with its `Space`."""
        if not X.dictionary.blocks:
            return X
        return replace(X, space=Space.fit(X.distinct, X.dictionary, self.enabled), _latest={})

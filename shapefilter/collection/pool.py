"""A pool of candidates under a dictionary of kernels, and the two stages that prepare one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.packed import SearchVectors
from shapefilter.collection.space import Space
from shapefilter.collection.vectors import Given, Vectors
from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.features.dictionary import NO_KERNELS, WHOLE_SHAPE_SIZES, Dictionary
from shapefilter.reeb import FUNCTIONS

if TYPE_CHECKING:
    from shapefilter.collection.sight import Sight


@dataclass(frozen=True, eq=False)
class Pool:
    """All that queries share."""

    shapes: Shapes  # as they were given
    distinct: Shapes
    copies: np.ndarray  # each shape's place in `distinct`
    dictionary: Dictionary
    space: Space | None = None  # None before conditioning, and without explicit geometry
    given: Given | None = None  # the user's own vectors
    model: str | None = None  # the vision model's name
    _latest: dict[Any, Any] = field(default_factory=dict, init=False)

    @cached_property
    def vectors(self) -> SearchVectors:
        """(distinct, d) the search vectors: geometry's, the user's, or both."""
        if self.given:
            return joined(self.space and self.space.vectors[:], self.given.vectors)
        if not self.space:
            raise ShapefilterError("The paper's method has no vectors.")
        return self.space.vectors

    def vectors_of(self, outside: Shapes) -> tuple[np.ndarray, np.ndarray | None]:
        """Search vectors for shapes that are not in the pool, and the user's part of them."""
        given = self.given.of(outside.sources) if self.given else None
        return joined(self.space and self.space.vectors_of(outside.rows[:]), given), given

    @cached_property
    def sight(self) -> "Sight":
        """The first use finds the model, which may mean downloading it."""
        from shapefilter.collection.sight import Eyes, Sight

        return Sight(self.distinct, Eyes(self.model, self.shapes.work))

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


def joined(first: Any, second: Any) -> np.ndarray:
    """Two sets of unit rows side by side, at unit length again. One of them may be None."""
    if first is None or second is None:
        return second if first is None else first
    return np.c_[first, second] * np.float32(0.5**0.5)


@dataclass(kw_only=True, repr=False, eq=False)
class Kernels:
    """The second stage: 36 bag-of-paths kernels on each Reeb graph, and whole-shape ones.

    The paper's method has the first kind only. A user's `vectors` replace them all, or join them
    `with_geometry`. `model` names the vision model, for queries that need one.
    """

    reeb_graphs: tuple[str, ...] = FUNCTIONS
    whole_shape: tuple[str, ...] = tuple(WHOLE_SHAPE_SIZES)
    vectors: Vectors | Path | None = None
    with_geometry: bool = False
    model: str | None = None

    def __post_init__(self) -> None:
        for name in sorted(set(self.reeb_graphs) - set(FUNCTIONS)):
            raise unknown_choice("Reeb graph", name, FUNCTIONS)
        for name in sorted(set(self.whole_shape) - set(WHOLE_SHAPE_SIZES)):
            raise unknown_choice("whole-shape kernel", name, WHOLE_SHAPE_SIZES)

    def transform(self, X: Shapes) -> Pool:
        """Copies of a shape become one row and column of the Gram matrices."""
        groups = [*(f"{function} paths" for function in self.reeb_graphs), *self.whole_shape]
        distinct, copies = X.distinct(), X.grouping[1]
        dictionary = X.features.dictionary.only(groups)
        if self.vectors is None:
            if self.with_geometry:
                raise ShapefilterError("Geometry is used anyway. Joining it needs your vectors.")
            return Pool(X, distinct, copies, dictionary, model=self.model)
        if not dictionary.blocks:
            raise ShapefilterError("Your own vectors need the default method, not the paper's.")
        table = self.vectors if isinstance(self.vectors, Vectors) else Vectors.read(self.vectors)
        dictionary = dictionary if self.with_geometry else NO_KERNELS
        return Pool(X, distinct, copies, dictionary, given=Given(table, distinct.sources))


@dataclass(kw_only=True, repr=False, eq=False)
class Conditioner:
    """The third stage: centre and whiten each kernel on the pool. The paper's method does not."""

    enabled: bool = True

    def transform(self, X: Pool) -> Pool:
        """The same pool with its `Space`."""
        if not X.dictionary.blocks:
            return X
        return replace(X, space=Space.fit(X.shapes, X.distinct, X.dictionary, self.enabled))

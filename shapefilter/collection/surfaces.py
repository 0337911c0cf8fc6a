"""The surfaces of described shapes, read when a comparison needs them."""

from collections import OrderedDict

import numpy as np

from shapefilter.collection.describing import KEY, Shapes
from shapefilter.collection.reading import identify
from shapefilter.collection.sources import object_of
from shapefilter.features.alignment import Surface
from shapefilter.features.matching import may_match, same_surface
from shapefilter.mesh import MeshError

MEMORY = 400_000_000  # bytes of surfaces, beyond the last two


class Surfaces:
    """Compares shapes by their places. One whose content is no longer as described matches none.

    Every hull's profile is kept, and as many of the latest surfaces as `MEMORY` allows.
    """

    def __init__(self, shapes: Shapes) -> None:
        self._shapes, self._bytes = shapes, 0
        self._profiles: dict[int, np.ndarray | None] = {}
        self._latest: OrderedDict[int, Surface] = OrderedDict()

    def may_match(self, first: int, second: int, tolerance: float) -> bool:
        """The quick test, which reads no mesh twice."""
        if self._twins(first, second):
            return True
        one, other = self._profile(first), self._profile(second)
        return one is not None and other is not None and may_match(one, other, tolerance)

    def match(self, first: int, second: int, tolerance: float) -> bool:
        """Whether they are one shape. `second` is not parsed if its bytes are those of `first`."""
        if self._twins(first, second):
            return self._profile(first) is not None and self._unchanged(second)
        fixed, moving = self._surface(first), self._surface(second)
        return bool(fixed and moving and same_surface(fixed, moving, tolerance))

    def forget(self, shape: int) -> None:
        """Make room: it will not be compared again."""
        self._profiles.pop(shape, None)
        if surface := self._latest.pop(shape, None):
            self._bytes -= surface.nbytes

    def _twins(self, first: int, second: int) -> bool:
        return self._shapes.keys[first] == self._shapes.keys[second]

    def _unchanged(self, shape: int) -> bool:
        key = identify(self._shapes.sources[shape], self._shapes.up).key
        return bool(np.array(key, KEY) == self._shapes.keys[shape])

    def _profile(self, shape: int) -> np.ndarray | None:
        if shape not in self._profiles:
            surface = self._surface(shape)
            self._profiles[shape] = surface.hull.profile if surface else None
        return self._profiles[shape]

    def _surface(self, shape: int) -> Surface | None:
        if shape not in self._latest:
            try:
                mesh = object_of(self._shapes.sources[shape], self._shapes.up)
            except MeshError:
                return None
            if not self._unchanged(shape):
                return None
            self._latest[shape] = Surface(mesh)
            self._bytes += self._latest[shape].nbytes
            while self._bytes > MEMORY and len(self._latest) > 2:
                self._bytes -= self._latest.popitem(last=False)[1].nbytes
        self._latest.move_to_end(shape)
        return self._latest[shape]

"""The surfaces of described shapes, read when a comparison needs them."""

from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from shapefilter.collection.describing import KEY, Shapes
from shapefilter.collection.reading import identify
from shapefilter.collection.sources import mesh_of
from shapefilter.features.alignment import Surface
from shapefilter.features.matching import may_match, same_surface
from shapefilter.mesh import MeshError
from shapefilter.mesh.subject import subject_of

MEMORY = 400_000_000  # bytes of surfaces, beyond those of the last two shapes
_OBJECT, _WHOLE = 0, -1


class _Hulls(NamedTuple):
    profiles: list[np.ndarray]  # of the object and then, if that is not all, of the whole mesh
    on_a_floor: bool


class Surfaces:
    """Compares shapes by their places. One whose content is no longer as described matches none.

    Objects are compared without their floors and specks. A copy that is turned or disturbed may
    keep a piece that its original loses, so the whole meshes get a try too, unless both are known
    to have a floor. Every hull's profile is kept, and as many surfaces as `MEMORY` allows.
    """

    def __init__(self, shapes: Shapes, tolerance: float) -> None:
        self._shapes, self._tolerance, self._bytes = shapes, tolerance, 0
        self._hulls: dict[int, _Hulls | None] = {}
        self._latest: OrderedDict[int, list[Surface]] = OrderedDict()

    def may_match(self, first: int, second: int) -> bool:
        """The quick test, which reads no mesh twice."""
        return self._twins(first, second) or bool(self._extents(first, second))

    def match(self, first: int, second: int) -> bool:
        """Whether they are one shape. Files with the same bytes are not parsed."""
        if self._twins(first, second):
            return self._unchanged(first) and self._unchanged(second)
        extents = self._extents(first, second)
        fixed, moving = self._surfaces(first), self._surfaces(second)
        return bool(fixed and moving) and any(
            same_surface(fixed[extent], moving[extent], self._tolerance) for extent in extents
        )

    def forget(self, shape: int) -> None:
        """Make room: it will not be compared again."""
        self._hulls.pop(shape, None)
        self._drop(shape)

    def _extents(self, first: int, second: int) -> list[int]:
        """Those of `_OBJECT` and `_WHOLE` in which their hulls agree."""
        for shape in (first, second):
            if shape not in self._hulls:
                self._surfaces(shape)
        one, other = self._hulls[first], self._hulls[second]
        if not (one and other):
            return []
        trimmed = max(len(one.profiles), len(other.profiles)) > 1
        wholes = trimmed and not (one.on_a_floor and other.on_a_floor)
        return [
            extent
            for extent in ((_OBJECT, _WHOLE) if wholes else (_OBJECT,))
            if may_match(one.profiles[extent], other.profiles[extent], self._tolerance)
        ]

    def _twins(self, first: int, second: int) -> bool:
        return bool(self._shapes.keys[first] == self._shapes.keys[second])

    def _unchanged(self, shape: int) -> bool:
        key = identify(self._shapes.sources[shape], self._shapes.up).key
        return bool(np.array(key, KEY) == self._shapes.keys[shape])

    def _surfaces(self, shape: int) -> list[Surface]:
        """In the order of `_Hulls.profiles`. There are none if the shape has changed or gone."""
        if shape not in self._latest:
            self._latest[shape] = self._read(shape)
            self._bytes += sum(surface.nbytes for surface in self._latest[shape])
            while self._bytes > MEMORY and len(self._latest) > 2:
                self._drop(next(iter(self._latest)))
        self._latest.move_to_end(shape)
        return self._latest[shape]

    def _read(self, shape: int) -> list[Surface]:
        self._hulls[shape] = None
        try:
            whole = mesh_of(self._shapes.sources[shape])
        except MeshError:
            return []
        if not self._unchanged(shape):
            return []
        subject = subject_of(whole, self._shapes.up)
        surfaces = [Surface(mesh) for mesh in dict.fromkeys([subject.mesh, whole])]
        self._hulls[shape] = _Hulls([s.hull.profile for s in surfaces], bool(subject.floor.any()))
        return surfaces

    def _drop(self, shape: int) -> None:
        self._bytes -= sum(surface.nbytes for surface in self._latest.pop(shape, []))

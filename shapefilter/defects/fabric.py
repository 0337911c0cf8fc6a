"""How a mesh is put together, and what can be seen of it from outside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapefilter.drawing.raster import depths
from shapefilter.mesh import Mesh
from shapefilter.mesh.sample import VIEWS
from shapefilter.mesh.sets import connected_parts

_PIXELS = 128
_SLACK = 2.0  # pixels behind the nearest surface, within which a point is seen
FINE = 0.06  # of the length; faces with shorter sides make a texture, and longer ones a form
_LEAFY = 0.2  # With this share of its sides open, a mesh is foliage and not a skin.
_EVEN = 2.2  # the long sides of its large faces over those of its small ones, at most


@dataclass(frozen=True, eq=False)
class Fabric:
    """A mesh that is centred, and scaled so that the longest side of its box is one."""

    vertices: np.ndarray
    faces: np.ndarray
    centre: np.ndarray  # in the file's units, as is the next
    length: float

    @classmethod
    def of(cls, mesh: Mesh) -> "Fabric":
        low, high = mesh.vertices.min(0), mesh.vertices.max(0)
        centre, length = (low + high) / 2, float((high - low).max())
        return cls((mesh.vertices - centre) / length, mesh.faces, centre, length)

    @cached_property
    def sides(self) -> np.ndarray:
        """(3m, 2) the ends of the sides of one face after another."""
        return self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)

    @cached_property
    def steps(self) -> np.ndarray:
        """(3m, 3) along each side."""
        return self.vertices.take(self.sides[:, 1], 0) - self.vertices.take(self.sides[:, 0], 0)

    @cached_property
    def lengths(self) -> np.ndarray:
        """(3m,) of the sides."""
        return norms(self.steps)

    @cached_property
    def longest(self) -> np.ndarray:
        """(m,) the length of each face's longest side."""
        return np.maximum(np.maximum(self.lengths[::3], self.lengths[1::3]), self.lengths[2::3])

    @cached_property
    def area_vectors(self) -> np.ndarray:
        """(m, 3) each face's area, along its normal."""
        return np.cross(self.steps[::3], self.steps[1::3]) / 2

    @cached_property
    def areas(self) -> np.ndarray:
        """(m,)"""
        return norms(self.area_vectors)

    @cached_property
    def middles(self) -> np.ndarray:
        """(m, 3)"""
        return self.vertices.take(self.faces.T, 0).mean(0)

    @cached_property
    def part(self) -> np.ndarray:
        """(n,) the number of each vertex's connected part."""
        return connected_parts(self.faces, len(self.vertices))[0]

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The sides (k,) of one face only, and the pairs (j, 2) that two faces share."""
        first, second = self.sides.T.astype(np.int64)
        keys = np.minimum(first, second) << 32 | np.maximum(first, second)
        order = keys.argsort()
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        uses = np.diff(starts, append=len(keys))
        return order[starts[uses == 1]], order[starts[uses == 2][:, None] + [0, 1]]

    @cached_property
    def grain(self) -> tuple[float, float]:
        """The longest side of a small face and of a large one, among those that cover the mesh."""
        order = self.longest.argsort()
        ends = self.areas[order].cumsum()
        small, large = self.longest[order[ends.searchsorted(ends[-1] * np.array([0.1, 0.98]))]]
        return float(small), float(large)

    @property
    def is_even(self) -> bool:
        """Whether its faces are small and alike, as a scan's or an isosurface's are.

        Such a mesh is meant to be one closed skin. An artist's need not be.
        """
        small, large = self.grain
        return large < min(FINE, _EVEN * small) and len(self.edges[0]) < _LEAFY * len(self.sides)

    @cached_property
    def shares(self) -> np.ndarray:
        """(m,) each face's share of the visible area."""
        areas = self.areas * np.where(self.seen(self.middles), 1, 1e-12)
        return areas / areas.sum()

    @cached_property
    def part_shares(self) -> np.ndarray:
        """The same for each connected part."""
        return np.bincount(self.part[self.faces[:, 0]], self.shares)

    def in_file(self, spots: np.ndarray) -> np.ndarray:
        """Balls (k, 4), each a centre and a radius, in the file's units."""
        return spots * self.length + [*self.centre, 0]

    def seen(self, points: np.ndarray) -> np.ndarray:
        """(k,) whether each point on the surface shows from two or more of 26 directions."""
        count = np.zeros(len(points), int)
        for camera, picture in self._depth_pictures:
            x, y, depth = camera @ points.T + _PIXELS / 2
            count += depth < picture[y.astype(int), x.astype(int)] + _SLACK
        return count >= 2

    @cached_property
    def _depth_pictures(self) -> list[tuple[np.ndarray, np.ndarray]]:
        zoom = 0.49 * _PIXELS / norms(self.vertices).max()
        return [
            (camera, depths(self.vertices @ camera.T + _PIXELS / 2, self.faces, _PIXELS))
            for camera in zoom * np.concatenate([VIEWS, -VIEWS]).astype(float)
        ]


def norms(vectors: np.ndarray) -> np.ndarray:
    """The lengths of rows."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def balls_around(points: np.ndarray, group: np.ndarray) -> np.ndarray:
    """(groups, 4) a centre and a radius for the points (n, 3) of each group, numbered from 0."""
    centres = np.column_stack([np.bincount(group, x) / np.bincount(group) for x in points.T])
    radii = np.zeros(len(centres))
    np.maximum.at(radii, group, norms(points - centres[group]))
    return np.column_stack([centres, radii])

"""Scenes: parts placed by nested transforms, each perhaps many times."""

from collections.abc import Sequence

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.corners import checked_corners, triangle_count
from shapefilter.mesh.model import Polygons


class Group:
    """Children under one 4 x 4 `matrix` that acts on column vectors.

    A group knows its size when expanded, so a scene past the limits is refused unexpanded.
    """

    def __init__(
        self, children: Sequence["Group | Polygons"], matrix: np.ndarray | None = None
    ) -> None:
        self.matrix = matrix
        self.groups = [c for c in children if isinstance(c, Group) and c.triangles]
        self.parts = [c for c in children if isinstance(c, Polygons) and len(c.corners)]
        self.depth: int = 1 + max((group.depth for group in self.groups), default=0)
        self.nodes: int = 1 + sum(group.nodes for group in self.groups)
        self.triangles: int = sum(group.triangles for group in self.groups)
        self.triangles += sum(map(triangle_count, self.parts))
        self.corners: int = sum(group.corners for group in self.groups)
        self.corners += sum(len(part.corners) for part in self.parts)
        limits.INSTANCES.check(self.nodes)
        limits.TRIANGLES.check(max(self.triangles, self.corners // 3))


def flatten(scene: Group) -> Polygons:
    """Every instance of every part, in the scene's coordinates."""
    vertices, corners, sizes = [np.empty((0, 3))], [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    count = 0
    for part, matrices in _placements(scene):
        points, indices = part.vertices, checked_corners(part.corners, len(part.vertices))
        if len(points) > len(indices):  # a small part of a large shared list of points
            points, indices = points[indices], np.arange(len(indices), dtype=np.int32)
        moved = points @ matrices[:, :3, :3].transpose(0, 2, 1)
        moved += matrices[:, None, :3, 3]
        vertices.append(moved.reshape(-1, 3))
        firsts = count + len(points) * np.arange(len(matrices), dtype=np.int32)
        corners.append((firsts[:, None] + indices).ravel())
        own = np.full(len(indices) // 3, 3, np.int32) if part.sizes is None else part.sizes
        sizes.append(np.tile(own, len(matrices)))
        count += len(vertices[-1])
    return Polygons(np.concatenate(vertices), np.concatenate(corners), np.concatenate(sizes))


def _placements(scene: Group) -> list[tuple[Polygons, np.ndarray]]:
    """Each part with its (k, 4, 4) matrices. A group is visited once, after all its parents."""
    waiting = {scene.depth: {scene: [np.eye(4)[None]]}}
    parts: dict[int, tuple[Polygons, list[np.ndarray]]] = {}
    for depth in range(scene.depth, 0, -1):
        for group, arrivals in waiting.pop(depth).items():
            matrices = np.concatenate(arrivals)
            if group.matrix is not None:
                matrices = matrices @ group.matrix
            for child in group.groups:
                waiting.setdefault(child.depth, {}).setdefault(child, []).append(matrices)
            for part in group.parts:
                parts.setdefault(id(part), (part, []))[1].append(matrices)
    return [(part, np.concatenate(arrivals)) for part, arrivals in parts.values()]


def affine(linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The 4 x 4 matrix that applies a 3 x 3 one and then a shift."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, shift
    return matrix


def rotation(x: float, y: float, z: float, w: float) -> np.ndarray:
    """The 3 x 3 matrix of a quaternion of any length. Zero means no rotation."""
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 / (x * x + y * y + z * z + w * w or 1) * (w * cross + cross @ cross)

"""Scenes: parts placed by nested transforms, each perhaps many times."""

from collections.abc import Sequence

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.corners import triangle_count
from shapefilter.mesh.model import Polygons

_IDENTITY = np.eye(3)
_CROSS = np.cross(_IDENTITY, _IDENTITY[:, None]).reshape(3, 9)  # v @ _CROSS is the matrix of v x


class Group:
    """Children under a 4 x 4 `matrix` that acts on column vectors, or under each of a stack.

    A group knows its size when expanded, so a scene past the limits is refused unexpanded.
    """

    def __init__(
        self, children: Sequence["Group | Polygons"], matrix: np.ndarray | None = None
    ) -> None:
        self.matrices = None if matrix is None else matrix.reshape(-1, 4, 4)
        copies = 1 if self.matrices is None else len(self.matrices)
        self.groups = [c for c in children if isinstance(c, Group) and c.triangles]
        self.parts = [c for c in children if isinstance(c, Polygons) and len(c.corners)]
        self.depth: int = 1 + max((group.depth for group in self.groups), default=0)
        self.nodes: int = copies * (1 + sum(group.nodes for group in self.groups))
        own = sum(map(triangle_count, self.parts))
        self.triangles: int = copies * (own + sum(group.triangles for group in self.groups))
        limits.INSTANCES.check(self.nodes)
        limits.TRIANGLES.check(self.triangles)


def placements(scene: Group) -> list[tuple[Polygons, np.ndarray]]:
    """Each part with its (k, 4, 4) matrices. A group is visited once, after all its parents."""
    waiting = {scene.depth: {scene: [np.eye(4)[None]]}}
    parts: dict[int, tuple[Polygons, list[np.ndarray]]] = {}
    for depth in range(scene.depth, 0, -1):
        for group, arrivals in waiting.pop(depth).items():
            matrices = np.concatenate(arrivals)
            if group.matrices is not None:
                matrices = (matrices[:, None] @ group.matrices).reshape(-1, 4, 4)
            for child in group.groups:
                waiting.setdefault(child.depth, {}).setdefault(child, []).append(matrices)
            for part in group.parts:
                parts.setdefault(id(part), (part, []))[1].append(matrices)
    return [(part, np.concatenate(arrivals)) for part, arrivals in parts.values()]


def point_part(points: np.ndarray) -> Polygons:
    """(n, 3) points as a part for `placed_points`. The limits count each as a triangle."""
    return Polygons(points, np.broadcast_to(0, 3 * len(points)))


def placed_points(scene: Group) -> np.ndarray:
    """The vertices of every instance of every part, in the scene's coordinates."""
    moved = [
        (part.vertices @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3])
        for part, matrices in placements(scene)
    ]
    return np.concatenate([points.reshape(-1, 3) for points in moved])


def affine(linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The (..., 4, 4) matrices that apply (..., 3, 3) ones and then (..., 3) shifts."""
    matrix = np.zeros((*linear.shape[:-2], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = linear, shift, 1
    return matrix


def rotation(quaternion: np.ndarray) -> np.ndarray:
    """The (..., 3, 3) matrices of (..., 4) quaternions x, y, z, w. Zero means no rotation."""
    cross = (quaternion[..., :3] @ _CROSS).reshape(*quaternion.shape[:-1], 3, 3)
    size = np.maximum((quaternion * quaternion).sum(axis=-1), 1e-300)[..., None, None]
    return _IDENTITY + 2 * (quaternion[..., 3, None, None] * cross + cross @ cross) / size

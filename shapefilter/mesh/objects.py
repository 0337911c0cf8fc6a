"""Polygons from meshes that are already in memory."""

from typing import Any

import numpy as np

from shapefilter.mesh.assemble import flatten
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.scene import Group


def polygons_of(obj: Any) -> Polygons:
    """Take apart a mesh object, a trimesh scene or a pair (vertices, faces)."""
    if hasattr(obj, "geometry") and hasattr(obj, "graph"):
        return _scene(obj)
    if hasattr(obj, "vertices"):
        obj = obj.vertices, getattr(obj, "faces", [])
    if not isinstance(obj, tuple | list) or len(obj) != 2:
        raise RefusalError("expected a Mesh, a trimesh mesh or scene, or a pair (vertices, faces)")
    try:
        vertices = _numbers(obj[0])
        corners, sizes = _faces(obj[1])
    except (TypeError, ValueError, OverflowError) as error:
        raise RefusalError(f"vertices and faces must be tables of numbers ({error})") from error
    if vertices.size and (vertices.ndim != 2 or vertices.shape[1] != 3):
        raise RefusalError(f"vertices must have the shape (n, 3), not {vertices.shape}")
    return Polygons(vertices.reshape(-1, 3), corners, sizes)


def _scene(scene: Any) -> Polygons:
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    parts = {
        name: polygons_of(geometry)
        for name, geometry in scene.geometry.items()
        if hasattr(geometry, "faces")
    }
    return flatten(Group([Group([parts[name]], at) for at, name in placed if name in parts]))


def _numbers(values: Any) -> np.ndarray:
    if hasattr(values, "detach"):  # a torch tensor, perhaps on a GPU or in a type NumPy lacks
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    array = np.asarray(values)
    if array.dtype.kind not in "iufO":
        raise TypeError(f"found {array.dtype}")
    return array.astype(np.float64) if array.dtype == object else array


def _faces(faces: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The corners and sizes of a table of faces, or of rows that differ in length."""
    if isinstance(faces, tuple | list) or getattr(faces, "dtype", None) == np.dtype(object):
        sizes = np.array([len(face) for face in faces], np.int32)
        if len(np.unique(sizes)) > 1:
            return _numbers([corner for face in faces for corner in face]), sizes
        faces = list(faces)
    table = _numbers(faces)
    if table.size and (table.ndim != 2 or table.shape[1] < 3):
        raise RefusalError(f"faces must have the shape (m, 3) or wider, not {table.shape}")
    if not table.size or table.shape[1] == 3:
        return table.ravel(), None
    return table.ravel(), np.full(len(table), table.shape[1], np.int32)

"""Polygons or points from shapes that are already in memory."""

from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

from shapefilter.mesh.layouts import positions
from shapefilter.mesh.limits import FEWEST_POINTS
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.scene import Group, placed_points, point_part

_POINT_ATTRIBUTES = ("vertices", "points", "coords")  # of trimesh, Open3D and Point-E
_UNIT_TOLERANCE = 0.05


def points_of(obj: Any) -> np.ndarray | None:
    """The (n, 3) points of an object that is a cloud. A mesh that lacks its faces is none."""
    if _is_scene(obj):
        if any(hasattr(geometry, "faces") for geometry in obj.geometry.values()):
            return None
        clouds = {name: points_of(geometry) for name, geometry in obj.geometry.items()}
        scene = _placed(obj, {name: point_part(p) for name, p in clouds.items() if p is not None})
        return placed_points(scene) if scene.triangles else None
    if any(kind.__name__ == "PointCloud" for kind in type(obj).__mro__):
        obj = next((getattr(obj, name) for name in _POINT_ATTRIBUTES if hasattr(obj, name)), obj)
    elif _has_normals(obj):
        obj = obj[0]
    elif _depth(obj) < 2 or _is_pair(obj):
        return None
    try:
        return positions(as_numbers(obj))
    except (TypeError, ValueError, OverflowError) as error:
        raise RefusalError(f"points must be a table of numbers ({error})") from error


def is_one_shape(obj: Any) -> bool:
    """Whether an array or a sequence is a cloud or a pair (vertices, faces), not several shapes."""
    if not _is_pair(obj):
        return _depth(obj) == 2
    first, second = obj[:2]
    if _depth(first) != 2:
        return False
    if _depth(second) == 2:
        return _has_normals(obj) or not (_has_coordinates(first) and _has_coordinates(second))
    return second is None or _depth(second) == 1


def _depth(obj: Any) -> int:
    """The dimensions of an array, a tensor or nested lists of numbers. Anything else has -1."""
    if isinstance(obj, str | bytes) or hasattr(obj, "vertices") or hasattr(obj, "_fields"):
        return -1
    if hasattr(obj, "ndim") and getattr(getattr(obj, "dtype", None), "kind", "f") in "iuf":
        return int(obj.ndim)
    try:
        inner = _depth(obj[0]) if len(obj) else 0
    except (TypeError, LookupError):
        return 0 if isinstance(obj, Number) else -1
    return inner + (inner >= 0)


def _is_pair(obj: Any) -> bool:
    """A longer tuple counts too, so that (vertices, faces, normals) is not three clouds."""
    is_short = isinstance(obj, tuple | list) and len(obj) == 2
    return (is_short or (isinstance(obj, tuple) and len(obj) > 2)) and _depth(obj[0]) != 1


def _has_normals(obj: Any) -> bool:
    """Only a tuple may, since the second of a list of clouds may well be the unit sphere."""
    if not (isinstance(obj, tuple) and len(obj) > 1 and _depth(obj[0]) == _depth(obj[1]) == 2):
        return False
    is_unit = np.abs(np.linalg.norm(_some_rows(obj[1]), axis=1) - 1) < _UNIT_TOLERANCE
    return len(obj[0]) == len(obj[1]) and 2 * int(is_unit.sum()) > len(is_unit)


def _has_coordinates(table: Any) -> bool:
    """Whether too many of its numbers are no indices for it to be faces with a fault."""
    rows = _some_rows(table)
    return int(np.count_nonzero((rows != np.floor(rows)) | (rows < -1))) > rows.size / 10


def _some_rows(table: Any) -> np.ndarray:
    """Finite ones from all over a table, or none if it is ragged or too small for a cloud."""
    with suppress(TypeError, ValueError, OverflowError, LookupError):
        if max(len(table), len(table[0])) >= FEWEST_POINTS:
            rows = as_numbers(table[:: 1 + len(table) // FEWEST_POINTS]).astype(np.float64)
            return rows[np.isfinite(rows).all(axis=1)]
    return np.empty((0, 3))


def polygons_of(obj: Any) -> Polygons:
    """Take apart a mesh object, a trimesh scene or a pair (vertices, faces)."""
    if _is_scene(obj):
        from shapefilter.mesh.assemble import flatten

        meshes = {name: each for name, each in obj.geometry.items() if hasattr(each, "faces")}
        return flatten(_placed(obj, {name: polygons_of(mesh) for name, mesh in meshes.items()}))
    if hasattr(obj, "vertices"):
        obj = obj.vertices, getattr(obj, "faces", [])
    if not isinstance(obj, tuple | list) or len(obj) != 2:
        raise RefusalError(
            "expected a Mesh, a trimesh mesh or scene, a pair (vertices, faces), or (n, 3) points"
        )
    try:
        vertices = as_numbers(obj[0])
        corners, sizes = _faces(obj[1])
    except (TypeError, ValueError, OverflowError) as error:
        raise RefusalError(f"vertices and faces must be tables of numbers ({error})") from error
    if vertices.size and (vertices.ndim != 2 or vertices.shape[1] != 3):
        raise RefusalError(f"vertices must have the shape (n, 3), not {vertices.shape}")
    return Polygons(vertices.reshape(-1, 3), corners, sizes)


def _is_scene(obj: Any) -> bool:
    return hasattr(obj, "geometry") and hasattr(obj, "graph")


def _placed(scene: Any, parts: dict[str, Polygons]) -> Group:
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    return Group([Group([parts[name]], at) for at, name in placed if name in parts])


def as_numbers(values: Any) -> np.ndarray:
    """An array of real numbers, or else `TypeError` or `ValueError`."""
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
            return as_numbers([corner for face in faces for corner in face]), sizes
        faces = list(faces)
    table = as_numbers(faces)
    if table.size and (table.ndim != 2 or table.shape[1] < 3):
        raise RefusalError(f"faces must have the shape (m, 3) or wider, not {table.shape}")
    if not table.size or table.shape[1] == 3:
        return table.ravel(), None
    return table.ravel(), np.full(len(table), table.shape[1], np.int32)

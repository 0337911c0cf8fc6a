"""Fewer faces, by vertex clustering (Rossignac and Borrel 1993)."""

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.mesh.load import as_mesh
from shapefilter.mesh.model import Mesh, MeshError

_BITS = 21  # for each axis in a cell's number
_FINEST, _TRIALS = 2.0 ** (1 - _BITS), 8
_ENOUGH = 0.7  # of the faces allowed


def coarsen(mesh: Mesh, max_faces: int) -> Mesh:
    """At most `max_faces` faces, in the same units. A mesh within that is returned as it is.

    The vertices in each cell of a grid merge at their mean, so parts thinner than a cell flatten
    or vanish. If no grid leaves a surface, the largest faces are kept.
    """
    if max_faces < 1:
        raise ShapefilterError(f"max_faces must be 1 or more, not {max_faces}.")
    if len(mesh.faces) <= max_faces:
        return mesh
    unit = mesh.vertices - mesh.vertices.min(0)
    unit /= unit.max()
    step = -(-len(mesh.faces) // 20_000)
    cell = np.sqrt(_doubled_areas(unit, mesh.faces[::step]).sum() * step / max_faces)
    best, too_fine, too_coarse = None, 0.0, np.inf
    for _ in range(_TRIALS):
        trial = _clustered(mesh, unit / max(cell, _FINEST))
        count = 0 if trial is None else len(trial.faces)
        if count > max_faces:
            too_fine = cell
        else:
            too_coarse = cell
            if count > (0 if best is None else len(best.faces)):
                best = trial
            if count >= _ENOUGH * max_faces:
                break
        cell *= np.clip((count / (0.85 * max_faces)) ** 0.7, 0.25, 4)
        if not too_fine < cell < too_coarse:
            cell = (too_fine + too_coarse) / 2
    if best is None:
        largest = np.argsort(-_doubled_areas(unit, mesh.faces), kind="stable")[:max_faces]
        return as_mesh((mesh.vertices, mesh.faces[np.sort(largest)]))
    return best


def _doubled_areas(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1)


def _clustered(mesh: Mesh, in_cells: np.ndarray) -> Mesh | None:
    """Merge by the vertices' positions (n, 3) in units of a cell. None if no area is left."""
    x, y, z = in_cells.astype(np.int64).T
    _, cluster, sizes = np.unique(
        (x << 2 * _BITS) | (y << _BITS) | z, return_inverse=True, return_counts=True
    )
    means = np.column_stack([np.bincount(cluster, axis) / sizes for axis in mesh.vertices.T])
    try:
        return as_mesh((means, cluster.astype(np.int32).take(mesh.faces)))
    except MeshError:
        return None

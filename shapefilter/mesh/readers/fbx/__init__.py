"""FBX 7, binary or text. Skinned meshes are in their bind pose.

assimp works out the scene, from a copy in which each mesh is one numbered triangle. The meshes
themselves are just two arrays, and are taken as they are. Given those, assimp would lose parts of
concave faces, and its binding would fail on loose edges and on names that are not UTF-8.
"""

import numpy as np

from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.assimp import joined, read_scene
from shapefilter.mesh.readers.fbx import binary, text
from shapefilter.mesh.source import Source

_OLDEST = 7100
_SURFACES = {b"Nurb", b"Nurbs", b"NurbsSurface", b"Patch", b"TrimNurbsSurface"}


def read(data: bytearray, source: Source) -> Polygons:
    """Read every mesh of the scene, in centimetres."""
    form = binary if data.startswith(binary.MAGIC) else text
    if 0 < form.version(data) < _OLDEST:
        raise RefusalError("FBX from before 2011 is not read. Export it in a later version")
    outline, geometries = form.take_geometries(data)
    if any(kind in _SURFACES for kind, _, _ in geometries):
        raise RefusalError("it has a NURBS surface or a patch, which is not read. Export polygons")
    meshes = {i: _polygons(*arrays) for i, (_, *arrays) in enumerate(geometries)}
    try:
        scene = read_scene(outline, ".fbx", {})
        return joined([(meshes[int(name)], matrices) for name, _, matrices in scene])
    except (KeyError, ValueError):
        raise RefusalError("it is damaged: one of its meshes is not laid out as in FBX") from None


def texture_links(data: bytearray) -> list[bytes]:
    """The names of the picture files that it uses."""
    return (binary if data.startswith(binary.MAGIC) else text).texture_links(data)


def _polygons(coordinates: np.ndarray, indices: np.ndarray) -> Polygons:
    """A face's last index is stored as its complement."""
    if len(coordinates) % 3 or (len(indices) and indices[-1] >= 0):
        raise RefusalError("it is damaged: a mesh has an incomplete vertex or face")
    is_last = indices < 0
    sizes = np.diff(np.flatnonzero(is_last), prepend=-1).astype(np.int32)
    corners = np.where(is_last, -1 - indices, indices)
    return Polygons(coordinates.reshape(-1, 3), corners, None if (sizes == 3).all() else sizes)

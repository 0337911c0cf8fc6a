"""Scenes that assimp reads for us: FBX and DAE. Neither of its importers opens another file."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapefilter.mesh.isolation import isolated
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.scene import Group

# How game engines name what is not the visible surface.
_COLLIDER = re.compile(r"U(BX|CP|CX|SP)_")
_LEVEL_OF_DETAIL = re.compile(r"(?i)(.*?)(?<![a-z])LOD_?(\d{1,2})")


class Binding(NamedTuple):
    """A skinned mesh lies under `matrix`, in the frame of the node named `joint`, or its own."""

    joint: str | None
    matrix: np.ndarray


class Placed(NamedTuple):
    """A mesh's triangles, and its (k, 4, 4) matrices. Each face had vertices of its own."""

    name: str
    triangles: Polygons
    matrices: np.ndarray


def read_scene(data: bytes | bytearray, ending: str, bindings: dict[str, Binding]) -> list[Placed]:
    """Every mesh that is shown, with Y up. `bindings` go by the meshes' names.

    The binding takes only a path. Its `ending` keeps assimp from guessing a format that has links.
    """
    handle, path = tempfile.mkstemp(ending, "shapefilter-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        return isolated(_import, path, bindings, work=len(data))
    finally:
        Path(path).unlink()


def joined(parts: Iterable[tuple[Polygons, np.ndarray]]) -> Polygons:
    """Each part under each of its matrices, if that is within the limits."""
    from shapefilter.mesh.assemble import flatten  # The child has no need of Numba.

    return flatten(Group([Group([part], matrices) for part, matrices in parts]))


def _import(path: str, bindings: dict[str, Binding]) -> list[Placed]:
    import assimp_py

    try:
        scene = assimp_py.import_file(path, assimp_py.Process_Triangulate)
    except (RuntimeError, ValueError) as error:
        # A scene with no mesh fails with the words of the last failure, so make those known.
        with suppress(RuntimeError):
            assimp_py.import_file(os.devnull, 0)
        problem = str(error).partition(f"{path}': ")[2]
        if "bad_alloc" in problem:
            raise MemoryError from None
        if "assumes triangulated" in str(error):
            raise RefusalError("it has a face of under three corners") from None
        if isinstance(error, RuntimeError) and (not problem or f'"{os.devnull}"' in problem):
            raise RefusalError("it has no faces") from None
        raise RefusalError(f"it is truncated or damaged ({problem or error!s:.200})") from None
    uses = _uses(scene, bindings, _shown) or _uses(scene, bindings, list)
    meshes = scene.meshes
    return [Placed(meshes[i].name, _triangles(meshes[i]), np.array(uses[i])) for i in uses]


def _triangles(mesh: Any) -> Polygons:
    """The views end with their mesh, so they are copied."""
    vertices = np.array(mesh.vertices or (), np.float32).reshape(-1, 3)
    return Polygons(vertices, np.array(mesh.indices or (), np.uint32).view(np.int32))


def _uses(
    scene: Any, bindings: dict[str, Binding], choose: Callable[[list], list]
) -> dict[int, list[np.ndarray]]:
    """The matrices of each mesh, under the children that are chosen."""
    worlds: dict[str | None, np.ndarray] = {}
    uses: dict[int, list[np.ndarray]] = {}
    waiting = [(scene.root_node, np.eye(4))]
    while waiting:
        node, above = waiting.pop()
        worlds[node.name] = world = above @ node.transformation
        for index in node.mesh_indices:
            uses.setdefault(index, []).append(world)
        waiting += [(child, world) for child in reversed(choose(node.children))]
    for index, each in uses.items():
        if skin := bindings.get(scene.meshes[index].name):
            each[:] = [worlds.get(skin.joint, own) @ skin.matrix for own in each]
    return uses


def _shown(nodes: list) -> list:
    """Of siblings such as rock_LOD0, rock_LOD1 and UCX_rock, the first."""
    names = [node.name.partition("_$AssimpFbx$_")[0] for node in nodes]
    levels = [_LEVEL_OF_DETAIL.fullmatch(name) for name in names]
    finest = {level[1] for level in levels if level and not int(level[2])}
    return [
        node
        for node, name, level in zip(nodes, names, levels, strict=True)
        if not _COLLIDER.match(name) and not (level and int(level[2]) and level[1] in finest)
    ]

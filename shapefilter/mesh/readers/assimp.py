"""Scenes that assimp reads for us: FBX and DAE. Neither of its importers opens another file."""

import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.isolation import isolated
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.scene import Group, Placement, placements

# How game engines name what is not the visible surface.
_COLLIDER = re.compile(r"U(BX|CP|CX|SP)_")
_LEVEL_OF_DETAIL = re.compile(r"(?i)(.*?)(?<![a-z])LOD_?(\d{1,2})")


class Binding(NamedTuple):
    """A skinned mesh lies under `matrix`, in the frame of the node named `joint`, or its own."""

    joint: str | None
    matrix: np.ndarray


def read_scene(
    data: bytes | bytearray, ending: str, work: int, bindings: dict[str, Binding]
) -> Polygons:
    """Every mesh in its place, with Y up. `bindings` go by the meshes' names.

    The binding takes only a path. Its `ending` keeps assimp from guessing a format that has links.
    """
    from shapefilter.mesh.assemble import assemble  # The child has no need of Numba.

    handle, path = tempfile.mkstemp(ending, "shapefilter-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        return assemble(isolated(_import, path, bindings, work=work))
    finally:
        Path(path).unlink()


def _import(path: str, bindings: dict[str, Binding]) -> list[Placement]:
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
            raise RefusalError("it has loose edges or points. Export it without them") from None
        if isinstance(error, RuntimeError) and (not problem or f'"{os.devnull}"' in problem):
            raise RefusalError("it has no faces") from None
        raise RefusalError(f"it is truncated or damaged ({problem or error!s:.200})") from None
    return placements(_Scene(scene, bindings).group())


class _Scene:
    def __init__(self, scene: Any, bindings: dict[str, Binding]) -> None:
        self._root, self._bindings = scene.root_node, bindings
        self._names = [mesh.name for mesh in scene.meshes]
        self._parts = [
            # The views end with their mesh, so they are copied.
            Polygons(np.array(m.vertices).reshape(-1, 3), np.array(m.indices).view(np.int32))
            if m.num_indices
            else Group([])
            for m in scene.meshes
        ]

    def group(self) -> Group:
        """Without colliders and coarser levels of detail, unless there is nothing else."""
        drawn = self._drawn(_shown)
        return drawn if drawn.triangles else self._drawn(list)

    def _drawn(self, choose: Callable[[list], list]) -> Group:
        worlds: dict[str | None, np.ndarray] = {}
        uses: list[tuple[int, np.ndarray]] = []
        waiting = [(self._root, np.eye(4))]
        while waiting:
            node, above = waiting.pop()
            worlds[node.name] = world = above @ node.transformation
            uses += [(index, world) for index in node.mesh_indices]
            waiting += [(child, world) for child in reversed(choose(node.children))]
        limits.INSTANCES.check(len(uses))
        matrices: dict[int, list[np.ndarray]] = {}
        for index, world in uses:
            if binding := self._bindings.get(self._names[index]):
                world = worlds.get(binding.joint, world) @ binding.matrix
            matrices.setdefault(index, []).append(world)
        return Group([Group([self._parts[i]], np.array(each)) for i, each in matrices.items()])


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

"""What users give as shapes: files, folders, globs, and meshes held in memory."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapefilter.mesh import (
    Mesh,
    MeshError,
    MeshFile,
    as_mesh,
    companion_files,
    find_meshes,
    load_mesh,
)
from shapefilter.mesh.formats import extension, refusal_by_name
from shapefilter.mesh.limits import FILE_BYTES
from shapefilter.mesh.revisions import misread_before
from shapefilter.storage.cache import digest
from shapefilter.storage.files import file_hash


class Held(NamedTuple):
    """A mesh in memory, as the user gave it, and its place in the user's list."""

    position: int
    mesh: Any


Source = MeshFile | Held


class Skipped(NamedTuple):
    """A shape that could not be used, and why."""

    path: str
    cause: str


def gather(inputs: Any) -> list[Source]:
    """One input or many: the files sorted by path, then the meshes in memory in their order."""
    items = listed(inputs)
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    others = [
        item if isinstance(item, MeshFile | Held) else Held(position, item)
        for position, item in enumerate(items)
        if not isinstance(item, str | os.PathLike)
    ]
    return [*find_meshes(paths), *others]


def listed(inputs: Any) -> list[Any]:
    """One input or many, as a list."""
    if _is_one_shape(inputs):
        return [inputs]
    return list(inputs if isinstance(inputs, Sequence) else map(_snapshot, inputs))


def _snapshot(item: Any) -> Any:
    """A generator may write its next mesh into the same arrays. A bad mesh is reported later."""
    if not isinstance(item, str | os.PathLike | MeshFile | Held):
        with suppress(MeshError):
            return as_mesh(item)
    return item


def _is_one_shape(inputs: Any) -> bool:
    if isinstance(inputs, str | os.PathLike | MeshFile | Held) or not isinstance(inputs, Iterable):
        return True
    if not isinstance(inputs, tuple | list) or len(inputs) != 2:
        return False
    try:  # A pair (vertices, faces) starts with a table of numbers.
        return np.ndim(inputs[0][0][0]) == 0 and not isinstance(inputs[0][0][0], str)
    except (TypeError, LookupError):
        return False


def name_of(source: Source) -> str:
    """The path as the user would recognise it, or the place of a mesh in memory."""
    return source.path if isinstance(source, MeshFile) else f"<mesh {source.position}>"


def mesh_of(source: Source) -> Mesh:
    """Read and clean the mesh, or raise `MeshError`."""
    if isinstance(source, MeshFile):
        return load_mesh(source.path, root=source.root)
    try:
        return as_mesh(source.mesh)
    except MeshError as error:
        raise MeshError(name_of(source), error.cause) from None


def content_key(source: Source) -> str | None:
    """A hash of all that the geometry comes from. None if it cannot be read: `mesh_of` says why."""
    try:
        if isinstance(source, Held):
            mesh = mesh_of(source)
            return digest(
                *(hashlib.sha256(a.data).hexdigest() for a in (mesh.vertices, mesh.faces))
            )
        if refusal_by_name(source.path):
            return None
        files = [Path(source.path), *companion_files(source.path, root=source.root)]
        if not all(file.is_file() and file.stat().st_size <= FILE_BYTES.most for file in files):
            return None
        revision = [number] if (number := misread_before(files)) else []
        return digest(extension(source.path), *map(file_hash, files), *revision)
    except (OSError, MeshError):
        return None

"""What users give as shapes: files, folders, globs, and meshes or clouds held in memory."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapefilter.mesh import (
    Mesh,
    MeshError,
    MeshFile,
    as_shape,
    companion_files,
    find_meshes,
    load_shape,
)
from shapefilter.mesh.formats import DECLARED_UP, READERS, extension, refusal_by_name
from shapefilter.mesh.limits import FILE_BYTES
from shapefilter.mesh.load import geometry_of
from shapefilter.mesh.objects import as_numbers, is_one_shape
from shapefilter.mesh.revisions import misread_before
from shapefilter.mesh.up import AUTO, up_name
from shapefilter.storage.cache import digest
from shapefilter.storage.files import file_hash


class Held(NamedTuple):
    """A mesh in memory, as the user gave it, and its place in the user's list."""

    position: int
    mesh: Any


Source = MeshFile | Held
_NAMED = str | os.PathLike | Source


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
    """One input or many, as a list. A batch (b, n, 3) of clouds counts as b inputs."""
    if isinstance(inputs, _NAMED) or not isinstance(inputs, Iterable) or is_one_shape(inputs):
        return [inputs]
    if isinstance(inputs, Sequence) or _is_batch(inputs):
        return list(_unbatched([inputs] if _is_batch(inputs) else inputs))
    return list(map(_snapshot, _unbatched(inputs)))


def _is_batch(item: Any) -> bool:
    return getattr(item, "ndim", 0) == 3


def _unbatched(items: Iterable[Any]) -> Iterator[Any]:
    """A tensor's rows become arrays, since each would take the whole batch to a worker."""
    for item in items:
        if _is_batch(item):
            yield from as_numbers(item) if hasattr(item, "detach") else item
        else:
            yield item


def _snapshot(item: Any) -> Any:
    """A generator may write its next shape into the same arrays. A bad one is reported later."""
    if not isinstance(item, _NAMED):
        with suppress(MeshError):
            return as_shape(item)
    return item


def name_of(source: Source) -> str:
    """The path as the user would recognise it, or the place of a mesh in memory."""
    return source.path if isinstance(source, MeshFile) else f"<mesh {source.position}>"


def mesh_of(source: Source) -> Mesh:
    """Read and clean the mesh or the cloud, or raise `MeshError`."""
    if isinstance(source, MeshFile):
        return load_shape(source.path, root=source.root)
    try:
        return as_shape(source.mesh)
    except MeshError as error:
        raise MeshError(name_of(source), error.cause) from None


def object_of(source: Source, up: str) -> Mesh:
    """The same without its floor and stray specks."""
    from shapefilter.mesh.subject import subject_of

    return subject_of(mesh_of(source), up).mesh


def standing(source: Source, mesh: Mesh, up: str) -> str:
    """The axis to draw a shape by: the named one, or else its format's, or else a guess."""
    if up_name(up) != AUTO:
        return up
    suffix = extension(source.path) if isinstance(source, MeshFile) else ""
    if declared := DECLARED_UP.get(READERS.get(suffix, "")):
        return declared
    from shapefilter.vision.upright import guess_up

    return guess_up(mesh, usually_y=suffix != "stl")


def content_key(source: Source) -> str | None:
    """A hash of all that the geometry comes from. None if it cannot be read: `mesh_of` says why."""
    try:
        if isinstance(source, Held):
            found = geometry_of(source.mesh)
            if isinstance(found, Mesh):
                arrays = [found.vertices, found.faces]
            else:
                arrays = [np.asarray(found, np.float64)]
            return digest(
                *(hashlib.sha256(np.ascontiguousarray(a).data).hexdigest() for a in arrays)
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

"""A clean mesh, the raw polygons that it is made from, and the errors on the way."""

import os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.text import printable


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles with welded vertices, no repeated face and no unused vertex.

    `vertices` is (n, 3) float64, in the file's units. `faces` is (m, 3) int32. Both are
    C-contiguous.
    """

    vertices: np.ndarray
    faces: np.ndarray


@dataclass(frozen=True, eq=False)
class Cloud(Mesh):
    """Points, with a skin of loose triangles so that they can serve wherever a mesh does."""

    points: np.ndarray  # (n, 3) float64, thinned if there were very many


class Polygons(NamedTuple):
    """Unchecked faces, as a file has them.

    `vertices` is (n, 3). `corners` lists the vertex numbers, from 0, of one face after another.
    `sizes` has each face's number of corners, or is None if all are triangles.
    """

    vertices: np.ndarray
    corners: np.ndarray
    sizes: np.ndarray | None = None


class MeshError(ShapefilterError):
    """A mesh cannot be used. `path` names it and `cause` says why."""

    def __init__(self, path: str | os.PathLike, cause: str) -> None:
        self.path = os.fspath(path)
        self.cause = printable(cause)
        super().__init__(self.path, self.cause)

    def __str__(self) -> str:
        return f"{printable(self.path)}: {self.cause}"


class RefusalError(Exception):
    """The cause of a `MeshError`, raised by code that does not know the mesh's name."""


def quoted(value: object) -> str:
    """A short quotation of something found in a file."""
    text = value.decode(errors="replace") if isinstance(value, bytes | bytearray) else str(value)
    return repr(text if len(text) <= 80 else f"{text[:77]}...")

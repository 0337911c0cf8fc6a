"""FBX as text."""

import re

import numpy as np

from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.source import as_text

Geometry = tuple[bytes, np.ndarray, np.ndarray]  # its kind, its coordinates and its indices

FILE_NAMES = (b"RelativeFilename", b"FileName", b"Filename")
TO_ASCII = bytes(code if code < 128 else ord("_") for code in range(256))
_ARRAY = re.compile(rb"\*\d++\s*+\{\s*+(?:a:)?+")
_GEOMETRY = re.compile(rb'Geometry:\s*+(-?\d++)\s*+,\s*+"[^"\r\n]*+"\s*+,\s*+"(\w*+)"\s*+\{')
_OTHER_OBJECT = re.compile(rb'\n[ \t]*+(?!Model:|Geometry:)\w++:(?=[ \t]*+-?\d++,[ \t]*+")')
_TRIANGLE = b"""Geometry: %s, "%d", "Mesh" {
Vertices: *3 {\na: 0,0,0\n}
PolygonVertexIndex: *3 {\na: 0,0,-1\n}
}
"""
_UNUSED = b"Unused: 4611686018427387903 {"  # Every object needs an id.


def version(data: bytearray) -> int:
    """Such as 7400, or 0 if it gives none."""
    found = re.search(rb"FBXVersion:\s*(\d{4})", data[:4096])
    return int(found[1]) if found else 0


def texture_links(data: bytearray) -> list[bytes]:
    """The file names of its textures."""
    return re.findall(rb'(?:%s):[ \t]*"([^"\r\n]{1,1000})"' % b"|".join(FILE_NAMES), data)


def take_geometries(data: bytearray) -> tuple[bytes, list[Geometry]]:
    """Empties the arrays, and leaves for each mesh a triangle that is named by its place."""
    data = as_text(data)
    pieces: list[bytes | bytearray] = []
    arrays: list[slice] = []
    done = 0
    while (array := _ARRAY.search(data, done)) and (end := data.find(b"}", array.end())) > 0:
        pieces += data[done : array.start()], b"*%d {" % len(arrays)
        arrays.append(slice(array.end(), end))
        done = end
    head, *rest = _GEOMETRY.split(b"".join([*pieces, data[done:]]).translate(TO_ASCII))

    def numbers(name: bytes, body: bytes) -> np.ndarray:
        from shapefilter.mesh.readers.table import numbers_in

        found = re.search(name + rb":\s*+\*(\d++) \{\}", body)
        if not found:
            return np.empty(0)
        values, whole = numbers_in(data[arrays[int(found[1])]].replace(b",", b" "))
        if not whole:
            raise RefusalError("it is damaged: a mesh's array has something else than numbers")
        return values

    geometries: list[Geometry] = []
    outline = [head]
    for number, kind, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        outline += _TRIANGLE % (number, len(geometries)) * (kind == b"Mesh"), _UNUSED, body
        mesh = body if kind == b"Mesh" else b""
        geometries.append((kind, numbers(b"Vertices", mesh), numbers(b"PolygonVertexIndex", mesh)))
    # Only the models matter. The other objects may need the arrays that are now empty.
    return _OTHER_OBJECT.sub(b"\nUnused: ", b"".join(outline)), geometries

"""FBX 7, binary or text, through assimp. Skinned meshes are in their bind pose.

assimp gets a copy in which all that does not shape the surface is renamed, so that it passes over
it. That saves time, and spares its binding the lines and the names not in UTF-8 that it fails on.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from shapefilter.mesh import limits
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.assimp import read_scene
from shapefilter.mesh.source import Source, as_text

_BINARY = b"Kaydara FBX Binary"
_FIRST_RECORD = 27
_OLDEST, _WIDE_OFFSETS = 7100, 7500
_NARROW, _WIDE = struct.Struct("<3IB"), struct.Struct("<3QB")
_TO_ASCII = bytes(code if code < 128 else ord("_") for code in range(256))
_FILE_NAMES = (b"RelativeFilename", b"FileName", b"Filename")
_SURFACES = (b"Nurb", b"Nurbs", b"NurbsSurface", b"TrimNurbsSurface", b"Patch")
_FREE_FORM = "it has a NURBS surface or a patch, which is not read. Export it as polygons"
_ID_BYTES, _COUNT_BYTES = 9, 5  # with the letter that gives a value's type


class _Record(NamedTuple):
    """Of a binary file: its name, and where its values start, its children start, and it ends."""

    name: bytearray
    values: int
    children: int
    end: int


def read(data: bytearray, source: Source) -> Polygons:
    """Read every mesh of the scene, in centimetres."""
    if 0 < _version(data) < _OLDEST:
        raise RefusalError("FBX from before 2011 is not read. Export it in a later version")
    if data.startswith(_BINARY):
        return read_scene(data, ".fbx", len(data) + _thin_out(data), {})
    text = as_text(data).translate(_TO_ASCII).replace(b'"Line"', b'"None"')
    if re.search(rb'Geometry: [^\r\n]{1,1000}"(?:%s)" *\{' % b"|".join(_SURFACES), text):
        raise RefusalError(_FREE_FORM)
    return read_scene(text.replace(b"\tLayer: ", b"\t_ayer: "), ".fbx", len(text), {})


def texture_links(data: bytearray) -> list[bytearray]:
    """The names of the picture files that it uses."""
    if not data.startswith(_BINARY):
        return re.findall(rb'(?:%s):[ \t]*"([^"\r\n]{1,1000})"' % b"|".join(_FILE_NAMES), data)
    return [
        data[field.values + _COUNT_BYTES : field.children]
        for item in _objects(data)
        if item.name in (b"Texture", b"Video")
        for field in _records(data, item.children, item.end)
        if field.name in _FILE_NAMES
    ]


def _version(data: bytearray) -> int:
    if data.startswith(_BINARY):
        return int.from_bytes(data[23:_FIRST_RECORD], "little")
    found = re.search(rb"FBXVersion:\s*(\d{4})", data[:4096])
    return int(found[1]) if found else 0


def _thin_out(data: bytearray) -> int:
    """Alter a binary file in place. Returns how many corners its faces announce."""
    corners, numbers = limits.Tally(limits.CORNERS), limits.Tally(limits.NUMBERS)
    for item in _objects(data):
        if item.name == b"Geometry" and data.endswith(_SURFACES, 0, item.children):
            raise RefusalError(_FREE_FORM)
        is_mesh = item.name == b"Geometry" and data.endswith(b"Mesh", 0, item.children)
        if not is_mesh and item.name != b"Model":
            _hide(data, item)
            continue
        start = item.values + _ID_BYTES + _COUNT_BYTES
        name = slice(start, min(start + _count(data, start - _COUNT_BYTES), item.children))
        data[name] = data[name].translate(_TO_ASCII)
        for field in _records(data, item.children, item.end) if is_mesh else ():
            if field.name == b"Layer":  # It lists the normals, colours and materials to read.
                _hide(data, field)
            elif field.name in (b"PolygonVertexIndex", b"Vertices"):
                (numbers if field.name == b"Vertices" else corners).add(_count(data, field.values))
    return corners.count


def _hide(data: bytearray, record: _Record) -> None:
    data[record.values - 1] = ord("_")


def _count(data: bytearray, at: int) -> int:
    """The length of the string or the array at `at`."""
    return int.from_bytes(data[at + 1 : at + _COUNT_BYTES], "little")


def _objects(data: bytearray) -> Iterator[_Record]:
    for section in _records(data, _FIRST_RECORD, len(data)):
        if section.name == b"Objects":
            yield from _records(data, section.children, section.end)


def _records(data: bytearray, at: int, stop: int) -> Iterator[_Record]:
    """Those of one level. Damage ends them quietly, and is left for assimp to name."""
    header = _WIDE if _version(data) >= _WIDE_OFFSETS else _NARROW
    while at + header.size <= stop:
        end, _, length, letters = header.unpack_from(data, at)
        values = at + header.size + letters
        if not letters or not values + length <= end <= stop:
            return
        yield _Record(data[values - letters : values], values, values + length, end)
        at = end

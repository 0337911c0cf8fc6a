"""Binary FBX. Its records hold their offsets, so it is altered only in place."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.readers.fbx.text import FILE_NAMES, TO_ASCII, Geometry
from shapefilter.mesh.source import unpacking_limit

MAGIC = b"Kaydara FBX Binary"
_FIRST_RECORD, _WIDE_OFFSETS = 27, 7500
_NARROW, _WIDE = struct.Struct("<3IB"), struct.Struct("<3QB")
_ARRAY = struct.Struct("<c3I")  # its type, its count, whether it is compressed, and its bytes
_ID_BYTES, _LENGTH_BYTES = 9, 5  # each with the letter that gives a value's type
_TYPES = {b"d": "<f8", b"f": "<f4", b"i": "<i4"}
_TRIANGLE = {b"Vertices": (b"f", bytes(12)), b"PolygonVertexIndex": (b"i", bytes(8) + b"\xff" * 4)}


class _Record(NamedTuple):
    """Its name, and where its values start, where its children start, and where it ends."""

    name: bytes
    values: int
    children: int
    end: int


def version(data: bytearray) -> int:
    """Such as 7400."""
    return int.from_bytes(data[23:_FIRST_RECORD], "little")


def texture_links(data: bytearray) -> list[bytes]:
    """The file names of its textures."""
    return [
        bytes(data[_string(data, field.values, field)])
        for item in _objects(data)
        if item.name in (b"Texture", b"Video")
        for field in _records(data, item.children, item.end)
        if field.name in FILE_NAMES
    ]


def take_geometries(data: bytearray) -> tuple[bytearray, list[Geometry]]:
    """Leaves the models, and for each mesh a triangle that is named by its place in the list."""
    geometries: list[Geometry] = []
    unpacked = limits.Tally(unpacking_limit(len(data)))
    for item in _objects(data):
        name, arrays = _string(data, item.values + _ID_BYTES, item), {}
        if item.name == b"Model":
            data[name] = data[name].translate(TO_ASCII)
            continue
        if item.name == b"Geometry":
            kind = bytes(data[_string(data, name.stop, item)])
            for field in _records(data, item.children, item.end) if kind == b"Mesh" else ():
                if field.name in _TRIANGLE and field.name not in arrays:
                    arrays[field.name] = _take_array(data, field, unpacked)
                else:
                    _hide(data, field)
            number = str(len(geometries)).encode().zfill(len(data[name]))
            if len(number) > len(data[name]):  # A sound one ends in its class, "Geometry".
                raise RefusalError("it is damaged: a mesh has no name")
            data[name] = number
            found = [arrays.get(key, np.empty(0)) for key in _TRIANGLE]
            geometries.append((kind, found[0], found[1]))
        if len(arrays) < len(_TRIANGLE) or min(map(len, arrays.values())) < 3:
            _hide(data, item)
    return data, geometries


def _take_array(data: bytearray, field: _Record, unpacked: limits.Tally) -> np.ndarray:
    """Puts the triangle's array in its place. What follows a zlib stream is ignored."""
    start = field.values + _ARRAY.size
    try:
        letter, count, is_packed, size = _ARRAY.unpack_from(data, field.values)
        dtype, content = np.dtype(_TYPES[letter]), bytes(data[start : field.children][:size])
        if is_packed and count:
            unpacked.add(count * dtype.itemsize)
            content = zlib.decompressobj().decompress(content, count * dtype.itemsize)
        values = np.frombuffer(content, dtype, count)
    except (struct.error, KeyError, ValueError, zlib.error):
        raise RefusalError("it is damaged: a mesh's array cannot be unpacked") from None
    letter, plain = _TRIANGLE[field.name]
    stand_in = plain if size == len(plain) else zlib.compress(plain)
    if len(stand_in) <= min(size, field.children - start):
        _ARRAY.pack_into(data, field.values, letter, 3, stand_in is not plain, size)
        data[start : start + len(stand_in)] = stand_in
    return values


def _hide(data: bytearray, record: _Record) -> None:
    """assimp passes over a record whose name it does not know."""
    data[record.values - 1] = ord("_")


def _string(data: bytearray, at: int, record: _Record) -> slice:
    start = at + _LENGTH_BYTES
    return slice(
        start, min(start + int.from_bytes(data[at + 1 : start], "little"), record.children)
    )


def _objects(data: bytearray) -> Iterator[_Record]:
    for section in _records(data, _FIRST_RECORD, len(data)):
        if section.name == b"Objects":
            yield from _records(data, section.children, section.end)


def _records(data: bytearray, at: int, stop: int) -> Iterator[_Record]:
    """Those of one level. Damage ends them quietly, and is left for assimp to name."""
    header = _WIDE if version(data) >= _WIDE_OFFSETS else _NARROW
    while at + header.size <= stop:
        end, _, length, letters = header.unpack_from(data, at)
        values = at + header.size + letters
        if not letters or not values + length <= end <= stop:
            return
        yield _Record(bytes(data[values - letters : values]), values, values + length, end)
        at = end

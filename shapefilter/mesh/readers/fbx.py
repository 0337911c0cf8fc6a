"""FBX 7, binary or text, through assimp. Skinned meshes are in their bind pose."""

import re
import struct
from collections.abc import Iterator

from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.assimp import read_scene
from shapefilter.mesh.source import Source, as_text

_BINARY = b"Kaydara FBX Binary"
_OLDEST, _WIDE_OFFSETS = 7100, 7500
_SCALARS = dict(zip(b"BCYIFDL", (1, 1, 2, 4, 4, 8, 8), strict=True))
_STRING, _RAW = b"SR"
_TO_ASCII = bytes(code if code < 128 else ord("_") for code in range(256))
_FILE_NAMES = (b"RelativeFilename", b"FileName", b"Filename")


def read(data: bytearray, source: Source) -> Polygons:
    """Read every mesh of the scene, in centimetres."""
    if 0 < _version(data) < _OLDEST:
        raise RefusalError("FBX from before 2011 is not read. Export it in a later version")
    return read_scene(data, source, ".fbx", _mended)


def texture_links(data: bytearray) -> list[bytearray]:
    """The names of the picture files that it uses."""
    if not data.startswith(_BINARY):
        return re.findall(rb'(?:%s):[ \t]*"([^"\r\n]{1,1000})"' % b"|".join(_FILE_NAMES), data)
    return [data[place] for record, place in _strings(data) if record in _FILE_NAMES]


def _version(data: bytearray) -> int:
    if data.startswith(_BINARY):
        return int.from_bytes(data[23:27], "little")
    found = re.search(rb"FBXVersion:\s*(\d{4})", data[:4096])
    return int(found[1]) if found else 0


def _mended(data: bytearray) -> bytearray:
    """With names in ASCII, and with line geometry under a kind that assimp passes over."""
    if not data.startswith(_BINARY):
        return as_text(data).translate(_TO_ASCII).replace(b'"Line"', b'"None"')
    for _, place in _strings(data):
        data[place] = b"None" if data[place] == b"Line" else data[place].translate(_TO_ASCII)
    return data


def _strings(data: bytearray) -> Iterator[tuple[bytearray, slice]]:
    """The place of each string in a binary file, with its record's name, up to any damage.

    A record's children follow its properties, so nesting can be ignored.
    """
    header = struct.Struct("<3QB" if _version(data) >= _WIDE_OFFSETS else "<3IB")
    at = top_end = 27
    while at + header.size <= len(data):
        end, _, length, name_length = header.unpack_from(data, at)
        if at >= top_end and not (top_end := end):
            return
        at += header.size + name_length
        record, stop = data[at - name_length : at], min(at + length, len(data))
        while at < stop:
            kind, size = data[at], int.from_bytes(data[at + 1 : at + 5], "little")
            if kind == _STRING:
                yield record, slice(at + 5, at + 5 + size)
            if kind in (_STRING, _RAW):
                at += 5 + size
            elif kind in _SCALARS:
                at += 1 + _SCALARS[kind]
            else:  # an array: its count, its encoding and its size in bytes
                at += 13 + int.from_bytes(data[at + 9 : at + 13], "little")

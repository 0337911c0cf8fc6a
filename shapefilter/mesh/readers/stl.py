"""STL, binary and text. Binary files may start with "solid" too, so the content decides."""

import re

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.scan import (
    MARK_SIZE,
    SPACE,
    byte,
    field,
    initials,
    line_end,
    terminated,
    unexpected,
)
from shapefilter.mesh.source import Source, as_text, is_padding

_HEADER_SIZE = 84
_FACET = np.dtype([("normal", "<f4", 3), ("points", "<f4", (3, 3)), ("attribute", "<u2")])
_TEXT = re.compile(rb"(?i)outer\s+loop\s+vertex|\A[\t-\xff]*\Z|\A(\xff\xfe|\xfe\xff\0)[s\s]\0")
_TEXT_END = re.compile(rb"(?is)end\s*solid(?!.*[\r\n]\s*(solid|facet|vertex))")
_VERTEX, _FACET_WORD, _END, _SOLID = map(int.from_bytes, (b"ver", b"fac", b"end", b"sol"))
_LONGEST_NAME = 300  # a longer "solid" line is a file without line breaks
_HOLE = bytes(256)  # longer than the zeros that pad a name
_DONE, _BAD_COORDINATE, _SHORT_FACET, _FULL = range(4)


def check_counts(start: bytearray, source: Source) -> None:
    """Refuse a binary header that announces too much."""
    if not _TEXT.search(start[:1024]):
        limits.TRIANGLES.check(_announced(start))


def read(data: bytearray, source: Source) -> Polygons:
    """Read STL. Normals and colours are ignored."""
    count = _announced(data)
    if len(data) != _HEADER_SIZE + count * _FACET.itemsize and _TEXT.search(data[:1024]):
        return _read_text(as_text(data))
    return _read_binary(data, count)


def _announced(data: bytearray) -> int:
    return int.from_bytes(data[_HEADER_SIZE - 4 : _HEADER_SIZE], "little")


def _read_binary(data: bytearray, count: int) -> Polygons:
    if len(data) < _HEADER_SIZE:
        raise RefusalError("it is truncated: it ends inside the header")
    present, spare = divmod(len(data) - _HEADER_SIZE, _FACET.itemsize)
    if count == 0 and not is_padding(data[_HEADER_SIZE:], _FACET.itemsize):
        # A streaming exporter never went back to fill it in.
        count = 0 if spare else present
    if count > present or not is_padding(
        data[_HEADER_SIZE + count * _FACET.itemsize :], _FACET.itemsize
    ):
        raise RefusalError(
            f"{'it is truncated: ' * (count > present)}its header announces {count:,} facets, "
            f"but its size is that of {present:,}"
        )
    limits.TRIANGLES.check(count)
    points = np.frombuffer(data, _FACET, count, _HEADER_SIZE)["points"].astype(np.float64)
    return Polygons(points.reshape(-1, 3), np.arange(3 * count, dtype=np.int32))


def _read_text(data: bytearray) -> Polygons:
    if not re.search(rb"(?i)solid|facet", data[:1024]):
        raise RefusalError("it is neither binary STL nor text that starts with 'solid'")
    if not _TEXT_END.search(data[-4096:]):
        raise RefusalError("it is truncated: it does not end with 'endsolid'")
    if _HOLE in data and _HOLE in data.rstrip(b"\0"):
        raise RefusalError("it is damaged: a stretch of its text is zero bytes")
    room = min(len(data) // 8, limits.VERTICES.most) + 1
    vertices, sizes = np.empty((room, 3)), np.empty(room, np.int32)
    state, at, count, faces = _scan(terminated(data), 0, vertices, sizes)
    limits.VERTICES.check(count)
    if state != _DONE:
        raise unexpected(data, at, "a vertex" if state == _SHORT_FACET else "a coordinate")
    return Polygons(vertices[:count], np.arange(sizes[:faces].sum(), dtype=np.int32), sizes[:faces])


@compiled
def _next_word(text: np.ndarray, at: int) -> int:
    """The start of the word after the one at `at`, or else of the end mark."""
    while byte(text, at) > SPACE:
        at += 1
    while at < len(text) - MARK_SIZE and byte(text, at) <= SPACE:
        at += 1
    return at


@compiled
def _scan(
    text: np.ndarray, at: int, vertices: np.ndarray, sizes: np.ndarray
) -> tuple[int, int, int, int]:
    """Returns why and where it stopped, and the numbers of vertices and faces."""
    count = first = faces = name_end = 0
    while at < len(text) - MARK_SIZE:
        word = initials(text, at)
        if word == _VERTEX:
            for axis in range(3):
                at = _next_word(text, at)
                vertices[count, axis], end = field(text, at)
                if end == at:
                    return _BAD_COORDINATE, at, count, faces
                at = end
            count += 1
            if count == len(vertices):
                return _FULL, at, count, faces
        elif (word == _END) | (word == _FACET_WORD) and count > first:
            if count - first < 3:
                return _SHORT_FACET, at, count, faces
            sizes[faces] = count - first
            faces += 1
            first = count
        elif at >= name_end and (
            word == _SOLID or (word == _END and initials(text, at + 3) == _SOLID)
        ):
            name_end = line_end(text, at)
            at = name_end if name_end - at < _LONGEST_NAME else at
        at = _next_word(text, at)
    return _DONE, at, count, faces

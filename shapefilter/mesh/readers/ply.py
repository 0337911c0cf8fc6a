"""PLY, in text and in both byte orders. Text is read as if it were binary and all doubles."""

import re
from typing import NamedTuple

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.corners import runs, split_at_negatives, strip_triangles
from shapefilter.mesh.model import Polygons, RefusalError, quoted
from shapefilter.mesh.readers.scan import MARK_SIZE, unexpected
from shapefilter.mesh.readers.splat import visible
from shapefilter.mesh.readers.table import read_table
from shapefilter.mesh.source import Source, as_text, is_padding

_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"long": "i4", "ulong": "u4", "half": "f2", "float": "f4", "double": "f8"},
    **{
        f"{kind}{8 * size}": f"{kind[0]}{size}" for kind in ("int", "uint") for size in (1, 2, 4, 8)
    },
    **{f"float{8 * size}": f"f{size}" for size in (2, 4, 8)},
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_HEADER_END = re.compile(rb"(?i)[\r\n][ \t]*+end_header[ \t]*+(?:\r*\n|\r)")
_LONGEST_HEADER = 1 << 20
_SMALLEST_FACE = 7  # bytes
_INDEX_LISTS = ("vertex_indices", "vertex_index")
_SPLAT = ("opacity", "scale_0", "scale_1", "scale_2")


class _Property(NamedTuple):
    """A value, or a list of them if it has a `length` type."""

    name: str
    value: np.dtype
    length: np.dtype | None


class _Element(NamedTuple):
    name: str
    records: int
    properties: list[_Property]


# A property's values, record after record, and for a list each record's length.
_Column = tuple[np.ndarray, np.ndarray]


def check_counts(start: bytearray, source: Source) -> None:
    """Refuse a header that announces too much."""
    elements = _header(as_text(start))[1]
    for element in elements:
        _wanted(element, _is_cloud(elements))


def read(data: bytearray, source: Source) -> Polygons | np.ndarray:
    """Read the vertex, face and tristrips elements of a PLY file, and step over the others."""
    data = as_text(data)
    is_text, elements, at = _header(data)
    is_cloud = _is_cloud(elements)
    if is_text:
        table = read_table(data, at)
        body = table.values.view(np.uint8)
    else:
        body = np.frombuffer(data, np.uint8, offset=at)
    columns: dict[str, list[_Column]] = {}
    for element in elements:
        found = _read_element(body, element, _wanted(element, is_cloud), is_text)
        if found is None:
            if is_text and table.stop < len(data) - MARK_SIZE:
                raise unexpected(data, table.stop, "a number")
            raise RefusalError(
                f"it is truncated or damaged: it does not hold the {element.records:,} "
                f"{quoted(element.name)} records that its header announces"
            )
        if element.records:
            columns[element.name] = found[0]
        body = body[found[1] :]
    if len(body) and (is_text or not is_padding(body.tobytes(), _SMALLEST_FACE)):
        raise RefusalError("it holds more data than its header announces")
    return _points(columns["vertex"]) if is_cloud else _polygons(columns)


def _header(data: bytearray) -> tuple[bool, list[_Element], int]:
    """Whether the body is text, its elements, and where it starts."""
    if not re.match(rb"(?i)\s*+ply\s", data):
        raise RefusalError("it does not start with 'ply'")
    end = _HEADER_END.search(data, 0, _LONGEST_HEADER)
    if not end:
        raise RefusalError("it is truncated or damaged: its header has no 'end_header'")
    order = None
    elements: list[_Element] = []
    for line in data[: end.start()].lower().splitlines():
        keyword, *words = line.decode("latin-1").split() or [""]
        try:
            if keyword == "format":
                if order is not None:
                    raise RefusalError("its header has two 'format' lines")
                order = _BYTE_ORDERS[words[0]]
            elif keyword == "element":
                elements.append(_Element(words[0], int(np.uint32(words[1])), []))
            elif keyword == "property":
                elements[-1].properties.append(_property(words, order))
        except (LookupError, ValueError, OverflowError):
            raise RefusalError(f"its header line {quoted(line)} is not valid") from None
    if len({element.name for element in elements}) < len(elements):
        raise RefusalError("its header announces an element twice")
    return order == "=", elements, end.end()


def _property(words: list[str], order: str | None) -> _Property:
    if order is None:
        raise RefusalError("its header has no 'format' line")
    is_list = words[0] == "list"
    *names, name = words[1:4] if is_list else words[:2]
    codes = [_TYPES[each] for each in names]
    if len(codes) != 1 + is_list or (is_list and order != "=" and codes[0][0] == "f"):
        raise ValueError
    types = [np.dtype("f8" if order == "=" else order + code) for code in codes]
    return _Property(name, types[-1], types[0] if is_list else None)


def _is_cloud(elements: list[_Element]) -> bool:
    """Whether there are vertices and nothing joins them, other than a range scan's grid."""
    present = {e.name: e.properties for e in elements if e.records and e.name != "range_grid"}
    joining = {"face", "tristrips", "edge"} & present.keys()
    has_indices = any(p.name in _INDEX_LISTS for each in present.values() for p in each)
    return "vertex" in present and not joining and not has_indices


def _wanted(element: _Element, is_cloud: bool) -> list[int]:
    """The positions of the properties that hold geometry. A splat adds its opacity and scales."""
    values = {p.name: i for i, p in enumerate(element.properties) if p.length is None}
    lists = {p.name: i for i, p in enumerate(element.properties) if p.length is not None}
    if element.name == "vertex" and element.records:
        (limits.POINTS if is_cloud else limits.VERTICES).check(element.records)
        if not {"x", "y", "z"} <= values.keys():
            raise RefusalError("its vertices lack one of the properties x, y and z")
        is_splat = is_cloud and {"opacity", "scale_0"} <= values.keys()
        return [values[name] for name in (*"xyz", *_SPLAT * is_splat) if name in values]
    if element.name in ("face", "tristrips") and element.records:
        limits.TRIANGLES.check(element.records)
        named = [lists[name] for name in _INDEX_LISTS if name in lists]
        if not named and len(lists) != 1:
            raise RefusalError("its faces have no list named vertex_indices")
        return named[:1] or list(lists.values())
    return []


def _read_element(
    body: np.ndarray, element: _Element, wanted: list[int], is_text: bool
) -> tuple[list[_Column], int] | None:
    """The wanted columns and the element's size in bytes, or None if `body` is too short."""
    records, properties = element.records, element.properties
    if not records or not properties:
        return [], 0
    if records * len(properties) > len(body):
        return None
    return _read_even(body, element, wanted) or _read_ragged(body, element, wanted, is_text)


def _read_even(
    body: np.ndarray, element: _Element, wanted: list[int]
) -> tuple[list[_Column], int] | None:
    """View records in place, if the lists in each are as long as those in the first."""
    places, size = [], 0
    for _, value, length in element.properties:
        count = 1
        if length is not None:
            first = _at_any_byte(body, length)[size : size + 1]
            if not (len(first) and 0 <= first[0] <= len(body)):
                return None
            count, size = int(first[0]), size + length.itemsize
        places.append((size, count))
        size += count * value.itemsize
    records = element.records
    if size * records > len(body):
        return None
    rows = body[: size * records].reshape(records, size)
    columns = []
    for (_, value, length), (at, count) in zip(element.properties, places, strict=True):
        if length is not None and (rows[:, at - length.itemsize : at].view(length) != count).any():
            return None
        columns.append(rows[:, at : at + count * value.itemsize].view(value))
    found = [(columns[i].ravel(), np.broadcast_to(places[i][1], records)) for i in wanted]
    return found, size * records


def _read_ragged(
    body: np.ndarray, element: _Element, wanted: list[int], is_text: bool
) -> tuple[list[_Column], int] | None:
    """Step through records of different sizes."""
    layout = np.zeros((len(element.properties), 4), np.int64)
    for i, (_, value, length) in enumerate(element.properties):
        width, big = (0, False) if length is None else (length.itemsize, length.str[0] == ">")
        layout[i] = value.itemsize, width, big, wanted.index(i) if i in wanted else -1
    starts, sizes = np.empty((2, len(wanted), element.records), np.int64)
    doubles = body.view(np.float64) if is_text else np.empty(0)
    end = _step(body, doubles, layout, starts, sizes)
    if end < 0:
        return None
    columns = []
    for i, start, size in zip(wanted, starts, sizes, strict=True):
        value = element.properties[i].value
        places = np.repeat(start, size) + value.itemsize * runs(np.zeros_like(size), size)
        columns.append((_at_any_byte(body, value)[places], size))
    return columns, end


def _at_any_byte(body: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A view whose item i is the value that starts at byte i."""
    return np.ndarray(max(len(body) - dtype.itemsize + 1, 0), dtype, body, strides=(1,))


@compiled
def _step(
    body: np.ndarray, doubles: np.ndarray, layout: np.ndarray, starts: np.ndarray, sizes: np.ndarray
) -> int:
    """Note where each wanted value starts and its length. Returns the end, or -1 past the body.

    A row of `layout` is a property: the bytes of a value and of a list's length, whether that is
    big-endian, and its row in `starts` or -1. For text, `doubles` is `body` as numbers.
    """
    at = 0
    for record in range(starts.shape[1]):
        for i in range(len(layout)):
            width, size = layout[i, 1], 1.0
            if at + width > len(body):
                return -1
            if width and len(doubles):
                size = doubles[at // 8]
            elif width:
                size = 0.0
                for k in range(width):
                    size = 256 * size + body[at + (k if layout[i, 2] else width - 1 - k)]
            at += width
            if not 0 <= size * layout[i, 0] <= len(body) - at or size != int(size):
                return -1
            if layout[i, 3] >= 0:
                starts[layout[i, 3], record], sizes[layout[i, 3], record] = at, int(size)
            at += int(size) * layout[i, 0]
    return at


def _points(columns: list[_Column]) -> np.ndarray:
    """A splat's opacity is stored as a logit, and its scales as logarithms."""
    x, y, z, *splat = (values for values, _ in columns)
    points = np.stack([x, y, z], axis=1)
    if not splat:
        return points
    return visible(points, 0.5 + np.tanh(splat[0] / 2) / 2, np.exp(np.maximum.reduce(splat[1:])))


def _polygons(columns: dict[str, list[_Column]]) -> Polygons:
    vertices = np.empty((0, 3))
    if "vertex" in columns:
        vertices = np.stack([values for values, _ in columns["vertex"]], axis=1, dtype=np.float64)
    nothing = np.empty(0, np.int32)
    corners, sizes = columns.get("face", [(nothing, nothing)])[0]
    for indices, lengths in columns.get("tristrips", []):
        limits.TRIANGLES.check(len(indices) // 4)
        marked = np.insert(indices.astype(np.float64), np.cumsum(lengths), -1)
        triangles = strip_triangles(*split_at_negatives(marked))
        corners = np.concatenate([corners, triangles])
        sizes = np.concatenate([sizes, np.full(len(triangles) // 3, 3)])
    return Polygons(vertices, corners, sizes)

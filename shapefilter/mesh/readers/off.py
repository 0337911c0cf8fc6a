"""Object File Format, with the prefixes ST, C, N, 4 and n of its Geomview variants."""

import re

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.corners import runs
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.scan import MARK_SIZE, unexpected
from shapefilter.mesh.readers.table import Table, read_table
from shapefilter.mesh.source import Source, as_text

_GAP = rb"(?:\s|#[^\r\n]*+)*+"
# The number of edges is optional. On a later line, it must stand alone before a whole vertex.
_BEFORE_EDGES = rb"(?:[ \t]++|~(?=\d++[ \t]*+(?=[#\r\n])~[^\s#]++[ \t]++[^\s#]))"
_HEADER = re.compile(
    (
        rb"~(?:(?:ST|C|N)*(?P<weighted>4)?(?:nOFF~3|(?i:OFF))(?P<binary>~BINARY)?)?~"
        rb"(?:(?P<vertices>\d{1,18}+)(?!\d)~(?P<faces>\d{1,18}+)(?:%s(?P<edges>\d{1,18}+))?(?!\.))?"
        % _BEFORE_EDGES
    ).replace(b"~", _GAP)
)


def check_counts(start: bytearray, source: Source) -> None:
    """Refuse a header that announces too much."""
    if header := _HEADER.match(as_text(start)):
        limits.VERTICES.check(int(header["vertices"] or 0))
        limits.TRIANGLES.check(int(header["faces"] or 0))


def read(data: bytearray, source: Source) -> Polygons | np.ndarray:
    """Read text OFF. What follows a vertex or a face on its line, such as a colour, is ignored."""
    data = as_text(data)
    header = _HEADER.match(data)
    assert header  # every part is optional
    if header["binary"]:
        raise RefusalError("binary OFF is not read. Save it as text")
    if header["vertices"] is None:
        raise RefusalError("it does not start with OFF and the numbers of vertices and faces")
    count, faces, edges = (int(header[name] or 0) for name in ("vertices", "faces", "edges"))
    width = 4 if header["weighted"] else 3
    check_counts(data, source)
    table = read_table(data, header.end())
    lines = len(table.starts) - 1
    starts = table.starts[: count + faces + 1]
    if lines not in (count + faces, count + faces + edges):
        free = _free_layout(table, count, faces, width)
        if free is not None:
            starts = free
        elif table.stop < len(data) - MARK_SIZE:
            raise unexpected(data, table.stop, "a number")
        else:
            raise RefusalError(
                f"{'it is truncated: ' * (lines < count + faces)}its header announces {count:,} "
                f"vertices and {faces:,} faces, but {lines:,} lines follow"
            )
    points = _vertices(table.values, starts[: count + 1], width)
    return (
        points if count and not faces else Polygons(points, *_faces(table.values, starts[count:]))
    )


def _free_layout(table: Table, count: int, faces: int, width: int) -> np.ndarray | None:
    """Where records start if line breaks mean nothing, provided that this uses every number."""
    values, at = table.values, count * width
    if at + 4 * faces > len(values):
        return None
    starts = [at]
    for _ in range(faces):
        if at >= len(values) or not 1 <= values[at] < len(values):
            return None
        at += 1 + int(values[at])
        starts.append(at)
    return np.concatenate([width * np.arange(count), starts]) if at == len(values) else None


def _vertices(values: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    lengths = np.diff(starts)
    if (lengths < width).any():
        raise RefusalError(f"vertex {(lengths < width).argmax()} has under {width} coordinates")
    if len(lengths) and (lengths == lengths[0]).all():
        points = values[: starts[-1]].reshape(len(lengths), -1)
    else:
        points = values[starts[:-1, None] + np.arange(width)]
    return points[:, :3] / points[:, 3:4] if width == 4 else points[:, :3]


def _faces(values: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths, announced = np.diff(starts), values[starts[:-1]]
    sizes = announced.astype(np.int32)
    wrong = (sizes != announced) | (sizes < 0) | (sizes >= lengths)
    if wrong.any():
        face = wrong.argmax()
        raise RefusalError(
            f"{'it is truncated: ' * bool(face == len(sizes) - 1)}face {face} announces "
            f"{announced[face]:g} corners, but lists {lengths[face] - 1}"
        )
    if len(sizes) and (sizes == sizes[0]).all() and (lengths == lengths[0]).all():
        rows = values[starts[0] : starts[-1]].reshape(len(sizes), -1)
        return rows[:, 1 : 1 + sizes[0]].ravel(), sizes
    return values[runs(starts[:-1] + 1, sizes)], sizes

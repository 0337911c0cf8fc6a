"""A 3MF model part. A compiled scan takes its vertices and triangles, and expat the few other tags.

An XML parser alone would spend most of its time making a Python object of each coordinate.
"""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from shapefilter.jit import compiled, uncounted
from shapefilter.mesh import limits
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.markup import xml_tree
from shapefilter.mesh.readers.scan import (
    MARK_SIZE,
    MINUS,
    NINE,
    PLUS,
    SPACE,
    ZERO,
    byte,
    number,
    terminated,
    unexpected,
)


def _code(name: str) -> int:
    """A name's last eight letters, which tell apart all that a model may hold."""
    return int.from_bytes(name.encode()[-8:])


# Elements of extensions that give an object a surface which its mesh lacks.
UNREAD = ("beamlattice", "booleanshape", "displacementmesh", "levelset", "mirrormesh")
NOTES = ("metadata", "setting")
_KEPT = np.array(
    [_code(name) for name in ("model", "object", "mesh", "component", "item", *NOTES, *UNREAD)]
)
_VERTEX, _TRIANGLE, _MESH, _X, _V1 = map(_code, ("vertex", "triangle", "mesh", "x", "v1"))
_OPEN, _CLOSE, _SLASH, _COLON, _EQUALS = b"<>/:="
_BANG, _QUESTION, _BRACKET, _END_BRACKET = b"!?[]"
# Of a note's text only a flag matters, so a description may be malformed.
_IN_FLAG = np.array([bytes([code]).isalnum() or bytes([code]).isspace() for code in range(256)])
_DONE, _BAD_COORDINATE, _BAD_INDEX, _FULL = range(4)
_SHORTEST_VERTEX, _SHORTEST_TRIANGLE = len("<vertex>"), len('<triangle v1="0"v2="0"v3="0">')
_HUGE_INDEX = 2**31 - 1


class Model(NamedTuple):
    """The `tree` has only the elements that place surfaces, and the meshes have no children."""

    tree: Element
    meshes: dict[Element, Polygons]


def read_model(data: bytearray, what: str) -> Model:
    """Appends the end mark to `data`."""
    vertices = np.empty((min(len(data) // _SHORTEST_VERTEX, limits.VERTICES.most) + 1, 3))
    faces = np.empty((min(len(data) // _SHORTEST_TRIANGLE, limits.TRIANGLES.most) + 1, 3), np.int32)
    tags = np.empty((min(len(data) // 3, limits.ELEMENTS.most) + 1, 5), np.int64)
    state, at, *counts = _scan(terminated(data), _KEPT, vertices, faces, tags)
    for limit, count in zip(
        (limits.VERTICES, limits.TRIANGLES, limits.ELEMENTS), counts, strict=True
    ):
        limit.check(count)
    if state != _DONE:
        wanted = "a coordinate" if state == _BAD_COORDINATE else "a triangle's vertex index"
        raise RefusalError(f"in {what}, {unexpected(data, at, wanted)}")
    tags = tags[: counts[2]]
    tree = xml_tree(b"".join(data[start:end] for start, end in tags[:, :2].tolist()), what)
    # A mesh's vertices and triangles lie between its start tag and the next mesh's.
    bounds = [*tags[tags[:, 2] == _MESH, 3:].tolist(), counts[:2]]
    return Model(
        tree,
        {
            mesh: Polygons(vertices[first[0] : last[0]], faces[first[1] : last[1]].ravel())
            for mesh, first, last in zip(tree.iter("mesh"), bounds[:-1], bounds[1:], strict=True)
        },
    )


@compiled
def _name(text: np.ndarray, at: int, drop_prefix: bool) -> tuple[int, int]:
    """The `_code` of the name at `at`, and the position after it."""
    code = 0
    while True:
        letter = byte(text, at)
        if (letter <= SPACE) | (letter == _SLASH) | (letter == _EQUALS) | (letter == _CLOSE):
            return code, at
        code = 0 if drop_prefix and letter == _COLON else (code << 8) | letter
        at += 1


@compiled
def _after_aside(text: np.ndarray, at: int, size: int) -> int:
    """The position after the comment, CDATA or instruction whose `<` is just before `at`."""
    mark, marks = _QUESTION, 1
    if byte(text, at) == _BANG:
        mark = _END_BRACKET if byte(text, at + 1) == _BRACKET else MINUS
        marks = 2 if byte(text, at + 1) == _BRACKET or byte(text, at + 1) == MINUS else 0
    run, at = 0, at + 1 + marks
    while at < size and not (byte(text, at) == _CLOSE and run >= marks):
        run = run + 1 if byte(text, at) == mark else 0
        at += 1
    return at + 1


@compiled
def _index(text: np.ndarray, start: int) -> tuple[int, int]:
    """The whole number at `start` and the position after it, which is `start` if there is none."""
    value = 0
    at = first = start + (byte(text, start) == PLUS)
    while ZERO <= byte(text, at) <= NINE:
        value = min(10 * value + byte(text, at) - ZERO, _HUGE_INDEX)
        at += 1
    return value, at if at > first else start


@compiled
def _after_blanks(text: np.ndarray, at: int, size: int) -> int:
    while byte(text, at) <= SPACE and at < size:
        at += 1
    return at


@compiled
def _scan(
    text: np.ndarray, kept: np.ndarray, vertices: np.ndarray, faces: np.ndarray, tags: np.ndarray
) -> tuple[int, int, int, int, int]:
    """Returns why and where it stopped, and the numbers of vertices, faces and tags.

    A row of `tags` has where a kept tag starts, where the words after it end, its code if it is a
    start tag, and the numbers of vertices and faces before it. A missing coordinate is NaN.
    """
    size, text = len(text) - MARK_SIZE, uncounted(text)
    at = count = done = used = 0
    while at < size:
        at += 1
        if byte(text, at - 1) != _OPEN:
            continue
        if byte(text, at) == _BANG or byte(text, at) == _QUESTION:
            at = _after_aside(text, at, size)
            continue
        start, closes = at - 1, byte(text, at) == _SLASH
        tag, at = _name(text, at + closes, True)
        is_vertex, is_face = tag == _VERTEX and not closes, tag == _TRIANGLE and not closes
        if is_vertex:
            vertices[count, 0] = vertices[count, 1] = vertices[count, 2] = np.nan
        seen = 0
        while at < size and byte(text, at) != _CLOSE:
            name, at = _name(text, _after_blanks(text, at, size), False)
            at = _after_blanks(text, at, size)
            if byte(text, at) != _EQUALS:
                at += byte(text, at) == _SLASH
                continue
            at = _after_blanks(text, at + 1, size)
            if at == size:
                break
            quote, value = byte(text, at), _after_blanks(text, at + 1, size)
            at = value
            if is_vertex and _X <= name < _X + 3:
                vertices[count, name - _X], at = number(text, value, True)
            elif is_face and _V1 <= name < _V1 + 3:
                faces[done, name - _V1], at = _index(text, value)
                seen |= 1 << (name - _V1)
            else:
                while at < size and byte(text, at) != quote:
                    at += 1
                at += 1
                continue
            end = _after_blanks(text, at, size)
            if at == value or byte(text, end) != quote:
                return _BAD_COORDINATE if is_vertex else _BAD_INDEX, value, count, done, used
            at = end + 1
        if is_vertex:
            count += 1
        elif is_face:
            if seen != 7:
                return _BAD_INDEX, at, count, done, used
            done += 1
        elif tag in kept:
            at += 1
            while at < size and _IN_FLAG[byte(text, at)]:
                at += 1
            tags[used, 0], tags[used, 1], tags[used, 2] = start, at, 0 if closes else tag
            tags[used, 3], tags[used, 4] = count, done
            used += 1
        if count == len(vertices) or done == len(faces) or used == len(tags):
            return _FULL, at, count, done, used
    return _DONE, at, count, done, used

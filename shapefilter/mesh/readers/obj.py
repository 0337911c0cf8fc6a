"""Wavefront OBJ: `v`, `f` and the older `fo`. Materials, normals, lines and points are ignored."""

import re

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.corners import checked_corners
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.scan import (
    HASH,
    LOWER_CASE,
    MARK_SIZE,
    MINUS,
    NINE,
    PLUS,
    SPACE,
    ZERO,
    byte,
    ends_line,
    field,
    initials,
    line_end,
    line_number,
    skip_blanks,
    terminated,
    unexpected,
)
from shapefilter.mesh.source import Source, as_text

_V, _F, _O, _L, _P, _SLASH, _BACKSLASH = b"vfolp/\\"
_SUR, _CAL, _BZP, _BSP, _CDP = map(int.from_bytes, (b"sur", b"cal", b"bzp", b"bsp", b"cdp"))
_DONE, _BAD_COORDINATE, _BAD_INDEX, _ZERO_INDEX, _EARLY_INDEX, _SURFACE, _CALL, _FULL = range(8)
_CONTINUED = re.compile(
    rb"(?i)(?<![^\r\n])[ \t]*+(?:v|fo?)(?=[ \t\\])(?:[^\r\n\\#]*+\\[ \t]*+(?:\r\n?|\n))++"
)
_SHORTER_VT = re.compile(rb"(?i)vt(?:[ \t]++[^\s#]++){2,3}\s++vt[ \t]++\S++[ \t]*+\Z")
_BLANK_OUT = bytes.maketrans(b"\\\r\n", b"   ")
_CUT = "it is truncated: it ends in the middle of a line"
_FEW_VERTICES = 16
_HUGE_INDEX = 2**31 - 1


def read(data: bytearray, source: Source) -> Polygons:
    """Read OBJ. Negative indices count back from the last vertex before their face."""
    data = as_text(data)
    if data.endswith((b"\0", b"\x1a")):
        del data[-1]
    if b"\0" in data:
        raise RefusalError("it holds zero bytes, so it is damaged or is not OBJ text")
    if b"\\" in data and re.search(rb"\\[ \t]*+[\r\n]", data):
        data = bytearray(_CONTINUED.sub(lambda lines: lines[0].translate(_BLANK_OUT), data))
    last_line = _unfinished_line(data)
    if _is_cut(last_line) or _lacks_a_value(last_line, data):
        raise RefusalError(_CUT)
    vertices = np.empty((min(len(data) // 7, limits.VERTICES.most) + 1, 3))
    room = min(len(data) // 2, 3 * limits.TRIANGLES.most) + 1
    corners, sizes = np.empty(room, np.int32), np.empty(room, np.int32)
    state, at, count, end, faces = _scan(terminated(data), 0, vertices, corners, sizes)
    if state != _DONE:
        limits.VERTICES.check(count)
        limits.TRIANGLES.check((end + 2) // 3)
        raise _fault(state, data, at)
    corners = checked_corners(corners[:end], count, 1)
    if _ends_in_short_index(last_line) and count - corners.max() > _FEW_VERTICES:
        raise RefusalError(f"{_CUT}, and no face uses its last vertices")
    return Polygons(vertices[:count], corners, sizes[:faces])


def _unfinished_line(data: bytearray) -> list[bytes]:
    """The words after the last line break. OBJ has no counts, so only they can show a cut."""
    tail = bytes(data[-4096:])
    line = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    return [] if b"#" in line or len(line) == 4096 else line.lower().replace(b"fo", b"f").split()


def _is_cut(words: list[bytes]) -> bool:
    if not words:
        return False
    if len(words) < {b"f": 4, b"v": 4, b"vn": 4, b"vt": 2}.get(words[0], 0):
        return True
    return words[0] == b"f" and (
        words[-1].count(b"/") < min(word.count(b"/") for word in words[1:-1])
        or (words[-1].endswith(b"/") and not words[-2].endswith(b"/"))
    )


def _lacks_a_value(words: list[bytes], data: bytearray) -> bool:
    """A last `vt` may have one value, but not if the one before it has more."""
    return len(words) == 2 and bool(_SHORTER_VT.search(data[-4096:]))


def _ends_in_short_index(words: list[bytes]) -> bool:
    return words[:1] == [b"f"] and len(words[-1]) < min(map(len, words[1:-1]))


def _fault(state: int, data: bytearray, at: int) -> RefusalError:
    if state in (_BAD_COORDINATE, _BAD_INDEX):
        return unexpected(data, at, "a vertex index" if state == _BAD_INDEX else "a coordinate")
    fault = {
        _ZERO_INDEX: "the vertex index 0, but OBJ counts from 1",
        _EARLY_INDEX: "a negative vertex index that reaches back past the first vertex",
        _SURFACE: "a free-form surface or patch, which is not read. Export it as polygons",
        _CALL: "a `call` of another file, which is not read. Export it as one file",
    }[state]
    return RefusalError(f"line {line_number(data, at)} has {fault}")


@compiled
def _ends_in(text: np.ndarray, at: int, letter: int) -> bool:
    """Whether a keyword has this small `letter`, or its capital, at `at`, and no more."""
    if byte(text, at) | LOWER_CASE != letter:
        return False
    return not SPACE < byte(text, at + 1) < 128 or byte(text, at + 1) == _BACKSLASH


@compiled
def _scan(
    text: np.ndarray, at: int, vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray
) -> tuple[int, int, int, int, int]:
    """Returns why and where it stopped, and the numbers of vertices, corners and faces."""
    count = end = faces = 0
    state = _DONE
    while at < len(text) - MARK_SIZE and state == _DONE:
        # Bytes past ASCII before a statement are stray byte-order marks or no-break spaces.
        while not SPACE < byte(text, at) < 128 and not ends_line(byte(text, at)):
            at += 1
        letter, alone = byte(text, at) | LOWER_CASE, byte(text, at + 1) <= SPACE
        alone |= byte(text, at + 1) >= 128
        if letter == _V and alone:
            at += 1
            for axis in range(3):
                at = skip_blanks(text, at)
                vertices[count, axis], after = field(text, at)
                if after == at:
                    return _BAD_COORDINATE, at, count, end, faces
                at = after
            count += 1
            if count == len(vertices):
                state = _FULL
        elif letter == _F and (alone or _ends_in(text, at + 1, _O)):
            first = end
            at = skip_blanks(text, at + (1 if alone else 2))
            while not ends_line(byte(text, at)) and byte(text, at) != HASH:
                start, back = at, byte(text, at) == MINUS
                at += back | (byte(text, at) == PLUS)
                digits, index = at, 0
                while ZERO <= byte(text, at) <= NINE:
                    index = 10 * index + byte(text, at) - ZERO
                    index = index if index < _HUGE_INDEX else _HUGE_INDEX
                    at += 1
                if at == digits:
                    return _BAD_INDEX, start, count, end, faces
                if byte(text, at) == _SLASH:
                    while MINUS <= byte(text, at) <= NINE:
                        at += 1
                if byte(text, at) > SPACE and byte(text, at) != HASH:
                    return _BAD_INDEX, start, count, end, faces
                corners[end] = count - index if back else index - 1
                if index == 0 or corners[end] < 0:
                    return _EARLY_INDEX if index else _ZERO_INDEX, start, count, end, faces
                end += 1
                if end == len(corners):
                    return _FULL, at, count, end, faces
                at = skip_blanks(text, at)
            sizes[faces] = end - first
            faces += end > first
        elif letter != _V:
            word = initials(text, at)
            is_patch = word in (_BZP, _BSP, _CDP) and _ends_in(text, at + 2, _P)
            if is_patch or (word == _SUR and _ends_in(text, at + 3, _F)):
                return _SURFACE, at, count, end, faces
            if word == _CAL and _ends_in(text, at + 3, _L):
                return _CALL, at, count, end, faces
        at = line_end(text, at) + 1
    return state, at, count, end, faces

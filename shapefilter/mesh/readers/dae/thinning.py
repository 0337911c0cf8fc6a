"""Cut from a COLLADA file what does not shape its surface.

assimp spends half its time on normals and texture coordinates, and its binding fails on lines.
"""

import re
from collections.abc import Iterator

import numpy as np

from shapefilter.mesh.model import RefusalError

_WIDTH = 16
_SHORTEST_TAG = len("<p>")
_ELEMENTS = re.compile(rb"<(/?)(source|lines|library_anim)|<(?:vertices|tri[asf]|poly[lg])")
_INPUTS = re.compile(rb"<[^<>]++(?<!/)>((?:\s*+<input\s[^<>]*+>(?:\s*+</input>)?+)++)")
_INPUT = re.compile(rb"<input\s[^<>]*+>")
_ATTRIBUTE = re.compile(rb"""\s(semantic|source|offset|id)\s*+=\s*+["']#?+([^"'<>]*+)""")
_SHAPING = (b"VERTEX", b"POSITION")


class Tags:
    """`starts` has the first bytes of each tag. To search those is to skip the numbers."""

    def __init__(self, data: bytearray) -> None:
        opens = np.frombuffer(data, np.uint8)[: 1 - _WIDTH] == ord("<")
        if _SHORTEST_TAG * np.count_nonzero(opens) > len(data):
            raise RefusalError("it is not XML")
        self._places = np.flatnonzero(opens)
        windows = np.ndarray(len(opens), f"V{_WIDTH}", data, 0, 1)
        self.starts = windows[self._places].tobytes()

    def matching(self, pattern: re.Pattern) -> Iterator[tuple[int, re.Match]]:
        """Each tag that starts so, with its place in the file."""
        for found in pattern.finditer(self.starts):
            if not found.start() % _WIDTH:
                yield int(self._places[found.start() // _WIDTH]), found


def thinned(data: bytearray, tags: Tags) -> bytes:
    """Without lines, animation, and the inputs and sources that are not positions."""
    edits: list[tuple[int, int, bytes]] = []
    opened: dict[bytes, int] = {}
    sources: list[tuple[bytes | None, int, int]] = []
    needed: dict[bytes | None, bool] = {}
    for at, tag in tags.matching(_ELEMENTS):
        closes, name = tag.groups()
        if name is None:
            if inputs := _INPUTS.match(data, at):
                edits.append((*inputs.span(1), _shaping_inputs(bytes(inputs[1]), needed)))
        elif not closes:
            opened[name] = at
        elif (start := opened.pop(name, None)) is not None:
            end = at + data[at : at + 99].find(b">") + 1
            if name == b"source":
                head = bytes(data[start : data.find(b">", start, end)])
                sources.append((dict(_ATTRIBUTE.findall(head)).get(b"id"), start, end))
            else:
                edits.append((start, end, b""))
    edits += [(start, end, b"") for name, start, end in sources if not needed.get(name, True)]
    pieces: list[bytes | memoryview] = []
    view, done = memoryview(data), 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            pieces += view[done:start], replacement
            done = end
    return b"".join([*pieces, view[done:]])


def _shaping_inputs(inputs: bytes, needed: dict[bytes | None, bool]) -> bytes:
    """Notes for each source whether it is `needed`."""
    kept, last = [], 0
    for tag in _INPUT.findall(inputs):
        values = dict(_ATTRIBUTE.findall(tag))
        shapes, source = values.get(b"semantic") in _SHAPING, values.get(b"source", b"")
        needed[source] = shapes or needed.get(source, False)
        offset = values.get(b"offset", b"").strip()[:9]
        last = max(last, place := int(offset) if offset.isdigit() else 0)
        if shapes:
            kept.append((values[b"semantic"], source, place))
    # The highest offset says how many indices a corner has. Of two VERTEX inputs, the last counts.
    spacers = [(meaning, source, last) for meaning, source, _ in kept if meaning == b"VERTEX"]
    return b"".join(b'<input semantic="%s" source="#%s" offset="%d"/>' % i for i in spacers + kept)

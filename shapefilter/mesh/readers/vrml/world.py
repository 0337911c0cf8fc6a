"""From VRML nodes to a scene. A node is read, known to have no surface, or refused by name."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError, quoted
from shapefilter.mesh.readers.vrml import geometry, transforms
from shapefilter.mesh.readers.vrml.nodes import Node, unread
from shapefilter.mesh.readers.vrml.parser import Parser
from shapefilter.mesh.scene import Group
from shapefilter.mesh.source import Source, as_text, read_content

_HEADER = re.compile(rb"(?i)\s*+#\s*+VRML[ \t]*+(?:(?P<old>V?1\.0)|V?2\.0|97)")
_NO_SURFACE = re.compile(
    r"\w*(Light|Sensor|Interpolator|Camera|Binding|Info)|Texture\w*|Appearance|AudioClip|Background"
    r"|BaseColor|Color|Complexity|DrawStyle|Environment|Fog|Font|FontStyle|ImageTexture|Label"
    r"|IndexedLineSet|LightModel|LineSet|Material|MovieTexture|Normal|PackedColor|PixelTexture"
    r"|PointSet|Script|ShapeHints|Sound|Viewpoint"
)
_GROUPS = ("Group", "Anchor", "Billboard", "Collision", "Transform")
_OLD_SEPARATORS = ("Separator", "WWWAnchor")
_OLD_GROUPS = (*_OLD_SEPARATORS, "TransformSeparator", "Group", "Switch", "LOD")
_UNSEEN_FIELDS = ("appearance", "material", "proxy", "metadata")
_ALL_CHILDREN = -3
_NOTHING = Group([])


class _State(NamedTuple):
    """The VRML 1.0 nodes in force."""

    coordinates: Node | None = None
    font: Node | None = None


class _Effect(NamedTuple):
    """What a VRML 1.0 node draws, how it moves the nodes after it, and the state that it leaves."""

    drawn: Group
    matrix: np.ndarray | None
    state: _State


class World:
    """Builds each node and inlined file once, however often it is used."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._files: dict[str, Group | None] = {os.path.realpath(source.path): None}
        self._groups: dict[Node, Group] = {}
        self._effects: dict[Node, dict[_State, _Effect]] = {}
        self._stand_ins: dict[Node, Node] = {}
        self._bytes = limits.Tally(limits.FILE_BYTES)
        self._copies = limits.Tally(limits.COPIES)
        self._letters = limits.Tally(limits.LETTERS)
        self._triangles = limits.Tally(limits.TRIANGLES)

    def build(self, data: bytearray, path: Path) -> Group:
        """The scene in the file at `path`, whose content is `data`."""
        self._bytes.add(len(data))
        data = as_text(data)
        header = _HEADER.match(data)
        if not header:
            raise RefusalError("it does not start with '#VRML V1.0' or '#VRML V2.0'")
        top = Node("Group", {"children": Parser(data, self._copies).parse()})
        return self._effect(top, _State(), path).drawn if header["old"] else self._group(top, path)

    def _group(self, node: Node, path: Path) -> Group:
        """A VRML97 node."""
        if node in self._groups:
            return self._groups[node]
        if node.kind in (*_GROUPS, "Shape", "Switch", "LOD"):
            children = [self._group(child, path) for child in _shown(node)]
            moves = node.kind == "Transform" and any(child.triangles for child in children)
            group = Group(children, transforms.matrix_of(node) if moves else None)
            if not moves and len(children) == 1:
                group = children[0]
        else:
            fields = (next(iter(node.nodes(name)), None) for name in ("coord", "fontStyle"))
            group = self._leaf(node, _State(*fields), path)
        self._groups[node] = group
        return group

    def _effect(self, node: Node, state: _State, path: Path) -> _Effect:
        """A VRML 1.0 node."""
        if "isA" in node.fields:
            node = self._stand_in(node)
        if node.kind == "Coordinate3":
            return _Effect(_NOTHING, None, state._replace(coordinates=node))
        if node.kind == "FontStyle":
            return _Effect(_NOTHING, None, state._replace(font=node))
        known = self._effects.setdefault(node, {})
        if state not in known:
            if known:
                self._copies.add(1 + len(node.nodes("children")))
            if node.kind in _OLD_GROUPS:
                known[state] = self._traverse(node, state, path)
            elif "children" in node.fields and node.kind in transforms.KINDS:
                raise node.fault("children", "is VRML97, but the first line says VRML 1.0")
            elif node.kind in transforms.KINDS:
                known[state] = _Effect(_NOTHING, transforms.matrix_of(node), state)
            else:
                known[state] = _Effect(self._leaf(node, state, path), None, state)
        return known[state]

    def _stand_in(self, node: Node) -> Node:
        """A node of an unknown kind counts as the first known kind that it says it is."""
        if node not in self._stand_ins:
            kinds = (kind for kind in (node.kind, *node.texts("isA")) if _is_known(kind))
            self._stand_ins[node] = Node(next(kinds, node.kind), node.fields)
        return self._stand_ins[node]

    def _traverse(self, node: Node, before: _State, path: Path) -> _Effect:
        drawn, matrix, state = [], None, before
        for child in _shown(node):
            group, step, state = self._effect(child, state, path)
            if group.triangles:
                drawn.append(group if matrix is None else Group([group], matrix))
            if step is not None:
                matrix = step if matrix is None else matrix @ step
        if node.kind in _OLD_SEPARATORS:
            return _Effect(Group(drawn), None, before)
        return _Effect(Group(drawn), None if node.kind == "TransformSeparator" else matrix, state)

    def _leaf(self, node: Node, state: _State, path: Path) -> Group:
        """A node without children, in either version."""
        if node.kind == "IndexedFaceSet":
            if state.coordinates and state.coordinates.kind not in ("Coordinate", "Coordinate3"):
                raise unread(state.coordinates)
            return geometry.face_set(node, state.coordinates, self._triangles)
        if node.kind in geometry.PRIMITIVES:
            return geometry.primitive(node)
        if node.kind == "ElevationGrid":
            return geometry.elevation_grid(node, self._triangles)
        if node.kind == "Extrusion":
            return geometry.extrusion(node, self._triangles)
        if node.kind in ("Text", "AsciiText"):
            from shapefilter.mesh.readers.vrml.lettering import lettering

            return lettering(node, state.font, self._letters)
        if node.kind in ("Inline", "WWWInline"):
            return self._inline(node.texts("url") + node.texts("name"), path)
        if node.kind == "Coordinate" or (
            _NO_SURFACE.fullmatch(node.kind) and "children" not in node.fields
        ):
            return _NOTHING
        raise unread(node)

    def _inline(self, links: list[str], path: Path) -> Group:
        """The first of the alternative `links` that is a file we may open."""
        refusals = []
        for link in filter(None, links):
            try:
                found = self._source.locate(link, path)
            except RefusalError as refusal:
                refusals.append(refusal)
            else:
                return self._file(found)
        if refusals:
            raise RefusalError(f"an Inline node cannot be read: {refusals[0]}")
        return _NOTHING

    def _file(self, path: Path) -> Group:
        real = os.path.realpath(path)
        if real not in self._files:
            self._files[real] = None
            try:
                self._files[real] = self.build(read_content(path), path)
            except RefusalError as refusal:
                raise RefusalError(f"in the inlined {quoted(path.name)}, {refusal}") from None
        if (group := self._files[real]) is None:
            raise RefusalError(f"Inline nodes form a loop through {quoted(path.name)}")
        return group


def _is_known(kind: str) -> bool:
    """Whether VRML 1.0 has this kind of node."""
    others = ("Coordinate3", "IndexedFaceSet", "AsciiText", "WWWInline")
    known = (*_OLD_GROUPS, *transforms.KINDS, *geometry.PRIMITIVES, *others)
    return kind in known or bool(_NO_SURFACE.fullmatch(kind))


def _shown(node: Node) -> list[Node]:
    """The children that are drawn: a Switch's choice, the finest level of an LOD, or all."""
    field = {"Shape": "geometry", "Switch": "choice", "LOD": "level"}.get(node.kind, "children")
    for other, value in node.fields.items():
        first = value[0] if isinstance(value, list) and value else value
        if isinstance(first, Node) and other not in (field, "children", *_UNSEEN_FIELDS):
            raise node.fault(quoted(other), "is unknown, and may hold geometry")
    children = node.nodes(field) + (node.nodes("children") if field != "children" else [])
    if node.kind == "Switch":
        choice = int(
            node.number("whichChild" if "whichChild" in node.fields else "whichChoice", -1)
        )
        if choice != _ALL_CHILDREN or "whichChild" not in node.fields:
            return children[choice : choice + 1] if choice >= 0 else []
    return children[:1] if node.kind == "LOD" else children

"""COLLADA, through assimp. What that would drop or misplace in silence is seen to here."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from shapefilter.mesh.model import Polygons, RefusalError, quoted
from shapefilter.mesh.readers.assimp import Binding, read_copy, read_file
from shapefilter.mesh.readers.markup import xml_tree
from shapefilter.mesh.source import Source, as_text

_TAG_BYTES = 16
_UNREAD = {b"</ph>": "polygons with holes", b"</brep>": "curved surfaces"}
_OUTSIDE = re.compile(rb"""<instance_node\s[^<>]*?url\s*=\s*["']([^#"'<>][^"'<>]*)""")
_LINES = re.compile(rb"<(lines|linestrips)\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?line))*+</\1\s*>")


def read(data: bytearray, source: Source) -> Polygons:
    """Read every mesh of the scene, in metres. Skinned meshes are in their bind pose."""
    data = as_text(data)
    tags = _tag_starts(data)
    if b"<COLLADA" not in tags:
        raise RefusalError("it has no COLLADA element")
    if b"<instance_node" in tags and (link := _OUTSIDE.search(data)):
        raise RefusalError(
            f"it has parts in other files, such as {quoted(link[1])}. Export it whole"
        )
    for tag, what in _UNREAD.items():
        if tag in tags:
            raise RefusalError(f"it has {what}, which are not read. Export it as triangles")
    try:
        bindings = _bindings(data) if b"<instance_contr" in tags else {}
    except ValueError as error:
        raise RefusalError(f"it is damaged: a skin has a bad matrix ({error!s:.200})") from None
    # assimp's binding fails on lines, and on names that are not UTF-8.
    mended = _LINES.sub(b"", data) if b"<lines" in tags else data
    mended = mended if mended.isascii() else mended.decode(errors="replace").encode()
    path = str(source.path.absolute())
    as_stored = mended is data and len(data) == source.path.stat().st_size
    if as_stored and path.isascii() and path.lower().endswith(".dae"):
        return read_file(path, len(data), bindings)
    return read_copy(mended, ".dae", len(data), bindings)


def _tag_starts(data: bytearray) -> bytes:
    """The first bytes of each tag. Searching those spares a pass over the numbers for each."""
    text = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(text[: 1 - _TAG_BYTES] == ord("<"))
    if _TAG_BYTES * len(places) >= len(data) - _TAG_BYTES:
        return bytes(data)
    return np.ndarray(len(data) + 1 - _TAG_BYTES, f"V{_TAG_BYTES}", data, 0, 1)[places].tobytes()


def _bindings(data: bytearray) -> dict[str, Binding]:
    """assimp leaves out a skin's bind shape matrix. Each skin is hung from its topmost joint.

    Blender departs from the standard, and gives that matrix in the frame of the mesh's own node.
    """
    controllers = _library(data, "controllers")
    depths: dict[str, tuple[int, str]] = {}  # by each name that a skin may use for a node
    waiting = [(scene, 0) for scene in _library(data, "visual_scenes")]
    while waiting:
        node, depth = waiting.pop()
        known_as = node.get("id") or node.get("sid") or node.get("name", "")
        for name in filter(None, (node.get("sid"), known_as)):
            depths.setdefault(name, (depth, known_as))
        waiting += [(child, depth + 1) for child in reversed(node.findall("node"))]
    bases = {f"#{c.get('id')}": m.get("source", "") for c in controllers for m in c.iter("morph")}
    bindings, by_blender = {}, b"<authoring_tool>Blender" in data[:4096]
    for skin in controllers.iter("skin"):
        joints = _input(skin, "JOINT")
        inverses = np.array(_input(skin, "INV_BIND_MATRIX"), float).reshape(-1, 4, 4)
        shape = np.array(skin.findtext("bind_shape_matrix", "").split() or np.eye(4), float)
        found = [
            (*depths[name], i) for i, name in enumerate(joints[: len(inverses)]) if name in depths
        ]
        mesh = bases.get(skin.get("source", ""), skin.get("source", ""))[1:]
        bindings[mesh] = Binding(None, shape.reshape(4, 4))
        if found and not by_blender:
            _, joint, i = min(found)
            bindings[mesh] = Binding(joint, inverses[i] @ bindings[mesh].matrix)
    return bindings


def _library(data: bytearray, kind: str) -> Element:
    """Parsed alone, since most of a file is numbers that only assimp needs."""
    start, end = data.find(f"<library_{kind}".encode()), f"</library_{kind}>".encode()
    stop = data.find(end, start)
    return xml_tree(data[start : stop + len(end)], "its scene") if stop > 0 else Element(kind)


def _input(skin: Element, meaning: str) -> list[str]:
    """The words of the array that a skin's joints take for this `meaning`."""
    links = {link.get("source") for link in skin.iterfind(f"joints/input[@semantic='{meaning}']")}
    sources = (source for source in skin.findall("source") if f"#{source.get('id')}" in links)
    arrays = (child for source in sources for child in source if child.tag.endswith("_array"))
    return next(((array.text or "").split() for array in arrays), [])

"""Where a COLLADA file's skinned meshes lie."""

from xml.etree.ElementTree import Element

import numpy as np

from shapefilter.mesh.readers.assimp import Binding
from shapefilter.mesh.readers.markup import xml_tree


def bindings_of(data: bytearray) -> dict[str, Binding]:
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

"""assimp loses parts of some concave faces as it cuts them, so large faces are put back whole."""

import html
import re

import numpy as np

from shapefilter.mesh.corners import split_at_negatives
from shapefilter.mesh.model import Polygons
from shapefilter.mesh.readers.dae.thinning import Tags
from shapefilter.mesh.readers.table import numbers_in

_ELEMENTS = re.compile(rb"<(geometry\s|vcount>|polygons[\s>]|skin\s)")
_ID = re.compile(rb"""<[^<>]*?\sid\s*+=\s*+["']([^"'<>]*+)""")
_OFFSET = re.compile(rb"""offset\s*+=\s*+["']\s*+(\d{1,9})""")


def face_sizes(data: bytearray, tags: Tags) -> dict[str, list[np.ndarray]]:
    """Those in each list of polygons, by geometry, where some have over four corners."""
    lists: dict[str, list[np.ndarray]] = {}
    name, done = None, 0
    for at, tag in tags.matching(_ELEMENTS):
        if tag[1].startswith((b"geometry", b"skin")):  # A skin's vcount is of joints.
            found = tag[1].startswith(b"geometry") and _ID.match(data, at)
            name = html.unescape(found[1].decode(errors="replace")) if found else None
        elif name is not None and at >= done:
            is_list = tag[1] == b"vcount>"
            done = data.find(b"<" if is_list else b"</polygons", at + 1) % (len(data) + 1)
            body = data[at + len(tag[0]) : done]
            lists.setdefault(name, []).append(numbers_in(body)[0] if is_list else _counted(body))
    return {
        name: [sizes.astype(np.int32) for sizes in each]
        for name, each in lists.items()
        if any((sizes > 4).any() for sizes in each)
    }


def _counted(polygons: bytearray) -> np.ndarray:
    inputs, _, indices = polygons.partition(b"<p>")
    indices = indices.replace(b"<p>", b" ").replace(b"</p>", b" -1 ")
    stride = 1 + max(map(int, _OFFSET.findall(inputs)), default=0)
    return split_at_negatives(numbers_in(indices)[0])[1] // stride


def uncut(triangles: Polygons, candidates: list[np.ndarray]) -> Polygons:
    """Its vertices are the faces' corners, in order. The finest sizes that fit are the faces'."""
    corners = np.arange(len(triangles.vertices), dtype=np.int32)
    if candidates and not np.array_equal(triangles.corners, corners):
        for sizes in sorted(candidates, key=len, reverse=True):
            if sizes.min(initial=1) > 0 and sizes.sum() == len(corners):
                faces = np.repeat(np.arange(len(sizes)), sizes)[triangles.corners].reshape(-1, 3)
                if (faces == faces[:, :1]).all():
                    return Polygons(triangles.vertices, corners, sizes)
    return triangles

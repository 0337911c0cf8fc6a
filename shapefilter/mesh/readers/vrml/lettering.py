"""Text nodes as flat letters. VRML leaves the font to the viewer: here it is DejaVu Sans."""

from functools import cache
from pathlib import Path

import mapbox_earcut
import matplotlib
import numpy as np
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path

from shapefilter.mesh import limits
from shapefilter.mesh.model import Polygons
from shapefilter.mesh.readers.vrml.nodes import Node
from shapefilter.mesh.scene import Group, affine

_EM = text_to_path.FONT_SCALE
_FONT_FILE = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
_FONT = FontProperties(fname=_FONT_FILE, size=_EM)
_SHARE_LEFT_OF_ORIGIN = {"MIDDLE": 0.5, "CENTER": 0.5, "END": 1.0, "RIGHT": 1.0}


def lettering(node: Node, style: Node | None, letters: limits.Tally) -> Group:
    """A Text or AsciiText node, in horizontal lines that run down from the origin."""
    style = style or Node("FontStyle", {})
    is_old = node.kind == "AsciiText"
    size = style.number("size", 10 if is_old else 1)
    spacing = size * (node if is_old else style).number("spacing", 1)
    justify = node.texts("justification") + style.texts("justify") + [""]
    lengths = node.rows("width" if is_old else "length", 1)[:, 0]
    longest = node.number("maxExtent", 0) or np.inf
    lines = []
    for row, text in enumerate(node.texts("string")):
        letters.add(len(text))
        glyphs, width = [], 0.0
        for glyph, advance in map(_glyph, text):
            glyphs.append(Group([glyph], affine(np.eye(3), np.array([width, 0, 0]))))
            width += advance
        if width:
            length = min(
                lengths[row] if row < len(lengths) and lengths[row] else size * width, longest
            )
            shift = [-length * _SHARE_LEFT_OF_ORIGIN.get(justify[0], 0), -row * spacing, 0]
            lines.append(Group(glyphs, affine(np.diag([length / width, size, 1]), np.array(shift))))
    return Group(lines)


@cache
def _glyph(letter: str) -> tuple[Polygons, float]:
    """A letter of size one, and how far it moves the pen. One that the font lacks is a "?"."""
    if letter.isspace():
        letter = " "
    elif not get_font(_FONT_FILE).get_char_index(ord(letter)):
        letter = "?"
    advance = text_to_path.get_text_width_height_descent(f"|{letter}|", _FONT, ismath=False)[0]
    advance -= text_to_path.get_text_width_height_descent("||", _FONT, ismath=False)[0]
    points, codes = text_to_path.get_text_path(_FONT, letter)
    rings = list(map(np.asarray, Outline(points, codes).to_polygons())) if len(points) else []
    # TrueType draws outlines clockwise, and holes the other way.
    holes = [ring for ring in rings if _is_anticlockwise(ring)]
    triangles = [np.empty((0, 2))]
    for ring in (ring for ring in rings if not _is_anticlockwise(ring)):
        loops = [ring, *(hole for hole in holes if Outline(ring).contains_point(hole[0]))]
        flat, ends = (
            np.concatenate(loops),
            np.cumsum([len(loop) for loop in loops], dtype=np.uint32),
        )
        triangles.append(flat[mapbox_earcut.triangulate_float64(flat, ends)])
    vertices = np.pad(np.concatenate(triangles) / _EM, ((0, 0), (0, 1)))
    return Polygons(vertices, np.arange(len(vertices))), advance / _EM


def _is_anticlockwise(ring: np.ndarray) -> bool:
    return ring[:-1, 0] @ ring[1:, 1] > ring[1:, 0] @ ring[:-1, 1]

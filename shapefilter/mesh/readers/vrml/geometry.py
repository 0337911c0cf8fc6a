"""The surfaces of VRML's geometry nodes."""

from functools import cache
from itertools import pairwise

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.corners import split_at_negatives, triangle_count
from shapefilter.mesh.model import Polygons
from shapefilter.mesh.readers.vrml.nodes import Node
from shapefilter.mesh.readers.vrml.transforms import turn
from shapefilter.mesh.scene import Group

PRIMITIVES = ("Box", "Cube", "Sphere", "Cylinder", "Cone")
_SEGMENTS = 40  # round a primitive; a multiple of four reaches its exact extents
_BOX = Polygons(
    np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]),
    np.array([0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3]),
    np.full(6, 4),
)
# Outlines of the unit primitives as (radius, height), and the VRML 1.0 name of each part.
_OUTLINES = {
    ("Cylinder", "side", "SIDES"): ((1, -0.5), (1, 0.5)),
    ("Cylinder", "top", "TOP"): ((1, 0.5), (0, 0.5)),
    ("Cylinder", "bottom", "BOTTOM"): ((0, -0.5), (1, -0.5)),
    ("Cone", "side", "SIDES"): ((1, -0.5), (0, 0.5)),
    ("Cone", "bottom", "BOTTOM"): ((0, -0.5), (1, -0.5)),
}
_MERIDIAN = tuple((np.sin(a), -np.cos(a)) for a in np.linspace(0, np.pi, _SEGMENTS // 2 + 1))
_SQUARE = (1, 1, 1, -1, -1, -1, -1, 1, 1, 1)


def primitive(node: Node) -> Group:
    """One of `PRIMITIVES`, as a scaled instance of a shared unit shape."""
    if node.kind == "Box":
        parts, scale = [_BOX], list(node.vector("size", 2, 2, 2))
    elif node.kind == "Cube":
        parts, scale = [_BOX], [node.number(name, 2) for name in ("width", "height", "depth")]
    elif node.kind == "Sphere":
        parts, scale = [_revolved(_MERIDIAN)], [node.number("radius", 1)] * 3
    else:
        radius = node.number("bottomRadius" if node.kind == "Cone" else "radius", 1)
        scale, shown = [radius, node.number("height", 2), radius], "".join(node.texts("parts"))
        parts = [
            _revolved(outline)
            for (kind, field, name), outline in _OUTLINES.items()
            if kind == node.kind
            and node.flag(field)
            and (not shown or name in shown or "ALL" in shown)
        ]
    return Group(parts, np.diag([*scale, 1]))


@cache
def _revolved(outline: tuple[tuple[float, float], ...]) -> Polygons:
    radius, height = np.array(outline).T[:, :, None]
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    points = np.broadcast_arrays(radius * np.sin(angles), height, radius * np.cos(angles))
    return _grid(np.stack(points, axis=-1))


def _grid(points: np.ndarray) -> Polygons:
    """The quadrilaterals of a (rows, columns, 3) grid."""
    rows, columns, _ = points.shape
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    return Polygons(points.reshape(-1, 3), quads.ravel(), np.full(quads.size // 4, 4, np.int32))


def face_set(node: Node, coordinates: Node | None, triangles: limits.Tally) -> Group:
    """An IndexedFaceSet on the points of a Coordinate or Coordinate3 node."""
    points = np.empty((0, 3)) if coordinates is None else coordinates.rows("point", 3)
    part = Polygons(points, *split_at_negatives(node.rows("coordIndex", 1)[:, 0]))
    triangles.add(triangle_count(part))
    return Group([part])


def elevation_grid(node: Node, triangles: limits.Tally) -> Group:
    """An ElevationGrid."""
    columns, rows = (max(int(node.number(f"{axis}Dimension", 0)), 0) for axis in "xz")
    heights = node.rows("height", 1)
    if min(rows, columns) < 2:
        return Group([])
    if len(heights) < rows * columns:
        raise node.fault("height", f"has {len(heights):,} numbers, fewer than the grid has points")
    triangles.add(2 * (rows - 1) * (columns - 1))
    z, x = np.indices((rows, columns))
    y = heights[: rows * columns].reshape(rows, columns)
    points = [x * node.number("xSpacing", 1), y, z * node.number("zSpacing", 1)]
    return Group([_grid(np.stack(points, axis=-1).swapaxes(0, 1))])


def extrusion(node: Node, triangles: limits.Tally) -> Group:
    """An Extrusion: a cross-section, scaled and turned at each point of a spine."""
    section = node.rows("crossSection", 2, _SQUARE)
    spine = node.rows("spine", 3, (0, 0, 0, 0, 1, 0))
    if min(len(spine), len(section)) < 2:
        return Group([])
    triangles.add(2 * len(spine) * len(section))
    scales = _per_point(node, "scale", (1, 1), len(spine))
    frames = _spine_frames(spine) @ turn(_per_point(node, "orientation", (0, 0, 1, 0), len(spine)))
    rings = spine[:, None] + (section * scales[:, None]) @ frames[:, :, ::2].transpose(0, 2, 1)
    ring = np.arange(len(section) - np.array_equal(section[0], section[-1]))
    caps = [
        Polygons(rings[end], order, np.array([len(ring)]))
        for field, end, order in (("beginCap", 0, ring[::-1]), ("endCap", -1, ring))
        if node.flag(field)
    ]
    return Group([_grid(rings), *caps])


def _per_point(node: Node, field: str, default: tuple, count: int) -> np.ndarray:
    """A row for each point of the spine. The last one given serves the rest."""
    rows = node.rows(field, len(default), default)
    rows = rows if len(rows) else np.array([default], np.float64)
    return rows[np.minimum(np.arange(count), len(rows) - 1)]


def _spine_frames(spine: np.ndarray) -> np.ndarray:
    """(n, 3, 3) frames with the axes as columns: Y along the spine, and Z normal to its bends."""
    moves = np.concatenate([[True], np.diff(spine, axis=0).any(axis=1)])
    points = spine[moves]  # coincident points share a frame
    if len(points) < 2:
        return np.eye(3)[None]
    closed = len(points) > 2 and np.array_equal(points[0], points[-1])
    ends = points[[-2, 1]] if closed else points[[0, -1]]
    before, after = np.vstack([ends[0], points[:-1]]), np.vstack([points[1:], ends[1]])
    y = _unit(np.where((after != before).any(axis=1)[:, None], after - before, points - before))
    z = np.cross(_unit(after - points), _unit(before - points))
    bends = np.flatnonzero(np.linalg.norm(z, axis=1) > 1e-9)
    if len(bends):
        for previous, bend in pairwise(bends):
            z[bend] *= -1 if z[bend] @ z[previous] < 0 else 1
        latest = np.searchsorted(bends, np.arange(len(points)), side="right") - 1
        z = _unit(z[bends[np.maximum(latest, 0)]])
    else:  # a straight spine: the shortest turn from the Y axis
        axis = np.cross([0, 1, 0], y[0])
        angle = np.arctan2(np.linalg.norm(axis), y[0, 1])
        z[:] = turn(np.array([*(axis if axis.any() else (1, 0, 0)), angle]))[:, 2]
    return np.stack([np.cross(y, z), y, z], axis=-1)[np.cumsum(moves) - 1]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)

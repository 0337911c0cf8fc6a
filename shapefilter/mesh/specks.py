"""Small pieces that float clear of a shape. Parts that nearly touch are one piece."""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh.sets import numbered, singletons, unite

_CELLS = 48  # along the longest side; a gap of two cells always parts pieces, and under one never
_SMALL = 0.16  # of the largest piece's length
_FAINT, _FAR = 0.03, 0.5  # a longer piece is stray with this share of the area, and so far outside
_MOST_AREA = 0.6  # Past this share, small pieces are what the shape is made of.
_ROUNDS = 4


def stray_parts(points: np.ndarray, areas: np.ndarray, part: np.ndarray, gap: float) -> np.ndarray:
    """For each connected part of a mesh, the number from 1 of the speck that it is in, or else 0.

    `points` (n, 3) lie on the parts `part` (n,), and stand for `areas` (n,), which may be zero.
    Parts nearer than `gap` always count as touching. Far specks make the grid coarse, so it looks
    again without them.
    """
    speck, total = np.zeros(part.max() + 1, np.int32), areas.sum()
    for _ in range(_ROUNDS):
        piece, boxes, sizes = pieces(points, areas, part, len(speck), gap)
        lengths, (low, high) = (boxes[:, 1] - boxes[:, 0]).max(1), boxes[sizes.argmax()]
        length = lengths[sizes >= 0.2 * sizes.max()].max()
        outside = np.maximum(low - boxes[:, 1], boxes[:, 0] - high).max(1)
        faint = (sizes < _FAINT * total) & (outside > _FAR * length)
        stray = (lengths >= 0) & ((lengths < _SMALL * length) | faint)
        if not stray.any() or sizes[~stray].sum() < (1 - _MOST_AREA) * total:
            break
        speck += (stray * (speck.max() + stray.cumsum()))[piece]
        kept = speck[part] == 0
        points, areas, part = points[kept], areas[kept], part[kept]
    return speck


@compiled
def pieces(
    points: np.ndarray, areas: np.ndarray, part: np.ndarray, parts: int, gap: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each part's piece, and each piece's box (2, 3) and area. With no point, a box is inverted."""
    low, cell = np.empty(3), gap
    for axis in range(3):
        least = most = points[0, axis]
        for i in range(len(points)):
            least, most = min(least, points[i, axis]), max(most, points[i, axis])
        low[axis], cell = least, max(cell, (most - least) / _CELLS)
    side = _CELLS + 3
    owner, filled = np.zeros(side**3, np.int32), np.empty(len(points), np.int32)
    parent, count = singletons(parts), 0
    for i in range(len(points)):
        at = 0
        for axis in range(3):
            at = at * side + int((points[i, axis] - low[axis]) / cell) + 1
        if not owner[at]:
            owner[at], filled[count], count = part[i] + 1, at, count + 1
        elif owner[at] != part[i] + 1:
            unite(parent, np.int32(owner[at] - 1), part[i])
    for at in filled[:count]:
        for step in range(14, 27):  # half of its 26 neighbours
            other = owner[at + ((step // 9 - 1) * side + step // 3 % 3 - 1) * side + step % 3 - 1]
            if other and other != owner[at]:
                unite(parent, np.int32(owner[at] - 1), np.int32(other - 1))
    piece, count = numbered(parent)
    boxes, sizes = np.empty((count, 2, 3)), np.zeros(count)
    for at in range(count):
        for axis in range(3):
            boxes[at, 0, axis], boxes[at, 1, axis] = 1e90, -1e90
    for i in range(len(points)):
        at = piece[part[i]]
        sizes[at] += areas[i]
        for axis in range(3):
            boxes[at, 0, axis] = min(boxes[at, 0, axis], points[i, axis])
            boxes[at, 1, axis] = max(boxes[at, 1, axis], points[i, axis])
    return piece, boxes, sizes

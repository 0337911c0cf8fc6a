"""Plates that may be floors or walls: thin, wide, partly bare, and at one end of a shape."""

from typing import NamedTuple

import numpy as np

from shapefilter.jit import compiled, vectorised

_CELLS = 14  # along each side of the plan
_FACING = 0.9  # the cosine up to which a face counts as level
_LEAST_LEVEL = 0.17  # of the area
_LEAST_BARE, _LEAST_FILLED = 0.15, 0.7  # of the plan; a disc fills 0.79
_THICKEST = 0.09  # of the plate's width, as are the next two
_UNEVEN, _LEEWAY = 0.02, 0.002
_WORTH_TURNING = 0.92  # of the plan's box
_NARROWEST = 0.4  # of the plate's length


class Plate(NamedTuple):
    """In the frame `axes` (3, 3), whose first row points from the plate to what it bears."""

    axes: np.ndarray
    top: float
    thickness: float
    box: np.ndarray  # (2, 2) the lowest and highest corner of its plan

    @property
    def width(self) -> float:
        """The geometric mean of its sides."""
        return float(np.sqrt(np.prod(self.box[1] - self.box[0])))


def plates(points: np.ndarray, normals: np.ndarray) -> list[Plate]:
    """Among (n, 3) even samples of a surface. They may be tilted from the axes by 25 degrees."""
    found = []
    for axis in np.flatnonzero(
        np.ones(len(points)) @ (normals**2 > _FACING**2) > _LEAST_LEVEL * len(points)
    ):
        axes = _frame(normals, int(axis))
        turn = _squaring(axes[1:] @ points.T)
        axes[1:] = [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] @ axes[1:]
        placed = axes @ points.T
        low, high = placed.min(1), placed.max(1)
        length, breadth = (high - low)[1:].tolist()
        if min(length, breadth) <= _NARROWEST * max(length, breadth):
            continue
        width, reach = (length * breadth) ** 0.5, _reach(placed, low, high)
        ends = _level(reach, low[0], width), _level(-reach[::-1], -high[0], width)
        (_, bare, top), sign = max(zip(ends, (1, -1), strict=True))
        if bare > _LEAST_BARE:
            axes[0] *= sign
            thickness = top - (low[0] if sign > 0 else -high[0])
            found.append(
                Plate(axes, top + _LEEWAY * width, thickness, np.array([low, high])[:, 1:])
            )
    return found


@compiled
def _frame(normals: np.ndarray, axis: int) -> np.ndarray:
    """(3, 3) whose first row is the usual normal near an axis."""
    axes = np.zeros((3, 3))
    up, other = axes[0], (axis + 1) % 3
    up[axis] = 1
    for least in (_FACING, 0.98, 0.998):
        x = y = z = 0.0
        for i in range(len(normals)):
            a, b, c = normals[i, 0], normals[i, 1], normals[i, 2]
            cosine = a * up[0] + b * up[1] + c * up[2]
            cosine *= abs(cosine) > least
            x, y, z = x + cosine * a, y + cosine * b, z + cosine * c
        size = np.sqrt(x * x + y * y + z * z)
        if size > 0.1 * len(normals):
            up[0], up[1], up[2] = x / size, y / size, z / size
    for k in range(3):
        axes[1, k] = ((k == other) - up[other] * up[k]) / np.sqrt(1 - up[other] ** 2)
    for k in range(3):
        axes[2, k] = up[k - 2] * axes[1, k - 1] - up[k - 1] * axes[1, k - 2]
    return axes


@vectorised
def _squaring(plan: np.ndarray) -> float:
    """The turn that gives points (2, n) their smallest box, or zero if that gains little."""
    best, least, unturned = 0.0, 1e30, 0.0
    for step, count in ((np.pi / 12, 3), (np.pi / 48, 2), (np.pi / 192, 2)):
        for turn in best + step * np.arange(-count, count + 1):
            cosine, sine = np.cos(turn), np.sin(turn)
            left = right = cosine * plan[0, 0] + sine * plan[1, 0]
            back = front = cosine * plan[1, 0] - sine * plan[0, 0]
            for i in range(0, plan.shape[1], 2):
                x = cosine * plan[0, i] + sine * plan[1, i]
                y = cosine * plan[1, i] - sine * plan[0, i]
                left, right, back, front = min(left, x), max(right, x), min(back, y), max(front, y)
            area = (right - left) * (front - back)
            unturned = area if turn == 0 else unturned
            if area < least:
                best, least = turn, area
    return best if least < _WORTH_TURNING * unturned else 0.0


@compiled
def _reach(placed: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(2, cells) the least and the greatest height in each cell of the plan of points (3, n)."""
    reach = np.empty((2, _CELLS * _CELLS))
    for cell in range(_CELLS * _CELLS):
        reach[0, cell], reach[1, cell] = np.inf, -np.inf
    across, along = (_CELLS - 1e-6) / (high[1] - low[1]), (_CELLS - 1e-6) / (high[2] - low[2])
    for i in range(placed.shape[1]):
        cell = int((placed[1, i] - low[1]) * across) * _CELLS + int((placed[2, i] - low[2]) * along)
        reach[0, cell] = min(reach[0, cell], placed[0, i])
        reach[1, cell] = max(reach[1, cell], placed[0, i])
    return reach


@compiled
def _level(reach: np.ndarray, bottom: float, width: float) -> tuple[float, float, float]:
    """How full and thin the plate under a level is, the share of it that is bare, and the level.

    It is the level at which most end. A flat one beats an uneven one.
    """
    best, cells, share, top = 0, 0, 0.0, bottom
    for level in reach[1]:
        if not bottom <= level <= bottom + _THICKEST * width:
            continue
        filled = bare = flat = 0
        for cell in range(reach.shape[1]):
            filled += reach[0, cell] <= level + _LEEWAY * width
            below = (level - reach[1, cell]) / width
            bare += 0 <= below <= _UNEVEN
            flat += 0 <= below <= _LEEWAY / 3
        if filled > _LEAST_FILLED * reach.shape[1] and bare + flat > best:
            best, cells, share, top = bare + flat, filled, bare / filled, level
    return cells / reach.shape[1] - 3 * (top - bottom) / width, share, top

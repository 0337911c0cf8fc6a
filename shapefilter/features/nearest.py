"""The nearest point on a set of triangles, by a tree of boxes."""

import numpy as np

from shapefilter.jit import compiled

_LEAF = 4  # triangles, at most

Vector = tuple[float, float, float]


class TriangleTree:
    """A triangle may have shrunk to a line or to a point."""

    def __init__(self, corners: np.ndarray) -> None:
        """From (m, 3, 3) float64 corners, of a shape of about unit size."""
        from scipy.spatial import KDTree

        a, b, c = corners.swapaxes(0, 1)
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
        # A k-d tree of the boxes' ends halves each run of triangles, and parts large from small.
        # It halves exactly only where no two are level.
        untied = boxes + 1e-9 * np.arange(len(boxes))[:, None] / len(boxes)
        order = KDTree(untied, _LEAF).indices
        ends = np.array([0, len(order)])
        while np.diff(ends).max() > _LEAF:
            ends = np.insert(ends, np.arange(1, len(ends)), (ends[:-1] + ends[1:]) // 2)
        levels, starts = [boxes[order]], ends[:-1]
        for _ in range(len(starts).bit_length()):
            low = np.minimum.reduceat(levels[-1][:, :3], starts)
            levels.append(np.hstack([low, np.maximum.reduceat(levels[-1][:, 3:], starts)]))
            starts = np.arange(0, len(low), 2)
        self._corners, self._ends = corners[order], ends
        self._boxes = np.concatenate(levels[:0:-1])

    def gaps(
        self, points: np.ndarray, far: float, near: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """For (n, 3) points, their (n,) distances and the (n, 3) unit directions they lie in.

        A distance beyond `far` is given as `far`, with a zero direction. The search for a point
        ends at the first triangle within `near`.
        """
        points = np.ascontiguousarray(points)
        gaps, directions = np.empty(len(points)), np.empty(points.shape)
        tree = self._boxes, self._ends, self._corners
        _search(*tree, points, float(far), float(near), gaps, directions)
        return gaps, directions


@compiled
def _less(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def _from_triangle(a: Vector, b: Vector, c: Vector, point: Vector) -> Vector:
    """To the point from the triangle's nearest: its foot, or else a point of an edge."""
    normal = _cross(_less(b, a, 1.0), _less(c, a, 1.0))
    size, least, best = _dot(normal, normal), np.inf, normal
    for start, end in ((a, b), (b, c), (c, a)):
        edge, offset = _less(end, start, 1.0), _less(point, start, 1.0)
        if _dot(normal, _cross(edge, offset)) < 0 or size < 1e-26:
            along = _dot(offset, edge) / (_dot(edge, edge) + 1e-300)
            offset = _less(offset, edge, min(max(along, 0.0), 1.0))
            if _dot(offset, offset) < least:
                least, best = _dot(offset, offset), offset
    if least < np.inf:
        return best
    height = _dot(normal, _less(point, a, 1.0)) / size or 1e-30  # One on it still has a direction.
    return height * normal[0], height * normal[1], height * normal[2]


@compiled
def _to_box(boxes: np.ndarray, i: int, point: Vector) -> float:
    """The squared distance."""
    dx = max(max(boxes[i, 0] - point[0], point[0] - boxes[i, 3]), 0.0)
    dy = max(max(boxes[i, 1] - point[1], point[1] - boxes[i, 4]), 0.0)
    dz = max(max(boxes[i, 2] - point[2], point[2] - boxes[i, 5]), 0.0)
    return dx * dx + dy * dy + dz * dz


@compiled
def _search(
    boxes: np.ndarray,
    ends: np.ndarray,
    corners: np.ndarray,
    points: np.ndarray,
    far: float,
    near: float,
    gaps: np.ndarray,
    directions: np.ndarray,
) -> None:
    """Node k's children are 2k + 1 and 2k + 2. The leaf that served the last point goes first."""
    stack, bounds = np.empty(64, np.int64), np.empty(64)
    inner = hint = len(boxes) // 2
    for i in range(len(points)):
        point = points[i, 0], points[i, 1], points[i, 2]
        least, best, depth = far * far, (0.0, 0.0, 0.0), 2
        stack[0], bounds[0], stack[1], bounds[1] = 0, 0.0, hint, _to_box(boxes, hint, point)
        while depth and least > near * near:
            depth -= 1
            node = stack[depth]
            if bounds[depth] >= least:
                continue
            if node < inner:
                left = _to_box(boxes, 2 * node + 1, point)
                right = _to_box(boxes, 2 * node + 2, point)
                swap = 1 if left < right else 0
                stack[depth + swap], bounds[depth + swap] = 2 * node + 1, left
                stack[depth + 1 - swap], bounds[depth + 1 - swap] = 2 * node + 2, right
                depth += 2
                continue
            for t in range(ends[node - inner], ends[node - inner + 1]):
                a = corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2]
                b = corners[t, 1, 0], corners[t, 1, 1], corners[t, 1, 2]
                c = corners[t, 2, 0], corners[t, 2, 1], corners[t, 2, 2]
                offset = _from_triangle(a, b, c, point)
                if _dot(offset, offset) < least:
                    least, best, hint = _dot(offset, offset), offset, node
        gaps[i] = np.sqrt(least)
        for axis in range(3):
            directions[i, axis] = best[axis] / (gaps[i] + 1e-300)

"""The nearest point on a set of triangles, by a tree of boxes."""

import numpy as np

from shapefilter.jit import compiled, uncounted

_LEAF = 4  # triangles, at most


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
        self._corners, self._ends = corners[order].reshape(-1, 9), ends
        self._boxes = np.concatenate(levels[:0:-1])

    def gaps(
        self, points: np.ndarray, far: float, near: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """For (n, 3) points, their (n,) distances and the (n, 3) unit directions they lie in.

        A distance beyond `far` is given as `far`, with a zero direction. The search for a point
        ends at the first triangle within `near`.
        """
        points = np.ascontiguousarray(points)
        gaps, directions = np.empty(len(points)), np.zeros(points.shape)
        stack, bounds = np.empty(64, np.int64), np.empty(64)
        tree = self._boxes, self._ends, self._corners
        _search(*tree, points, float(far), float(near), gaps, directions, stack, bounds)
        return gaps, directions


@uncounted
def _offset(t: np.ndarray, i: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    """To (x, y, z) from the nearest point of triangle `i`: its foot, or else a point of an edge."""
    ux, uy, uz = t[i, 3] - t[i, 0], t[i, 4] - t[i, 1], t[i, 5] - t[i, 2]
    vx, vy, vz = t[i, 6] - t[i, 0], t[i, 7] - t[i, 1], t[i, 8] - t[i, 2]
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    size = nx * nx + ny * ny + nz * nz
    least, bx, by, bz = np.inf, 0.0, 0.0, 0.0
    for a in range(0, 9, 3):
        b = (a + 3) % 9
        ex, ey, ez = t[i, b] - t[i, a], t[i, b + 1] - t[i, a + 1], t[i, b + 2] - t[i, a + 2]
        px, py, pz = x - t[i, a], y - t[i, a + 1], z - t[i, a + 2]
        side = nx * (ey * pz - ez * py) + ny * (ez * px - ex * pz) + nz * (ex * py - ey * px)
        if side < 0 or size < 1e-26:
            along = (px * ex + py * ey + pz * ez) / (ex * ex + ey * ey + ez * ez + 1e-300)
            along = 0.0 if along < 0 else (1.0 if along > 1 else along)
            px, py, pz = px - along * ex, py - along * ey, pz - along * ez
            if px * px + py * py + pz * pz < least:
                least, bx, by, bz = px * px + py * py + pz * pz, px, py, pz
    if least < np.inf:
        return bx, by, bz
    height = (nx * (x - t[i, 0]) + ny * (y - t[i, 1]) + nz * (z - t[i, 2])) / size
    height = height or 1e-30  # A point on the triangle still has a direction.
    return height * nx, height * ny, height * nz


@uncounted
def _to_box(boxes: np.ndarray, i: int, x: float, y: float, z: float) -> float:
    """The squared distance."""
    dx = max(max(boxes[i, 0] - x, x - boxes[i, 3]), 0.0)
    dy = max(max(boxes[i, 1] - y, y - boxes[i, 4]), 0.0)
    dz = max(max(boxes[i, 2] - z, z - boxes[i, 5]), 0.0)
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
    stack: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Node k's children are 2k + 1 and 2k + 2. The leaf that served the last point goes first."""
    inner = hint = len(boxes) // 2
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        least, bx, by, bz = far * far, 0.0, 0.0, 0.0
        stack[0], bounds[0], stack[1], bounds[1] = 0, 0.0, hint, _to_box(boxes, hint, x, y, z)
        depth = 2
        while depth and least > near * near:
            depth -= 1
            node = stack[depth]
            if bounds[depth] >= least:
                continue
            if node < inner:
                left = _to_box(boxes, 2 * node + 1, x, y, z)
                right = _to_box(boxes, 2 * node + 2, x, y, z)
                swap = 1 if left < right else 0
                stack[depth + swap], bounds[depth + swap] = 2 * node + 1, left
                stack[depth + 1 - swap], bounds[depth + 1 - swap] = 2 * node + 2, right
                depth += 2
                continue
            for triangle in range(ends[node - inner], ends[node - inner + 1]):
                dx, dy, dz = _offset(corners, triangle, x, y, z)
                if dx * dx + dy * dy + dz * dz < least:
                    least, bx, by, bz, hint = dx * dx + dy * dy + dz * dz, dx, dy, dz, node
        gaps[i] = np.sqrt(least)
        size = gaps[i] + 1e-300
        directions[i, 0], directions[i, 1], directions[i, 2] = bx / size, by / size, bz / size

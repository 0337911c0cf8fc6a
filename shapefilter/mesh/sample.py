"""Points spread evenly over the visible surface of a mesh, in its principal frame."""

from dataclasses import dataclass

import numpy as np

from shapefilter.jit import compiled, vectorised
from shapefilter.mesh import Mesh
from shapefilter.mesh.crowding import crowding
from shapefilter.mesh.normals import area_vector
from shapefilter.mesh.up import AUTO, up_vector

POINTS = 6144
_FULLY_VISIBLE = 0.45  # share of viewing directions from which a point counts in full
_EVENING = 0.7  # At 1, every occupied place would weigh the same.
_PIXELS = 95  # odd, so that a flat shape seen edge-on lies within one row
_GOLDEN = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Frame:
    """The similarity that centres a shape, gives it unit RMS radius and aligns its axes."""

    centre: np.ndarray  # (3,) in the file's units
    scale: float
    axes: np.ndarray  # (3, 3), one principal axis a column, longest first

    def apply(self, points: np.ndarray) -> np.ndarray:
        """From the file's coordinates (n, 3) to the principal frame."""
        return (points - self.centre) @ (self.axes / self.scale)

    def undo(self, points: np.ndarray) -> np.ndarray:
        """From the principal frame (n, 3) back to the file's coordinates."""
        return points @ self.axes.T * self.scale + self.centre


@dataclass(frozen=True)
class Samples:
    """Surface points. Their weights sum to one, and are small on hidden or crowded surfaces."""

    points: np.ndarray  # (n, 3) float32
    normals: np.ndarray  # (n, 3) float32; the sign means nothing
    weights: np.ndarray  # (n,) float32
    exposure: np.ndarray  # (n,) share of the viewing directions that see the point
    corners: np.ndarray  # (n,) the nearest corner of the face that holds the point
    up: np.ndarray | None  # (3,) if an axis was named
    area: float  # of the visible surface, in the principal frame's units
    frame: Frame


def sample_surface(mesh: Mesh, up: str = AUTO) -> Samples:
    """Draw points stratified by area. The same mesh always gives the same points."""
    origin = mesh.vertices[0]
    unit = float(np.abs(mesh.vertices - origin).max())
    points, normals, corners, area = draw((mesh.vertices - origin) / unit, mesh.faces, POINTS)
    whole = _principal_frame(points[::3], np.full(POINTS // 3, 3 / POINTS))
    spacing = np.sqrt(area / POINTS) / whole.scale
    pixel = max(2.5 * spacing, 6 / _PIXELS)
    columns = _columns(whole.apply(points))
    exposure = _exposure(columns, VIEWS, pixel)
    visible = np.clip(exposure / _FULLY_VISIBLE, 0.02, 1)
    area *= float(visible.mean())
    density = crowding(columns, visible)
    weights = (visible * (density + 0.1 * density.mean()) ** -_EVENING).astype(np.float64)
    weights /= weights.sum()

    frame = _principal_frame(points, weights)
    return Samples(
        points=frame.apply(points).astype(np.float32),
        normals=(normals @ frame.axes).astype(np.float32),
        weights=weights.astype(np.float32),
        exposure=exposure,
        corners=corners,
        up=None if up == AUTO else (up_vector(up) @ frame.axes).astype(np.float32),
        area=area / frame.scale**2,
        frame=Frame(origin + unit * frame.centre, unit * frame.scale, frame.axes),
    )


def _columns(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points.T, np.float32)


def _principal_frame(points: np.ndarray, weights: np.ndarray) -> Frame:
    """Each axis points towards the longer tail, so its sign does not depend on the input's."""
    centre = weights @ points
    centred = points - centre
    variances, axes = np.linalg.eigh((centred.T * weights) @ centred)
    axes = axes[:, ::-1]
    along = centred @ axes
    skew = weights @ (along * np.abs(along))
    return Frame(centre, float(np.sqrt(variances.sum())), axes * np.where(skew < 0, -1, 1))


def _view_frames() -> np.ndarray:
    """Thirteen axes through a cube's faces, edges and corners, each with two image axes."""
    grid = np.stack(np.meshgrid(*[[-1.0, 0, 1]] * 3, indexing="ij"), -1).reshape(-1, 3)[14:]
    depth = grid / np.linalg.norm(grid, axis=1, keepdims=True)
    across = np.cross(depth, np.eye(3)[np.abs(depth).argmin(1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(depth, across), depth], 1).astype(np.float32)


VIEWS = _view_frames()


@compiled
def draw(
    vertices: np.ndarray, faces: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """One point per equal step of cumulative area; within a face they form a Fibonacci lattice."""
    ends = np.empty(len(faces))
    total = 0.0
    for face in range(len(faces)):
        x, y, z = area_vector(vertices, faces[face, 0], faces[face, 1], faces[face, 2])
        total += np.sqrt(x * x + y * y + z * z)
        ends[face] = total
    points, normals = np.empty((count, 3)), np.empty((count, 3))
    corners = np.empty(count, np.int32)
    face = 0
    for i in range(count):
        position = (i + 0.5) / count * total
        while ends[face] < position:
            face += 1
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x, y, z = area_vector(vertices, a, b, c)
        size = np.sqrt(x * x + y * y + z * z)
        normals[i, 0], normals[i, 1], normals[i, 2] = x / size, y / size, z / size
        reach = np.sqrt(max(0.0, 1 - (ends[face] - position) / size))
        turn = i * _GOLDEN - np.floor(i * _GOLDEN)
        of_a, of_b, of_c = 1 - reach, reach * turn, reach * (1 - turn)
        for axis in range(3):
            points[i, axis] = (
                of_a * vertices[a, axis] + of_b * vertices[b, axis] + of_c * vertices[c, axis]
            )
        corners[i] = a if of_a > max(of_b, of_c) else (b if of_b > of_c else c)
    return points, normals, corners, total / 2


@vectorised
def project(
    columns: np.ndarray,
    view: np.ndarray,
    zoom: np.float32,
    side: np.int64,
    pixel: np.ndarray,
    depth: np.ndarray,
    near: np.ndarray,
    far: np.ndarray,
) -> None:
    """Fill in each point's `pixel` and `depth`, and each pixel's least and greatest depth.

    The points are (3, n). The rows of `view` are the picture's two axes and the depth axis.
    """
    ux, uy, uz = view[0, 0] * zoom, view[0, 1] * zoom, view[0, 2] * zoom
    vx, vy, vz = view[1, 0] * zoom, view[1, 1] * zoom, view[1, 2] * zoom
    dx, dy, dz = view[2, 0], view[2, 1], view[2, 2]
    middle, last, zero = np.float32(side / 2), np.float32(side - 1), np.float32(0)
    for i in range(len(pixel)):
        x, y, z = columns[0, i], columns[1, i], columns[2, i]
        u = min(max(ux * x + uy * y + uz * z + middle, zero), last)
        v = min(max(vx * x + vy * y + vz * z + middle, zero), last)
        pixel[i] = np.int32(u) * side + np.int32(v)
        depth[i] = dx * x + dy * y + dz * z
    for i in range(len(near)):
        near[i], far[i] = 1e9, -1e9
    for i in range(len(pixel)):
        near[pixel[i]] = min(near[pixel[i]], depth[i])
        far[pixel[i]] = max(far[pixel[i]], depth[i])


@vectorised
def _exposure(columns: np.ndarray, views: np.ndarray, grain: float) -> np.ndarray:
    """The share of views, from both ends of each axis, in which each point (3, n) is in front."""
    count = columns.shape[1]
    seen = np.zeros(count, np.float32)
    pixel, depth = np.empty(count, np.uint32), np.empty(count, np.float32)
    near, far = np.empty(_PIXELS**2, np.float32), np.empty(_PIXELS**2, np.float32)
    slack, share = np.float32(grain), np.float32(0.5 / len(views))
    for k in range(len(views)):
        project(
            columns, views[k], np.float32(1 / grain), np.int64(_PIXELS), pixel, depth, near, far
        )
        for i in range(count):
            front = np.float32(depth[i] < near[pixel[i]] + slack)
            seen[i] += share * (front + np.float32(depth[i] > far[pixel[i]] - slack))
    return seen

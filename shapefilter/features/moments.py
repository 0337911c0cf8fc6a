"""Six exact integrals over a surface, which tell a copy whatever its place, size or triangles.

A description comes from sampled points in the principal frame. A cube or a vase has no one such
frame, so two exports of it can be described quite differently. These integrals need no frame.
"""

from typing import NamedTuple

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.mesh import Mesh

_SYMMETRIC = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])


class Integrals(NamedTuple):
    """A surface's area and centroid, and means over it in which x runs from the centroid."""

    area: float
    centroid: np.ndarray  # (3,)
    second: np.ndarray  # (3, 3) of x x'
    third: np.ndarray  # (3,) of |x|^2 x
    fourth: np.ndarray  # (3, 3) of |x|^2 x x'


def surface_moments(mesh: Mesh) -> np.ndarray:
    """(6,) float32, of the surface centred and scaled to a unit RMS radius.

    They are the log of the area, the two smaller principal spreads, the length of the mean of
    |x|^2 x, and the logs of the trace and of the norm of the mean of |x|^2 x x'.
    """
    vertices = mesh.vertices - mesh.vertices[0]
    vertices /= np.abs(vertices).max()
    area, _, second, third, fourth = integrals(vertices, mesh.faces)
    square = second.trace()
    spreads = np.sqrt(np.abs(np.linalg.eigvalsh(second / square)[:2]))
    logs = np.log([area / square, fourth.trace() / square**2, np.linalg.norm(fourth) / square**2])
    return np.array([logs[0], *spreads, np.linalg.norm(third) / square**1.5, *logs[1:]], np.float32)


def integrals(vertices: np.ndarray, faces: np.ndarray) -> Integrals:
    """For float64 vertices of about unit size."""
    area, centroid, means = _integrals(vertices, faces)
    return Integrals(area, centroid, means[_SYMMETRIC], means[6:9], means[9 + _SYMMETRIC])


@vectorised
def _integrals(vertices: np.ndarray, faces: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The area, the centroid, and the 6 + 3 + 6 distinct entries of the three means.

    The rule is Dunavant's (1985), exact to degree four. It has two sets of three points. Each point
    lies on the line from the triangle's middle through one of its corners.
    """
    count = len(faces)
    corners, areas = np.empty((9, count)), np.empty(count)
    for face in range(count):
        for k in range(9):
            corners[k, face] = vertices[faces[face, k // 3], k % 3]
    middles, centroid = np.empty((3, count)), np.empty(3)
    total = gx = gy = gz = 0.0
    for i in range(count):
        ax, ay, az = corners[0, i], corners[1, i], corners[2, i]
        ux, uy, uz = corners[3, i] - ax, corners[4, i] - ay, corners[5, i] - az
        vx, vy, vz = corners[6, i] - ax, corners[7, i] - ay, corners[8, i] - az
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        area = 0.5 * np.sqrt(nx * nx + ny * ny + nz * nz)
        x, y, z = ax + (ux + vx) / 3, ay + (uy + vy) / 3, az + (uz + vz) / 3
        areas[i], middles[0, i], middles[1, i], middles[2, i] = area, x, y, z
        total, gx, gy, gz = total + area, gx + area * x, gy + area * y, gz + area * z
    gx, gy, gz = gx / total, gy / total, gz / total
    centroid[0], centroid[1], centroid[2] = gx, gy, gz

    xx = yy = zz = xy = xz = yz = fx = fy = fz = fxx = fyy = fzz = fxy = fxz = fyz = 0.0
    for step in range(6):
        weight = (0.223381589678011 if step < 3 else 0.109951743655322) / total
        shared = 3 * (0.445948490915965 if step < 3 else 0.091576213509771)
        k = 3 * (step % 3)
        for i in range(count):
            x = shared * middles[0, i] + (1 - shared) * corners[k, i] - gx
            y = shared * middles[1, i] + (1 - shared) * corners[k + 1, i] - gy
            z = shared * middles[2, i] + (1 - shared) * corners[k + 2, i] - gz
            w = weight * areas[i]
            xx, yy, zz = xx + w * x * x, yy + w * y * y, zz + w * z * z
            xy, xz, yz = xy + w * x * y, xz + w * x * z, yz + w * y * z
            w *= x * x + y * y + z * z
            fx, fy, fz = fx + w * x, fy + w * y, fz + w * z
            fxx, fyy, fzz = fxx + w * x * x, fyy + w * y * y, fzz + w * z * z
            fxy, fxz, fyz = fxy + w * x * y, fxz + w * x * z, fyz + w * y * z
    means = (xx, yy, zz, xy, xz, yz, fx, fy, fz, fxx, fyy, fzz, fxy, fxz, fyz)
    return total, centroid, np.array(means)

"""Six exact integrals over a surface, which tell a copy whatever its place, size or triangles.

A description comes from sampled points in the principal frame. A cube or a vase has no one such
frame, so two exports of it can be described quite differently. These integrals need no frame.
"""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import Mesh

# Dunavant's (1985) six points on a triangle, exact to degree four. Each row is a weight, then the
# barycentric coordinate that two corners share; each of the three corners in turn has the rest.
_RULE = np.array([[0.223381589678011, 0.445948490915965], [0.109951743655322, 0.091576213509771]])


def surface_moments(mesh: Mesh) -> np.ndarray:
    """(6,) float32, of the surface centred and scaled to a unit RMS radius.

    They are the log of the area, the two smaller principal spreads, the length of the mean of
    |x|^2 x, and the logs of the trace and of the norm of the mean of |x|^2 x x'.
    """
    vertices = mesh.vertices - mesh.vertices[0]
    vertices /= np.abs(vertices).max()
    plain = _integrals(vertices, mesh.faces, _RULE)[0]
    area = plain[3, 3]
    vertices -= plain[3, :3] / area
    plain, weighted = _integrals(vertices, mesh.faces, _RULE) / area
    square = plain[:3, :3].trace()
    spreads = np.sqrt(np.abs(np.linalg.eigvalsh(plain[:3, :3] / square)[:2]))
    fourth, lean = weighted[:3, :3] / square**2, np.linalg.norm(weighted[3, :3]) / square**1.5
    logs = np.log([area / square, fourth.trace(), np.linalg.norm(fourth)])
    return np.array([logs[0], *spreads, lean, *logs[1:]], np.float32)


@compiled
def _integrals(vertices: np.ndarray, faces: np.ndarray, rule: np.ndarray) -> np.ndarray:
    """(2, 4, 4) the integrals of p p' and of |x|^2 p p', where p is (x, 1)."""
    sums, point = np.zeros((2, 4, 4)), np.ones(4)
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        squared = 0.0
        for k in range(3):
            j = (k + 1) % 3
            squared += ((b[k] - a[k]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[k] - a[k])) ** 2
        for step in range(6):
            weight, shared = 0.5 * np.sqrt(squared) * rule[step // 3, 0], rule[step // 3, 1]
            corner = vertices[faces[face, step % 3]]
            for k in range(3):
                point[k] = shared * (a[k] + b[k] + c[k]) + (1 - 3 * shared) * corner[k]
            far = weight * (point[0] ** 2 + point[1] ** 2 + point[2] ** 2)
            for i in range(4):
                for j in range(4):
                    sums[0, i, j] += weight * point[i] * point[j]
                    sums[1, i, j] += far * point[i] * point[j]
    return sums

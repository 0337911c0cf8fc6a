"""A camera that frames a mesh, and a guess at which side is its front."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import Mesh
from shapefilter.mesh.up import up_vector

MAX_SIZE = 4096

_THREE_QUARTERS = 35.0
_FILL = 0.92
_FACING_SAMPLE = 4000


@dataclass(frozen=True)
class View:
    """An orthographic camera that frames one mesh in a square image of `size` pixels."""

    size: int
    matrix: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(
        cls,
        mesh: Mesh,
        size: int = 256,
        *,
        up: str = "auto",
        azimuth: float | None = None,
        elevation: float = 20.0,
    ) -> "View":
        """Look from `azimuth` degrees around the `up` axis and `elevation` degrees above level.

        Without an azimuth, take a three-quarter view of what seems to be the shape's front.
        """
        if not 1 <= size <= MAX_SIZE:
            raise ShapefilterError(f"The image size must be 1 to {MAX_SIZE} pixels, not {size}.")
        upright = upright_axes(up)
        if azimuth is None:
            azimuth = front_of(mesh, up) + _THREE_QUARTERS
        angles = np.radians([azimuth, elevation])
        (ca, ce), (sa, se) = np.cos(angles), np.sin(angles)
        camera = np.array([[ca, 0, -sa], [sa * se, -ce, ca * se], [-sa * ce, -se, -ca * ce]])
        camera = camera @ upright
        seen = camera @ mesh.vertices.T
        low, high = seen.min(axis=1), seen.max(axis=1)
        scale = _FILL * size / ((high - low)[:2].max() or 1.0)
        return cls(size, scale * camera, [size / 2, size / 2, 0] - scale * (low + high) / 2)

    def project(self, points: ArrayLike) -> np.ndarray:
        """Map (n, 3) points in the mesh's coordinates to (n, 3) x, y and depth, in pixels.

        x runs right and y down from the image's top left corner. Depth grows away from the viewer.
        """
        return np.asarray(points, float) @ self.matrix.T + self.offset


def front_of(mesh: Mesh, up: str = "auto") -> float:
    """The azimuth from which the shape's front is probably seen."""
    sample = mesh.faces[:: len(mesh.faces) // _FACING_SAMPLE + 1]
    return _azimuth_of_front(mesh.vertices[sample] @ upright_axes(up).T)


def upright_axes(axis: str) -> np.ndarray:
    """Rows: the file's directions that point right, up and towards the viewer."""
    up = up_vector(axis)
    towards = np.array([0, -up[2], 1 - abs(up[2])])
    return np.array([np.cross(up, towards), up, towards])


def _azimuth_of_front(triangles: np.ndarray) -> float:
    """Guess the azimuth, in degrees, that (n, 3, 3) upright triangles face.

    The shape's walls, spread and lean give its axes. The front is where its feet point, or
    the side that it leans away from, as a chair does, or else a broad side.
    """
    triangles = triangles - triangles[0, 0]
    triangles /= np.abs(triangles).max() or 1.0
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1) + 1e-30
    weights = areas / areas.sum()
    corners = triangles - weights @ triangles.mean(axis=1)
    # Horizontal vectors are complex numbers whose angle is the azimuth.
    level, height = corners[..., 2] + 1j * corners[..., 0], corners[..., 1]

    def moment(a: np.ndarray, b: np.ndarray) -> complex:
        return weights @ (np.einsum("ij,ij->i", a, b) + (a @ np.ones(3)) * (b @ np.ones(3))) / 12

    breadth = abs(moment(level, level.conj())) + 1e-30
    spread = moment(level, level) / breadth
    lean = moment(level, height) / np.sqrt(breadth * abs(moment(height, height)) + 1e-30)
    walls = weights @ ((normals[:, 2] + 1j * normals[:, 0]) / areas) ** 4
    axis = np.angle(walls + spread**2 + 4 * lean**4 + 1e-3) / 4
    fronts = np.exp(1j * (axis + np.arange(4) * np.pi / 2))
    rise = (height - height.min()).mean(axis=1) / (np.ptp(height) + 1e-30)
    feet, shins = weights * (rise < 0.05), weights * ((rise >= 0.05) & (rise < 0.15))
    toes = 0.0
    if feet.any() and shins.any():
        toes = (feet / feet.sum() - shins / shins.sum()) @ level.mean(axis=1) / np.sqrt(breadth)
    merit = ((1.5 * toes - lean + 0.02) / fronts - 0.3 * spread / fronts**2).real
    return float(np.degrees(np.angle(fronts[merit.argmax()])))

"""Shaded pictures of meshes from a software rasteriser, which needs no display and no GPU."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from shapefilter.errors import ShapefilterError
from shapefilter.jit import compiled
from shapefilter.mesh import Mesh
from shapefilter.mesh.up import up_vector

MAX_SIZE = 4096
CLAY = (0.64, 0.74, 0.87)

_THREE_QUARTERS = 35.0
_FILL = 0.92
_FACING_SAMPLE = 4000
_CREASE_COSINE = 0.65
_MAX_NEIGHBOURS = 24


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
        up: str = "y",
        azimuth: float | None = None,
        elevation: float = 20.0,
    ) -> "View":
        """Look from `azimuth` degrees around the `up` axis and `elevation` degrees above level.

        Without an azimuth, take a three-quarter view of what seems to be the shape's front.
        """
        if not 1 <= size <= MAX_SIZE:
            raise ShapefilterError(f"The image size must be 1 to {MAX_SIZE} pixels, not {size}.")
        upright = _upright(up_vector(up))
        if azimuth is None:
            sample = mesh.faces[:: len(mesh.faces) // _FACING_SAMPLE + 1]
            azimuth = _front(mesh.vertices[sample] @ upright.T) + _THREE_QUARTERS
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


def render(
    mesh: Mesh,
    view: View | int = 256,
    *,
    vertex_colours: ArrayLike | None = None,
    face_colours: ArrayLike | None = None,
) -> np.ndarray:
    """A (size, size, 4) uint8 RGBA picture on a transparent background.

    `view` is a `View`, or the size of the default one. Colours are RGB rows in [0, 1], or one RGB
    triple for all, and multiply if both kinds are given. Both sides of a face are lit alike.
    """
    if not isinstance(view, View):
        view = View.of(mesh, view)
    if face_colours is None:
        face_colours = CLAY if vertex_colours is None else (1, 1, 1)
    by_face = _palette(face_colours, len(mesh.faces), "face")
    by_vertex = _palette(
        (1, 1, 1) if vertex_colours is None else vertex_colours, len(mesh.vertices), "vertex"
    )
    points = 2 * view.project(mesh.vertices)  # Two samples a pixel each way, for antialiasing.
    faces = np.array(mesh.faces, np.int64, order="C")
    nearest, depth = _nearest_faces(points, faces, 2 * view.size)

    visible = np.zeros(len(faces) + 1, bool)
    visible[nearest] = True
    light = np.empty((len(faces), 3))
    last, previous = np.full(len(points), -1), np.empty(faces.size, np.int64)
    _light_corners(points, faces, visible, last, previous, np.empty((len(faces), 4)), light)
    image = np.zeros((view.size, view.size, 4), np.uint8)
    _paint(points, faces, nearest, depth, light, by_vertex, by_face, image)
    return image


def visible_points(mesh: Mesh, view: View) -> tuple[np.ndarray, np.ndarray]:
    """The (size, size) mask of the pixels that `render` covers, and the (n, 3) points they show."""
    faces = np.array(mesh.faces, np.int64, order="C")
    _, depth = _nearest_faces(2 * view.project(mesh.vertices), faces, 2 * view.size)
    depth = depth.reshape(view.size, 2, view.size, 2).min(axis=(1, 3)) / 2
    mask = np.isfinite(depth)
    seen = np.column_stack([np.argwhere(mask)[:, ::-1] + 0.5, depth[mask]])
    return mask, (seen - view.offset) @ np.linalg.inv(view.matrix).T


def thumbnail(mesh: Mesh, size: int = 192, up: str = "y") -> bytes:
    """A three-quarter view with a transparent background, as the contents of a WebP file."""
    file = io.BytesIO()
    picture = Image.fromarray(render(mesh, View.of(mesh, size, up=up)))
    picture.save(file, "WEBP", quality=82, method=1)
    return file.getvalue()


def _nearest_faces(
    points: np.ndarray, faces: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    nearest, depth = np.full((size, size), -1, np.int32), np.full((size, size), np.inf, np.float32)
    _rasterise(points, faces, nearest, depth)
    return nearest, depth


def _upright(up: np.ndarray) -> np.ndarray:
    """Rows: the file's directions that point right, up and towards the viewer."""
    towards = np.array([0, -up[2], 1 - abs(up[2])])
    return np.array([np.cross(up, towards), up, towards])


def _palette(colours: ArrayLike, count: int, owner: str) -> np.ndarray:
    table = np.atleast_2d(np.asarray(colours, float))
    if table.shape not in ((1, 3), (count, 3)) or not ((table >= 0) & (table <= 1)).all():
        raise ShapefilterError(
            f"The {owner} colours must be one RGB triple or {count} of them, with values from "
            f"0 to 1. These have shape {table.shape}."
        )
    return np.array(table, order="C")


def _front(triangles: np.ndarray) -> float:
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


@compiled
def _rasterise(
    points: np.ndarray, faces: np.ndarray, nearest: np.ndarray, depth: np.ndarray
) -> None:
    """Record the nearest face and its depth at the centre of each sample, row by row."""
    size = float(len(depth))
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if points[a, 1] > points[b, 1]:
            a, b = b, a
        if points[b, 1] > points[c, 1]:
            b, c = c, b
        if points[a, 1] > points[b, 1]:
            a, b = b, a
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        bx, by, bz = points[b, 0], points[b, 1], points[b, 2]
        cx, cy, cz = points[c, 0], points[c, 1], points[c, 2]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area == 0:
            continue
        slope_x = ((bz - az) * (cy - ay) - (cz - az) * (by - ay)) / area
        slope_y = ((cz - az) * (bx - ax) - (bz - az) * (cx - ax)) / area
        for row in range(_first_sample(ay, size), _first_sample(cy, size)):
            y = row + 0.5
            left = ax + (cx - ax) * (y - ay) / (cy - ay)
            if y < by:
                right = ax + (bx - ax) * (y - ay) / (by - ay)
            else:
                right = bx + (cx - bx) * (y - by) / (cy - by)
            if left > right:
                left, right = right, left
            for column in range(_first_sample(left, size), _first_sample(right, size)):
                z = az + slope_x * (column + 0.5 - ax) + slope_y * (y - ay)
                if z < depth[row, column]:
                    depth[row, column], nearest[row, column] = z, face


@compiled
def _first_sample(position: float, size: float) -> int:
    """The first sample whose centre is at or past a position, kept within 0 to `size`."""
    return int(np.ceil(min(position, size) - 0.5)) if position > 0 else 0


@compiled
def _light_corners(
    points: np.ndarray,
    faces: np.ndarray,
    visible: np.ndarray,
    last: np.ndarray,
    previous: np.ndarray,
    normals: np.ndarray,
    light: np.ndarray,
) -> None:
    """Light the corners of visible faces, with normals smoothed across all but sharp edges.

    `last` and `previous` become linked lists of the corners at each vertex, and `normals` each
    face's unit normal and its weight.
    """
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ux, uy, uz = (
            points[b, 0] - points[a, 0],
            points[b, 1] - points[a, 1],
            points[b, 2] - points[a, 2],
        )
        vx, vy, vz = (
            points[c, 0] - points[a, 0],
            points[c, 1] - points[a, 1],
            points[c, 2] - points[a, 2],
        )
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        area = np.sqrt(x * x + y * y + z * z)
        length = -area if z > 0 else area
        normals[face, 0], normals[face, 1], normals[face, 2] = x / length, y / length, z / length
        normals[face, 3] = area
        for corner in range(3):
            previous[3 * face + corner] = last[faces[face, corner]]
            last[faces[face, corner]] = 3 * face + corner
    for face in range(len(faces)):
        for corner in range(3 if visible[face] else 0):
            fx, fy, fz = normals[face, 0], normals[face, 1], normals[face, 2]
            x, y, z = 1e-9 * fx, 1e-9 * fy, 1e-9 * fz
            link, steps = last[faces[face, corner]], 0
            while link >= 0 and steps < _MAX_NEIGHBOURS:
                other = link // 3
                ox, oy, oz = normals[other, 0], normals[other, 1], normals[other, 2]
                cosine = fx * ox + fy * oy + fz * oz
                if abs(cosine) > _CREASE_COSINE:
                    weight = normals[other, 3] if cosine > 0 else -normals[other, 3]
                    x, y, z = x + weight * ox, y + weight * oy, z + weight * oz
                link, steps = previous[link], steps + 1
            length = np.sqrt(x * x + y * y + z * z)
            key = max(0.0, (-0.56 * x - 0.58 * y - 0.59 * z) / length)
            fill = max(0.0, (0.7 * x + 0.1 * y - 0.7 * z) / length)
            light[face, corner] = 0.36 - 0.08 * y / length + 0.72 * key + 0.15 * fill


@compiled
def _paint(
    points: np.ndarray,
    faces: np.ndarray,
    nearest: np.ndarray,
    depth: np.ndarray,
    light: np.ndarray,
    by_vertex: np.ndarray,
    by_face: np.ndarray,
    image: np.ndarray,
) -> None:
    """Average each pixel's four samples. A colour table of one row serves every index."""
    last_vertex, last_face = len(by_vertex) - 1, len(by_face) - 1
    for row in range(len(image)):
        for column in range(len(image)):
            red, green, blue, covered, openness = 0.0, 0.0, 0.0, 0, 1.0
            for sample in range(4):
                y, x = 2 * row + sample // 2, 2 * column + sample % 2
                face = nearest[y, x]
                if face < 0:
                    continue
                if not covered:
                    openness = _openness(depth, y, x)
                covered += 1
                a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
                ax, ay = points[a, 0] - x - 0.5, points[a, 1] - y - 0.5
                bx, by = points[b, 0] - x - 0.5, points[b, 1] - y - 0.5
                cx, cy = points[c, 0] - x - 0.5, points[c, 1] - y - 0.5
                u, v, w = abs(bx * cy - by * cx), abs(cx * ay - cy * ax), abs(ax * by - ay * bx)
                share = 1 / (u + v + w + 1e-300)
                u, v, w = (
                    u * share * light[face, 0],
                    v * share * light[face, 1],
                    w * share * light[face, 2],
                )
                a, b, c = min(a, last_vertex), min(b, last_vertex), min(c, last_vertex)
                tint = min(face, last_face)
                red += by_face[tint, 0] * (
                    u * by_vertex[a, 0] + v * by_vertex[b, 0] + w * by_vertex[c, 0]
                )
                green += by_face[tint, 1] * (
                    u * by_vertex[a, 1] + v * by_vertex[b, 1] + w * by_vertex[c, 1]
                )
                blue += by_face[tint, 2] * (
                    u * by_vertex[a, 2] + v * by_vertex[b, 2] + w * by_vertex[c, 2]
                )
            if covered:
                gain = 255 * openness / covered
                image[row, column, 0] = min(255.0, gain * red)
                image[row, column, 1] = min(255.0, gain * green)
                image[row, column, 2] = min(255.0, gain * blue)
                image[row, column, 3] = 255 * covered // 4


@compiled
def _openness(depth: np.ndarray, y: int, x: int) -> float:
    """The share of light left to a sample by nearer surfaces around it and by its distance.

    Comparing it with the mean of two opposite samples leaves a tilted plane unshadowed.
    """
    size, shadow = len(depth), 0.0
    for probe in range(len(_PROBES)):
        dy, dx = int(_PROBES[probe, 0] * size), int(_PROBES[probe, 1] * size)
        if abs(dy) <= y < size - abs(dy) and abs(dx) <= x < size - abs(dx):
            sunk = depth[y, x] - 0.5 * (depth[y + dy, x + dx] + depth[y - dy, x - dx])
            shadow += min(1.0, max(0.0, sunk / (_PROBES[probe, 2] * size)))
    return (1 - 0.45 * shadow / len(_PROBES)) * (1 - 0.22 * min(1.0, max(-1.0, depth[y, x] / size)))


# A spiral of offsets and their lengths, as shares of the image's size.
_PROBES = np.array(
    [
        (reach * np.sin(2.4 * turn), reach * np.cos(2.4 * turn), reach)
        for turn, reach in enumerate(np.linspace(0.006, 0.04, 10))
    ]
)

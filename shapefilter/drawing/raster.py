"""A software rasteriser. It takes two samples a pixel each way, for antialiasing."""

import numpy as np

from shapefilter.jit import compiled

_CREASE_COSINE = 0.65
_MAX_NEIGHBOURS = 24


def shade(points: np.ndarray, faces: np.ndarray, colours: np.ndarray, size: int) -> np.ndarray:
    """A (size, size, 4) uint8 picture of (n, 3) projected `points`, with 1 or m RGB `colours`."""
    points, faces = 2 * points, _plain(faces)
    nearest, depth = _nearest_faces(points, faces, 2 * size)
    visible = np.zeros(len(faces) + 1, bool)
    visible[nearest] = True
    light = np.empty((len(faces), 3))
    last, previous = np.full(len(points), -1), np.empty(faces.size, np.int64)
    _light_corners(points, faces, visible, last, previous, np.empty((len(faces), 4)), light)
    image = np.zeros((size, size, 4), np.uint8)
    _paint(points, faces, nearest, depth, light, colours, image)
    return image


def depths(points: np.ndarray, faces: np.ndarray, size: int) -> np.ndarray:
    """(size, size) the least depth in each pixel of that picture, or infinity where it is empty."""
    _, depth = _nearest_faces(2 * points, _plain(faces), 2 * size)
    rows = np.minimum(depth[::2], depth[1::2])
    return np.minimum(rows[:, ::2], rows[:, 1::2]) / 2


def _plain(faces: np.ndarray) -> np.ndarray:
    """The one kind of array that the loops are compiled for."""
    return np.array(faces, np.int64, order="C")


def _nearest_faces(
    points: np.ndarray, faces: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    nearest, depth = np.full((size, size), -1, np.int32), np.full((size, size), np.inf, np.float32)
    _rasterise(points, faces, nearest, depth)
    return nearest, depth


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
    colours: np.ndarray,
    image: np.ndarray,
) -> None:
    """Average each pixel's four samples. A colour table of one row serves every face."""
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
                lit = (
                    u * share * light[face, 0]
                    + v * share * light[face, 1]
                    + w * share * light[face, 2]
                )
                tint = min(face, len(colours) - 1)
                red += colours[tint, 0] * lit
                green += colours[tint, 1] * lit
                blue += colours[tint, 2] * lit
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

"""Check polygons and make a clean mesh of them, in linear time.

Equal vertices and equal faces are found by 64-bit fingerprints. The chance that two different ones
share a fingerprint is below 1 in 100,000 for a mesh of 10 million faces, and falls with the square.
"""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.corners import checked_corners, plain, triangle_count
from shapefilter.mesh.model import Mesh, Polygons, RefusalError

# Vertices in one cell of a grid this fine, relative to the mesh, are one vertex. That closes the
# seams that rounding leaves between transformed parts. The grid is shifted off round numbers.
_CELLS = 2.0**30
_GRID_SHIFT = 0.3819660112501051
# A triangle this much longer than it is high has no area, given the digits that files keep.
FLAT_ASPECT = 1e6


def clean(polygons: Polygons) -> Mesh:
    """Weld, triangulate, and drop repeated faces and unused vertices. Order is kept."""
    if not len(polygons.corners):
        count = len(polygons.vertices)
        cause = f"it has {count:,} points but no faces" if count else "it has no faces"
        advice = ". It may be truncated. If it is a point cloud, save it as PLY or XYZ"
        raise RefusalError(cause + advice * (count >= limits.FEWEST_POINTS))
    limits.VERTICES.check(len(polygons.vertices))
    limits.TRIANGLES.check(triangle_count(polygons))
    vertices = plain(polygons.vertices, np.float64)
    corners = plain(checked_corners(polygons.corners, len(vertices)), np.int32)
    corners = _renumbered(corners, _weld(vertices, corners))
    if polygons.sizes is not None and (polygons.sizes != 3).any():
        from shapefilter.mesh.triangulate import triangulate

        # A polygon and its reverse could be cut along different diagonals, so repeats go first.
        sizes = polygons.sizes.astype(np.int32)
        corners = triangulate(vertices, *_distinct_faces(corners, sizes))
    corners = _distinct_triangles(corners)
    if not _has_area(vertices, corners):
        raise RefusalError("its faces have no area: each lies on a line or a point")
    used = _used(corners, len(vertices))
    if not used.all():
        corners = _renumbered(corners, np.cumsum(used, dtype=np.int32) - 1)
        vertices = vertices.compress(used, axis=0)
    elif np.may_share_memory(vertices, polygons.vertices):
        vertices = vertices.copy()
    return Mesh(vertices, corners.reshape(-1, 3))


def _used(corners: np.ndarray, count: int) -> np.ndarray:
    used = np.zeros(count, np.bool_)
    _mark(corners, used)
    return used


def _weld(vertices: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """For each used vertex, the first used vertex in its place."""
    used = _used(corners, len(vertices))
    box = np.array([[np.inf] * 3, [-np.inf] * 3])
    wild = _bound(vertices, used, box, limits.LARGEST_COORDINATE)
    if wild >= 0:
        place = ", ".join(f"{value:g}" for value in vertices[wild])
        fault = f"beyond {limits.LARGEST_COORDINATE:g}"
        fault = fault if np.isfinite(vertices[wild]).all() else "NaN or infinite"
        raise RefusalError(f"a vertex has a coordinate that is {fault}: ({place})")
    extent = (box[1] - box[0]).max()
    if extent < limits.SMALLEST_EXTENT:
        raise RefusalError("its faces have no area: all their vertices are in one place")
    keys = np.zeros(len(vertices), np.uint64)
    _vertex_keys(vertices, used, box[0], _CELLS / extent, keys)
    return first_alike(keys)


def _distinct_faces(corners: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop faces with under three edges, and repeats in either direction. Works in place."""
    keys = np.empty(len(sizes), np.uint64)
    _face_keys(corners, sizes, keys)
    faces, end = _keep_first(corners, sizes, keys, first_alike(keys))
    return corners[:end], sizes[:faces]


def _distinct_triangles(corners: np.ndarray) -> np.ndarray:
    """As `_distinct_faces`, and quicker."""
    keys = np.empty(len(corners) // 3, np.uint64)
    _triangle_keys(corners, keys)
    first = first_alike(keys)
    if _all_first(keys, first):
        return corners
    return corners[: _keep_first(corners, np.full(len(keys), 3, np.int32), keys, first)[1]]


def first_alike(keys: np.ndarray) -> np.ndarray:
    """For each key, the position where it first occurs."""
    table = np.zeros(1 << (2 * len(keys)).bit_length(), np.int32)
    first = np.empty(len(keys), np.int32)
    _look_up(keys, table, first)
    return first


@compiled
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one (the finaliser of SplitMix64)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled
def _mark(corners: np.ndarray, used: np.ndarray) -> None:
    for i in range(len(corners)):
        used[np.uint32(corners[i])] = True


@compiled
def _renumbered(corners: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    result = np.empty_like(corners)
    for i in range(len(corners)):
        result[i] = numbers[np.uint32(corners[i])]
    return result


@compiled
def _bound(vertices: np.ndarray, used: np.ndarray, box: np.ndarray, largest: float) -> int:
    """Grow `box` round the used vertices. Returns one that is NaN or too far out, or -1."""
    for i in range(len(vertices)):
        if used[i]:
            for axis in range(3):
                value = vertices[i, axis]
                if not -largest <= value <= largest:
                    return i
                if value < box[0, axis]:
                    box[0, axis] = value
                if value > box[1, axis]:
                    box[1, axis] = value
    return -1


@compiled
def _vertex_keys(
    vertices: np.ndarray, used: np.ndarray, low: np.ndarray, scale: float, keys: np.ndarray
) -> None:
    for i in range(len(vertices)):
        if used[i]:
            x = np.int64((vertices[i, 0] - low[0]) * scale + _GRID_SHIFT)
            y = np.int64((vertices[i, 1] - low[1]) * scale + _GRID_SHIFT)
            z = np.int64((vertices[i, 2] - low[2]) * scale + _GRID_SHIFT)
            keys[i] = mix(mix(np.uint64(((x + 1) << 32) | y)) + np.uint64(z))


@compiled
def _face_keys(corners: np.ndarray, sizes: np.ndarray, keys: np.ndarray) -> None:
    """Fingerprint each face by its undirected edges. Under three of them give zero."""
    start = 0
    for face in range(len(sizes)):
        end = start + sizes[face]
        key, edges = np.uint64(0), 0
        a = np.int64(corners[end - 1])
        for i in range(start, end):
            b = np.int64(corners[i])
            key += mix(np.uint64((a << 32) | b if a < b else (b << 32) | a)) * np.uint64(a != b)
            edges += a != b
            a = b
        keys[face] = key if edges >= 3 else np.uint64(0)
        start = end


@compiled
def _triangle_keys(corners: np.ndarray, keys: np.ndarray) -> None:
    """Fingerprint each triangle by its sorted corners. A repeated corner gives zero."""
    for face in range(len(keys)):
        a, b, c = corners[3 * face], corners[3 * face + 1], corners[3 * face + 2]
        low, high = np.int64(min(a, b, c)), np.int64(max(a, b, c))
        key = mix(mix(np.uint64((low << 32) | high)) + np.uint64(a ^ b ^ c))
        keys[face] = key * np.uint64((a != b) & (b != c) & (a != c))


@compiled
def _all_first(keys: np.ndarray, first: np.ndarray) -> bool:
    all_first = True
    for i in range(len(keys)):
        all_first &= (first[i] == i) & (keys[i] != 0)
    return all_first


@compiled
def _look_up(keys: np.ndarray, table: np.ndarray, first: np.ndarray) -> None:
    """Open addressing. `table` holds positions plus one, and is never more than half full."""
    mask = np.uint64(len(table) - 1)
    for i in range(len(keys)):
        slot = keys[i] & mask
        while table[slot] and keys[np.uint32(table[slot] - 1)] != keys[i]:
            slot = (slot + np.uint64(1)) & mask
        if not table[slot]:
            table[slot] = i + 1
        first[i] = table[slot] - 1


@compiled
def _keep_first(
    corners: np.ndarray, sizes: np.ndarray, keys: np.ndarray, first: np.ndarray
) -> tuple[int, int]:
    """Move the faces to keep to the front. Returns how many faces and corners they are."""
    start = end = faces = 0
    for face in range(len(sizes)):
        size = sizes[face]
        if first[face] == face and keys[face]:
            if faces < face:
                for i in range(size):
                    corners[end + i] = corners[start + i]
                sizes[faces] = size
            faces += 1
            end += size
        start += size
    return faces, end


@compiled
def _has_area(vertices: np.ndarray, corners: np.ndarray) -> bool:
    for i in range(len(corners) // 3):
        a, b, c = corners[3 * i], corners[3 * i + 1], corners[3 * i + 2]
        uu = vv = uv = 0.0
        for axis in range(3):
            u, v = vertices[b, axis] - vertices[a, axis], vertices[c, axis] - vertices[a, axis]
            uu, vv, uv = uu + u * u, vv + v * v, uv + u * v
        if (uu * vv - uv * uv) * FLAT_ASPECT**2 > (uu + vv) * (uu + vv):
            return True
    return False

"""Lists of vertex numbers: checking them, and turning strips into triangles."""

import numpy as np

from shapefilter.mesh.model import Polygons, RefusalError


def checked_corners(corners: np.ndarray, vertex_count: int, first: int = 0) -> np.ndarray:
    """`corners` as int32, if each is a vertex. `first` is the file's number for vertex 0."""
    if not len(corners):
        return np.empty(0, np.int32)
    low, high = corners.min(), corners.max()
    if not (low >= 0 and high < vertex_count):
        index = float(high if low >= 0 else low) + first
        shifted = (low, high) == (1, vertex_count) and not first
        raise RefusalError(
            f"a face has the vertex index {index:.0f}, but there are {vertex_count:,} vertices, "
            f"numbered from {first}" + (". Its indices seem to count from 1" if shifted else "")
        )
    whole = np.ascontiguousarray(corners, np.int32)
    if corners.dtype.kind == "f" and (whole != corners).any():
        raise RefusalError(f"the vertex index {corners[whole != corners][0]} is not a whole number")
    return whole


def plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """The one kind of array that the loops are compiled for."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.behaved else array.copy()


def triangle_count(polygons: Polygons) -> int:
    """How many triangles the faces make. A face of under three corners counts as one."""
    if polygons.sizes is None:
        return len(polygons.corners) // 3
    return int(np.maximum(polygons.sizes - 2, 1).sum())


def runs(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ranges from each start, of each size, one after another."""
    places = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    places += np.arange(len(places))
    return places


def split_at_negatives(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners and sizes of lists that each end in -1. The last one need not."""
    marks = indices == -1
    sizes = np.diff(np.flatnonzero(marks), prepend=-1, append=len(indices)) - 1
    return indices[~marks], sizes[sizes > 0]


def strip_triangles(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The corners of the triangles in strips of these sizes, all wound the same way."""
    counts = np.maximum(sizes - 2, 0)
    starts = np.cumsum(sizes) - sizes
    first = runs(starts, counts)
    odd = (first - np.repeat(starts, counts)) & 1
    return corners[np.column_stack([first, first + 1 + odd, first + 2 - odd])].ravel()

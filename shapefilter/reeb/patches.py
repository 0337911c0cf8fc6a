"""Which points of a closed surface are near each other along it, and not merely in space.

A hand that rests beside a hip is near it in space only. Where the mesh is closed its own
connectivity says so. Soups and open parts say nothing reliable, and stick to whatever they touch.
"""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh.sets import numbered, singletons, unite

_WORDS = 16  # patches are told apart modulo 64 times this; a clash only joins near parts
OPEN = -1


@compiled
def _bit(patch: np.int32) -> np.uint64:
    return np.uint64(1) << np.uint64(patch & 63)


@compiled
def surface_patches(
    grid: np.ndarray, faces: np.ndarray, corners: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the mesh into connected patches by `grid`, the (vertices,) grid cell of each vertex.

    Returns, for the vertices in `corners`, the closed component (or OPEN) and a row number in
    the third result, whose bits mark that vertex's patch and the patches beside it.
    """
    patches, parts = singletons(len(grid)), singletons(len(grid))
    for face in range(len(faces)):
        for side in range(3):
            a, b = faces[face, side], faces[face, (side + 1) % 3]
            if side and parts[a] != parts[b]:
                unite(parts, a, b)
            if patches[a] != patches[b] and grid[a] == grid[b]:
                unite(patches, a, b)
    patch, patch_count = numbered(patches)
    part, part_count = numbered(parts)

    row = np.zeros(patch_count, np.int32)  # row 0 takes the patches that hold no sample
    rows = 1
    for corner in corners:
        if row[patch[corner]] == 0:
            row[patch[corner]] = rows
            rows += 1
    beside = np.zeros((rows, _WORDS), np.uint64)
    unpaired = np.zeros(part_count, np.uint64)  # hashes of edges used twice cancel
    for face in range(len(faces)):
        for side in range(3):
            a, b = faces[face, side], faces[face, (side + 1) % 3]
            edge = np.uint64(min(a, b) + (max(a, b) << 32)) * np.uint64(0x9E3779B97F4A7C15)
            unpaired[part[a]] ^= (edge ^ (edge >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
            if patch[a] != patch[b]:
                beside[row[patch[a]], patch[b] >> 6 & _WORDS - 1] |= _bit(patch[b])
                beside[row[patch[b]], patch[a] >> 6 & _WORDS - 1] |= _bit(patch[a])
    for own in range(patch_count):
        beside[row[own], own >> 6 & _WORDS - 1] |= _bit(np.int32(own))

    component, rows_of = np.empty(len(corners), np.int32), np.empty(len(corners), np.int32)
    for i, corner in enumerate(corners):
        component[i] = OPEN if unpaired[part[corner]] else part[corner]
        rows_of[i] = row[patch[corner]]
    return component, rows_of, beside


@compiled
def may_join(component: np.ndarray, row: np.ndarray, beside: np.ndarray, i: int, j: int) -> bool:
    """False for two samples of one closed component whose patches share no neighbour."""
    if row[i] == row[j] or component[i] == OPEN or component[i] != component[j]:
        return True
    shared = np.uint64(0)
    for word in range(_WORDS):
        shared |= beside[row[i], word] & beside[row[j], word]
    return bool(shared != 0)

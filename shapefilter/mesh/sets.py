"""Disjoint sets, stored as an array of parents."""

import numpy as np

from shapefilter.jit import compiled


@compiled
def singletons(count: int) -> np.ndarray:
    """Every item in a set of its own."""
    parent = np.empty(count, np.int32)
    for item in range(count):
        parent[item] = item
    return parent


@compiled
def root(parent: np.ndarray, item: np.int32) -> np.int32:
    """The smallest item of the set."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@compiled
def unite(parent: np.ndarray, first: np.int32, second: np.int32) -> bool:
    """Join two items' sets. False if they were one already."""
    first, second = root(parent, first), root(parent, second)
    parent[max(first, second)] = min(first, second)
    return first != second


@compiled
def numbered(parent: np.ndarray) -> tuple[np.ndarray, int]:
    """Each item's set as a number from zero, and how many sets there are."""
    number = np.empty(len(parent), np.int32)
    count = 0
    for item in range(len(parent)):
        if parent[item] == item:
            number[item] = count
            count += 1
        else:
            number[item] = number[parent[item]]
    return number, count


@compiled
def connected_parts(faces: np.ndarray, vertices: int) -> tuple[np.ndarray, int]:
    """The number of each vertex's connected part of a mesh, and how many parts there are."""
    parent = singletons(vertices)
    for face in range(len(faces)):
        for side in range(1, 3):
            if parent[faces[face, 0]] != parent[faces[face, side]]:
                unite(parent, faces[face, 0], faces[face, side])
    return numbered(parent)

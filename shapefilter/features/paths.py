"""The bag of paths of a Reeb graph: its heaviest shortest paths, so no random walk is needed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapefilter.features.dictionary import LONGEST
from shapefilter.jit import compiled
from shapefilter.reeb import FUNCTIONS
from shapefilter.reeb.graphs import LABELS, ReebGraph

PER_LENGTH = 24


class Bag(NamedTuple):
    """Paths sorted by their number of vertices. Each stands for itself and its reverse."""

    labels: np.ndarray  # (nodes, labels)
    paths: np.ndarray  # (paths, LONGEST) node numbers
    steps: np.ndarray  # (paths, LONGEST - 1) edge labels
    weights: np.ndarray  # (paths,) by the square root of area; each length's sum to one
    starts: np.ndarray  # (LONGEST + 1,) paths of k + 1 vertices are starts[k]:starts[k + 1]


def bag_of_paths(graph: ReebGraph) -> Bag:
    """Paths of fewest edges between all pairs of nodes; the shorter one in space breaks a tie."""
    return Bag(graph.labels, *_shortest_paths(graph.adjacent, graph.edge_labels, graph.areas))


def pack(bags: Sequence[Bag]) -> bytes:
    """A shape's six bags as one row: their numbers of nodes and paths, and then their arrays."""
    counts = np.array([(len(bag.labels), len(bag.paths)) for bag in bags], np.int32)
    return b"".join(array.tobytes() for part in ([counts], *bags) for array in part)


def unpack(row: bytes) -> list[Bag]:
    """The reverse of `pack`."""
    whole, end = np.frombuffer(row, np.int32).copy(), 2 * len(FUNCTIONS)

    def take(count: int, dtype: type) -> np.ndarray:
        nonlocal end
        end += count
        return whole[end - count : end].view(dtype)

    return [
        Bag(
            take(nodes * LABELS, np.float32).reshape(nodes, LABELS),
            take(paths * LONGEST, np.int32).reshape(paths, LONGEST),
            take(paths * (LONGEST - 1), np.float32).reshape(paths, LONGEST - 1),
            take(paths, np.float32),
            take(LONGEST + 1, np.int32),
        )
        for nodes, paths in whole[:end].reshape(-1, 2).tolist()
    ]


@compiled
def _shortest_paths(
    adjacent: np.ndarray, lengths: np.ndarray, areas: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    nodes = len(areas)
    vertices = np.zeros((nodes, nodes), np.int32)  # on the path between two nodes; 0 is no path
    before, span = np.zeros((nodes, nodes), np.int32), np.zeros((nodes, nodes))
    area = np.zeros((nodes, nodes))
    for start in range(nodes):
        vertices[start, start], area[start, start] = 1, areas[start]
        for size in range(2, LONGEST + 1):
            for via in range(nodes):
                for end in range(nodes if vertices[start, via] == size - 1 else 0):
                    total = span[start, via] + lengths[via, end]
                    shorter = vertices[start, end] == size and total < span[start, end]
                    if adjacent[via, end] and (vertices[start, end] == 0 or shorter):
                        vertices[start, end], before[start, end] = size, via
                        span[start, end], area[start, end] = total, area[start, via] + areas[end]

    paths = np.zeros((LONGEST * PER_LENGTH, LONGEST), np.int32)
    steps = np.zeros((len(paths), LONGEST - 1), np.float32)
    weights, starts = np.zeros(len(paths), np.float32), np.zeros(LONGEST + 1, np.int32)
    count = 0
    for size in range(1, LONGEST + 1):
        for _ in range(PER_LENGTH):
            heaviest, first, last = 0.0, 0, 0
            for start in range(nodes):
                for end in range(start, nodes):
                    if vertices[start, end] == size and area[start, end] > heaviest:
                        heaviest, first, last = area[start, end], start, end
            if heaviest == 0:
                break
            area[first, last] = 0
            paths[count, 0], weights[count] = last, np.sqrt(heaviest)
            for position in range(1, size):
                paths[count, position] = before[first, paths[count, position - 1]]
                steps[count, position - 1] = lengths[
                    paths[count, position - 1], paths[count, position]
                ]
            count += 1
        starts[size] = count
        total = 0.0
        for path in range(starts[size - 1], count):
            total += weights[path]
        for path in range(starts[size - 1], count):
            weights[path] /= total
    return paths[:count], steps[:count], weights[:count], starts

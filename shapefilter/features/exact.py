"""The 216 bag-of-paths kernels, computed exactly (Suard, Rakotomamonjy and Bensrhair 2007).

For paths h, h' with the same number of vertices, and Gaussian k_v and k_e:

    p(h, h') = k_v(v_1, v_1') * prod_i k_e(e_i, e_i') k_v(v_i+1, v_i+1')
    k(h, h') = exp(-(2 - 2 p(h, h')) / (2 sigma_d^2))

A kernel is the weighted sum of k over two bags. The paper takes the plain mean over random walks.
"""

from collections.abc import Sequence

import numpy as np

from shapefilter.features.dictionary import (
    BANDWIDTHS,
    EDGE_BANDWIDTHS,
    LONGEST,
    MAX_LENGTHS,
    PATH_BANDWIDTHS,
    VERTEX_BANDWIDTHS,
)
from shapefilter.features.paths import PER_LENGTH, Bag
from shapefilter.jit import vectorised
from shapefilter.reeb.graphs import LABELS

_SETTINGS = len(BANDWIDTHS)
_WIDEST_VERTEX, _WIDEST_EDGE = VERTEX_BANDWIDTHS[0], EDGE_BANDWIDTHS[0]
_WIDEST_PATH = PATH_BANDWIDTHS[0]
_SHORTEST = MAX_LENGTHS[0]
_COLUMNS = 2 * PER_LENGTH


def raw_entries(first: Sequence[Bag], second: Sequence[Bag]) -> np.ndarray:
    """(216,) values between two shapes' six bags, before they are scaled to a unit diagonal."""
    entries = np.empty((len(first), _SETTINGS, len(MAX_LENGTHS)), np.float32)
    for mine, other, out in zip(first, second, entries, strict=True):
        _bag_kernels(*mine, *other, out)
    return entries.ravel()


@vectorised
def _small_exp(x: np.float32) -> np.float32:
    """exp(x) for |x| <= 1/4, to single precision. Unlike the library's, it vectorises."""
    value = np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720))
    value = np.float32(1 / 2) + x * (np.float32(1 / 6) + x * value)
    return np.float32(1) + x * (np.float32(1) + x * value)


@vectorised
def _decay(x: np.float32) -> np.float32:
    """exp(-x) for x >= 0, to about 1e-6."""
    value = _small_exp(np.float32(0.25) - min(x, np.float32(16)) * np.float32(1 / 32))
    for _ in range(5):
        value *= value
    return value * np.float32(np.exp(-8))


@vectorised
def _path_kernel(product: np.float32) -> np.float32:
    """k(h, h') at the widest path bandwidth."""
    centred = (product - np.float32(0.5)) * np.float32(1 / _WIDEST_PATH)
    return _small_exp(centred) * np.float32(np.exp(-0.5 / _WIDEST_PATH))


@vectorised
def _vertex_table(labels: np.ndarray, other_labels: np.ndarray) -> np.ndarray:
    """(nodes, other nodes) k_v at the widest bandwidth."""
    table = np.empty((len(labels), len(other_labels)), np.float32)
    for a in range(len(labels)):
        for b in range(len(other_labels)):
            squared = np.float32(0)
            for k in range(LABELS):
                squared += (labels[a, k] - other_labels[b, k]) ** 2
            table[a, b] = squared * np.float32(0.5 / _WIDEST_VERTEX)
    flat = table.reshape(-1)
    for k in range(len(flat)):
        flat[k] = _decay(flat[k])
    return table


@vectorised
def _bag_kernels(
    labels: np.ndarray,
    paths: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    other_labels: np.ndarray,
    other_paths: np.ndarray,
    other_steps: np.ndarray,
    other_weights: np.ndarray,
    other_starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (bandwidths, maximum lengths). Each pair of paths is one place in long arrays."""
    table = _vertex_table(labels, other_labels)
    nodes = np.empty((LONGEST, _COLUMNS), np.uint32)
    floats = np.empty((LONGEST, _COLUMNS), np.float32)  # edge labels, and last the weights
    pairs = np.empty((3, PER_LENGTH * _COLUMNS), np.float32)
    sums = np.zeros(_SETTINGS, np.float32)
    for last in range(LONGEST):
        # The other bag's paths as columns, both ways. Reversing both paths changes nothing.
        columns, ways = np.uint32(0), min(last + 1, 2)
        for b in range(other_starts[last], other_starts[last + 1]):
            for backwards in range(ways):
                for i in range(last + 1):
                    nodes[i, columns] = other_paths[b, last - i if backwards else i]
                for i in range(last):
                    floats[i, columns] = other_steps[b, last - 1 - i if backwards else i]
                floats[LONGEST - 1, columns] = other_weights[b] / ways
                columns += np.uint32(1)
        at = np.uint32(0)
        for a in range(starts[last], starts[last + 1]):
            weight = weights[a]
            for b in range(columns):
                pairs[0, at + b], pairs[1, at + b] = 1, 0
                pairs[2, at + b] = weight * floats[LONGEST - 1, b]
            for i in range(last + 1):
                node = np.uint32(paths[a, i])
                for b in range(columns):
                    pairs[0, at + b] *= table[node, nodes[i, b]]
            for i in range(last):
                step = steps[a, i]
                for b in range(columns):
                    pairs[1, at + b] += (step - floats[i, b]) ** 2
            at += columns
        _add_pairs(pairs[0, :at], pairs[1, :at], pairs[2, :at], sums)
        for setting in range(_SETTINGS if last + 1 >= _SHORTEST else 0):
            out[setting, last + 1 - _SHORTEST] = sums[setting]


@vectorised
def _add_pairs(
    on_vertices: np.ndarray, on_edges: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    """From products of k_v and squared edge distances. A narrower bandwidth is a higher power."""
    for pair in range(len(shares)):
        on_edges[pair] = _decay(on_edges[pair] * np.float32(0.5 / _WIDEST_EDGE))
    for row in range(0, _SETTINGS, 4):
        a0 = a1 = a2 = a3 = np.float32(0)
        for pair in range(len(shares)):
            vertex, edge, share = on_vertices[pair], on_edges[pair], shares[pair]
            wide = _path_kernel(vertex * edge)
            narrow = _path_kernel(vertex * (edge * edge) * (edge * edge))
            a0 += share * wide
            a1 += share * (wide * wide) * (wide * wide)
            a2 += share * narrow
            a3 += share * (narrow * narrow) * (narrow * narrow)
            on_vertices[pair] = vertex * vertex
        for setting, total in enumerate((a0, a1, a2, a3)):
            sums[row + setting] += total

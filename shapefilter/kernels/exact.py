"""The 216 bag-of-paths kernels, computed exactly (Suard, Rakotomamonjy and Bensrhair 2007).

For paths h, h' with the same number of vertices, and Gaussian k_v and k_e:

    p(h, h') = k_v(v_1, v_1') * prod_i k_e(e_i, e_i') k_v(v_i+1, v_i+1')
    k(h, h') = exp(-(2 - 2 p(h, h')) / (2 sigma_d^2))

A kernel is the weighted sum of k over two bags. The paper takes the plain mean over random walks.
"""

from collections.abc import Sequence

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.kernels.dictionary import (
    BANDWIDTHS,
    EDGE_BANDWIDTHS,
    LONGEST,
    MAX_LENGTHS,
    PATH_BANDWIDTHS,
    VERTEX_BANDWIDTHS,
)
from shapefilter.kernels.paths import PER_LENGTH, Bag

_SETTINGS = len(BANDWIDTHS)
_WIDEST_VERTEX, _WIDEST_EDGE = VERTEX_BANDWIDTHS[0], EDGE_BANDWIDTHS[0]
_WIDEST_PATH = PATH_BANDWIDTHS[0]
_LENGTHS = np.array(MAX_LENGTHS) - 1


def raw_entries(first: Sequence[Bag], second: Sequence[Bag]) -> np.ndarray:
    """(216,) values between two shapes' six bags, before they are scaled to a unit diagonal."""
    sums = np.array([_sums_by_length(*a, *b) for a, b in zip(first, second, strict=True)])
    return sums.cumsum(2)[:, :, _LENGTHS].ravel()


@vectorised
def _path_kernel(product: np.float32) -> np.float32:
    """exp((product - 1) / widest bandwidth), by a series that is exact in float32 on this range."""
    x = (product - np.float32(1)) * np.float32(1 / _WIDEST_PATH)
    value = np.float32(1)
    for order in range(8, 0, -1):
        value = np.float32(1) + value * x * np.float32(1 / order)
    return value


@vectorised
def _sums_by_length(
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
) -> np.ndarray:
    """(bandwidths, lengths) sums. Each narrower bandwidth is a power of the widest one's value."""
    vertex_table = np.empty((len(labels), len(other_labels)), np.float32)
    for a in range(len(labels)):
        for b in range(len(other_labels)):
            squared = np.float32(0)
            for k in range(labels.shape[1]):
                squared += (labels[a, k] - other_labels[b, k]) ** 2
            vertex_table[a, b] = np.exp(-squared / np.float32(2 * _WIDEST_VERTEX))

    sums = np.zeros((_SETTINGS, LONGEST))
    most = 2 * PER_LENGTH**2
    on_vertices, on_edges = np.empty(most, np.float32), np.empty(most, np.float32)
    shares = np.empty(most, np.float32)
    for last in range(LONGEST):
        pairs = 0
        for a in range(starts[last], starts[last + 1]):
            for b in range(other_starts[last], other_starts[last + 1]):
                for backwards in (False, True):  # reversing both paths changes nothing
                    product, squared = np.float32(1), np.float32(0)
                    for i in range(last + 1):
                        j = last - i if backwards else i
                        product *= vertex_table[paths[a, i], other_paths[b, j]]
                    for i in range(last):
                        j = last - 1 - i if backwards else i
                        squared += (steps[a, i] - other_steps[b, j]) ** 2
                    on_vertices[pairs] = product
                    on_edges[pairs] = np.exp(-squared / np.float32(2 * _WIDEST_EDGE))
                    shares[pairs] = weights[a] * other_weights[b] * np.float32(0.5)
                    pairs += 1
        for row in range(0, _SETTINGS, 4):
            a0 = a1 = a2 = a3 = np.float32(0)
            for pair in range(pairs):
                vertex, edge, share = on_vertices[pair], on_edges[pair], shares[pair]
                wide = _path_kernel(vertex * edge)
                narrow = _path_kernel(vertex * (edge * edge) * (edge * edge))
                a0 += share * wide
                a1 += share * (wide * wide) * (wide * wide)
                a2 += share * narrow
                a3 += share * (narrow * narrow) * (narrow * narrow)
                on_vertices[pair] = vertex * vertex
            sums[row, last], sums[row + 1, last] = a0, a1
            sums[row + 2, last], sums[row + 3, last] = a2, a3
    return sums

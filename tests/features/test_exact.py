from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest

from shapefilter.features import gram
from shapefilter.features.describe import bags_of
from shapefilter.features.dictionary import BANDWIDTHS, LONGEST, MAX_LENGTHS, PATH_KERNELS
from shapefilter.features.exact import raw_entries
from shapefilter.features.path_features import path_features
from shapefilter.features.paths import PER_LENGTH, bag_of_paths, pack, unpack
from shapefilter.reeb.graphs import analyse
from shapefilter.storage.cache import Cache
from shapefilter.synthetic import solids
from shapefilter.synthetic.shapes import KINDS, generate


@pytest.fixture(scope="module")
def bags():
    return [bags_of(mesh) for mesh in [*map(generate, KINDS[::10]), solids.sphere()]]


def directed_paths(bag):
    """(weight, vertex labels, edge labels) of each path, forwards and backwards."""
    for size in range(1, LONGEST + 1):
        for i in range(bag.starts[size - 1], bag.starts[size]):
            vertices = bag.labels[bag.paths[i, :size]].astype(float)
            edges = bag.steps[i, : size - 1].astype(float)
            yield bag.weights[i] / 2, vertices, edges
            yield bag.weights[i] / 2, vertices[::-1], edges[::-1]


def literal_kernel(first, second, vertex, edge, path, longest):
    def gaussian(a, b, variance):
        return np.exp(-np.sum((a - b) ** 2) / (2 * variance))

    def p(h, g):
        value = gaussian(h[0][0], g[0][0], vertex)
        for i in range(len(h[1])):
            value *= gaussian(h[1][i], g[1][i], edge) * gaussian(h[0][i + 1], g[0][i + 1], vertex)
        return value

    total = 0.0
    for (w, *h), (v, *g) in product(directed_paths(first), directed_paths(second)):
        if len(h[0]) == len(g[0]) <= longest:
            total += w * v * np.exp(-(p(h, h) + p(g, g) - 2 * p(h, g)) / (2 * path))
    return total


def test_the_dictionary_has_216_distinct_kernels():
    assert len(set(PATH_KERNELS)) == 216


def test_fast_kernels_equal_the_formula(bags):
    settings = list(product(range(6), BANDWIDTHS, MAX_LENGTHS))
    # Steps of 7 and 13 reach every graph, bandwidth and length. The sphere has one-node graphs.
    for first, second, step in ((bags[0], bags[1], 13), (bags[2], bags[-1], 7)):
        fast = raw_entries(first, second)
        for kernel in range(0, 216, step):
            graph, bandwidths, longest = settings[kernel]
            slow = literal_kernel(first[graph], second[graph], *bandwidths, longest)
            assert fast[kernel] == pytest.approx(slow, rel=2e-5)


def test_explicit_features_converge_to_the_exact_kernels(bags):
    first, second = (path_features(bag, frequencies=3000) for bag in bags[:2])
    constant = np.exp(-1 / np.array(BANDWIDTHS)[:, 2:])
    by_length = constant + (1 - constant) * (first * second).sum(3).mean(3)
    estimate = by_length.cumsum(2)[:, :, np.array(MAX_LENGTHS) - 1].ravel()
    assert estimate == pytest.approx(raw_entries(bags[0], bags[1]), rel=0.04)  # Monte Carlo error


def test_every_gram_matrix_is_symmetric_and_positive_semi_definite(bags):
    grams = gram.ExactGrams("", bags, Cache(False))
    matrices = np.array([grams.row(at) for at in range(len(bags))]).T
    assert np.array_equal(matrices, matrices.swapaxes(1, 2))
    assert np.diagonal(matrices, axis1=1, axis2=2) == pytest.approx(1)
    assert np.linalg.eigvalsh(matrices).min() > -1e-6


def test_bags_hold_the_heaviest_shortest_paths():
    for graph in analyse(generate("chair.office")).graphs:
        bag, network = bag_of_paths(graph), nx.from_numpy_array(graph.adjacent)
        hops = dict(nx.all_pairs_shortest_path_length(network))
        for size in range(1, LONGEST + 1):
            run = slice(bag.starts[size - 1], bag.starts[size])
            ends = sum(d == size - 1 and a <= b for a in hops for b, d in hops[a].items())
            assert len(bag.paths[run]) == min(ends, PER_LENGTH)
            assert (np.diff(bag.weights[run]) <= 1e-7).all()
            for path, steps in zip(bag.paths[run, :size].tolist(), bag.steps[run], strict=True):
                assert nx.is_path(network, path)
                assert hops[path[0]][path[-1]] == size - 1
                lengths = [graph.edge_labels[a, b] for a, b in pairwise(path)]
                assert steps[: size - 1] == pytest.approx(lengths)


def test_bags_come_back_from_their_row(bags):
    for shape in bags:
        for before, after in zip(shape, unpack(pack(shape)), strict=True):
            assert all(map(np.array_equal, before, after))


def test_joblib_keeps_each_gram_row(bags, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(gram, "raw_entries", lambda *pair: calls.append(1) or raw_entries(*pair))

    def computed(key, shape):
        grams = gram.ExactGrams(key, bags[:5], Cache(tmp_path))
        calls.clear()
        row, count = grams.row(shape), len(calls)
        assert np.array_equal(row, gram.ExactGrams(key, bags[:5], Cache(False)).row(shape))
        return count

    assert [computed("a", 0), computed("a", 0), computed("a", 1), computed("b", 0)] == [5, 0, 5, 5]
    for entry in tmp_path.rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert [computed("a", 0), computed("a", 0)] == [5, 0]

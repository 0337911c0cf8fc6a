from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import binomtest

from shapefilter.batches.measures import expected_coverage, share, spread


@pytest.mark.parametrize("count", [0, 1, 7, 20])
def test_a_share_of_distinct_shapes_has_wilsons_interval(count):
    interval = binomtest(count, 20).proportion_ci(method="wilson")
    found = share(np.arange(20) < count, np.arange(20))
    assert found == pytest.approx((count / 20, *interval), abs=1e-6)
    assert 0 <= found.low <= found.value <= found.high <= 1


def test_copies_of_all_shapes_change_nothing_and_copies_of_one_widen_the_interval():
    marked, shapes = np.arange(20) < 10, np.arange(20)
    once = share(marked, shapes)
    assert share(marked.repeat(10), shapes.repeat(10)) == pytest.approx(once)
    copies = np.r_[30, np.ones(18, int), 30]
    some = share(marked.repeat(copies), shapes.repeat(copies))
    assert some.value == 0.5 and some.low < once.low and some.high > once.high


def test_the_spread_is_the_mean_over_pairs_with_the_jackknifes_interval():
    vectors = np.random.default_rng(0).normal(1, 1, (12, 6))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    left_out = [pdist(np.delete(vectors, at, 0), "cosine").mean() for at in range(12)]
    value, half = pdist(vectors, "cosine").mean(), 1.959964 * np.sqrt(11) * np.std(left_out)
    assert spread(vectors) == pytest.approx((value, value - half, value + half))


def test_one_or_two_shapes_say_little_of_the_spread():
    assert spread(np.eye(1)) == (0, 0, 1)
    assert spread(np.array([[1, 0], [0.6, 0.8]])) == pytest.approx((0.4, 0, 1))


@pytest.mark.parametrize("drawn", [1, 3, 7])
def test_the_expected_coverage_is_the_mean_over_all_draws(drawn):
    nearest = [0, 0, 0, 1, 3, -1, -1]
    mean = np.mean([len(set(some) - {-1}) for some in combinations(nearest, drawn)])
    assert expected_coverage(np.array([3, 1, 0, 1]), 7, drawn) == pytest.approx(mean)

import numpy as np
import pytest

import shapefilter
from shapefilter.collection.packed import Packed, pack
from shapefilter.collection.space import unit
from shapefilter.ranking import working
from shapefilter.ranking.chances import cut


@pytest.mark.parametrize("count", [1, 70_000])
def test_packed_vectors_multiply_as_their_array_does(count):
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(count, 256)).astype(np.float32))
    packed, direction = Packed(pack(vectors)), np.sign(vectors[0]) * 1e6
    assert np.abs(packed[:] - vectors).max() <= 0.5 / 256
    assert packed @ direction == pytest.approx(packed[:] @ direction, abs=1e3)


@pytest.mark.parametrize("count", [1, 7, 100, 5000, 9000])
def test_the_best_are_the_start_of_a_stable_sort(count):
    values = np.random.default_rng(count).integers(300, size=5000).astype(float)
    expected = np.argsort(-values, kind="stable")[:count]
    assert working.best_of(values, count).tolist() == expected.tolist()


def test_a_census_counts_every_shape_once():
    singly = np.array([3, 5000, 90_000])
    places, counts = working.census(100_000, singly)
    assert counts.sum() == pytest.approx(100_000)
    assert counts[places.searchsorted(singly)].tolist() == [1, 1, 1]


def test_counts_cut_as_repeated_chances_do():
    chances, counts = np.array([0.9, 0.02, 0.6, 0.3]), np.array([3, 400, 5, 20])
    assert cut(chances, counts) == pytest.approx(cut(np.repeat(chances, counts)))
    assert cut(chances, counts) != pytest.approx(cut(chances))


@pytest.mark.parametrize("matches", [60, 6000])
def test_a_class_is_found_among_many(matches):
    random = np.random.default_rng(0)
    labels = np.r_[np.zeros(matches, int), random.integers(1, 150, 30_000 - matches)]
    vectors = random.normal(size=(150, 48))[labels] + 0.5 * random.normal(size=(len(labels), 48))
    collection = shapefilter.Collection.from_vectors(vectors, range(len(labels)))
    ranking = collection.rank(list(range(5)))
    accepted = ranking.all_scores >= ranking.threshold
    assert accepted[:matches].mean() > 0.6 and accepted.sum() < 1.1 * matches
    assert collection.rank(list(range(5)), top=40).records() == ranking[:40].records()

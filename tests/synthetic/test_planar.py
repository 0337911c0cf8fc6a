import numpy as np
from numpy.testing import assert_allclose

from shapefilter.synthetic.planar import EXTENT, random_planar_class


def test_samples_fill_an_ellipse_evenly():
    rng = np.random.default_rng(0)
    target = random_planar_class(rng, areas=1)
    points = target.sample(20_000, rng)
    # An evenly filled unit disc has covariance I / 4. The tolerance is five standard errors.
    assert_allclose(points.mean(axis=0), target.centres[0], atol=0.02)
    assert_allclose(np.cov(points.T), target.axes[0].T @ target.axes[0] / 4, atol=0.013)


def test_classes_have_one_to_three_areas_inside_the_square():
    targets = [random_planar_class(np.random.default_rng(seed)) for seed in range(100)]
    assert {len(target.centres) for target in targets} == {1, 2, 3}
    for target in targets:
        assert (np.abs(target.centres) + np.linalg.norm(target.axes, axis=1) <= EXTENT).all()

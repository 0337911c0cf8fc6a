import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.svm import OneClassSVM
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

from shapefilter import ShapefilterError, SlimMKOCSVM, SlimMKSVDD
from shapefilter.oneclass.dictionary import PAPER_KERNELS
from shapefilter.oneclass.estimators import MKLConvergenceWarning
from shapefilter.synthetic.planar import random_planar_class

TRAIN, TEST = np.random.default_rng(0).normal(size=(2, 40, 3))
KERNELS = [("rbf", 0.5), ("poly", 3)]


def stack(rows, columns):
    """KERNELS by scikit-learn's formulas, samples first."""
    return np.dstack([rbf_kernel(rows, columns, 2.0), polynomial_kernel(rows, columns, 3, 1.0)])


@pytest.mark.filterwarnings("ignore:y holds labels")
@parametrize_with_checks([SlimMKSVDD(), SlimMKOCSVM()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [SlimMKSVDD, SlimMKOCSVM])
def test_precomputed_fails_only_the_checks_that_pass_vectors_as_a_gram_matrix(estimator):
    results = check_estimator(estimator(kernels="precomputed"), on_fail=None)
    assert sum(result["status"] == "passed" for result in results) > 35
    for result in results:
        if result["status"] == "failed":
            assert result["check_name"] in ("check_outliers_train", "check_outliers_fit_predict")
            assert "not (300, 2)" in str(result["exception"])


@pytest.mark.parametrize("estimator", [SlimMKSVDD, SlimMKOCSVM])
def test_vectors_and_precomputed_stacks_agree(estimator):
    y = np.where(np.arange(40) < 36, 1, -1)
    direct = estimator(kernels=KERNELS, uniformity=500).fit(TRAIN, y)
    given = estimator(kernels="precomputed", uniformity=500)
    assert_array_equal(given.fit_predict(stack(TRAIN, TRAIN), y), direct.predict(TRAIN))
    assert direct.weights_.min() > 0
    own = np.diagonal(stack(TEST, TEST)).T
    scores = given.decision_function(stack(TEST, TRAIN), own)
    assert_allclose(scores, direct.decision_function(TEST), rtol=1e-5)


def test_normalize_makes_the_kernels_sizes_irrelevant():
    sizes, own = np.array([1e-3, 1e5]), np.diagonal(stack(TEST, TEST)).T
    direct = SlimMKOCSVM(kernels=KERNELS, normalize=True, uniformity=5).fit(TRAIN)
    given = SlimMKOCSVM(kernels="precomputed", normalize=True, uniformity=5)
    scores = given.fit(stack(TRAIN, TRAIN) * sizes).score_samples(
        stack(TEST, TRAIN) * sizes, own * sizes
    )
    assert direct.weights_.min() > 0
    assert_allclose(scores, direct.score_samples(TEST), atol=1e-6)


def test_cross_validation_slices_a_precomputed_stack():
    grams = np.dstack([rbf_kernel(TRAIN, gamma=gamma) for gamma in (0.5, 0.125)])
    assert_array_equal(
        cross_val_predict(SlimMKSVDD(kernels="precomputed"), grams),
        cross_val_predict(SlimMKSVDD(kernels=[("rbf", 1), ("rbf", 2)]), TRAIN),
    )


def test_one_gaussian_kernel_is_scikit_learns_one_class_svm():
    ours = SlimMKOCSVM(kernels=[("rbf", 1.0)], C=1 / (0.3 * 40)).fit(TRAIN)
    peer = OneClassSVM(gamma=0.5, nu=0.3, tol=1e-9).fit(TRAIN)
    assert_array_equal(ours.support_, peer.support_)
    assert_allclose(
        0.3 * 40 * ours.decision_function(TEST), peer.decision_function(TEST), atol=1e-5
    )


def test_a_large_lambda_gives_tighter_boundaries():
    measures = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        target = random_planar_class(rng)
        train, outside = target.sample(100, rng), target.sample(1000, rng, inside=False)
        models = [SlimMKSVDD(kernels=PAPER_KERNELS, C=0.2, slim=s, uniformity=0) for s in (0, 1)]
        measures.append([(model.fit(train).predict(outside) == 1).mean() for model in models])
    loose, tight = np.mean(measures, axis=0)
    assert tight < loose / 5


def test_defaults_do_not_depend_on_the_features_units():
    X, y = load_wine(return_X_y=True)
    scores = SlimMKSVDD().fit(X[:30]).score_samples(X[30:])
    assert roc_auc_score(y[30:] == 0, scores) > 0.98
    rescaled = (X + 1000) * np.logspace(-8, 8, 13)
    assert_allclose(SlimMKSVDD().fit(rescaled[:30]).score_samples(rescaled[30:]), scores, atol=1e-6)


def test_one_example_ranks_by_distance_and_accepts_itself():
    model = SlimMKSVDD().fit([[5000.0, 0.0]])
    candidates = [[5000.0, shift] for shift in (0, 10, 1000, 20_000)]
    assert (np.diff(model.score_samples(candidates)) < 0).all()
    assert model.predict(candidates).tolist() == [1, -1, -1, -1]


def test_a_hard_margin_accepts_every_example_and_the_default_nine_tenths():
    assert (SlimMKSVDD(C=1).fit_predict(TRAIN) == 1).all()
    assert 0.9 <= (SlimMKSVDD().fit_predict(TRAIN) == 1).mean() < 1


def test_counter_examples_carve_a_hole():
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (300, 2))
    y = np.where(np.linalg.norm(points, axis=1) < 0.4, -1, 1)
    assert SlimMKSVDD(C=1).fit(points[y == 1]).predict([[0, 0]]) == 1
    assert SlimMKSVDD(C=1).fit(points, y).predict([[0, 0], [0.7, 0]]).tolist() == [-1, 1]


def test_warnings():
    with pytest.warns(MKLConvergenceWarning, match="max_iter"):
        SlimMKSVDD(max_iter=1, tol=0).fit(TRAIN)
    with pytest.warns(UserWarning, match="Only -1 marks"):
        SlimMKSVDD().fit(TRAIN, np.arange(40) % 2)


@pytest.mark.parametrize(
    ("kernels", "X", "message"),
    [
        ("rbf", TRAIN, "kernels must be"),
        ([("rfb", 1)], TRAIN, "poly, rbf"),
        ([("poly", 1.5)], TRAIN, "whole degree"),
        ([("rbf", 0)], TRAIN, "bandwidth"),
        (None, np.zeros((20_000, 1)), "limit is 8 GiB"),
        ("precomputed", stack(TRAIN, TRAIN).T, r"\(samples, samples, kernels\)"),
        ("precomputed", stack(TRAIN, TEST), "not symmetric"),
        ("precomputed", 1 - np.eye(3), "distances"),
    ],
)
def test_bad_input_is_named(kernels, X, message):
    with pytest.raises(ShapefilterError, match=message):
        SlimMKSVDD(kernels=kernels).fit(X)


def test_without_the_candidates_own_values_svdd_warns_and_scores_their_projections():
    flat = TRAIN * [1, 1, 0]
    model = SlimMKSVDD(kernels="precomputed", normalize=True).fit(flat @ flat.T)
    with pytest.warns(UserWarning, match="pass diagonal"):
        scores = model.score_samples(TEST @ flat.T)
    assert_allclose(scores, model.score_samples(TEST @ flat.T, (TEST[:, :2] ** 2).sum(axis=1)))


def test_values_of_the_wrong_shape_are_named():
    model = SlimMKSVDD(kernels="precomputed").fit(stack(TRAIN, TRAIN))
    with pytest.raises(ShapefilterError, match="X must have shape"):
        model.predict(stack(TEST, TRAIN)[:, :, 0])
    with pytest.raises(ShapefilterError, match="diagonal must have shape"):
        model.predict(stack(TEST, TRAIN), np.ones((2, 40)))

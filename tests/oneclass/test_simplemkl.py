"""The solver against closed forms, cvxopt, scikit-learn and the problem's own dual."""

import subprocess
import sys

import cvxopt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import OneClassSVM

from shapefilter.errors import ShapefilterError
from shapefilter.oneclass.simplemkl import simple_mkl

PROBLEMS = ["svdd", "ocsvm"]
SOLVERS = ["smo", "cvxopt"]


def random_grams(count, n, seed, *, unit=False, rank=8):
    """Rival kernels, none of which is best for every alpha."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(count, n, rank)) + 0.5 * rng.normal(size=(count, 1, rank))
    if unit:
        features /= np.linalg.norm(features, axis=2, keepdims=True)
    return features @ features.transpose(0, 2, 1)


def linear(points):
    points = np.array(points, dtype=float)
    return (points @ points.T)[None]


def own_values(grams):
    return np.einsum("mii->mi", grams)


def per_kernel_cost(grams, alpha, problem="svdd"):
    return (problem == "svdd") * own_values(grams) @ alpha - grams @ alpha @ alpha


def convex_optimum(grams, signs, C, problem):
    """min_d max_alpha as one cone programme: maximise t with t <= J_m(alpha) for every kernel."""
    n = len(signs)
    box = np.c_[np.r_[np.diag(-signs), np.diag(signs)], np.zeros(2 * n)]
    cones, offsets = [], []
    for gram in grams:
        values, vectors = np.linalg.eigh(gram)
        root = np.c_[(vectors * np.sqrt(values.clip(0))).T, np.zeros(n)]
        slack = np.r_[(problem == "svdd") * gram.diagonal(), -1.0]
        # |root alpha|^2 <= s is the same as |(s - 1, 2 root alpha)| <= s + 1.
        cones.append(cvxopt.matrix(-np.vstack([slack, slack, 2 * root])))
        offsets.append(cvxopt.matrix(np.r_[1.0, -1.0, np.zeros(n)]))
    found = cvxopt.solvers.socp(
        cvxopt.matrix(np.r_[np.zeros(n), -1.0]),
        cvxopt.matrix(box),
        cvxopt.matrix(np.r_[np.zeros(n), np.full(n, C)]),
        cones,
        offsets,
        cvxopt.matrix(np.r_[np.ones(n), 0.0][None]),
        cvxopt.matrix(1.0),
    )
    assert found["status"] == "optimal"
    return -found["primal objective"]


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_linear_kernel_gives_the_smallest_enclosing_circle(solver):
    points = [[0, 0], [6, 0], [3, 9], [3, 3]]
    fit = simple_mkl(linear(points), solver=solver)
    assert_allclose(fit.alpha @ points, [3, 4], atol=1e-6)
    assert fit.radius == pytest.approx(5)
    assert fit.support_count == 3
    assert fit.score(np.array([points @ np.array([3.0, 11.0])])[None], 130.0) == pytest.approx(-49)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_counter_example_pushes_the_circle_aside(solver):
    points = [[-1, 0], [1, 0], [0, 0.5]]
    fit = simple_mkl(linear(points), [1, 1, -1], C=10, solver=solver)
    assert_allclose(fit.alpha @ points, [0, -0.75], atol=1e-6)
    assert fit.radius == pytest.approx(1.25)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("seed", range(6))
def test_smo_agrees_with_cvxopt(problem, seed):
    grams = random_grams(3, 30, seed, rank=12)
    signs = np.where(np.arange(30) < 30 - seed, 1, -1)
    settings = {"problem": problem, "C": [0.06, 0.3, 2][seed % 3], "uniformity": 5.0}
    ours, theirs = (simple_mkl(grams, signs, solver=solver, **settings) for solver in SOLVERS)
    assert ours.converged and theirs.converged
    assert ours.objective == pytest.approx(theirs.objective, rel=1e-7)
    assert ours.offset == pytest.approx(theirs.offset, rel=1e-4)
    assert_allclose(ours.alpha, theirs.alpha, atol=1e-4)
    assert_allclose(ours.weights, theirs.weights, atol=1e-4)


@pytest.mark.parametrize("nu", [0.05, 0.33, 0.81])
def test_unit_diagonal_kernels_give_scikit_learns_one_class_svm(nu):
    gram = random_grams(1, 50, 0, unit=True, rank=60)[0]
    peer = OneClassSVM(kernel="precomputed", nu=nu, tol=1e-9).fit(gram)
    expected = peer.decision_function(gram) / (nu * 50)  # LIBSVM's alphas sum to nu n.
    for problem, factor in [("ocsvm", 1), ("svdd", 2)]:
        fit = simple_mkl(gram[None], problem=problem, C=1 / (nu * 50))
        assert_allclose(fit.score(gram[None]) - fit.offset, factor * expected, atol=1e-6)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("seed", range(10))
def test_simplemkl_reaches_the_convex_optimum(problem, seed):
    grams = random_grams([4, 25][seed % 2], 12, seed, rank=14)
    signs = np.where(np.arange(12) < 12 - seed % 3, 1.0, -1.0)
    C = [0.15, 1.0][seed // 5]
    fit = simple_mkl(grams, signs, problem=problem, C=C)
    assert fit.converged
    assert fit.objective == pytest.approx(convex_optimum(grams, signs, C, problem), rel=2e-5)
    assert fit.gap <= 1e-5 * abs(fit.objective)
    assert fit.weights.min() >= 0 and fit.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_many_kernels_of_low_rank_do_not_make_the_descent_zigzag(seed):
    grams = random_grams(100, 12, seed, rank=2)
    fit = simple_mkl(grams, C=0.5, max_iter=150)
    assert fit.converged
    assert fit.objective == pytest.approx(convex_optimum(grams, np.ones(12), 0.5, "svdd"), rel=1e-5)


@pytest.mark.parametrize("uniformity", [0.01, 0.3, 100])
@pytest.mark.parametrize("n", [2, 5, 10])
def test_penalised_weights_are_the_best_reply_to_their_alpha(n, uniformity):
    grams = random_grams(230, n, n, unit=True)
    prior = np.random.default_rng(0).dirichlet(np.ones(230))
    fit = simple_mkl(grams, uniformity=uniformity, prior=7 * prior)
    costs = per_kernel_cost(grams, fit.alpha)
    used = fit.weights > 0
    level = np.average(costs + uniformity * (fit.weights / prior - 1), weights=prior * used)
    assert_allclose(fit.weights / prior, (1 - (costs - level) / uniformity).clip(0), atol=5e-3)


def test_a_kernel_with_a_zero_prior_stays_out():
    grams = random_grams(3, 5, 0)
    fit = simple_mkl(grams, prior=[1, 0, 1], uniformity=1.0)
    assert_array_equal(fit.weights, np.insert(simple_mkl(grams[::2], uniformity=1.0).weights, 1, 0))


@pytest.mark.parametrize("uniformity", [0.0, 0.05])
def test_the_slim_term_never_does_harm(uniformity):
    outcomes = set()
    for seed in range(30):
        grams = random_grams(20, 4 + seed % 6, seed, unit=True, rank=2)
        plain, slim = (simple_mkl(grams, slim=s, uniformity=uniformity) for s in (0, 0.2))
        assert slim.objective <= plain.objective - 0.2 * plain.support_count
        assert slim.support_count >= plain.support_count
        all_support = plain.support_count == grams.shape[1]
        if all_support:
            assert_array_equal(slim.weights, plain.weights)
        outcomes.add("same" if all_support else slim.support_count > plain.support_count)
    assert outcomes >= {"same", True}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("copies", [1, 3])
def test_one_example_or_its_copies_give_a_point(solver, copies):
    grams = np.ones((4, copies, copies)) * np.array([1, 2, 3, 0.1])[:, None, None]
    fit = simple_mkl(grams, slim=0.1, solver=solver)
    assert_array_equal(fit.weights, 0.25)
    assert fit.radius < 1e-6
    assert (fit.score(grams, own_values(grams)) >= fit.offset).all()


def test_duplicates_leave_a_hard_ball_unchanged():
    grams, repeated = random_grams(9, 5, 0), [0, 1, 1, 2, 3, 4, 4, 4]
    once = simple_mkl(grams, uniformity=1.0)
    again = simple_mkl(grams[:, repeated][:, :, repeated], uniformity=1.0)
    assert_allclose(again.weights, once.weights, atol=1e-5)
    assert_allclose(np.bincount(repeated, again.alpha), once.alpha, atol=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("C", [1e-9, 0.01, 1 / 7])
def test_a_small_c_puts_the_centre_at_the_mean(solver, C):
    grams = random_grams(5, 7, 1)
    fit = simple_mkl(grams, C=C, slim=1.0, solver=solver)
    assert_allclose(fit.alpha, 1 / 7)
    assert fit.weights[per_kernel_cost(grams, fit.alpha).argmin()] == 1
    assert fit.offset == pytest.approx(fit.score(grams, own_values(grams)).max())


def test_a_counter_example_equal_to_an_example_is_survived():
    grams = linear([[0, 0], [2, 0], [1, 0.1], [1, 0.1]])
    fit = simple_mkl(grams, [1, 1, 1, -1], C=5)
    assert fit.converged and fit.alpha[3] == -5 and fit.alpha.sum() == pytest.approx(1)


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_answer_does_not_depend_on_units_or_order(scale):
    grams, order = random_grams(6, 9, 2), np.random.default_rng(0).permutation(9)
    fit = simple_mkl(grams, C=0.3)
    other = simple_mkl(scale * grams[::-1, order][:, :, order], C=0.3)
    assert_allclose(other.weights[::-1], fit.weights, atol=1e-3)
    assert_allclose(other.alpha, fit.alpha[order], atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grams": np.eye(3)}, "shape"),
        ({"grams": np.full((1, 3, 3), np.nan)}, "NaN"),
        ({"signs": [1, 0, 1]}, r"\+1 or -1"),
        ({"signs": [-1, -1, -1]}, "At least one"),
        ({"prior": [1, -1]}, "prior"),
        ({"C": 0}, "C must"),
        ({"slim": -1}, "slim must"),
        ({"max_iter": 0}, "max_iter must"),
        ({"solver": "cvx"}, "cvxopt, smo"),
        ({"problem": "svm"}, "ocsvm, svdd"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ShapefilterError, match=message):
        simple_mkl(**{"grams": random_grams(2, 3, 0), **change})


def test_the_solver_needs_no_heavy_import():
    code = "import sys, shapefilter.oneclass.simplemkl; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "cvxopt", "scipy.spatial"} & set(loaded)

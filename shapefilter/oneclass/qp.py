"""The quadratic programme that SVDD and the one-class SVM share, on one kernel K.

    maximise  linear' alpha - alpha' K alpha,    sum(alpha) = 1,  lower <= alpha <= upper

`linear` is the diagonal of K for SVDD and zero for the one-class SVM. A sample's `reach` is the
derivative `linear - 2 K alpha`: up to a constant, its squared distance from the centre. At the
optimum there is a level that no sample with room to rise exceeds, and that every sample with room
to fall attains. That level is the boundary.

A solver takes (K, linear, lower, upper, feasible start) and returns (alpha, whether it finished).
"""

from collections.abc import Callable

import numpy as np

from shapefilter.errors import import_extra
from shapefilter.jit import compiled

Solver = Callable[..., tuple[np.ndarray, bool]]

_RELATIVE_TOLERANCE = 1e-9
_ROUNDING = 1e-13
_MAX_STEPS_PER_SAMPLE = 20_000


@compiled
def resolution(gram: np.ndarray) -> float:
    """The difference in reach that counts as none, from the samples' spread and from rounding."""
    spread, size = 0.0, 1e-280
    for i in range(len(gram)):
        spread = max(spread, gram[i, i] + gram[0, 0] - 2.0 * gram[0, i])
        size = max(size, abs(gram[i, i]))
    return _RELATIVE_TOLERANCE * spread + _ROUNDING * size


@compiled
def _reach(gram: np.ndarray, linear: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    reach = linear.copy()
    for i in range(len(alpha)):
        if alpha[i] != 0.0:
            for k in range(len(alpha)):
                reach[k] -= 2.0 * alpha[i] * gram[i, k]
    return reach


@compiled
def solve_smo(
    gram: np.ndarray, linear: np.ndarray, lower: np.ndarray, upper: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Sequential minimal optimisation, with second-order pair selection (Fan, Chen, Lin 2005)."""
    n = len(start)
    alpha = start.copy()
    reach = _reach(gram, linear, alpha)
    tolerance = resolution(gram)
    diagonal = np.empty_like(alpha)
    for k in range(n):
        diagonal[k] = gram[k, k]
    for _ in range(_MAX_STEPS_PER_SAMPLE * n):
        rising, top = -1, -np.inf
        for k in range(n):
            if reach[k] > top and alpha[k] < upper[k]:
                rising, top = k, reach[k]
        falling, best_gain, step = -1, 0.0, 0.0
        for k in range(n):
            excess = top - reach[k]
            if alpha[k] > lower[k] and excess > tolerance:
                distance = max(diagonal[rising] + diagonal[k] - 2.0 * gram[rising, k], tolerance)
                free_step = 0.5 * excess / distance
                if excess * free_step > best_gain:
                    falling, best_gain, step = k, excess * free_step, free_step
        if falling < 0:
            return alpha, True
        step = min(step, min(upper[rising] - alpha[rising], alpha[falling] - lower[falling]))
        alpha[rising] += step
        alpha[falling] -= step
        # A crumb left by rounding would count as a support vector and set the boundary.
        if upper[rising] - alpha[rising] < _ROUNDING:
            alpha[rising] = upper[rising]
        if alpha[falling] - lower[falling] < _ROUNDING:
            alpha[falling] = lower[falling]
        for k in range(n):
            reach[k] -= 2.0 * step * (gram[rising, k] - gram[falling, k])
    return alpha, False


def solve_in_box(
    gram: np.ndarray, linear: np.ndarray, lower: np.ndarray, upper: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The same programme with any sum. A last sample at the origin takes up what SMO would keep."""
    padded = np.r_[linear, 0], np.r_[lower, -np.inf], np.r_[upper, np.inf], np.r_[start, 0]
    return solve_smo(np.pad(gram, (0, 1)), *padded)[0][:-1]


def solve_cvxopt(
    gram: np.ndarray, linear: np.ndarray, lower: np.ndarray, upper: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, bool]:
    """cvxopt's interior-point method, which cannot use the start."""
    cvxopt = import_extra("cvxopt", "cvxopt")
    n = len(start)
    if upper.sum() <= 1.0 + _ROUNDING:  # One feasible point, and so no interior.
        return upper.copy(), True
    # Since alpha sums to one, centring K only changes the linear term. It conditions the problem.
    means = gram.mean(axis=0)
    centred = gram - means - means[:, None] + means.mean()
    scale = max(centred.trace() / n, resolution(gram))
    linear = linear - 2.0 * means
    found = cvxopt.solvers.qp(
        cvxopt.matrix(2.0 * centred / scale),
        cvxopt.matrix((linear.mean() - linear) / scale),
        cvxopt.spmatrix([-1.0] * n + [1.0] * n, range(2 * n), [*range(n)] * 2),
        cvxopt.matrix(np.concatenate([-lower, upper])),
        cvxopt.matrix(np.ones((1, n))),
        cvxopt.matrix(1.0),
        options={"show_progress": False, "abstol": 1e-11, "reltol": 1e-11, "feastol": 1e-9},
    )
    # Interior points never touch a bound: one is active where its multiplier exceeds its slack.
    at_lower, at_upper = (np.ravel(found["z"]) > np.ravel(found["s"])).reshape(2, n)
    alpha = np.where(at_lower, lower, np.where(at_upper, upper, np.ravel(found["x"])))
    free = ~(at_lower | at_upper)
    alpha[free] += (1.0 - alpha.sum()) / max(free.sum(), 1)
    return alpha, found["status"] == "optimal"


@compiled
def boundary(
    gram: np.ndarray, linear: np.ndarray, lower: np.ndarray, upper: np.ndarray, alpha: np.ndarray
) -> tuple[float, int]:
    """The greatest reach that is accepted, and the number of support vectors.

    Samples on the boundary are accepted. They count as support vectors even where alpha is zero,
    so the count does not depend on how a solver shares alpha among duplicates.
    """
    reach = _reach(gram, linear, alpha)
    tolerance = 2.0 * resolution(gram)
    inside, outside = -np.inf, np.inf
    for k in range(len(alpha)):
        if alpha[k] < upper[k]:
            inside = max(inside, reach[k])
        if alpha[k] > lower[k]:
            outside = min(outside, reach[k])
    level = outside if inside == -np.inf else max(inside, 0.5 * (inside + outside))
    count = 0
    for k in range(len(alpha)):
        if alpha[k] != 0.0 or abs(reach[k] - level) <= tolerance:
            count += 1
    return level + tolerance, count


SOLVERS: dict[str, Solver] = {"smo": solve_smo, "cvxopt": solve_cvxopt}

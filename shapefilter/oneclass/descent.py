"""SimpleMKL's descent on the simplex of kernel weights (Rakotomamonjy et al. 2008).

Each iteration follows a path of feasible weights while the cost falls, then searches the stretch
on which it rose. Departures from SimpleMKL, all for speed:

- The path ends at the Barzilai-Borwein step, and at most `_MAX_CORNERS` of its corners are tried.
- With a pull towards the prior, which keeps hundreds of weights positive, the gradient is
  projected instead of reduced.
- Gradient steps zigzag when kernels differ widely in curvature, so after `_GRADIENT_STEPS` of them
  the direction is a quasi-Newton one (BFGS).
"""

from collections.abc import Iterator

import numpy as np

from shapefilter.oneclass.objective import Objective, Point
from shapefilter.oneclass.qp import solve_smo

_GRADIENT_STEPS = 20
_MAX_CORNERS = 12
_MAX_BACKTRACKS = 12
_GOLDEN_STEPS = 8
_GOLDEN = (5**0.5 - 1) / 2
_STALL = 0.01  # A gain worth less than this share of one support vector.
_ROUNDING = 1e-13


def descend(
    objective: Objective, point: Point, slim: float, tol: float, max_iter: int
) -> tuple[Point, int, bool]:
    """Lower the slim cost from `point`. Returns the end, the iterations and whether it settled.

    It settles when the relative duality gap is below `tol`, or on a stall. The slim term has no
    gradient and acts only in the line search, so it can hold the gap open.
    """
    longest = 1.0 / objective.uniformity if objective.uniformity else np.inf
    step, hessian = longest, None
    for iteration in range(max_iter):
        if _gap_is_closed(point, tol):
            return point, iteration, True
        if hessian is not None:
            path = iter([_newton_step(point, hessian)])
        elif objective.uniformity:
            metric = 1.0 / objective.prior
            path = iter([_project(point, step, objective.prior)])
        else:
            pivot = _pivot(point)
            metric = np.arange(len(point.weights)) != pivot
            path = _reduced_gradient_path(point, pivot, step)
        found, blocked = _follow(objective, point, path, slim)
        gain = point.slim_cost(slim) - found.slim_cost(slim)
        if blocked and gain <= _STALL * slim:
            return found, iteration + 1, True
        if found is point:
            if step == longest and hessian is None:
                return point, iteration + 1, True
            step, hessian = longest, None  # Only a failure of the full path is a stall.
            continue
        move, change = found.weights - point.weights, found.gradient - point.gradient
        curvature = move @ change
        step = min(longest, move @ (metric * move) / curvature) if curvature > 0 else longest
        if iteration >= _GRADIENT_STEPS and curvature > 0:
            hessian = _bfgs_update(hessian, move, change - change.mean())
        point = found
    return point, max_iter, _gap_is_closed(point, tol)


def _gap_is_closed(point: Point, tol: float) -> bool:
    return point.gap <= tol * abs(point.cost) + _ROUNDING * abs(point.squared_norm)


def _pivot(point: Point) -> int:
    """The weight that balances the others: the largest and, among equals, the most promising."""
    largest = point.weights == point.weights.max()
    return int(np.where(largest, point.gradient, np.inf).argmin())


def _reduced_gradient_path(point: Point, pivot: int, step: float) -> Iterator[np.ndarray]:
    """The corners at which weights reach zero along the reduced gradient, up to `step`."""
    weights = point.weights
    direction = point.gradient[pivot] - point.gradient
    falling = (direction < 0) & (weights > 0)
    corners = np.sort(weights[falling] / -direction[falling])
    # Once every falling weight is zero, the rising ones go on until they have emptied the pivot.
    rising = direction[direction > 0].sum()
    if rising:
        corners = np.append(corners, (weights[pivot] + weights[falling].sum()) / rising)
        corners = corners[corners <= corners[-1]]
    if corners[-1] > step:
        corners = np.append(corners[corners < step], step)
    stride = -(-len(corners) // _MAX_CORNERS)
    for corner in corners[::-stride][::-1]:
        moved = weights + corner * direction
        moved[moved <= _ROUNDING * weights] = 0.0
        rest = 1.0 - (moved.sum() - moved[pivot])
        moved[pivot] = rest if rest > _ROUNDING else 0.0
        yield moved / moved.sum()


def _project(point: Point, step: float, prior: np.ndarray) -> np.ndarray:
    """A gradient step, brought back to the simplex in the metric of the pull towards `prior`."""
    ratios = point.weights / prior - step * (point.gradient - point.gradient.min())
    order = np.argsort(-ratios)
    shares = prior[order]
    cuts = ((shares * ratios[order]).cumsum() - 1.0) / shares.cumsum()
    weights = prior * np.maximum(ratios - cuts.max(), 0.0)
    return weights / weights.sum()


def _newton_step(point: Point, hessian: np.ndarray) -> np.ndarray:
    """The quadratic model's lowest point on the simplex: a problem of the form that SMO solves."""
    linear = hessian @ point.weights - (point.gradient - point.gradient.min())
    lower = np.zeros(len(linear))
    weights, _ = solve_smo(0.5 * hessian, linear, lower, lower + 1.0, point.weights)
    return weights / weights.sum()


def _bfgs_update(hessian: np.ndarray | None, move: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Make `hessian` (M, M) agree with the `change` in the gradient that a `move` caused."""
    curvature = move @ change
    if hessian is None:
        hessian = np.eye(len(move)) * (curvature / (move @ move))
    expected = hessian @ move
    gained, lost = np.outer(change, change), np.outer(expected, expected)
    return hessian + gained / curvature - lost / (move @ expected)


def _follow(
    objective: Objective, point: Point, path: Iterator[np.ndarray], slim: float
) -> tuple[Point, bool]:
    """The best point found along `path`, and whether losing support vectors barred the way."""
    for weights in path:
        trial = objective.at(weights, point.alpha)
        if trial.slim_cost(slim) >= point.slim_cost(slim):
            return _line_search(objective, point, trial, slim)
        point = trial
    return point, False


def _line_search(objective: Objective, start: Point, end: Point, slim: float) -> tuple[Point, bool]:
    """Search between `start` and an `end` that is no better. Returns as `_follow` does."""
    for _ in range(_MAX_BACKTRACKS):
        if end.cost < start.cost:
            return _golden_section(objective, start, end, slim), True
        move = end.weights - start.weights
        fall = -(move @ (start.gradient - start.gradient.min()))
        if fall <= 0:
            break
        # The lowest point of the parabola with the start's slope, through both costs.
        share = max(0.5 * fall / (end.cost - start.cost + fall), 0.05)
        end = objective.at(start.weights + share * move, start.alpha)
        if end.slim_cost(slim) < start.slim_cost(slim):
            return end, False
    return start, False


def _golden_section(objective: Objective, start: Point, end: Point, slim: float) -> Point:
    """The lowest slim cost seen on a segment. The cost jumps there, so slopes are of no use."""

    def between(near: Point, far: Point) -> Point:
        return objective.at(_GOLDEN * near.weights + (1 - _GOLDEN) * far.weights, near.alpha)

    near, far = start, end
    best = between(near, far)
    for _ in range(_GOLDEN_STEPS):
        trial = between(best, far)
        if trial.slim_cost(slim) < best.slim_cost(slim):
            near, best = best, trial
        else:
            near, far = trial, near
    return best if best.slim_cost(slim) < start.slim_cost(slim) else start

"""Slim multiple-kernel SVDD and one-class SVM on Gram matrices."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.oneclass.descent import descend
from shapefilter.oneclass.objective import Objective
from shapefilter.oneclass.qp import SOLVERS

PROBLEMS = ("svdd", "ocsvm")


@dataclass(frozen=True)
class OneClassFit:
    """A boundary around n samples, in a weighted sum of M kernels."""

    problem: str
    weights: np.ndarray  # (M,), on the simplex
    alpha: np.ndarray  # (n,), sums to one; negative for counter-examples
    offset: float  # The least accepted score: -radius^2 for SVDD, rho for the one-class SVM.
    squared_norm: float  # alpha' K alpha, the squared length of the centre
    support_count: int
    objective: float  # With both penalties.
    gap: float  # The duality gap of the objective without its slim term.
    iterations: int
    converged: bool  # The gap closed or the descent stalled, within the iteration limits.

    @property
    def radius(self) -> float:
        """The radius of SVDD's ball. The one-class SVM has none, and gives NaN."""
        return max(-self.offset, 0.0) ** 0.5 if self.problem == "svdd" else np.nan

    def score(self, cross: np.ndarray, own: np.ndarray | float = 1.0) -> np.ndarray:
        """Scores (k,) of k candidates: higher is more alike, and `offset` or more is accepted.

        `cross` (M, k, n) holds their kernel values with the samples, and `own` (M, k) their
        k(x, x), or one number for all. SVDD scores minus the squared distance from the centre.
        """
        combined_own = self.weights @ own if np.ndim(own) else own
        return self.score_projections(self.weights @ (cross @ self.alpha), combined_own)

    def score_projections(self, projections: np.ndarray, own: np.ndarray | float) -> np.ndarray:
        """Scores from sum_i alpha_i k(x, x_i) and k(x, x), both (k,), in the weighted kernel."""
        if self.problem == "ocsvm":
            return projections
        return 2.0 * projections - own - self.squared_norm


def simple_mkl(
    grams: np.ndarray,
    signs: np.ndarray | None = None,
    *,
    problem: str = "svdd",
    C: float = 1.0,
    slim: float = 0.0,
    uniformity: float = 0.0,
    margin: float = 0.0,
    prior: np.ndarray | None = None,
    solver: str = "smo",
    tol: float = 1e-5,
    max_iter: int = 500,
) -> OneClassFit:
    """Learn kernel weights d and a boundary from `grams` (M, n, n), each symmetric and PSD.

    With K = sum_m d_m grams[m], minimise over the simplex

        J(d) - slim * card(alpha) + uniformity / 2 * sum_m (d_m - prior_m)^2 / prior_m
        J(d) = max over alpha of  alpha' diag(K) - alpha' K alpha     (problem="svdd")
                                                 - alpha' K alpha     (problem="ocsvm")

    where alpha sums to one and 0 <= signs_i alpha_i <= C. `signs` (n,) is +1 for an example and -1
    for a counter-example. C <= 1 / (number of examples) puts the centre at their mean.
    `margin`, which is not in the paper, is how far counter-examples must stay outside the boundary,
    in squared distance: it adds margin * |alpha_i| to J for each of them.

    `prior` (M,) is scaled to sum to one and is uniform by default. The descent starts there, and
    kernels with a zero prior stay out. The pull towards it is not in the paper. It gives
    d_m = prior_m * max(0, 1 - (J_m - t) / uniformity), with J_m kernel m's own J at the solution's
    alpha and t set by the sum, so its strength does not depend on M.

    The problem is first solved without the slim term. If every sample is then a support vector,
    that is the slim optimum too. Otherwise the paper's slim descent runs, and the better is kept.
    """
    amounts = {"slim": slim, "uniformity": uniformity, "margin": margin, "tol": tol}
    _check_settings(problem, solver, C, max_iter, **amounts)
    grams = _checked_grams(grams)
    examples = _checked_examples(signs, grams.shape[1])
    prior = _checked_prior(prior, len(grams))
    used = prior > 0
    if not used.all():
        grams = grams[used]
    mean = examples / np.count_nonzero(examples)
    bound = max(float(C), mean.max())
    diagonals = np.diagonal(grams, axis1=1, axis2=2)
    objective = Objective(
        grams,
        linear=np.ascontiguousarray(diagonals * (problem == "svdd") - margin * ~examples),
        lower=np.where(examples, 0.0, -bound),
        upper=np.where(examples, bound, 0.0),
        prior=prior[used],
        uniformity=uniformity,
        solver=SOLVERS[solver],
    )
    start = objective.at(objective.prior, mean)
    best, iterations, settled = descend(objective, start, 0.0, tol, max_iter)
    if slim and best.support_count < len(examples):
        tight, more, tight_settled = descend(objective, start, slim, tol, max_iter)
        iterations += more
        if tight.slim_cost(slim) < best.slim_cost(slim):
            best, settled = tight, tight_settled
    weights = np.zeros(len(prior))
    weights[used] = best.weights
    return OneClassFit(
        problem=problem,
        weights=weights,
        alpha=best.alpha,
        offset=-best.level - best.squared_norm if problem == "svdd" else -0.5 * best.level,
        squared_norm=best.squared_norm,
        support_count=best.support_count,
        objective=best.slim_cost(slim),
        gap=best.gap,
        iterations=iterations,
        converged=settled and best.solved,
    )


def _check_settings(problem: str, solver: str, C: float, max_iter: int, **amounts: float) -> None:
    if problem not in PROBLEMS:
        raise unknown_choice("problem", problem, PROBLEMS)
    if solver not in tuple(SOLVERS):
        raise unknown_choice("solver", solver, SOLVERS)
    if not (isinstance(C, Real) and 0 < C < np.inf):
        raise ShapefilterError(f"C must be a finite number above 0, not {C!r}.")
    if not (isinstance(max_iter, Integral) and max_iter >= 1):
        raise ShapefilterError(f"max_iter must be a whole number, 1 or more, not {max_iter!r}.")
    for name, amount in amounts.items():
        if not (isinstance(amount, Real) and 0 <= amount < np.inf):
            raise ShapefilterError(f"{name} must be a finite number, 0 or more, not {amount!r}.")


def _checked_grams(grams: np.ndarray) -> np.ndarray:
    grams = np.ascontiguousarray(grams, dtype=np.float64)
    if grams.ndim != 3 or grams.shape[1] != grams.shape[2] or not grams.size:
        raise ShapefilterError(
            f"grams must have shape (kernels, samples, samples), none empty, not {grams.shape}."
        )
    if not np.isfinite(np.vdot(grams, grams)):
        raise ShapefilterError(
            "The Gram matrices hold NaN, infinity or values too large to square."
        )
    return grams


def _checked_examples(signs: np.ndarray | None, count: int) -> np.ndarray:
    """Which samples are examples, as opposed to counter-examples."""
    if signs is None:
        return np.ones(count, dtype=bool)
    signs = np.asarray(signs)
    examples = signs == 1
    if signs.shape != (count,) or not (examples | (signs == -1)).all():
        raise ShapefilterError(f"signs must hold +1 or -1 for each of the {count} samples.")
    if not examples.any():
        raise ShapefilterError("At least one sample must be an example (+1), but all are -1.")
    return examples


def _checked_prior(prior: np.ndarray | None, count: int) -> np.ndarray:
    if prior is None:
        return np.full(count, 1.0 / count)
    prior = np.asarray(prior, dtype=np.float64)
    if prior.shape != (count,) or not (prior.min() >= 0 and 0 < prior.sum() < np.inf):
        raise ShapefilterError(
            f"prior must hold a finite weight, 0 or more, for each of the {count} kernels, "
            "and not only zeros."
        )
    return prior / prior.sum()

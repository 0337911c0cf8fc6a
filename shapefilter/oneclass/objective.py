"""The cost of a set of kernel weights, and its gradient."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.oneclass.qp import Solver, boundary


class Point(NamedTuple):
    """Kernel weights, with the one-kernel problem solved for them."""

    weights: np.ndarray
    alpha: np.ndarray
    cost: float  # J plus the pull towards the prior: the convex part, without the slim term.
    gradient: np.ndarray
    level: float
    support_count: int
    squared_norm: float  # alpha' K alpha
    solved: bool

    @property
    def gap(self) -> float:
        """The duality gap: a bound on how far `cost` lies above its minimum."""
        return float(self.weights @ (self.gradient - self.gradient.min()))

    def slim_cost(self, slim: float) -> float:
        """The cost less `slim` for each support vector."""
        return self.cost - slim * self.support_count


@dataclass(frozen=True)
class Objective:
    """J(d) + uniformity / 2 * sum((d - prior)^2 / prior), for M kernels and n samples."""

    grams: np.ndarray  # (M, n, n), contiguous
    linear: np.ndarray  # (M, n): the diagonals for SVDD, zero for the one-class SVM
    lower: np.ndarray  # (n,)
    upper: np.ndarray  # (n,)
    prior: np.ndarray  # (M,), positive
    uniformity: float
    solver: Solver

    def at(self, weights: np.ndarray, start: np.ndarray) -> Point:
        """Solve for `weights` (M,), from the feasible alpha `start` (n,)."""
        problem = self._weighted_sum(weights), weights @ self.linear, self.lower, self.upper
        alpha, solved = self.solver(*problem, start)
        level, support_count = boundary(*problem, alpha)
        squared_norms = _squared_norms(self.grams, alpha)
        gradient = self.linear @ alpha - squared_norms
        cost = weights @ gradient
        if self.uniformity:
            shift = weights - self.prior
            pull = self.uniformity * shift / self.prior
            cost += 0.5 * (shift @ pull)
            gradient += pull
        squared_norm = float(weights @ squared_norms)
        return Point(
            weights, alpha, float(cost), gradient, level, support_count, squared_norm, solved
        )

    def _weighted_sum(self, weights: np.ndarray) -> np.ndarray:
        used = weights.nonzero()[0]
        if len(used) == 1:
            return self.grams[used[0]]
        span = slice(used[0], used[-1] + 1)
        flat = self.grams.reshape(len(weights), -1)
        return (weights[span] @ flat[span]).reshape(self.grams.shape[1:])


@vectorised
def _squared_norms(grams: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """alpha' K alpha for each kernel K, reading only the support vectors' rows."""
    norms = np.empty(len(grams))
    for m in range(len(grams)):
        total = 0.0
        for i in range(len(alpha)):
            if alpha[i] != 0.0:
                row = 0.0
                for k in range(i):
                    row += grams[m, i, k] * alpha[k]
                total += alpha[i] * (2.0 * row + alpha[i] * grams[m, i, i])
        norms[m] = total
    return norms

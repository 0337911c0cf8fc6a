"""The cost of a set of kernel weights, and its gradient."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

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
        n = len(start)
        gram = (weights @ self.grams.reshape(-1, n * n)).reshape(n, n)
        problem = gram, weights @ self.linear, self.lower, self.upper
        alpha, solved = self.solver(*problem, start)
        level, support_count = boundary(*problem, alpha)
        squared_norms = (self.grams.reshape(-1, n) @ alpha).reshape(-1, n) @ alpha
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

"""Slim MK-SVDD around a query's examples: first the kernel weights, and then the ball."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from shapefilter.oneclass.qp import solve_in_box
from shapefilter.oneclass.simplemkl import OneClassFit, simple_mkl

WEIGHED = 80  # at most so many examples and counter-examples decide the weights
_MOST_PAIRS = 20
SOFTNESS = 0.6  # of a counter-example's constraint, as a ridge on a kernel with a unit diagonal


@dataclass(frozen=True)
class Svdd:
    """The fields are those of `simple_mkl`, with two differences.

    While the weights are learned, a counter-example's similarity to the centre must fall short of
    the examples' by the share `margin` of their mean similarity to each other. So it acts alike
    with one example or many. And the pull towards the prior weakens as pairs of an example and a
    counter-example are added.
    """

    problem: str = "svdd"
    C: float = 3.0  # At 1, a single example would leave no weight for counter-examples.
    slim: float = 0.01
    uniformity: float = 0.5
    margin: float = 0.85

    def weights(
        self, grams: Callable[[np.ndarray], np.ndarray], signs: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """SimpleMKL's (kernels,). `grams` gives (kernels, m, m) for m places among the `signs`."""
        like, unlike = np.flatnonzero(signs > 0), np.flatnonzero(signs < 0)
        liked = max(WEIGHED // 2, WEIGHED - len(unlike))
        some = np.r_[like[:liked], unlike][:WEIGHED]
        pull = self.uniformity / (1 + min(len(like), len(unlike), _MOST_PAIRS) / 2)
        return replace(self, uniformity=pull)._solve(grams(some), signs[some], prior).weights

    def ball(self, gram: np.ndarray, signs: np.ndarray) -> OneClassFit:
        """The boundary around all of them, in one kernel `gram` (k, k) with a unit diagonal."""
        return replace(self, slim=0.0, uniformity=0.0)._solve(gram[None], signs, np.ones(1))

    def centre(self, gram: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """(k,) each one's weight in the centre. It departs from the paper if some signs are -1.

        The ball is fitted to the examples alone. Then its centre becomes the shortest vector to
        which they stay as similar, while no counter-example is much more similar than zero. A
        fixed margin would not grow with the examples' level as counter-examples are added.
        """
        like = signs > 0
        own = gram[np.ix_(like, like)]
        alpha = self.ball(own, signs[like]).alpha
        if like.all():
            return alpha
        start, levels = np.zeros((2, len(signs)))
        start[like], levels[like] = alpha, np.minimum(own @ alpha, alpha @ own @ alpha)
        soft, most = gram + np.diag(SOFTNESS * ~like), max(self.C, alpha.max())
        return solve_in_box(soft, 2 * levels, -most * ~like, most * like, start)

    def _solve(self, grams: np.ndarray, signs: np.ndarray, prior: np.ndarray) -> OneClassFit:
        like = (signs > 0) / np.count_nonzero(signs > 0)
        settings = asdict(self)
        settings["margin"] *= 2 * max(float(prior @ (grams @ like @ like)), 0)  # a squared distance
        return simple_mkl(grams, signs, prior=prior, **settings)


DEFAULT = Svdd()
AS_IN_THE_PAPER = Svdd(C=0.2, uniformity=0.0, margin=0.0)


def held_out(gram: np.ndarray, alpha: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """(k,) each one's similarity to the centre without it. The other examples take up its weight.

    That of an only example is meaningless.
    """
    like = signs > 0
    others = np.where(like, alpha + 1e-9, 0) * ~np.eye(len(alpha), dtype=bool)
    others *= alpha[like].sum() / np.maximum(others.sum(1, keepdims=True), 1e-12)
    others[:, ~like] = alpha[~like]
    np.fill_diagonal(others, 0)
    return np.vecdot(gram, others)

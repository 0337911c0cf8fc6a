"""The paper's method as written: the exact 216 kernels, no conditioning, and SVDD's own radius."""

import numpy as np

from shapefilter.oneclass.simplemkl import simple_mkl
from shapefilter.retrieval.scoring import Scores
from shapefilter.retrieval.settings import Settings

_ROUNDING = 1e-7  # an example on the boundary is inside


def score_as_paper(
    gram: np.ndarray, cross: np.ndarray, signs: np.ndarray, settings: Settings
) -> Scores:
    """From the examples' `gram` (216, k, k) and their `cross` (216, k, n) with the candidates.

    A score is the decision value: zero on the boundary and positive inside.
    """
    fit = simple_mkl(gram, signs, **settings.solver)
    return Scores(fit.score(cross.swapaxes(1, 2)) - fit.offset, -_ROUNDING)

"""The stages of `rank` as scikit-learn estimators.

Kernels are conditioned on the candidates, so the first three stages keep nothing from one pool for
the next. In `fit`, the query travels beside the pool to the last stage.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shapefilter.collection.describing import Describer
from shapefilter.collection.pool import Conditioner, Kernels, Pool
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.cues import NO_CUES, Cues
from shapefilter.ranking.query import Query
from shapefilter.ranking.result import Ranking
from shapefilter.ranking.stages import Ranker, Stages


class Training(NamedTuple):
    """What one stage hands to the next in `fit`."""

    candidates: Any
    query: Query


class _Transformer(BaseEstimator):
    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        return self

    def fit_transform(self, X: Training, y: ArrayLike | None = None) -> Training:
        return Training(self.transform(X.candidates), X.query)

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), requires_fit=False)


@dataclass(kw_only=True, repr=False, eq=False)
class ReebGraphs(Describer, _Transformer):
    """From files, folders, globs and meshes to the paths of their Reeb graphs."""

    cache_dir: Path | Literal[False] | None = None

    def fit_transform(self, X: Any, y: ArrayLike | None = None, cues: Cues = NO_CUES) -> Training:
        """For each item of `X`, `y` has 1 for an example, -1 against, or 0 for a candidate."""
        like, unlike, candidates = X, [], []
        if y is not None:
            signs = np.asarray(y)
            if signs.shape != (len(X),) or not np.isin(signs, (1, -1, 0)).all():
                raise ShapefilterError(f"y must hold 1, -1 or 0 for each of the {len(X)} inputs.")
            like, unlike, candidates = (
                [X[at] for at in np.flatnonzero(signs == sign)] for sign in (1, -1, 0)
            )
        query = Query.read(self, like, unlike, cues)
        return Training(self.transform(candidates), query)


@dataclass(kw_only=True, repr=False, eq=False)
class KernelDictionary(Kernels, _Transformer):
    """The 216 bag-of-paths kernels and the whole-shape ones; and a vision model's, or your own."""

    vectors: Path | None = None


class Conditioning(Conditioner, _Transformer):
    """Each kernel centred and whitened on the candidates."""


class SlimMKSVDDRanker(Ranker, BaseEstimator):
    """Slim MK-SVDD around the examples, solved by SimpleMKL."""

    def fit(self, X: Training, y: ArrayLike | None = None) -> Self:
        """Learn `weights_` and `alpha_`. `ranking_` is that of the candidates that `fit` saw."""
        self.query_ = X.query
        self.ranking_, self.weights_, self.alpha_ = self.answer(X.candidates, X.query)
        return self

    def predict(self, X: Pool) -> Ranking:
        """Other candidates, best first. With their own conditioning, the solver runs again."""
        check_is_fitted(self)
        return self.answer(X, self.query_).ranking


STAGES = {
    "describe": ReebGraphs,
    "kernels": KernelDictionary,
    "conditioning": Conditioning,
    "rank": SlimMKSVDDRanker,
}


def stages_of(pipeline: Pipeline) -> Stages:
    """Its own steps, for a job that asks many queries of each pool."""
    return Stages(**pipeline.named_steps)

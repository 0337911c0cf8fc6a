"""The two stages of `rank` as scikit-learn estimators: describe the shapes, then rank them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shapefilter.errors import ShapefilterError
from shapefilter.retrieval.describing import Described, describe_examples, describe_shapes
from shapefilter.retrieval.query import Query, rank_described
from shapefilter.retrieval.ranking import Ranking
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import report_skipped


@dataclass(frozen=True)
class Examples:
    """What `Describer` hands to `Ranker.fit`: the query, and how it was described."""

    query: Query
    settings: Settings
    work: Work


class Describer(BaseEstimator):
    """Turns files, folders, globs and meshes into descriptions. It learns nothing."""

    def __init__(
        self,
        *,
        method: Literal["default", "paper"] = "default",
        up: str = "y",
        strict: bool = False,
        cache_dir: Path | Literal[False] | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: bool | None = None,
    ) -> None:
        self.method = method
        self.up = up
        self.strict = strict
        self.cache_dir = cache_dir
        self.workers = workers
        self.scheduler = scheduler
        self.progress = progress

    @property
    def settings(self) -> Settings:
        """What decides a description."""
        return Settings(method=self.method, up=self.up)

    @property
    def work(self) -> Work:
        """How the work gets done."""
        return Work(self.cache_dir, self.workers, self.progress, self.scheduler)

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Do nothing."""
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Examples:
        """Describe examples. `y` has +1 or, for a counter-example, -1 for each item of `X`."""
        sides: list[Any] = [X, []]
        if y is not None:
            signs = np.asarray(y)
            if signs.shape != (len(X),) or not np.isin(signs, (1, -1)).all():
                raise ShapefilterError(f"y must hold +1 or -1 for each of the {len(X)} inputs.")
            sides = [[X[at] for at in np.flatnonzero(signs == sign)] for sign in (1, -1)]
        query = Query.of(*(describe_examples(side, self.settings, self.work) for side in sides))
        return Examples(query, self.settings, self.work)

    def transform(self, X: Any) -> Described:
        """Describe candidates. An unreadable one is skipped with a warning, unless `strict`."""
        pool = describe_shapes(X, self.settings, self.work)
        report_skipped(pool.skipped, self.strict)
        return pool

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), requires_fit=False)


class Ranker(BaseEstimator):
    """Slim MK-SVDD around the examples. The parameters are those of `Settings`.

    The kernels are conditioned on the candidates, so the solver runs in `predict`.
    """

    def __init__(
        self,
        *,
        problem: Literal["svdd", "ocsvm"] = "svdd",
        C: float | None = Settings.C,
        slim: float = Settings.slim,
        uniformity: float | None = Settings.uniformity,
        groups: tuple[str, ...] | None = Settings.groups,
        conditioning: bool = Settings.conditioning,
        contrast: bool = Settings.contrast,
        diffusion: bool = Settings.diffusion,
        working_set: int = Settings.working_set,
    ) -> None:
        self.problem = problem
        self.C = C
        self.slim = slim
        self.uniformity = uniformity
        self.groups = groups
        self.conditioning = conditioning
        self.contrast = contrast
        self.diffusion = diffusion
        self.working_set = working_set

    def applied_to(self, settings: Settings) -> Settings:
        """A describer's settings with this stage's parameters added."""
        return replace(settings, **self.get_params())

    def fit(self, X: Examples, y: ArrayLike | None = None) -> Self:
        """Keep the described examples."""
        self.query_, self.settings_, self.work_ = X.query, self.applied_to(X.settings), X.work
        return self

    def predict(self, X: Described) -> Ranking:
        """The candidates, best first."""
        check_is_fitted(self)
        return rank_described(self.query_, X, self.settings_, self.work_)


STAGES = {"describe": Describer, "rank": Ranker}

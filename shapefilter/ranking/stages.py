"""The one route from a query to scores, for commands, Python, evaluation and pipeline files."""

import os
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.pool import Conditioner, Kernels, Pool
from shapefilter.collection.vectors import Vectors
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.chances import chances_of, cut, model
from shapefilter.ranking.pooled import weigh_pool
from shapefilter.ranking.query import Query
from shapefilter.ranking.result import CHANCE_LIMITS, Ranking
from shapefilter.ranking.svdd import AS_IN_THE_PAPER, DEFAULT, Svdd
from shapefilter.ranking.working import WORKING_SET
from shapefilter.threads import one_thread

NOT_WITH_VECTORS = "Words, pictures and vision cannot join your own vectors."
_ROUNDING = 1e-7  # a shape on the boundary is inside


class Answer(NamedTuple):
    """A ranking, and what SimpleMKL learned for it: nothing, if there is no example."""

    ranking: Ranking
    weights: np.ndarray  # (kernels,)
    alpha: np.ndarray  # for each example, and then each counter-example


@dataclass(kw_only=True, repr=False, eq=False)
class Ranker:
    """The last stage: slim MK-SVDD, spreading over neighbours, and the chance to match.

    `C`, `slim` and `uniformity` are those of `simple_mkl`; None takes the method's own value.
    """

    problem: Literal["svdd", "ocsvm"] = "svdd"
    C: float | None = None
    slim: float = DEFAULT.slim
    uniformity: float | None = None
    diffusion: bool = True
    working_set: int = WORKING_SET

    def __post_init__(self) -> None:
        if self.working_set < 16:
            raise ShapefilterError(f"working_set must be 16 or more, not {self.working_set}.")

    def svdd(self, paper: bool) -> Svdd:
        """The solver's settings under one of the two methods."""
        usual = AS_IN_THE_PAPER if paper else DEFAULT
        return replace(
            usual,
            problem=self.problem,
            C=usual.C if self.C is None else self.C,
            slim=self.slim,
            uniformity=usual.uniformity if self.uniformity is None else self.uniformity,
        )

    def answer(self, pool: Pool, query: Query, top: int | None = None) -> Answer:
        """Examples come first, always accepted. Counter-examples come last, and never are."""
        liked = (query.signs > 0).sum()
        with one_thread():
            method = self._by_chance if pool.space or pool.given else self._as_in_the_paper
            answer = method(pool, query, top)
        ranking = replace(
            answer.ranking,
            skipped=pool.shapes.skipped,
            examples=query.shapes.sources[:liked],
            counter_examples=query.shapes.sources[liked:],
            up=pool.shapes.up,
        )
        return answer._replace(ranking=ranking)

    def _by_chance(self, pool: Pool, query: Query, top: int | None) -> Answer:
        svdd, rows = self.svdd(paper=False), pool.shapes.rows
        if query.cues.vision and pool.given:
            raise ShapefilterError(NOT_WITH_VECTORS)
        ball, evidence, ratios = weigh_pool(pool, query, svdd, self.diffusion, self.working_set)
        edges, places = model().edges(evidence), pool.places_of(query.fingerprints)
        scores = chances_of(ratios, edges)
        scores[places[places >= 0]] = query.signs[places >= 0] > 0
        ranking = Ranking.of(
            pool.shapes.sources,
            scores.take(pool.copies),
            cut(chances_of(evidence.ratios, edges), evidence.counts),
            top,
            explainer=(lambda at: ball.explain(rows[at])) if ball and pool.space else None,
            limits=CHANCE_LIMITS,
        )
        return Answer(ranking, *((ball.weights, ball.alpha) if ball else np.empty((2, 0))))

    def _as_in_the_paper(self, pool: Pool, query: Query, top: int | None) -> Answer:
        from shapefilter.ranking.paper import decision_values

        scores, fit = decision_values(pool, query, self.svdd(paper=True))
        verdicts = query.verdicts(pool.distinct.fingerprints)
        low, high = scores.min(initial=-_ROUNDING), scores.max(initial=0) + _ROUNDING
        scores[verdicts > 0], scores[verdicts < 0] = high, low - _ROUNDING
        limits = low if -1 in verdicts else -np.inf, high if 1 in verdicts else np.inf
        ranking = Ranking.of(
            pool.shapes.sources, scores[pool.copies], -_ROUNDING, top, limits=limits
        )
        return Answer(ranking, fit.weights, fit.alpha)


@dataclass(frozen=True)
class Stages:
    """They have the names that pipeline files give them."""

    describe: Describer
    kernels: Kernels = field(default_factory=Kernels)
    conditioning: Conditioner = field(default_factory=Conditioner)
    rank: Ranker = field(default_factory=Ranker)

    @classmethod
    def of(
        cls,
        describer: Describer,
        model: str | os.PathLike | None = None,
        vectors: str | os.PathLike | None = None,
        with_geometry: bool = False,
        vision: bool = False,
    ) -> "Stages":
        """The usual ones. A bad file of vectors, or a missing model, fails before the long work."""
        name = os.fspath(model) if model else None
        table = Vectors.read(vectors) if vectors else None
        if vision and not table:
            from shapefilter.vision.model import Model

            Model.named(name)
        return cls(describer, Kernels(model=name, vectors=table, with_geometry=with_geometry))

    def pool(self, shapes: Shapes) -> Pool:
        """Ready for any query."""
        return self.conditioning.transform(self.kernels.transform(shapes))

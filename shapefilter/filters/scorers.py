"""Apply filters, alone, chained or side by side, to one mesh or to a batch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.rows import Rows
from shapefilter.collection.sources import gather
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.filters.sorting import Labelled, Sorting
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.ranking.result import CHANCE_LIMITS, Ranking, check_cut
from shapefilter.storage.cache import CacheDir

_CHUNK = 1024  # descriptions in memory at a time
_IN_A_LOOP = Work(cache_dir=False, workers=1, progress=False)


class Scorer(ABC):
    """What a filter and a chain of filters can both do.

    Wherever `up` is left out, it is the axis that the filter was learned with.
    """

    name: str
    up: str | None  # None for a chain whose filters disagree
    threshold: float

    @abstractmethod
    def score_descriptions(self, descriptions: np.ndarray) -> np.ndarray:
        """(n,) the chances to match of (n, SIZE) descriptions."""

    @abstractmethod
    def ranking_details(self, descriptions: Rows, up: str) -> dict[str, Any]:
        """The fields of a `Ranking` that show and explain it."""

    @abstractmethod
    def example_descriptions(self) -> np.ndarray:
        """(k, SIZE) those of the shapes that it was learned from."""

    @abstractmethod
    def against(self, rivals: np.ndarray) -> "Scorer":
        """Fitted again, with the descriptions `rivals` (k, SIZE) as further counter-examples."""

    def score(self, mesh: Any, *, up: str | None = None) -> float:
        """One mesh's chance to match. It starts no process and writes no file, so it suits a loop.

        An unusable mesh raises `MeshError`.
        """
        return FilterSet([self]).score(mesh, up=up)[self.name]

    def accepts(self, mesh: Any, *, up: str | None = None) -> bool:
        """Whether the mesh's score reaches the threshold."""
        return self.score(mesh, up=up) >= self.threshold

    def apply(self, candidates: Any, cache_dir: CacheDir = None, **options: Any) -> Ranking:
        """Rank a batch, best first. The options are those of `FilterSet.apply`."""
        return FilterSet([self]).apply(candidates, cache_dir, **options)[self.name]

    def then(self, other: "Scorer") -> "Chain":
        """Accept what both accept: a class, then an adjective."""
        name = f"{self.name}, then {other.name}"
        return Chain(name, self.up if self.up == other.up else None, (self, other))


@dataclass(frozen=True, eq=False)
class Chain(Scorer):
    """Its score is the least of its filters' chances.

    That of a filter with a threshold of its own is first stretched, so that the thresholds meet.
    """

    name: str
    up: str | None
    links: Sequence[Scorer]
    threshold: float = FROZEN_CUT

    def score_descriptions(self, descriptions: np.ndarray) -> np.ndarray:
        chances = [
            np.interp(
                link.score_descriptions(descriptions), (0, link.threshold, 1), (0, FROZEN_CUT, 1)
            )
            for link in self.links
        ]
        return np.min(chances, axis=0)

    def ranking_details(self, descriptions: Rows, up: str) -> dict[str, Any]:
        return {**self.links[-1].ranking_details(descriptions, up), "explainer": None}

    def example_descriptions(self) -> np.ndarray:
        return self.links[-1].example_descriptions()

    def against(self, rivals: np.ndarray) -> "Chain":
        return replace(self, links=(*self.links[:-1], self.links[-1].against(rivals)))


@dataclass(frozen=True, eq=False)
class FilterSet:
    """Filters or chains side by side. Each mesh is read and described once for all of them."""

    filters: Sequence[Scorer]

    def __post_init__(self) -> None:
        object.__setattr__(self, "filters", tuple(self.filters))
        if not self.filters:
            raise ShapefilterError("There is no filter to apply. Make one with `learn`.")
        if not all(isinstance(scorer, Scorer) for scorer in self.filters):
            raise ShapefilterError("FilterSet takes filters. To give names, use load_filters.")
        if len({scorer.name for scorer in self.filters}) < len(self.filters):
            raise ShapefilterError("Filters that are applied together must differ in name.")

    def score(self, mesh: Any, *, up: str | None = None) -> dict[str, float]:
        """One mesh's score by each filter's name. It starts no process and writes no file."""
        sources = gather(mesh)
        if len(sources) != 1:
            raise ShapefilterError(f"score takes one mesh, not {len(sources)}. Use apply for many.")
        values = Describer.of(_IN_A_LOOP, up=self._up(up)).examples(sources).rows[:]
        return {each.name: float(each.score_descriptions(values)[0]) for each in self.filters}

    def accepting(self, mesh: Any, *, up: str | None = None) -> list[str]:
        """The names of the filters that accept the mesh."""
        scores = self.score(mesh, up=up)
        return [each.name for each in self.filters if scores[each.name] >= each.threshold]

    def apply(
        self,
        candidates: Any,
        cache_dir: CacheDir = None,
        *,
        top: int | None = None,
        threshold: float | None = None,
        distinct: bool = False,
        up: str | None = None,
        strict: bool = False,
        workers: int | None = None,
        progress: bool | None = None,
        scheduler: str | None = None,
    ) -> dict[str, Ranking]:
        """A ranking of the batch by each filter's name. The arguments mean what `rank`'s do."""
        check_cut(top, threshold)
        work = Work(cache_dir, workers, progress, scheduler)
        pool = Describer.of(work, up=self._up(up), strict=strict).transform(candidates)
        scores = _scores(self.filters, pool)
        rankings = {}
        for scorer, values in zip(self.filters, scores, strict=True):
            details = scorer.ranking_details(pool.rows, pool.up)
            ranking = Ranking.of(
                pool.sources,
                values,
                scorer.threshold,
                skipped=pool.skipped,
                up=pool.up,
                limits=CHANCE_LIMITS,
                **details,
            )
            if distinct:
                ranking = ranking.distinct(pool, top)
            rankings[scorer.name] = ranking.cut(top, threshold)
        return rankings

    def sort(
        self,
        candidates: Any,
        cache_dir: CacheDir = None,
        *,
        up: str | None = None,
        strict: bool = False,
        workers: int | None = None,
        progress: bool | None = None,
        scheduler: str | None = None,
    ) -> Sorting:
        """Label each shape with the name of a filter that accepts it, or with None.

        Where several accept, each is fitted again with the other filters' examples against it, and
        the highest chance wins. `benchmarks/sorting.py` compares that rule with others.
        """
        work = Work(cache_dir, workers, progress, scheduler)
        pool = Describer.of(work, up=self._up(up), strict=strict).transform(candidates)
        scores = _scores(self.filters, pool)
        accepted = scores >= [[scorer.threshold] for scorer in self.filters]
        merits, contested = np.where(accepted, scores, -1), accepted.sum(0) > 1
        examples = np.concatenate([scorer.example_descriptions() for scorer in self.filters])
        for at, scorer in enumerate(self.filters):
            if len(places := np.flatnonzero(accepted[at] & contested)):
                merits[at, places] = _scores([scorer.against(examples)], pool.take(places))[0]
        labels = [scorer.name for scorer in self.filters]
        best = np.where(accepted.any(0), merits.argmax(0), len(labels))
        shown = np.vstack([scores, scores.max(0)])[best, np.arange(len(pool))]
        names = [*labels, None]
        rows = [
            Labelled(pool.sources[at], names[best[at]], float(shown[at]))
            for at in np.lexsort((-shown, best)).tolist()
        ]
        return Sorting(labels, rows, pool.skipped, pool.up)

    def _up(self, up: str | None) -> str:
        if up is None and len({scorer.up for scorer in self.filters}) == 1:
            up = self.filters[0].up
        if up is None:
            raise ShapefilterError(
                "These filters were learned with different up axes. Name the candidates' (--up)."
            )
        return up


def _scores(scorers: Sequence[Scorer], pool: Shapes) -> np.ndarray:
    """(scorers, shapes)"""
    scores = np.empty((len(scorers), len(pool)))
    for start in range(0, len(pool), _CHUNK):
        chunk = pool.rows[start : start + _CHUNK]
        scores[:, start : start + _CHUNK] = [each.score_descriptions(chunk) for each in scorers]
    return scores

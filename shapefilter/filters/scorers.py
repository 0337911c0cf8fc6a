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
from shapefilter.filters.labelling import label
from shapefilter.filters.sorting import Sorting
from shapefilter.mesh.up import AUTO, up_name
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.ranking.intact import narrowed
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
    def scores_of_few(self, shapes: Shapes) -> np.ndarray:
        """(n,) the chances to match of so few shapes that their rows fit in memory."""

    @abstractmethod
    def ranking_details(self, descriptions: Rows, up: str) -> dict[str, Any]:
        """The fields of a `Ranking` that show and explain it."""

    @abstractmethod
    def example_descriptions(self) -> np.ndarray:
        """(k, SIZE) those of the shapes that it was learned from."""

    @abstractmethod
    def against(self, rivals: np.ndarray) -> "Scorer":
        """Fitted again, with the descriptions `rivals` (k, SIZE) as further counter-examples."""

    def scores(self, shapes: Shapes) -> np.ndarray:
        """(n,) the chances to match."""
        parts = np.array_split(np.arange(len(shapes)), 1 + len(shapes) // _CHUNK)
        return np.concatenate([self.scores_of_few(shapes.take(part)) for part in parts])

    def score(self, mesh: Any, *, up: str | None = None) -> float:
        """One mesh's chance to match. It starts no process and writes no file, so it suits a loop.

        An unusable mesh raises `MeshError`.
        """
        return FilterSet([self]).score(mesh, up=up)[self.name]

    def accepts(self, mesh: Any, *, up: str | None = None, intact: bool = False) -> bool:
        """Whether the mesh's score reaches the threshold and, with `intact`, it has no defect."""
        accepted = self.score(mesh, up=up) >= self.threshold
        if accepted and intact:
            return bool(self.apply(mesh, up=up, intact=True, **vars(_IN_A_LOOP)).accepted)
        return accepted

    def apply(self, candidates: Any, cache_dir: CacheDir = None, **options: Any) -> Ranking:
        """Rank a batch, best first. The options are those of `FilterSet.apply`."""
        return FilterSet([self]).apply(candidates, cache_dir, **options)[self.name]

    def then(self, other: "Scorer") -> "Chain":
        """Accept what both accept: a class, then an adjective."""
        name = f"{self.name}, then {other.name}"
        named = {self.up, other.up} - {AUTO} or {AUTO}
        return Chain(name, named.pop() if len(named) == 1 else None, (self, other))


@dataclass(frozen=True, eq=False)
class Chain(Scorer):
    """Its score is the least of its filters' chances.

    That of a filter with a threshold of its own is first stretched, so that the thresholds meet.
    """

    name: str
    up: str | None
    links: Sequence[Scorer]
    threshold: float = FROZEN_CUT

    def scores_of_few(self, shapes: Shapes) -> np.ndarray:
        chances = [
            np.interp(link.scores_of_few(shapes), (0, link.threshold, 1), (0, FROZEN_CUT, 1))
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
        shape = Describer.of(_IN_A_LOOP, up=self.up_of(up)).examples(sources)
        return {each.name: float(each.scores_of_few(shape)[0]) for each in self.filters}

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
        intact: bool = False,
        up: str | None = None,
        strict: bool = False,
        workers: int | None = None,
        progress: bool | None = None,
        scheduler: str | None = None,
    ) -> dict[str, Ranking]:
        """A ranking of the batch by each filter's name. The arguments mean what `rank`'s do."""
        check_cut(top, threshold)
        work = Work(cache_dir, workers, progress, scheduler)
        pool = Describer.of(work, up=self.up_of(up), strict=strict).transform(candidates)
        rankings = {}
        for scorer in self.filters:
            details = scorer.ranking_details(pool.rows, pool.up)
            ranking = Ranking.of(
                pool.sources,
                scorer.scores(pool),
                scorer.threshold,
                skipped=pool.skipped,
                up=pool.up,
                limits=CHANCE_LIMITS,
                **details,
            )
            ranking = narrowed(ranking, pool, top, distinct, intact)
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
        """Label each shape with the name of a filter that accepts it, or with None."""
        work = Work(cache_dir, workers, progress, scheduler)
        describer = Describer.of(work, up=self.up_of(up), strict=strict)
        return label(candidates, self.filters, (), describer, None)

    def up_of(self, up: str | None) -> str:
        """The given axis, or else the one that the filters share. Some may need none."""
        named = {scorer.up for scorer in self.filters} - {AUTO}
        if up is not None and up_name(up) == AUTO and named:
            raise ShapefilterError(
                "A filter that was learned with an up axis needs one. To take shapes that stand "
                "any way, learn it again without --up."
            )
        if up is None and len(named) <= 1:
            up = named.pop() if named else AUTO
        if up is None:
            raise ShapefilterError(
                "These filters were learned with different up axes. Name the candidates' (--up)."
            )
        return up

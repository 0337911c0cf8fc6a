"""The result of a query."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, overload

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.duplicates import groups
from shapefilter.collection.sources import Skipped, Source, mesh_of, name_of
from shapefilter.errors import ShapefilterError, import_extra
from shapefilter.mesh import Mesh, MeshFile
from shapefilter.ranking.working import best_of

if TYPE_CHECKING:
    from shapefilter.defects.result import Check

CHANCE_LIMITS = float(np.finfo(float).tiny), 1.0


def check_cut(top: int | None, threshold: float | None) -> None:
    """Refuse a bad `top` or `threshold` before the long work."""
    if top is not None and top < 1:
        raise ShapefilterError(f"top must be 1 or more, not {top}.")
    if threshold is not None and np.isnan(threshold):
        raise ShapefilterError("threshold must be a number, not NaN.")


@dataclass(frozen=True)
class Explanation:
    """Why a shape scored as it did."""

    nearest: int  # the place in `Ranking.examples` of the most similar one
    contributions: dict[str, float]  # to the learned kernel's similarity, largest first


@dataclass(frozen=True)
class Row:
    """One candidate. Its score is the chance that it matches, except by the paper's method."""

    source: Source = field(repr=False)
    name: str
    score: float
    accepted: bool
    check: "Check | None" = field(default=None, repr=False, compare=False)  # under `intact`

    @property
    def path(self) -> Path | None:
        """The file, or None for a mesh that was given in memory."""
        return Path(self.name) if isinstance(self.source, MeshFile) else None

    @property
    def position(self) -> int | None:
        """The place among the candidates of a mesh that was given in memory."""
        return None if isinstance(self.source, MeshFile) else self.source.position

    def mesh(self) -> Mesh:
        """Read the candidate."""
        return mesh_of(self.source)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Sequence[Row]):
    """Rows, best first. Slices and the methods below give new rankings without refitting."""

    COLUMNS: ClassVar = ("path", "score", "accepted")  # of `records`

    sources: Sequence[Source]  # every candidate that could be read, in the order given
    all_scores: np.ndarray  # one for each source
    order: np.ndarray  # the sources that are rows, best first
    threshold: float
    skipped: Sequence[Skipped] = ()
    examples: Sequence[Source] = ()
    counter_examples: Sequence[Source] = ()
    up: str = "auto"
    explainer: Callable[[int], Explanation] | None = None  # takes a place in `sources`
    limits: tuple[float, float] = (-np.inf, np.inf)  # of a threshold that keeps the user's verdicts
    stand_for: Mapping[int, Sequence[int]] = field(default_factory=dict)  # rows' near-duplicates
    checks: Mapping[int, "Check"] = field(default_factory=dict)  # of the sources that `intact` saw

    @classmethod
    def of(
        cls,
        sources: Sequence[Source],
        scores: np.ndarray,
        threshold: float,
        top: int | None = None,
        **rest: Any,
    ) -> "Ranking":
        """Sort by score. Equal scores keep the order of the sources."""
        return cls(sources, scores, best_of(scores, top or len(scores)), float(threshold), **rest)

    def __len__(self) -> int:
        return len(self.order)

    @overload
    def __getitem__(self, place: int) -> Row: ...
    @overload
    def __getitem__(self, place: slice) -> "Ranking": ...
    def __getitem__(self, place: int | slice) -> "Row | Ranking":
        if isinstance(place, slice):
            return replace(self, order=self.order[place])
        at = int(self.order[place])
        return self._row(at, float(self.all_scores[at]))

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self.order.tolist(), self.scores.tolist())

    def _row(self, at: int, score: float) -> Row:
        source = self.sources[at]
        return Row(source, name_of(source), score, score >= self.threshold, self.checks.get(at))

    def __repr__(self) -> str:
        return (
            f"<Ranking of {len(self)} shapes: {len(self.accepted)} accepted "
            f"at {self.threshold:.3f}, {len(self.skipped)} skipped>"
        )

    def _repr_html_(self) -> str:
        from shapefilter.report.notebook import ranking_html

        return ranking_html(self)

    @property
    def scores(self) -> np.ndarray:
        """The rows' scores."""
        return self.all_scores[self.order]

    @property
    def accepted(self) -> "Ranking":
        """The rows at or above the threshold."""
        return replace(self, order=self.order[self.scores >= self.threshold])

    def with_threshold(self, threshold: float) -> "Ranking":
        """The same rows, accepted from another score up. Examples and counter-examples stay."""
        check_cut(None, threshold)
        return replace(self, threshold=float(np.clip(threshold, *self.limits)))

    def cut(self, top: int | None, threshold: float | None) -> "Ranking":
        """Keep the best `top` rows, and move the threshold."""
        return (self if threshold is None else self.with_threshold(threshold))[:top]

    def distinct(self, shapes: Shapes, top: int | None) -> "Ranking":
        """The best row of each of the first `top` groups of near-duplicates among its `shapes`."""
        stand_for = {first: rest for first, *rest in islice(groups(shapes, self.order), top)}
        return replace(self, order=np.array(list(stand_for), np.intp), stand_for=stand_for)

    def explain(self, place: int) -> Explanation | None:
        """For the row at `place`. The paper's method gives None."""
        return self.explainer(int(self.order[place])) if self.explainer else None

    def tally(self) -> str:
        """How many of all the candidates are accepted, in a sentence."""
        accepted, total = int((self.all_scores >= self.threshold).sum()), len(self.sources)
        tally = f"Accepted {accepted} of {total}, from a score of {self.threshold:.3f} up."
        if self.checks:
            defective = sum(not check.intact for check in self.checks.values())
            tally += f" Found defects in {defective} of the {len(self.checks)} that were checked."
        return tally

    def records(self) -> list[tuple[str, float, bool]]:
        """Each row's name, score and whether it is accepted."""
        names, scores = (name_of(self.sources[at]) for at in self.order.tolist()), self.scores
        return list(zip(names, scores.tolist(), (scores >= self.threshold).tolist(), strict=True))

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with the columns path, score and accepted."""
        return import_extra("pandas", "pandas").DataFrame(self.records(), columns=self.COLUMNS)

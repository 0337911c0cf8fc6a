"""The result of comparing batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from shapefilter.batches.measures import Estimate, expected_coverage, share
from shapefilter.collection.sources import Skipped, Source
from shapefilter.defects.grading import KINDS
from shapefilter.defects.result import Check
from shapefilter.errors import import_extra
from shapefilter.ranking.result import Ranking
from shapefilter.text import Table, counted

BORDERLINE = 0.25, 0.75  # the chances between which a shape may well be misjudged
ENOUGH_EXAMPLES = 10
_COUNTS = "shapes", "skipped", "distinct", "example_copies", "covered", "covered_at_equal_size"
_ESTIMATES = "match", "intact", "usable", *KINDS, "spread", "coverage"


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """Shares are of its readable files. The arrays and `checks` follow `ranking.sources`."""

    name: str
    ranking: Ranking
    checks: Sequence[Check]
    shape_of: np.ndarray  # a number that near-duplicates share, in whichever batch they are
    nearest: np.ndarray  # for a match, the place of its nearest example; otherwise -1
    copied: np.ndarray  # whether it is a near-duplicate of an example
    spread: Estimate  # how unlike two of its distinct shapes are, from 0 to 1

    def __len__(self) -> int:
        return len(self.shape_of)

    def __repr__(self) -> str:
        return f"<Batch {self.name!r} of {counted(len(self), 'shape')}: {self.match} match>"

    @property
    def skipped(self) -> Sequence[Skipped]:
        """The `path` and `cause` of each file that could not be read."""
        return self.ranking.skipped

    @property
    def match(self) -> Estimate:
        """The share that match. Its interval is for the draw of the batch, and not of the cut."""
        return share(self.matches, self.shape_of)

    @property
    def matches(self) -> np.ndarray:
        """For each file, whether it is accepted."""
        return self.nearest >= 0

    @property
    def borderline(self) -> float:
        """The share that other examples of the kind might well put on the other side of the cut."""
        scores = self.ranking.all_scores
        return float(np.mean((scores > BORDERLINE[0]) & (scores < BORDERLINE[1])))

    @property
    def intact(self) -> Estimate:
        """The share with no defect."""
        return share(self._intact, self.shape_of)

    @property
    def usable(self) -> Estimate:
        """The share that match and are intact."""
        return share(self.matches & self._intact, self.shape_of)

    @property
    def defects(self) -> dict[str, Estimate]:
        """By kind, the share that have it."""
        return {kind: share(self.having(kind), self.shape_of) for kind in KINDS}

    def having(self, kind: str) -> np.ndarray:
        """For each file, whether it has this defect."""
        return np.array([kind in check.defects for check in self.checks])

    @property
    def distinct(self) -> int:
        """How many shapes it has, if near-duplicates are one."""
        return len(np.unique(self.shape_of))

    @property
    def covering(self) -> np.ndarray:
        """For each example, the number of matches that are nearer to it than to the others."""
        return np.bincount(self.nearest[self.matches], minlength=len(self.ranking.examples))

    @property
    def covered(self) -> int:
        """How many examples are the nearest one of some match."""
        return int(np.count_nonzero(self.covering))

    @property
    def coverage(self) -> Estimate:
        """The same as a share. Its interval is for other examples of the kind."""
        return share(self.covering > 0, np.arange(len(self.ranking.examples)))

    @property
    def _intact(self) -> np.ndarray:
        return np.array([check.intact for check in self.checks])


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Sequence[Batch]):
    """The batches, in the order given. Printing it gives its tables."""

    COLUMNS: ClassVar = (  # of `records`
        "batch",
        *_COUNTS,
        "borderline",
        *(name + end for name in _ESTIMATES for end in ("", "_low", "_high")),
    )

    batches: Sequence[Batch]
    example_spread: Estimate

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, place: Any) -> Any:
        return self.batches[place]

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches)

    def __repr__(self) -> str:
        return f"<Comparison: {self.tally()}>"

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    @property
    def examples(self) -> Sequence[Source]:
        """The distinct ones, in the order of each batch's `covering`."""
        return self.batches[0].ranking.examples

    @property
    def equal_size(self) -> int:
        """That of the smallest batch. A larger one covers more by its size alone."""
        return min(map(len, self))

    def covered_at_equal_size(self, batch: Batch) -> float:
        """The mean over all ways to draw `equal_size` of its files."""
        return expected_coverage(batch.covering, len(batch), self.equal_size)

    def tally(self) -> str:
        """What was compared, in a sentence."""
        batches = "1 batch" if len(self) == 1 else f"{len(self)} batches"
        shapes, examples = counted(sum(map(len, self)), "shape"), len(self.examples)
        return f"{shapes} in {batches}, against {counted(examples, 'example')}."

    def notes(self) -> list[str]:
        """What could mislead a reader of these figures."""
        notes = []
        if len(self.examples) < ENOUGH_EXAMPLES:
            notes.append(
                f"With under {ENOUGH_EXAMPLES} examples, the share that match is often too low."
            )
        if any(batch.skipped for batch in self):
            notes.append("Skipped files count in no share.")
        return notes

    def tables(self) -> list[Table]:
        """Matches, the defects that occur if any do, and variety. Each has a row for each batch."""
        variety = f"Variety (the examples' spread is {self.example_spread.value:.2f})"
        titles = {
            "Share that match": self._match_cells,
            "Share with each defect": self._defect_cells,
            variety: self._variety_cells,
        }
        tables = []
        for title, cells_of in titles.items():
            cells = list(map(cells_of, self))
            rows = [[batch.name, *own.values()] for batch, own in zip(self, cells, strict=True)]
            if cells[0]:
                tables.append(Table(title, ["Batch", *cells[0]], rows, digits=2))
        return tables

    def records(self) -> list[tuple]:
        """A row of `COLUMNS` for each batch."""
        return [self._record(batch) for batch in self]

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with the `COLUMNS`."""
        return import_extra("pandas", "pandas").DataFrame(self.records(), columns=self.COLUMNS)

    @cached_property
    def kinds(self) -> list[str]:
        """The defects that occur."""
        return [kind for kind in KINDS if any(batch.having(kind).any() for batch in self)]

    def _record(self, b: Batch) -> tuple:
        counts = len(b), len(b.skipped), b.distinct, int(b.copied.sum()), b.covered
        estimates = b.match, b.intact, b.usable, *b.defects.values(), b.spread, b.coverage
        figures = (figure for estimate in estimates for figure in estimate)
        return b.name, *counts, self.covered_at_equal_size(b), b.borderline, *figures

    def _match_cells(self, batch: Batch) -> dict[str, object]:
        cells: dict[str, object] = {"Shapes": len(batch)}
        if any(other.skipped for other in self):
            cells["Skipped"] = len(batch.skipped)
        cells |= {"Match": batch.match, "Borderline": batch.borderline}
        return cells | {"Intact": batch.intact, "Match and intact": batch.usable}

    def _defect_cells(self, batch: Batch) -> dict[str, object]:
        defects = batch.defects
        return {title_of(kind): defects[kind] for kind in self.kinds}

    def _variety_cells(self, batch: Batch) -> dict[str, object]:
        cells: dict[str, object] = {"Distinct": batch.distinct, "Spread": batch.spread}
        cells |= {f"Covered, of {len(self.examples)}": batch.covered, "Coverage": batch.coverage}
        if max(map(len, self)) > self.equal_size:
            cells[f"Covered by {self.equal_size}"] = self.covered_at_equal_size(batch)
        if any(other.copied.any() for other in self):
            cells["Copies of examples"] = int(batch.copied.sum())
        return cells


def title_of(kind: str) -> str:
    """Of a defect."""
    return kind.replace("_", " ").capitalize()

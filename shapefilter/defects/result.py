"""The result of checking shapes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from shapefilter.collection.sources import Skipped, Source, name_of
from shapefilter.defects.grading import DEFECTIVE, KINDS, Grade
from shapefilter.errors import import_extra
from shapefilter.text import counted


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """One shape. Grades run from 0 to 1, and are defects from 0.5."""

    source: Source
    graded: Sequence[Grade]

    def __repr__(self) -> str:
        return f"<Check of {self.name}: {self.words or 'intact'}>"

    @property
    def name(self) -> str:
        """The path, or the place of a mesh in memory."""
        return name_of(self.source)

    @property
    def grades(self) -> dict[str, float]:
        """By kind. Without examples, there are none for parts."""
        return {grade.kind: grade.value for grade in self.graded}

    @property
    def grade(self) -> float:
        """The worst."""
        return max(self.grades.values())

    @property
    def defects(self) -> dict[str, Grade]:
        """By kind, those that it has, each with its `words` and `spots`."""
        return {grade.kind: grade for grade in self.graded if grade.value >= DEFECTIVE}

    @property
    def intact(self) -> bool:
        """Whether it has no defect."""
        return not self.defects

    @property
    def words(self) -> str:
        """As in "a floor or backdrop, 3 holes". Empty if it is intact."""
        return ", ".join(defect.words for defect in self.defects.values())


@dataclass(frozen=True, eq=False, repr=False)
class Checks(Sequence[Check]):
    """Of the shapes that could be read: files sorted by path, then meshes in memory."""

    COLUMNS: ClassVar = ("path", "intact", "grade", *KINDS, "defects")  # of `records`

    rows: Sequence[Check]
    skipped: Sequence[Skipped] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: Any) -> Any:
        rows = self.rows[place]
        return Checks(rows, self.skipped) if isinstance(place, slice) else rows

    def __iter__(self) -> Iterator[Check]:
        return iter(self.rows)

    def __repr__(self) -> str:
        return f"<Checks: {self.tally()}>"

    def of(self, sources: Sequence[Source]) -> list[Check | None]:
        """For each of the very sources that were checked. None where one was skipped."""
        rows = {id(row.source): row for row in self}
        return [rows.get(id(source)) for source in sources]

    def tally(self) -> str:
        """How many are intact, and how many have each defect, in a sentence."""
        counts = Counter(kind for row in self for kind in row.defects)
        each = ", ".join(f"{k.replace('_', ' ')} {counts[k]:,}" for k in KINDS if counts[k])
        intact = f"Intact: {sum(row.intact for row in self):,} of {counted(len(self), 'shape')}."
        return f"{intact} With defects: {each}." if each else intact

    def records(self) -> list[tuple]:
        """A row of `COLUMNS` for each shape. A grade that needs examples is None without them."""
        return [(r.name, r.intact, r.grade, *map(r.grades.get, KINDS), r.words) for r in self]

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with the `COLUMNS`."""
        return import_extra("pandas", "pandas").DataFrame(self.records(), columns=self.COLUMNS)

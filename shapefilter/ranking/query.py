"""What the user wants, and what not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.rows import Rows
from shapefilter.collection.sources import Source, gather, name_of
from shapefilter.errors import ShapefilterError

MAX_EXAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Query:
    """Distinct examples and then counter-examples, each in the order of their fingerprints."""

    sources: list[Source]
    rows: Rows
    fingerprints: np.ndarray
    signs: np.ndarray  # +1 or -1

    @classmethod
    def read(cls, describer: Describer, like: Any, unlike: Any) -> "Query":
        """From what the user gave."""
        return cls.of(*map(describer.examples, sides_of(like, unlike, "the candidates")))

    @classmethod
    def of(cls, like: Shapes, unlike: Shapes) -> "Query":
        """Copies count once. A shape on both sides is an error."""
        if not len(like):
            raise ShapefilterError("Give at least one example.")
        for at in np.flatnonzero(np.isin(unlike.fingerprints, like.fingerprints)):
            name = name_of(unlike.sources[at])
            raise ShapefilterError(f"{name} is an example and a counter-example.")
        like, unlike = like.distinct(), unlike.distinct()
        both, signs = like.joined(unlike), np.repeat([1, -1], [len(like), len(unlike)])
        return cls(both.sources, both.rows, both.fingerprints, signs)

    def verdicts(self, fingerprints: np.ndarray) -> np.ndarray:
        """+1 for each that is an example, -1 for a counter-example, and 0 for the rest."""
        like, unlike = (self.fingerprints[self.signs == sign] for sign in (1, -1))
        return np.isin(fingerprints, like).astype(int) - np.isin(fingerprints, unlike)


def sides_of(like: Any, unlike: Any, likely: str) -> list[list[Source]]:
    """The examples and counter-examples. Too many are refused before any is read."""
    sides = [[] if side is None else gather(side) for side in (like, unlike)]
    check_example_count(sum(map(len, sides)), likely)
    return sides


def check_example_count(count: int, likely: str) -> None:
    """Refuse more examples than any query takes. `likely` is what they may have been meant as."""
    if count > MAX_EXAMPLES:
        raise ShapefilterError(
            f"{count} examples are more than the limit of {MAX_EXAMPLES}. Were they meant as "
            f"{likely}?"
        )

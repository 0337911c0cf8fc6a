"""What the user wants, and what not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.sources import Source, gather, name_of
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.cues import NO_CUES, Cues

MAX_EXAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Query:
    """Distinct examples and then counter-examples, each in the order of their fingerprints."""

    shapes: Shapes
    signs: np.ndarray  # +1 or -1
    cues: Cues = NO_CUES
    from_the_top: bool = False  # whether the examples were the best of earlier rankings

    @property
    def fingerprints(self) -> np.ndarray:
        """Those of the `shapes`."""
        return self.shapes.fingerprints

    @classmethod
    def read(cls, describer: Describer, like: Any, unlike: Any, cues: Cues = NO_CUES) -> "Query":
        """From what the user gave."""
        if cues.vision and describer.method == "paper":
            raise ShapefilterError("Words, pictures and vision need the default method.")
        liked, unliked = map(describer.examples, sides_of(like, unlike, "the candidates"))
        return cls.of(liked, unliked, cues)

    @classmethod
    def of(cls, like: Shapes, unlike: Shapes, cues: Cues = NO_CUES) -> "Query":
        """Copies count once. A shape on both sides is an error."""
        if not len(like) and not cues.stand_alone:
            raise ShapefilterError("Give at least one example, or words or a picture.")
        for at in np.flatnonzero(np.isin(unlike.fingerprints, like.fingerprints)).tolist():
            name = name_of(unlike.sources[at])
            raise ShapefilterError(f"{name} is an example and a counter-example.")
        like, unlike = like.distinct(), unlike.distinct()
        return cls(like.joined(unlike), np.repeat([1, -1], [len(like), len(unlike)]), cues)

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

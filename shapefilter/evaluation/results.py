"""The result of evaluating on a labelled set."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapefilter.collection.sources import Skipped, Source
from shapefilter.evaluation.measures import CONFIDENCE, RECALLS, Estimate
from shapefilter.text import counted

JSON_VERSION = 1


@dataclass(frozen=True)
class Summary:
    """The measures of one method with one number of examples.

    At the level "main class", the same rankings are measured with sibling classes as matches too.
    """

    method: str
    examples: int
    level: str  # "class" or "main class"
    overall: dict[str, Estimate]  # over the classes' means, or the standard protocol's queries
    classes: dict[str, dict[str, Estimate]]  # each over its queries
    macro: dict[str, Estimate] | None = None  # under the standard protocol: over the classes' means

    @property
    def averages(self) -> dict[str, dict[str, Estimate]]:
        """The overall figures, by a name that is empty if there is only one kind."""
        return {"micro": self.overall, "macro": self.macro} if self.macro else {"": self.overall}


class GridPoint(NamedTuple):
    """The overall AUC at one point of the paper's grid."""

    method: str
    examples: int
    C: float
    slim: float
    auc: float


class Choice(NamedTuple):
    """The overall AUC under three ways to choose C and lambda."""

    method: str
    examples: int
    fixed_in_advance: float
    chosen_on_other_classes: float | None
    chosen_on_test_score: float  # optimistic


class Found(NamedTuple):
    """A candidate in a ranking."""

    source: Source
    score: float
    class_name: str  # empty if it has none
    verdict: str  # "match", "sibling" or "other"
    rank: int  # from 1, without the examples


class Confusion(NamedTuple):
    """The places that another class took in the first tiers of all of one class's queries."""

    class_name: str  # empty for the shapes that have none
    places: int
    share: float  # of all the places. A class's shares add up to 1 - FT.


@dataclass(frozen=True)
class Typical:
    """A class's query with the median AUC, among those with errors if there are any."""

    auc: float
    matches: int  # among the candidates
    examples: list[Source]
    best: list[Found]  # the first results
    errors: list[Found]  # the first results that do not match and are ahead of a match
    worst: list[Found]  # the last matches that are behind an error, the last one first
    candidates: int
    flawed: int  # how many of the class's queries have errors


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`curves` are of the `headline`'s method. What is given by class is of `headline` itself."""

    folder: Path
    protocol: str
    up: str
    draws: int | None  # None under the standard protocol
    seed: int
    sizes: dict[str, int]  # of the classes
    unlabelled: int
    headline: Summary  # the first method, with the number of examples nearest to five
    summaries: list[Summary]
    curves: dict[int, np.ndarray]  # by number of examples: mean precision at each of RECALLS
    macro_curve: np.ndarray | None  # under the standard protocol: the mean of the classes' curves
    typical: dict[str, Typical]
    confusions: dict[str, list[Confusion]]  # the largest first
    grid: list[GridPoint]
    choices: list[Choice]
    notes: list[str]
    skipped: Sequence[Skipped]

    @property
    def overall(self) -> dict[str, Estimate]:
        """By measure."""
        return self.headline.overall

    @property
    def macro(self) -> dict[str, Estimate]:
        """By measure, each class counting alike. Only the standard protocol's `overall` differs."""
        return self.headline.macro or self.overall

    @property
    def standard(self) -> bool:
        """Whether each shape was once the query."""
        return self.protocol == "standard"

    @property
    def classes(self) -> dict[str, dict[str, Estimate]]:
        """By class, and then by measure."""
        return self.headline.classes

    @property
    def scope(self) -> str:
        """What was run, in a sentence."""
        shapes = sum(self.sizes.values()) + self.unlabelled
        queried = sum(self.sizes[name] for name in self.classes)
        queries = (
            f"{counted(self.draws, 'draw')} of examples for each class, from seed {self.seed}."
            if self.draws
            else f"Each of {counted(queried, 'shape')} is once the query, against all the others."
        )
        return (
            f"{counted(shapes, 'shape')} in {self.folder}: {counted(len(self.sizes), 'class')} and "
            f"{self.unlabelled} unlabelled. {queries}"
        )

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {counted(len(self.classes), 'class')} with "
            f"{counted(self.headline.examples, 'example')}: AUC {self.overall['auc'].mean:.4f}>"
        )

    def to_json(self) -> str:
        """Every figure, in full."""
        results = [
            {
                "method": summary.method,
                "examples": summary.examples,
                "level": summary.level,
                "overall": _plain(summary.overall),
                "macro": _plain(summary.macro or summary.overall),
                "classes": {name: _plain(found) for name, found in summary.classes.items()},
            }
            for summary in self.summaries
        ]
        content = {
            "version": JSON_VERSION,
            "set": str(self.folder),
            "protocol": self.protocol,
            "draws": self.draws,
            "seed": self.seed,
            "confidence": CONFIDENCE,
            "class_sizes": self.sizes,
            "unlabelled": self.unlabelled,
            "results": results,
            "confusions": {
                name: [confusion._asdict() for confusion in found]
                for name, found in self.confusions.items()
            },
            "recall": RECALLS.tolist(),
            "precision": {examples: _points(curve) for examples, curve in self.curves.items()},
            "macro_precision": None if self.macro_curve is None else _points(self.macro_curve),
            "grid": [point._asdict() for point in self.grid],
            "choices": [choice._asdict() for choice in self.choices],
            "notes": self.notes,
            "skipped": [skipped._asdict() for skipped in self.skipped],
        }
        return json.dumps(content, indent=1, allow_nan=False)


def _points(curve: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else value for value in curve.tolist()]


def _plain(found: dict[str, Estimate]) -> dict[str, dict]:
    return {name: estimate._asdict() for name, estimate in found.items()}

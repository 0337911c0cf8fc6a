"""From findings to grades and plain words. A grade runs from 0 to 1, and is a defect from 0.5."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shapefilter.defects.findings import Amount, Findings
from shapefilter.defects.parts import Anatomy
from shapefilter.text import counted

KINDS = ("floor", "loose_pieces", "holes", "rough", "missing_part", "extra_part")
DEFECTIVE = 0.5

# The amounts that are graded `DEFECTIVE`: loose pieces, holes, roughness and terracing.
_LIMITS = np.array([0.02, 0.01, 0.1, 0.005])
_PLATE = 0.25  # the grade of a plate that was taken for a part of the object
_BY_DESIGN = 2  # times the examples' median amount, which raises the limit
# For each kind of part: its words, the weights of its cues and the sum that is graded `DEFECTIVE`.
# `benchmarks/defects.py --fit` prints such numbers.
_PARTS = {
    "missing_part": ("a missing part", [18, 2.9, -0.5, 2.1], 4.5),
    "extra_part": ("an extra part", [9, 2.6, -1.0, 2.7], 4.2),
}
_SOFTNESS = 1.5  # of the grade, as that sum grows


@dataclass(frozen=True, eq=False)
class Grade:
    """One kind of defect in one shape. `spots` (k, 4) are balls around it, in the file's units."""

    kind: str
    value: float
    words: str  # what it would be called
    spots: np.ndarray = field(default_factory=lambda: Amount().spots, repr=False)


class Standard:
    """What shapes are held to. With no examples, it cannot speak of parts."""

    def __init__(self, examples: Sequence[Findings] = ()) -> None:
        self._anatomy, self._limits, self._in_one_piece = None, _LIMITS, False
        if examples:
            self._anatomy = Anatomy([example.build for example in examples])
            self._in_one_piece = not any(example.apart.count for example in examples)
            usual = np.median([_amounts(e, e.loose + e.apart) for e in examples], axis=0)
            self._limits = np.maximum(_LIMITS, _BY_DESIGN * usual)

    def grades(self, found: Findings, parts: bool = True) -> list[Grade]:
        """In the order of `KINDS`."""
        loose = found.loose + found.apart if self._in_one_piece else found.loose
        amounts = _amounts(found, loose)
        pieces, holes, rough, terraced = (amounts / (amounts + self._limits)).tolist()
        surface = "a terraced surface" if terraced > rough else "a rough surface"
        floor = DEFECTIVE + (1 - DEFECTIVE) * found.floor if found.floor else _PLATE * found.plate
        grades = [
            Grade("floor", floor, "a floor or backdrop"),
            Grade("loose_pieces", pieces, counted(loose.count, "loose piece"), loose.spots),
            Grade("holes", holes, counted(found.holes.count, "hole"), found.holes.spots),
            Grade("rough", max(rough, terraced), surface),
        ]
        if self._anatomy and parts:
            for kind, (cues, spots) in zip(
                _PARTS, self._anatomy.evidence(found.build), strict=True
            ):
                words, weights, limit = _PARTS[kind]
                value = 1 / (1 + np.exp((limit - cues @ weights) / _SOFTNESS))
                grades.append(Grade(kind, float(value), words, spots))
        return grades


def _amounts(found: Findings, loose: Amount) -> np.ndarray:
    return np.array([loose.size, found.holes.size, found.roughness, found.terracing])

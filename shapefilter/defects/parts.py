"""The evidence that a shape lacks a part that the examples have, or has one that they lack."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapefilter.defects.findings import Build
from shapefilter.defects.overlay import Gap, gaps

_OVERLAID = 5  # examples, those with the most similar limbs
_LONE_GAP, _LEAST_GAP = 0.45, 0.16  # what is usual beside one example, and between any
_SYMMETRIC = 0.05  # the examples' asymmetry, up to which they are mirror images of themselves


class Evidence(NamedTuple):
    """`spots` (1, 4) is in the file's units.

    The `cues` (4,) are the difference in limbs from the nearest example's, and the logarithms of
    three ratios to what is usual among the examples: this gap, the other gap, and the asymmetry.
    """

    cues: np.ndarray
    spots: np.ndarray


class Anatomy:
    """What the examples' builds have in common, and how much they vary."""

    def __init__(self, examples: Sequence[Build]) -> None:
        self._examples = examples
        self._limbs = np.array([example.limbs for example in examples])
        self._longest = self._limbs.max((0, 2), keepdims=True).clip(1e-9)
        self._asymmetry = float(np.median([example.asymmetry for example in examples]))

    @cached_property
    def _usual(self) -> np.ndarray:
        """The two gaps between an example and the others."""
        if len(self._examples) == 1:
            return np.full(2, _LONE_GAP)
        some = self._examples[:: 1 + len(self._examples) // (2 * _OVERLAID)]
        widths = [[gap.width for gap in self._gaps(example, example)] for example in some]
        return np.maximum(np.median(widths, axis=0), _LEAST_GAP)

    def evidence(self, build: Build) -> tuple[Evidence, Evidence]:
        """For a missing part, and for an extra one.

        A shape that is lopsided, where the examples are not, has one or the other.
        """
        shortfall = (self._limbs - build.limbs) / self._longest
        found, cues = self._gaps(build), np.zeros((2, 4))
        cues[:, 0] = [(sign * shortfall).max(2).mean(1).min() for sign in (1, -1)]
        cues[:, 1] = np.log(np.maximum([gap.width for gap in found] / self._usual, 0.1))
        cues[:, 2] = cues[::-1, 1]
        if self._asymmetry < _SYMMETRIC:
            lopsided = np.log((build.asymmetry + 1e-9) / (self._asymmetry + 1e-9))
            cues[:, 3] = np.clip(lopsided, 0, 1)
        scale = np.linalg.norm(build.frame[0])
        spots = [np.r_[np.r_[gap.place, 1] @ build.frame, gap.width / 2 * scale] for gap in found]
        return Evidence(cues[0], spots[0][None]), Evidence(cues[1], spots[1][None])

    def _gaps(self, build: Build, without: Build | None = None) -> list[Gap]:
        """Each of the two, from the example that leaves it narrowest."""
        order = np.abs(self._limbs - build.limbs).sum((1, 2)).argsort(stable=True)
        near = [self._examples[at] for at in order if self._examples[at] is not without]
        pairs = [gaps(example, build) for example in near[:_OVERLAID]]
        return [min(side, key=lambda gap: gap.width) for side in zip(*pairs, strict=True)]

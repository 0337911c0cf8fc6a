"""The evidence that a shape lacks a part that the examples have, or has one that they lack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapefilter.defects.findings import Build
from shapefilter.defects.overlay import Gap, gaps

_OVERLAID = 5  # examples, those with the most similar limbs
_LEAST_SPREAD = 0.05  # of the longest branch, by which even equal examples' limbs may vary
_LONE_GAP, _LEAST_GAP = 0.3, 0.16  # what is usual beside one example, and between any
_SYMMETRIC = 0.05  # the examples' asymmetry, up to which they are mirror images of themselves
# Of the limbs, the gap and the asymmetry. `benchmarks/defects.py --fit` prints them.
WEIGHTS = np.array([1.8, 2.5, 1.7])


class Evidence(NamedTuple):
    """`cues` (3,) follow `WEIGHTS`. `spots` (1, 4) is in the file's units."""

    cues: np.ndarray
    spots: np.ndarray


class Anatomy:
    """What the examples' builds have in common, and how much they vary."""

    def __init__(self, examples: Sequence[Build]) -> None:
        self._examples = examples
        self._limbs = np.array([example.limbs for example in examples])
        longest = self._limbs.max((0, 2), keepdims=True)[0]
        self._spread = self._limbs.std(0) + _LEAST_SPREAD * longest + 1e-9
        self._asymmetry = float(np.median([example.asymmetry for example in examples]))
        self._usual = np.full(2, _LONE_GAP)
        if len(examples) > 1:
            some = examples[:: 1 + len(examples) // (4 * _OVERLAID)]
            widths = [[gap.width for gap in self._gaps(example, example)] for example in some]
            self._usual = np.maximum(np.median(widths, axis=0), _LEAST_GAP)

    def evidence(self, build: Build) -> tuple[Evidence, Evidence]:
        """For a missing part, and for an extra one.

        A shape that is lopsided, where the examples are not, has one or the other.
        """
        shortfall = (self._limbs.mean(0) - build.limbs) / self._spread
        found = self._gaps(build)
        cues = np.zeros((2, 3))
        cues[:, 0] = shortfall.max(1).mean(), (-shortfall).max(1).mean()
        cues[:, 1] = np.log(np.maximum([gap.width for gap in found] / self._usual, 0.1))
        if self._asymmetry < _SYMMETRIC:
            lopsided = np.log((build.asymmetry + 1e-9) / (self._asymmetry + 1e-9))
            cues[:, 2] = np.clip(lopsided, 0, 1)
        scale = np.linalg.norm(build.frame[0])
        spots = [np.r_[np.r_[gap.place, 1] @ build.frame, gap.width / 2 * scale] for gap in found]
        return Evidence(cues[0], spots[0][None]), Evidence(cues[1], spots[1][None])

    def _gaps(self, build: Build, without: Build | None = None) -> list[Gap]:
        """Each of the two, from the example that leaves it narrowest."""
        order = np.abs(self._limbs - build.limbs).sum((1, 2)).argsort(stable=True)
        near = [self._examples[at] for at in order if self._examples[at] is not without]
        pairs = [gaps(example, build) for example in near[:_OVERLAID]]
        return [min(side, key=lambda gap: gap.width) for side in zip(*pairs, strict=True)]

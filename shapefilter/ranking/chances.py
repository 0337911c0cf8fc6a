"""The one model of the chance to match, and the cut that follows from the chances.

A shape's `ratio` is its similarity over the level at which an example scores when it is held out.
The class ends at some unknown ratio, its edge. Each possible edge gets a probability, in proportion
to exp(weights . clues), from what would lie above and below it. A shape's chance is then the
probability that the edge lies below it. `benchmarks/fit_chances.py` fits the weights, for each kind
of evidence apart.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from shapefilter.jit import compiled

FILE = Path(__file__).with_suffix(".json")
EDGES = np.linspace(-0.5, 2.0, 64)
FROZEN_CUT = 0.4  # half of a usual F1, for a saved filter, which sees one shape at a time
_RATIO_RANGE = (-0.3, 1.8)
_SHARPNESS = 20  # of the step from other shapes to matches, at the edge
_STRAYS = 0.08  # Shapes below an edge count in this share of the pool, so a stray one sways none.
_LEAST_KEPT, _FREE_EXAMPLES = 0.55, 5
_NARROW, _WIDE = 0.04, 0.1  # the blur of the candidates' ratios, and of the examples'
_FITNESS_STEP = 20
# A pool with more shapes than the second above the first ratio counts as a sample of itself with
# just so many. Otherwise the clues would speak against any class larger than those of the fit.
_NEAR, _USUALLY_NEAR = 0.7, 30
# A small sample of a narrow domain would look like a pool of matches. So it keeps the first number
# of shapes, unless more than the second are then near.
_LEAST_SAMPLE, _MOST_NEAR = 300, 90
_KNOTS = np.linspace(-4, 4, 8001)  # Between these ratios, chances are interpolated.


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a fitted query knows about where its class ends."""

    examples: int
    level: float
    general_level: float  # the same on the built-in background
    mixing: float | None  # the median candidate's spreading term, from 0 to 1; low among clusters
    held_out: np.ndarray  # the examples' ratios; none for an only example
    counter: np.ndarray  # the counter-examples' ratios, held out too
    background: np.ndarray  # the ratios of the built-in shapes
    ratios: np.ndarray  # of the candidates that the user has not judged
    general: np.ndarray  # their similarities on the built-in background, less `general_level`
    frozen: bool  # whether the candidates only stand for later ones, as in a saved filter
    counts: np.ndarray  # how many candidates each of the `ratios` stands for
    kind: str = "examples"  # It picks the weights: this, "review", or what `Cues.kind` says.

    @classmethod
    def of_cues(
        cls, ratios: np.ndarray, fitness: np.ndarray, kind: str, counts: np.ndarray
    ) -> "Evidence":
        """For words and pictures with no example. Their fitness stands for `general`."""
        none = ratios[:0]
        return cls(0, 0, 0, None, none, none, none, ratios, fitness, False, counts, kind)

    def bound(self) -> np.ndarray:
        """The log of a prior on the `EDGES`: many examples rule out an edge above most of them.

        It is not fitted. Users' examples are often more typical than the rest of their class,
        which random draws cannot show.
        """
        shortfall = np.maximum(_LEAST_KEPT - _share_above(self.held_out), 0)
        return -shortfall * max(self.examples - _FREE_EXAMPLES, 0)

    def clues(self) -> dict[str, np.ndarray]:
        """By name, one value for each of the `EDGES`."""
        kept, mixing = _share_above(self.held_out), self.mixing
        own = {
            "edge": EDGES,
            "edge squared": EDGES**2,
            "edge, by general level": EDGES * self.general_level,
            "edge, by mixing": EDGES * (0 if mixing is None else np.log(mixing + 0.03)),
            "edge, if frozen": EDGES * self.frozen,
            "edge, by level if frozen": EDGES * self.level * self.frozen,
            "edge, with no pool": EDGES * (not len(self.ratios)),
            "examples above": np.log(kept),
            "examples below": np.log(1.1 - kept),
            "counter-examples below": np.log(1 - _share_above(self.counter)),
            "background above": np.log(_above(_density(self.background)) + 2),
        }
        near = self.counts @ (self.ratios > _NEAR)
        scale = min(near / _USUALLY_NEAR, self.counts.sum() / _LEAST_SAMPLE)
        counts = self.counts / max(scale, near / _MOST_NEAR, 1)
        few, count = 1 / max(self.examples, 1), counts.sum()
        density = _density(self.ratios, counts)
        weighted = _density(self.ratios, counts * self.general)
        above = _above(density)
        below = np.maximum(count - above, 0) / (1 + _STRAYS * count)
        general = _above(weighted) / (above + 1)
        best_general = min(self.general.max(initial=-0.5), 0.2)
        of_the_pool = {
            "density": np.log(density + 0.2),
            "count above, plus 1": np.log(above + 1),
            "count above, plus 5": np.log(above + 5),
            "count above, with few examples": np.log(above + 1) * few,
            "count below, plus 1": np.log(below + 1),
            "count below, plus 5": np.log(below + 5),
            "none above, with few examples": np.exp(-above) * few,
            "none above, by best general": np.exp(-above) * best_general,
            "none below": np.exp(-below),
            "none below, by level": np.exp(-below) * self.level,
            "none below, by pool size": np.exp(-below) * np.log(count + 1),
            "general above": general,
            "general above, squared": general**2,
        }
        if not self.examples:
            total = counts @ self.general
            beneath = (total - _above(weighted)) / (np.maximum(count - above, 0) + 1)
            fitting = counts @ logistic(_FITNESS_STEP * self.general)
            of_the_pool |= {
                "general at the edge": weighted / (density + 0.2),
                "general at the edge, squared": (weighted / (density + 0.2)) ** 2,
                "general below": beneath,
                "general below, squared": beneath**2,
                "edge, by best general": EDGES * best_general,
                "count above, against those that fit": abs(np.log((above + 1) / (fitting + 1))),
            }
        if self.kind == "review":
            judged = self.examples + len(self.counter)
            of_the_pool |= {
                "count above, plus examples": np.log(above + self.examples),
                "count of examples below": np.log1p((1 - kept) * len(self.held_out)),
                "edge, by examples": EDGES * np.log(self.examples),
                "edge, by share of counter-examples": EDGES * len(self.counter) / judged,
            }
        return own | {name: clue * (not self.frozen) for name, clue in of_the_pool.items()}


@dataclass(frozen=True)
class Model:
    """For each kind of evidence, a weight for each clue."""

    weights: dict[str, dict[str, float]]

    def edges(self, evidence: Evidence) -> np.ndarray:
        """The probability of each of the `EDGES`."""
        clues, weights = evidence.clues(), self.weights[evidence.kind]
        logits = evidence.bound() + sum(weight * clues[name] for name, weight in weights.items())
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()


def chances_of(ratios: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """They rise with the ratio, and stay short of 0 and 1, which are the user's verdicts."""
    # No edge is certain, which also keeps shapes in order where the sum has reached one.
    at_knots = 0.999 * (_steps_at_knots() @ edges) + 0.001 * logistic(6 * (_KNOTS - 1.5))
    return _interpolated(ratios, at_knots, _KNOTS[0], _KNOTS[-1])


@cache
def _steps_at_knots() -> np.ndarray:
    return 1 / (1 + np.exp(_SHARPNESS * (EDGES - _within_range(_KNOTS)[:, None])))


@compiled
def _interpolated(places: np.ndarray, values: np.ndarray, low: float, high: float) -> np.ndarray:
    """`np.interp` on even steps, which need no search."""
    found, last = np.empty(len(places)), len(values) - 1
    zoom = last / (high - low)
    for i in range(len(places)):
        at = min(max((places[i] - low) * zoom, 0.0), last - 1e-6)
        knot = np.uint32(at)
        found[i] = values[knot] + (at - knot) * (values[knot + np.uint32(1)] - values[knot])
    return found


def steps(ratios: np.ndarray) -> np.ndarray:
    """(ratios, edges) the chance to match if the edge were known."""
    return logistic(_SHARPNESS * (ratios[:, None] - EDGES))


def logistic(values: np.ndarray) -> np.ndarray:
    """Without overflow, and without rounding to zero."""
    return np.exp(-np.logaddexp(0, -values))


@cache
def model() -> Model:
    """The one that ships."""
    return Model(json.loads(FILE.read_text(encoding="utf-8")))


def cut(chances: np.ndarray, counts: np.ndarray | None = None) -> float:
    """The least chance to accept. That for the greatest expected F1 is half of that F1.

    It rises when even the best shape is doubtful, so that nothing is accepted where most likely
    nothing matches.
    """
    if not len(chances):
        return FROZEN_CUT
    order = np.argsort(-chances)
    counts = np.ones(len(order)) if counts is None else counts[order]
    matches = (chances[order] * counts).cumsum()
    half_f1 = matches / (matches[-1] + counts.cumsum())
    return float(max(half_f1.max(), min(1 - chances.max(), 0.5)))


def spread_over_edges(ratios: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """A histogram on the `EDGES`, in which each ratio is shared between the two beside it."""
    places = (_within_range(ratios) - EDGES[0]) / (EDGES[1] - EDGES[0])
    lower, upper_share = places.astype(int), places % 1
    parts = ((lower, 1 - upper_share), (lower + 1, upper_share))
    return np.sum([np.bincount(at, share * weights, len(EDGES)) for at, share in parts], axis=0)


def _within_range(ratios: np.ndarray) -> np.ndarray:
    return np.clip(ratios, *_RATIO_RANGE)


def _density(ratios: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    return _blur(_NARROW) @ spread_over_edges(ratios, weights)


def _above(histogram: np.ndarray) -> np.ndarray:
    return histogram[::-1].cumsum()[::-1] - histogram / 2


def _share_above(ratios: np.ndarray) -> np.ndarray:
    """Of a few ratios, pulled towards a half so that it is never 0 or 1."""
    return (_above(_blur(_WIDE) @ spread_over_edges(ratios)) + 0.5) / (len(ratios) + 1)


@cache
def _blur(width: float) -> np.ndarray:
    bell = np.exp(-0.5 * ((EDGES[:, None] - EDGES) / width) ** 2)
    return bell / bell.sum(0)

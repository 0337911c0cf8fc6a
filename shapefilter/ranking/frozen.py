"""The default method with its conditioning and its edge fixed, as in a saved filter."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shapefilter.collection.conditioning import Conditioning, general_conditioning
from shapefilter.collection.rows import fingerprint
from shapefilter.features.dictionary import EXPLICIT
from shapefilter.ranking.chances import Evidence, chances_of, logistic, model
from shapefilter.ranking.cues import AS_EXAMPLES, Probe, cancelling
from shapefilter.ranking.similarity import Ball, weigh
from shapefilter.ranking.svdd import DEFAULT
from shapefilter.threads import one_thread

if TYPE_CHECKING:
    from shapefilter.collection.sight import Usual

_BATCH = 128
_REJECTED = -3  # the log odds towards which a counter-example draws shapes that look like it


class Seen(NamedTuple):
    """The vision model's part in a filter."""

    usual: "Usual"
    probe: Probe | None
    own: np.ndarray  # the views of the examples and counter-examples
    among: np.ndarray


@dataclass(frozen=True, eq=False)
class Frozen:
    """A shape's chance depends on that shape alone, so nothing spreads."""

    signs: np.ndarray
    verdicts: dict[bytes, float]  # the chances of the examples and counter-examples
    seen: Seen | None
    ball: Ball | None  # None without an example, as are the next two
    mix: np.ndarray | None  # (3,) from terms to a ratio
    evidence: Evidence | None

    @classmethod
    def fit(
        cls, rows: np.ndarray, signs: np.ndarray, among: np.ndarray, seen: Seen | None = None
    ) -> "Frozen":
        """On descriptions (k, size) with their `signs`, and on shapes like the later ones."""
        pairs = zip(rows, signs, strict=True)
        verdicts = {fingerprint(row): float(sign > 0) for row, sign in pairs}
        if not (signs > 0).any():
            return cls(signs, verdicts, seen, None, None, None)
        with one_thread():
            general = general_conditioning(EXPLICIT).precise()
            own = Conditioning.fit(EXPLICIT, among).precise() if len(among) else general
            further = seen.usual.whitening.of(seen.own) if seen else None
            unspread = np.zeros((len(rows),) * 2)
            ball = Ball.fit((own, general), rows, signs, DEFAULT, unspread, further)
            terms = ball.terms(among, None, seen.usual.whitening.of(seen.among) if seen else None)
            return cls(signs, verdicts, seen, ball, *weigh(ball, terms, 0, True))

    @cached_property
    def edges(self) -> np.ndarray:
        """The probability of each edge of the examples' class."""
        assert self.evidence
        return model().edges(self.evidence)

    def ratios(self, rows: np.ndarray, views: np.ndarray | None = None) -> np.ndarray:
        """(n,) by the examples, of descriptions (n, size)."""
        assert self.ball and self.mix is not None
        parts = [np.empty((3, 0))]
        with one_thread():
            for at in range(0, len(rows), _BATCH):
                part, further = slice(at, at + _BATCH), None
                if self.seen and views is not None:
                    further = self.seen.usual.whitening.of(views[part])
                parts.append(self.ball.terms(rows[part], None, further))
        return (self.mix[:, None] * np.hstack(parts)).sum(0)

    def chances(self, rows: np.ndarray, views: np.ndarray | None = None) -> np.ndarray:
        """(n,) of descriptions (n, size) and, if the filter has `seen` anything, their `views`."""
        examples = np.count_nonzero(self.signs > 0)
        chances = chances_of(self.ratios(rows, views), self.edges) if examples else np.array(0.5)
        if self.seen and self.seen.probe and views is not None:
            share = AS_EXAMPLES / (AS_EXAMPLES + examples)
            by_cues = _log_odds(self.seen, self.signs, views)
            chances = logistic(share * by_cues + (1 - share) * np.log(chances / (1 - chances)))
        pairs = zip(rows, chances.tolist(), strict=True)
        return np.array([self.verdicts.get(fingerprint(row), chance) for row, chance in pairs])


def _log_odds(seen: Seen, signs: np.ndarray, views: np.ndarray) -> np.ndarray:
    assert seen.probe
    weights, unlike = model().weights["frozen cues"], seen.own[signs < 0]
    both = np.r_[unlike, views]
    odds = sum(weights[name] * clue for name, clue in seen.probe.clues(both).items())
    whitened = seen.usual.whitening.of(both)
    kernel = (whitened[: len(unlike)] @ whitened.T).astype(float)
    own, rest = np.split(odds, [len(unlike)])
    return rest - cancelling(kernel[:, : len(own)], own - _REJECTED) @ kernel[:, len(own) :]

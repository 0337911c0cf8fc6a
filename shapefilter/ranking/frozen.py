"""The default method with its conditioning and its edge fixed, as in a saved filter."""

from dataclasses import dataclass

import numpy as np

from shapefilter.collection.conditioning import Conditioning, general_conditioning
from shapefilter.collection.rows import fingerprint
from shapefilter.features.dictionary import EXPLICIT
from shapefilter.ranking.chances import Evidence, chances_of, model
from shapefilter.ranking.similarity import Ball, weigh
from shapefilter.ranking.svdd import DEFAULT
from shapefilter.threads import one_thread

_BATCH = 128


@dataclass(frozen=True, eq=False)
class Frozen:
    """A shape's chance depends on that shape alone, so nothing spreads."""

    ball: Ball
    mix: np.ndarray  # (3,) from terms to a ratio
    evidence: Evidence
    edges: np.ndarray
    verdicts: dict[bytes, float]  # the chances of the examples and counter-examples

    @classmethod
    def fit(cls, rows: np.ndarray, signs: np.ndarray, among: np.ndarray) -> "Frozen":
        """On descriptions (k, size) with their `signs`, and on shapes like the later ones."""
        with one_thread():
            general = general_conditioning(EXPLICIT).precise()
            own = Conditioning.fit(EXPLICIT, among).precise() if len(among) else general
            ball = Ball.fit((own, general), rows, signs, DEFAULT, np.zeros((len(rows),) * 2))
            mix, evidence = weigh(ball, ball.terms(among), 0, True)
        verdicts = {
            fingerprint(row): float(sign > 0) for row, sign in zip(rows, signs, strict=True)
        }
        return cls(ball, mix, evidence, model().edges(evidence), verdicts)

    def ratios(self, rows: np.ndarray) -> np.ndarray:
        """(n,) of descriptions (n, size)."""
        with one_thread():
            parts = [self.ball.terms(rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH)]
        return (self.mix[:, None] * np.hstack([np.empty((3, 0)), *parts])).sum(0)

    def chances(self, rows: np.ndarray) -> np.ndarray:
        """(n,) of descriptions (n, size)."""
        chances = chances_of(self.ratios(rows), self.edges)
        pairs = zip(rows, chances.tolist(), strict=True)
        return np.array([self.verdicts.get(fingerprint(row), chance) for row, chance in pairs])

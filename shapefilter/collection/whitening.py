"""Conditioning for a kernel on plain vectors: the vision model's, or a user's own."""

from dataclasses import dataclass

import numpy as np

from shapefilter.collection.conditioning import Conditioning
from shapefilter.features.dictionary import Block, Dictionary

_SPREAD = 20  # as in a description, which is the scale that `Conditioning` expects


@dataclass(frozen=True, eq=False)
class Whitening:
    """Centres and whitens on a sample, and scales to unit length."""

    conditioning: Conditioning
    scale: np.float32

    @classmethod
    def fit(cls, sample: np.ndarray, background: np.ndarray) -> "Whitening":
        """On (n, d) vectors and a little of a `background`. Either may be empty."""
        both = np.r_[sample, background]
        scale = np.float32(_SPREAD / (np.sqrt(both.var(0).mean()) or 1))
        kernel = Dictionary(("vectors",), (1.0,), (Block(0, 1, (both.shape[1],)),))
        return cls(Conditioning.fit(kernel, scale * sample, scale * background), scale)

    @property
    def centre(self) -> np.ndarray:
        """(d,) in the vectors' own units."""
        return self.conditioning.centre / self.scale

    def towards(self, vector: np.ndarray) -> np.ndarray:
        """(d,) the direction along which unwhitened vectors grow more like this one."""
        return self.conditioning.pull_back(self.of(vector[None])[0])

    def of(self, vectors: np.ndarray) -> np.ndarray:
        """(n, d)"""
        return self.conditioning.embed(self.scale * vectors)[0]

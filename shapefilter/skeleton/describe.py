"""Turn a normalised sequence of any length into one vector, by temporal chunks."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.skeleton.measures import MEASURES

MAX_CHUNKS = 64
_FIT_ROWS = 2000

Measured = list[np.ndarray]
"""One (sequences, values) array for each measure."""


class Describe(TransformerMixin, BaseEstimator):
    """Normalised sequences -> (sequences, features).

    measures: "paper" is the mean position of each joint in each chunk. "full" adds the means of
        poses, velocities and distances. "motion" is histograms of each joint's places and
        headings, and the shape of its path. Each kind is scaled to the same total variance.
    chunks: the number of temporal chunks.
    components: keep this many principal components, or None to keep the measures as they are.
    """

    def __init__(
        self,
        *,
        measures: Literal["motion", "full", "paper"] = "motion",
        chunks: int = 4,
        components: int | None = 128,
    ) -> None:
        self.measures = measures
        self.chunks = chunks
        self.components = components

    def measure(self, sequences: Iterable[np.ndarray]) -> Measured:
        """The part that needs no fitting, which cross-validation computes only once."""
        if self.measures not in MEASURES:
            raise unknown_choice("measures", self.measures, MEASURES)
        if not isinstance(self.chunks, int | np.integer) or not 1 <= self.chunks <= MAX_CHUNKS:
            raise ShapefilterError(f"chunks must be from 1 to {MAX_CHUNKS}, not {self.chunks!r}")
        rows = [
            [part.astype(np.float32).ravel() for part in MEASURES[self.measures](p, self.chunks)]
            for p in sequences
        ]
        return [np.array(block) for block in zip(*rows, strict=True)]

    def fit_measured(self, measured: Measured, rows: np.ndarray) -> Self:
        """Learn the scales and principal axes from these rows of what `measure` returned."""
        if self.components is not None and not (
            isinstance(self.components, int | np.integer) and self.components > 0
        ):
            raise ShapefilterError(f"components must be at least 1, not {self.components!r}")
        if len(rows) > _FIT_ROWS:
            rows = np.random.default_rng(0).choice(rows, _FIT_ROWS, replace=False)
        blocks = [block[rows].astype(float) for block in measured]
        spreads = np.sqrt([block.var(0).sum() for block in blocks])
        varies = spreads > 1e-5 * spreads.max()  # the rest is rounding, not to be magnified
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=varies)
        sample = np.hstack(blocks)
        self.mean_ = sample.mean(0)
        self.scale_ = np.repeat(scales, [block.shape[1] for block in blocks])
        self.axes_ = np.empty((len(self.mean_), 0))
        if self.components is not None and varies.any():
            sample = (sample - self.mean_) * self.scale_
            variances, left = np.linalg.eigh(sample @ sample.T)
            kept = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1][: self.components]
            self.axes_ = sample.T @ (left[:, kept] / np.sqrt(variances[kept]))
        return self

    def transform_measured(self, measured: Measured, rows: np.ndarray) -> np.ndarray:
        """The features of these rows of what `measure` returned."""
        features = []
        for batch in gen_batches(len(rows), 1024):
            values = np.hstack([block[rows[batch]] for block in measured])
            values = (values - self.mean_) * self.scale_
            features.append(values @ self.axes_ if self.axes_.size else values)
        return np.vstack(features, dtype=np.float32)

    def fit(self, X: Sequence[np.ndarray], y: object = None) -> Self:
        """Learn the scales and principal axes."""
        return self.fit_measured(self.measure(X), np.arange(len(X)))

    def transform(self, X: Sequence[np.ndarray]) -> np.ndarray:
        """One row of features for each sequence."""
        return self.transform_measured(self.measure(X), np.arange(len(X)))

"""Shares, spread and coverage of one batch, with 95% intervals that copies do not narrow."""

from typing import NamedTuple

import numpy as np

_Z = 1.959964


class Estimate(NamedTuple):
    """A value, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} [{self.low:.2f}, {self.high:.2f}]"


def share(marked: np.ndarray, shape_of: np.ndarray) -> Estimate:
    """Of the files that are `marked`. Copies have the same number in `shape_of`.

    The interval is Wilson's at Kish's effective size, in which a shape's copies are one draw.
    """
    copies = np.unique(shape_of, return_counts=True)[1].astype(float)
    value, weight = float(marked.mean()), _Z**2 * (copies @ copies) / copies.sum() ** 2
    middle = (value + weight / 2) / (1 + weight)
    half = np.sqrt(weight * (value * (1 - value) + weight / 4)) / (1 + weight)
    low, high = np.clip([middle - half, middle + half], [0, value], [value, 1]).tolist()
    return Estimate(value, low, high)


def spread(vectors: np.ndarray) -> Estimate:
    """One less the mean cosine between two of (n, d) unit rows, with the jackknife's interval."""
    count = len(vectors)
    if count == 1:
        return Estimate(0.0, 0.0, 1.0)
    to_others = 1 - (vectors @ vectors.sum(0) - 1).astype(float) / (count - 1)
    value = float(to_others.mean().clip(0, 1))
    half = 1.0 if count == 2 else _Z * 2 * np.sqrt(count - 1) / (count - 2) * to_others.std()
    return Estimate(value, max(value - float(half), 0.0), min(value + float(half), 1.0))


def expected_coverage(covering: np.ndarray, size: int, drawn: int) -> float:
    """How many examples a random `drawn` of `size` files cover, if so many are `covering` each."""
    left = size - np.arange(drawn)
    return float(sum(1 - np.prod((1 - count / left).clip(0)) for count in covering))

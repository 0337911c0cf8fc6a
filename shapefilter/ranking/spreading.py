"""Spreading over neighbours: a shape gains when its neighbours in the pool lead to the examples."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shapefilter.collection.space import unit
from shapefilter.jit import compiled

NEIGHBOURS = 12
_TILE = 8
_ALL_NEIGHBOURS_FROM = 800  # shapes; smaller pools have smaller classes, and so fewer neighbours


class Reach(NamedTuple):
    """How far similarity spreads. In a pool of `half` shapes it has half its `weight`."""

    share: float  # passed on at each step
    weight: float
    half: int  # In a small pool, it would reach every shape alike.


REACHES = Reach(0.85, 1.0, 30), Reach(0.97, 0.7, 200)


class Spreading:
    """A kernel on n shapes: the sum over the reaches of F F, each scaled to a unit diagonal.

    F = (I - share S)^-1, where S is the symmetrically normalised graph of nearest neighbours.
    """

    def __init__(self, vectors: np.ndarray, reaches: tuple[Reach, ...] = REACHES) -> None:
        self._count, self._rows = len(vectors), []
        self._weights = [r.weight / (1 + (r.half / len(vectors)) ** 2) for r in reaches]
        self.diagonal = sum(self._weights)
        if reaches:
            links, eye = _links(vectors), np.eye(len(vectors), dtype=np.float32)
            self._rows = [unit(_inverse(eye - np.float32(r.share) * links)) for r in reaches]

    def rows(self, places: np.ndarray) -> np.ndarray:
        """(places, n) some of the kernel's rows."""
        pairs = zip(self._weights, self._rows, strict=True)
        none = np.zeros((len(places), self._count), np.float32)
        return sum((weight * (f[places] @ f.T) for weight, f in pairs), none)


def _links(vectors: np.ndarray) -> np.ndarray:
    """S. A link fades to nothing as a neighbour becomes the farthest, so no small change flips it.

    Similarities count relative to each shape's neighbourhood, or dense ones would draw all links.
    """
    count = len(vectors)
    near = np.zeros((max(count, NEIGHBOURS + 3),) * 2, np.float32)  # Absent shapes are unrelated.
    near[:count, :count] = vectors @ vectors.T
    np.fill_diagonal(near, -1e3)
    near *= _largest(near, NEIGHBOURS).mean(1).clip(0.02) ** -0.5
    whole, part = divmod(NEIGHBOURS * min(count / _ALL_NEIGHBOURS_FROM, 1) ** 0.25, 1)
    beyond = np.sort(_largest(near, int(whole) + 2))[:, :2] @ np.array([part, 1 - part], "f4")
    links = np.maximum(near - beyond[:, None], 0)[:count, :count]
    links /= links.sum(1, keepdims=True) + 1e-9
    links += links.T
    scales = (links.sum(1) + 1e-9) ** -0.5
    return links * scales * scales[:, None]


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.partition(values, -count, axis=1)[:, -count:]


def _inverse(matrix: np.ndarray) -> np.ndarray:
    factor, _ = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)  # zero above the diagonal
    lower, _ = lapack.spotri(factor, lower=True, overwrite_c=True)
    return _mirrored(lower.T)


@compiled
def _mirrored(upper: np.ndarray) -> np.ndarray:
    """Fill the lower triangle in place, in tiles that fit the processor's cache."""
    for first in range(0, len(upper), _TILE):
        for row in range(first, len(upper)):
            for column in range(first, min(first + _TILE, row)):
                upper[row, column] = upper[column, row]
    return upper

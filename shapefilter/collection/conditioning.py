"""Condition each kernel on a background, which shows what is common and so uninformative.

For a kernel with features x, and a background with covariance S, the conditioned kernel is

    k'(x, y) = (x - centre)' (S + c I)^-1 (y - centre),   scaled to a unit diagonal.

That shrinks the background's centred Gram spectrum as e -> e / (e + n c), works for unseen shapes,
and costs time linear in their number. S also gets the direction in which point clouds differ from
their meshes. None of this is in the paper.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.linalg import lapack

from shapefilter.collection.background import built_in, cloud_shift
from shapefilter.features.dictionary import Dictionary
from shapefilter.jit import vectorised

_TINY = 1e-6  # added to a squared length
_RIDGE_RANGE = (0.002, 0.04)  # c over the trace of S
BUILT_IN_SPREAD = 50  # the built-in background counts as so many shapes in the covariance
_BUILT_IN_CENTRE = 10  # and as so many in the centre
_CLOUD_SHIFT = 4  # So large a spread is assumed along it, so that it hardly counts.


@dataclass(frozen=True, eq=False)
class Conditioning:
    """A centre, and the inverse Cholesky factors of S + c I, block by block.

    The factors are triangular, so a prefix of a whitened vector is the whitened prefix, and the
    three maximum path lengths share one.
    """

    dictionary: Dictionary
    centre: np.ndarray  # (size,)
    factors: tuple[np.ndarray, ...]  # each (vectors, width, width)

    @classmethod
    def fit(
        cls, dictionary: Dictionary, rows: np.ndarray, general: np.ndarray | None = None
    ) -> "Conditioning":
        """On (n, size) rows, which may be none, and a little of a background: the built-in one."""
        ignored = _CLOUD_SHIFT * cloud_shift() if general is None else np.zeros(rows.shape[1], "f4")
        general = built_in() if general is None else general
        counts = len(rows), len(general)
        centred = np.concatenate([rows, general], dtype=np.float32)
        centre = shares_of(_BUILT_IN_CENTRE, *counts) @ centred
        shares = shares_of(BUILT_IN_SPREAD, *counts)
        centred -= shares @ centred
        centred *= np.sqrt(shares)[:, None]
        ridge = np.float32(np.clip(2 / (len(rows) + BUILT_IN_SPREAD), *_RIDGE_RANGE))
        factors = []
        for block in dictionary.blocks:
            part = block.of(centred)
            matrices = part.swapaxes(1, 2) @ part
            for matrix, (shift,) in zip(matrices, block.of(ignored[None]), strict=True):
                matrix.flat[:: len(matrix) + 1] += ridge * matrix.trace() + 1e-3
                matrix += np.outer(shift, shift)
                factor, _ = lapack.spotrf(matrix, lower=True)
                matrix[:] = lapack.strtri(factor, lower=True)[0]
            factors.append(matrices)
        return cls(dictionary, centre, tuple(factors))

    @classmethod
    def none(cls, dictionary: Dictionary) -> "Conditioning":
        """Only scales the kernels to a unit diagonal."""
        factors = [
            np.tile(np.eye(block.ends[-1], dtype=np.float32), (block.vectors, 1, 1))
            for block in dictionary.blocks
        ]
        return cls(dictionary, np.zeros(built_in().shape[1], np.float32), tuple(factors))

    def precise(self) -> "Conditioning":
        """The same in double precision.

        A matrix product rounds a row by its place. Here that stays below the single precision of
        what follows, so a row's result does not depend on the others.
        """
        return replace(self, factors=tuple(factor.astype(np.float64) for factor in self.factors))

    def embed(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A unit vector for each kernel, end to end, and their former lengths (n, kernels)."""
        centred = np.subtract(rows, self.centre, dtype=self.factors[0].dtype)
        whitened, kernels = np.empty(centred.shape, np.float32), self.dictionary
        for block, factor in zip(kernels.blocks, self.factors, strict=True):
            np.matmul(block.of(centred), factor.swapaxes(1, 2), out=block.of(whitened))
        embedding = np.empty((len(rows), kernels.widths.sum()), np.float32)
        return embedding, _unit_slices(whitened, kernels.starts, kernels.widths, embedding)

    def first_lengths(self, rows: np.ndarray) -> np.ndarray:
        """Those lengths for the kernels of the first block alone, which is quick."""
        block = self.dictionary.blocks[0]
        kernels = block.vectors * len(block.ends)
        centred = np.subtract(block.of(rows), block.of(self.centre[None]), dtype=np.float32)
        squares = np.square(centred @ self.factors[0].swapaxes(1, 2))
        prefixes = (np.arange(block.ends[-1])[:, None] < block.ends).astype(np.float32)
        return np.sqrt(squares @ prefixes + _TINY).swapaxes(0, 1).reshape(len(rows), kernels)

    def pull_back(self, direction: np.ndarray) -> np.ndarray:
        """A `direction` among the embeddings, as `parts` needs it."""
        pulled, at = np.empty_like(direction), 0
        for block, factor in zip(self.dictionary.blocks, self.factors, strict=True):
            size, first = block.vectors * sum(block.ends), 0
            given, out = (v[at : at + size].reshape(block.vectors, -1) for v in (direction, pulled))
            for end in block.ends:
                part = slice(first, first := first + end)
                out[:, part] = (given[:, None, part] @ factor[:, :end, :end])[:, 0]
            at += size
        return pulled

    def parts(self, rows: np.ndarray, lengths: np.ndarray, pulled: np.ndarray) -> np.ndarray:
        """(n, kernels) the embeddings' products with a direction, without whitening the rows."""
        kernels = self.dictionary
        return _products(rows, self.centre, pulled, kernels.starts, kernels.widths) / lengths


@cache
def general_conditioning(dictionary: Dictionary) -> Conditioning:
    """On the built-in background alone."""
    return Conditioning.fit(dictionary, built_in()[:0])


def shares_of(built_in_weight: float, rows: int, built_in_rows: int) -> np.ndarray:
    """Each row's share, where all the built-in ones together count as so many."""
    weights = np.repeat([1, built_in_weight / max(built_in_rows, 1)], [rows, built_in_rows])
    return (weights / weights.sum()).astype(np.float32)


@vectorised
def _unit_slices(
    rows: np.ndarray, starts: np.ndarray, widths: np.ndarray, out: np.ndarray
) -> np.ndarray:
    lengths = np.empty((len(rows), len(starts)), np.float32)
    for row in range(len(rows)):
        at = 0
        for kernel in range(len(starts)):
            part = rows[row, starts[kernel] : starts[kernel] + widths[kernel]]
            target = out[row, at : at + len(part)]
            squared = np.float32(_TINY)
            for k in range(len(part)):
                squared += part[k] * part[k]
            lengths[row, kernel] = np.sqrt(squared)
            scale = np.float32(1) / lengths[row, kernel]
            for k in range(len(part)):
                target[k] = part[k] * scale
            at += len(part)
    return lengths


@vectorised
def _products(
    rows: np.ndarray, centre: np.ndarray, pulled: np.ndarray, starts: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    products = np.empty((len(rows), len(starts)))
    for row in range(len(rows)):
        at = 0
        for kernel in range(len(starts)):
            span = slice(starts[kernel], starts[kernel] + widths[kernel])
            part, middle, towards = rows[row, span], centre[span], pulled[at : at + widths[kernel]]
            total = np.float32(0)
            for k in range(len(part)):
                total += (np.float32(part[k]) - middle[k]) * towards[k]
            products[row, kernel] = total
            at += len(part)
    return products

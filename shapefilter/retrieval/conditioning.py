"""Condition each kernel on a background, which shows what is common and so uninformative.

For a kernel with features x, and a background with covariance S, the conditioned kernel is

    k'(x, y) = (x - centre)' (S + c I)^-1 (y - centre),   scaled to a unit diagonal.

That shrinks the background's centred Gram spectrum as e -> e / (e + n c), works for unseen shapes,
and costs time linear in their number. It is not in the paper.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from shapefilter.jit import vectorised
from shapefilter.kernels.dictionary import BLOCKS, SIZE

WIDTHS = np.concatenate([np.tile(block.ends, block.vectors) for block in BLOCKS])
STARTS = np.cumsum(WIDTHS) - WIDTHS  # of each kernel in an embedding
_RIDGE_RANGE = (0.004, 0.04)  # c over the trace of S


@dataclass(frozen=True)
class Whitener:
    """Inverse Cholesky factors of S + c I, block by block.

    They are triangular, so a prefix of a whitened vector is the whitened prefix, and the three
    maximum path lengths share one factor.
    """

    factors: tuple[np.ndarray, ...]  # each (vectors, width, width)

    @classmethod
    def fit(cls, background: np.ndarray, weights: np.ndarray) -> "Whitener":
        """From (n, SIZE) descriptions, each of which counts as `weights` (n,) shapes."""
        ridge = np.float32(np.clip(2 / weights.sum(), *_RIDGE_RANGE))
        shares = (weights / weights.sum()).astype(np.float32)
        centred = background.astype(np.float32)
        centred -= shares @ centred
        centred *= np.sqrt(shares)[:, None]
        factors = []
        for block in BLOCKS:
            part = block.of(centred)
            matrices = part.swapaxes(1, 2) @ part
            for matrix in matrices:
                matrix.flat[:: len(matrix) + 1] += ridge * matrix.trace() + 1e-3
                factor, _ = lapack.spotrf(matrix, lower=True)
                matrix[:] = lapack.strtri(factor, lower=True)[0]
            factors.append(matrices)
        return cls(tuple(factors))

    @classmethod
    def identity(cls) -> "Whitener":
        """Leaves the kernels as they are."""
        factors = [
            np.tile(np.eye(block.ends[-1], dtype=np.float32), (block.vectors, 1, 1))
            for block in BLOCKS
        ]
        return cls(tuple(factors))

    def transform(self, descriptions: np.ndarray) -> np.ndarray:
        """Whiten (n, SIZE) descriptions. It is linear, so centring may come before or after."""
        features = descriptions.astype(self.factors[0].dtype, copy=False)
        whitened = np.empty((len(features), SIZE), np.float32)
        for block, factor in zip(BLOCKS, self.factors, strict=True):
            np.matmul(block.of(features), factor.swapaxes(1, 2), out=block.of(whitened))
        return whitened


def embed(centred: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """From whitened, centred rows (n, SIZE) to one unit vector per kernel, laid end to end."""
    embedding = np.empty((len(centred), WIDTHS.sum()), np.float32) if out is None else out
    _unit_slices(centred, _SOURCES, WIDTHS, embedding)
    return embedding


def per_kernel(products: np.ndarray) -> np.ndarray:
    """Sum the last axis of a product of embeddings, kernel by kernel."""
    return np.add.reduceat(products, STARTS, axis=-1)


_SOURCES = np.concatenate(
    [np.repeat(b.start + b.ends[-1] * np.arange(b.vectors), len(b.ends)) for b in BLOCKS]
)


@vectorised
def _unit_slices(rows: np.ndarray, starts: np.ndarray, widths: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        at = 0
        for kernel in range(len(starts)):
            part = rows[row, starts[kernel] : starts[kernel] + widths[kernel]]
            target = out[row, at : at + len(part)]
            squared = np.float32(1e-12)
            for k in range(len(part)):
                squared += part[k] * part[k]
            scale = np.float32(1) / np.sqrt(squared)
            for k in range(len(part)):
                target[k] = part[k] * scale
            at += len(part)

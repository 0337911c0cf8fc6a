"""Dictionaries of kernels on vectors."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from shapefilter.errors import ShapefilterError, unknown_choice

Kernel = tuple[str, float]
"""("rbf", sigma) is exp(-|x - y|^2 / (2 sigma^2)), and ("poly", degree) is (x . y + 1)^degree."""

PAPER_KERNELS: tuple[Kernel, ...] = (
    *(("rbf", sigma) for sigma in (0.1, 0.5, 1, 5, 10, 50, 100)),
    *(("poly", degree) for degree in (1, 2, 3, 4)),
)
_RELATIVE_BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_KINDS = ("rbf", "poly")
_BLOCK_ENTRIES = 1 << 15  # A block stays in the processor's cache.
_LEAST_EXPONENT = -300.0  # Keeps later products clear of subnormal numbers, which are slow.


def checked_kernels(kernels: Any) -> list[Kernel]:
    """The user's dictionary as a list, or an error that names the faulty entry."""
    try:
        pairs = [(kind, value) for kind, value in kernels]
    except (TypeError, ValueError):
        pairs = []
    if not pairs:
        raise ShapefilterError(
            "kernels must be None, 'precomputed' or a list such as [('rbf', 0.5), ('poly', 2)], "
            f"not {kernels!r}."
        )
    for kind, value in pairs:
        if kind not in _KINDS:
            raise unknown_choice("kernel", kind, _KINDS)
        if not (isinstance(value, Real) and 0 < float(value) < np.inf) or (
            kind == "poly" and value % 1
        ):
            wanted = "a whole degree" if kind == "poly" else "a finite bandwidth"
            raise ShapefilterError(f"The {kind} kernel needs {wanted} above 0, not {value!r}.")
    return pairs


def automatic_dictionary(examples: np.ndarray) -> tuple[np.ndarray, list[Kernel]]:
    """A unit (features,) to divide each feature by, and Gaussian kernels for the result.

    The units give `examples` (n, features) equal variances and an RMS radius of one. A feature
    that does not vary borrows the others' mean deviation or, failing that, the values' size.
    """
    deviations = examples.std(axis=0)
    varying = deviations > 1e-12 * np.abs(examples).max(axis=0)
    borrowed = deviations[varying].mean() if varying.any() else np.abs(examples).max() or 1.0
    units = np.where(varying, deviations, borrowed) * np.sqrt(max(varying.sum(), 1))
    return units, [("rbf", sigma) for sigma in _RELATIVE_BANDWIDTHS]


def kernel_blocks(
    kernels: Sequence[Kernel], rows: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Kernel values between `rows` (k, features) and `columns` (n, features), a block at a time.

    Yields a slice of the rows and its values (M, slice, n), in a buffer that the next one reuses.
    """
    height = _block_height(columns)
    buffer = np.empty((len(kernels), min(height, len(rows)), len(columns)))
    for first in range(0, len(rows), height):
        part = rows[first : first + height]
        yield slice(first, first + height), _fill(buffer[:, : len(part)], kernels, part, columns)


def gram_stack(kernels: Sequence[Kernel], vectors: np.ndarray) -> np.ndarray:
    """The Gram matrices (M, n, n) of `vectors` (n, features)."""
    grams = np.empty((len(kernels), len(vectors), len(vectors)))
    height = _block_height(vectors)
    for first in range(0, len(vectors), height):
        rows = slice(first, first + height)
        _fill(grams[:, rows], kernels, vectors[rows], vectors)
    return grams


def kernel_diagonals(kernels: Sequence[Kernel], vectors: np.ndarray) -> np.ndarray:
    """Each kernel's k(x, x), shape (M, k), for `vectors` (k, features)."""
    base = np.einsum("kf,kf->k", vectors, vectors) + 1.0
    return np.array([base ** (value if kind == "poly" else 0) for kind, value in kernels])


def _block_height(columns: np.ndarray) -> int:
    return max(_BLOCK_ENTRIES // len(columns), 16)


def _fill(
    out: np.ndarray, kernels: Sequence[Kernel], rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Write the kernels' values into `out` (M, k, n)."""
    kinds = {kind for kind, _ in kernels}
    if "rbf" in kinds:
        distances = cdist(rows, columns, "sqeuclidean")
        farthest = distances.max()
    if "poly" in kinds:
        base = rows @ columns.T + 1.0
    for values, (kind, value) in zip(out, kernels, strict=True):
        if kind == "rbf":
            rate = -0.5 / value**2
            np.multiply(distances, rate, out=values)
            if farthest * rate < _LEAST_EXPONENT:
                np.maximum(values, _LEAST_EXPONENT, out=values)
            np.exp(values, out=values)
        else:
            values[:] = base
            for _ in range(int(value) - 1):  # Many times faster than a general power.
                values *= base
    return out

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
        if not (isinstance(value, Real) and 0 < value < np.inf) or (kind == "poly" and value % 1):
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
) -> Iterator[np.ndarray]:
    """Each kernel's values (k, n) between `rows` (k, features) and `columns` (n, features)."""
    kinds = {kind for kind, _ in kernels}
    distances = cdist(rows, columns, "sqeuclidean") if "rbf" in kinds else np.empty(0)
    products = rows @ columns.T if "poly" in kinds else np.empty(0)
    return (_values(kernel, distances, products) for kernel in kernels)


def gram_stack(kernels: Sequence[Kernel], vectors: np.ndarray) -> np.ndarray:
    """The Gram matrices (M, n, n) of `vectors` (n, features)."""
    grams = np.empty((len(kernels), len(vectors), len(vectors)))
    for index, block in enumerate(kernel_blocks(kernels, vectors, vectors)):
        grams[index] = block
    return grams


def kernel_diagonals(kernels: Sequence[Kernel], vectors: np.ndarray) -> np.ndarray:
    """Each kernel's k(x, x), shape (M, k), for `vectors` (k, features)."""
    products = np.einsum("kf,kf->k", vectors, vectors)
    return np.array([_values(kernel, np.zeros(len(vectors)), products) for kernel in kernels])


def _values(kernel: Kernel, squared_distances: np.ndarray, products: np.ndarray) -> np.ndarray:
    kind, value = kernel
    if kind == "rbf":
        exponents = squared_distances * (-0.5 / value**2)
        return np.exp(np.maximum(exponents, _LEAST_EXPONENT, out=exponents), out=exponents)
    # Multiplying is many times faster than a general power.
    base = products + 1.0
    power = base.copy()
    for _ in range(int(value) - 1):
        power *= base
    return power

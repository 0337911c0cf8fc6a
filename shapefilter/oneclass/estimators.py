"""Slim MK-SVDD and slim MK one-class SVM as scikit-learn outlier detectors."""

import warnings
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from shapefilter.errors import ShapefilterError
from shapefilter.oneclass.dictionary import (
    Kernel,
    automatic_dictionary,
    checked_kernels,
    gram_stack,
    kernel_blocks,
    kernel_diagonals,
)
from shapefilter.oneclass.simplemkl import simple_mkl

MAX_GRAM_BYTES = 8 << 30
_DEFAULT_SHARE_OUTSIDE = 0.1
_GRAM_TOLERANCE = 1e-5  # Allows for kernels computed in single precision.
_SPAN_TOLERANCE = 1e-7  # Smaller eigenvalues, as a share of the largest, may be rounding.


class MKLConvergenceWarning(ConvergenceWarning):
    """SimpleMKL or its quadratic solver stopped before reaching the tolerance."""


class _SlimMK(OutlierMixin, BaseEstimator):
    _problem: ClassVar[str]

    def __init__(
        self,
        *,
        kernels: Sequence[Kernel] | str | None = None,
        normalize: bool = False,
        C: float | None = None,
        slim: float = 0.01,
        uniformity: float = 0.3,
        solver: str = "smo",
        tol: float = 1e-4,
        max_iter: int = 500,
    ) -> None:
        self.kernels = kernels
        self.normalize = normalize
        self.C = C
        self.slim = slim
        self.uniformity = uniformity
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from vectors (n, features) or a precomputed Gram stack (n, n, kernels).

        `y` (n,) is optional: +1 marks an example and -1 a counter-example.
        """
        if self._precomputed:
            grams = _checked_training_stack(X)
            signs = _signs(y, grams.shape[1])
            self.n_features_in_ = grams.shape[1]
            diagonals = np.diagonal(grams, axis1=1, axis2=2)
            needs_own = self._problem == "svdd" and not np.allclose(diagonals, 1.0, _GRAM_TOLERANCE)
        else:
            vectors = validate_data(self, X, dtype=np.float64)
            signs = _signs(y, len(vectors))
            grams = self._fit_dictionary(vectors, signs)
        self.kernel_scale_ = np.ones(len(grams))
        if self.normalize:
            sizes = np.einsum("mii->m", grams) / len(signs)
            self.kernel_scale_[sizes > 0] = sizes[sizes > 0]
            grams /= self.kernel_scale_[:, None, None]
        default_C = 1.0 / (_DEFAULT_SHARE_OUTSIDE * np.count_nonzero(signs > 0))
        self.result_ = result = simple_mkl(
            grams,
            signs,
            problem=self._problem,
            C=default_C if self.C is None else self.C,
            slim=self.slim,
            uniformity=self.uniformity,
            solver=self.solver,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        if not result.converged:
            warnings.warn(
                f"{type(self).__name__} stopped after {result.iterations} iterations with a "
                f"duality gap of {result.gap:.2g}. Raise max_iter or tol, or scale the data.",
                MKLConvergenceWarning,
                stacklevel=2,
            )
        self.weights_ = result.weights
        self.support_ = np.flatnonzero(result.alpha)
        self.dual_coef_ = result.alpha[self.support_]
        self.offset_ = result.offset
        self.n_iter_ = max(result.iterations, 1)  # scikit-learn counts the first solve.
        if self._precomputed:
            self._gram = np.tensordot(result.weights, grams, 1) if needs_own else None
        else:
            self.support_vectors_ = vectors[self.support_]
        return self

    def score_samples(self, X: ArrayLike, diagonal: ArrayLike | None = None) -> np.ndarray:
        """Scores (k,): higher is more like the examples.

        `X` holds vectors (k, features), or precomputed values (k, n, kernels) with the training
        samples. In that case `diagonal` (k, kernels) holds the candidates' own k(x, x). SVDD needs
        it unless every training kernel has a unit diagonal. Without it, SVDD warns and scores each
        candidate's projection on the span of the training samples, which can only be nearer.
        """
        check_is_fitted(self)
        if self._precomputed:
            return self._score_stack(X, diagonal)
        if diagonal is not None:
            raise ShapefilterError("diagonal is only for kernels='precomputed'.")
        return self._score_vectors(validate_data(self, X, dtype=np.float64, reset=False))

    def decision_function(self, X: ArrayLike, diagonal: ArrayLike | None = None) -> np.ndarray:
        """`score_samples` less `offset_`: negative outside the boundary."""
        return self.score_samples(X, diagonal) - self.offset_

    def predict(self, X: ArrayLike, diagonal: ArrayLike | None = None) -> np.ndarray:
        """+1 on or inside the boundary, and -1 outside."""
        return np.where(self.decision_function(X, diagonal) >= 0, 1, -1)

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, then label the training samples."""
        self.fit(X, y)
        return self.predict(X, np.diagonal(_as_stack(X)).T if self._precomputed else None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.three_d_array = self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.kernels, str) and self.kernels == "precomputed"

    def _fit_dictionary(self, vectors: np.ndarray, signs: np.ndarray) -> np.ndarray:
        if self.kernels is None:
            self.scale_, self.kernels_ = automatic_dictionary(vectors[signs > 0])
        else:
            self.scale_, self.kernels_ = np.ones(vectors.shape[1]), checked_kernels(self.kernels)
        needed = 8 * len(self.kernels_) * len(vectors) ** 2
        if needed > MAX_GRAM_BYTES:
            raise ShapefilterError(
                f"{len(vectors):,} samples and {len(self.kernels_)} kernels need "
                f"{needed / 2**30:.1f} GiB of Gram matrices, and the limit is "
                f"{MAX_GRAM_BYTES >> 30} GiB. Fit on a sample, or with fewer kernels."
            )
        return gram_stack(self.kernels_, vectors / self.scale_)

    def _score_vectors(self, vectors: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(self.weights_)
        kernels = [self.kernels_[m] for m in used]
        weights = (self.weights_ / self.kernel_scale_)[used]
        vectors, support = vectors / self.scale_, self.support_vectors_ / self.scale_
        projections = np.empty(len(vectors))
        for rows, values in kernel_blocks(kernels, vectors, support):
            projections[rows] = weights @ (values @ self.dual_coef_)
        own = weights @ kernel_diagonals(kernels, vectors)
        return self.result_.score_projections(projections, own)

    def _score_stack(self, X: ArrayLike, diagonal: ArrayLike | None) -> np.ndarray:
        cross = _as_stack(X)
        expected = (len(cross), self.n_features_in_, len(self.weights_))
        if cross.shape[1] != self.n_features_in_:  # in scikit-learn's words
            raise ShapefilterError(
                f"X has {cross.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input: one for each training sample."
            )
        if cross.shape != expected:
            raise ShapefilterError(
                f"X must have shape (candidates, training samples, kernels) = {expected}, "
                f"not {cross.shape}."
            )
        weights = self.weights_ / self.kernel_scale_
        combined = cross @ weights
        projections = combined @ self.result_.alpha
        if diagonal is None:
            return self.result_.score_projections(projections, self._own_values(combined))
        own = check_array(diagonal, dtype=np.float64, ensure_2d=False, input_name="diagonal")
        own = own.reshape(len(own), -1)
        if own.shape != expected[::2]:
            raise ShapefilterError(
                f"diagonal must have shape (candidates, kernels) = {expected[::2]}, "
                f"not {own.shape}."
            )
        return self.result_.score_projections(projections, own @ weights)

    def _own_values(self, combined: np.ndarray) -> np.ndarray | float:
        """k(x, x) from the values (k, n) with the training samples: one, or else a lower bound."""
        if self._gram is None:
            return 1.0
        warnings.warn(
            "These kernels do not have a unit diagonal, so SVDD needs the candidates' own k(x, x): "
            "pass diagonal, of shape (candidates, kernels). Without it, what lies outside the span "
            "of the training samples is ignored, and outliers may be accepted.",
            stacklevel=4,
        )
        sizes, axes = np.linalg.eigh(self._gram)
        kept = sizes > _SPAN_TOLERANCE * sizes[-1]
        return (combined @ axes[:, kept]) ** 2 @ (1.0 / sizes[kept])


class SlimMKSVDD(_SlimMK):
    """The smallest ball around the examples, in a learned sum of kernels.

    `score_samples` is minus the squared distance from the centre. `simple_mkl` states the problem.

    Parameters
    ----------
    kernels : None, list or "precomputed"
        None standardises the features and takes six Gaussian kernels. A list such as
        `[("rbf", 0.5), ("poly", 2)]` applies to the vectors as they are.
    normalize : bool
        Divide each kernel by its mean k(x, x) in training, so that kernels of different sizes
        compete fairly. Gaussian kernels are not changed.
    C : float or None
        The bound on each alpha: at most 1 / C examples lie outside. None allows a tenth.
    slim : float
        The paper's lambda, a reward for each support vector. More gives a tighter boundary.
    uniformity : float
        The pull of the kernel weights towards uniform. The paper has none.
    solver : "smo" or "cvxopt"
    tol : float
        The relative duality gap at which to stop.
    max_iter : int
        The limit on SimpleMKL's iterations.

    Attributes
    ----------
    weights_ : (kernels,) array that sums to one
    kernel_scale_ : (kernels,) array by which the kernels are divided before they are weighted
    support_, dual_coef_ : the support vectors' indices, and their signed alphas
    offset_ : the least accepted score
    result_ : `OneClassFit`, with the radius, objective and duality gap
    kernels_, scale_, support_vectors_ : for vectors only; features are divided by `scale_`
    """

    _problem = "svdd"


class SlimMKOCSVM(_SlimMK):
    """The plane that best parts the examples from the origin, in a learned sum of kernels.

    `score_samples` is sum_i alpha_i k(x, x_i). Parameters and attributes are those of
    `SlimMKSVDD`, whose boundary it shares on kernels with a unit diagonal.
    """

    _problem = "ocsvm"


def _signs(y: ArrayLike | None, count: int) -> np.ndarray:
    if y is None:
        return np.ones(count)
    labels = column_or_1d(y)
    if len(labels) != count:
        raise ShapefilterError(f"y has {len(labels)} labels, but X has {count} samples.")
    negative = labels == -1
    if negative.all():
        raise ShapefilterError("At least one sample must be an example (+1), but all of y is -1.")
    # scikit-learn hands class labels to outlier detectors and requires them to be accepted.
    if not (negative | (labels == 1)).all():
        warnings.warn(
            "y holds labels other than +1 and -1. Only -1 marks a counter-example: "
            "every other sample is taken as an example.",
            stacklevel=3,
        )
    return np.where(negative, -1.0, 1.0)


def _as_stack(X: ArrayLike) -> np.ndarray:
    """Kernel values with the kernels last. A matrix is a stack of one."""
    return np.atleast_3d(check_array(X, dtype=np.float64, allow_nd=True, input_name="X"))


def _checked_training_stack(X: ArrayLike) -> np.ndarray:
    """The Gram matrices (M, n, n) of a samples-first stack."""
    stack = _as_stack(X)
    if stack.ndim != 3 or stack.shape[0] != stack.shape[1]:
        raise ShapefilterError(
            f"Precomputed X must have shape (samples, samples, kernels), not {np.shape(X)}."
        )
    grams = stack.transpose(2, 0, 1).copy()
    for index, gram in enumerate(grams):
        slack = _GRAM_TOLERANCE * np.abs(gram).max()
        if np.abs(gram - gram.T).max() > slack:
            raise ShapefilterError(
                f"Kernel {index} is not symmetric. X must have shape (samples, samples, kernels)."
            )
        if (2.0 * gram - gram.diagonal() - gram.diagonal()[:, None]).max() > slack:
            raise ShapefilterError(
                f"Kernel {index} is not positive semi-definite. Does it hold distances?"
            )
    return grams

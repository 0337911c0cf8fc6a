"""The kernel weights that SimpleMKL's penalty pulls towards.

A handful of examples can only nudge 230 weights. The pool says more: a kernel is worth more the
better it singles out each shape's near neighbours from the rest.
"""

from collections.abc import Sequence

import numpy as np

from shapefilter.kernels.dictionary import GROUPS, PATH_KERNELS, WHOLE_SHAPE_SIZES
from shapefilter.retrieval.conditioning import STARTS

PATH_SHARE = 0.3  # the whole-shape kernels share the rest
_NEIGHBOURS = 4
_FIRSTS = np.sort(np.unique(GROUPS, return_index=True)[1])  # the first kernel of each group
_SIZES = np.diff(_FIRSTS, append=len(GROUPS))


def even_prior(groups: Sequence[str] | None) -> np.ndarray:
    """(kernels,) uniform over the path kernels and over the whole-shape ones, within `groups`."""
    paths, whole = len(PATH_KERNELS), len(WHOLE_SHAPE_SIZES)
    prior = np.r_[np.full(paths, PATH_SHARE / paths), np.full(whole, (1 - PATH_SHARE) / whole)]
    if groups:
        prior *= np.isin(GROUPS, groups)
    return prior / prior.sum()


def group_grams(embeddings: np.ndarray) -> np.ndarray:
    """(groups, n, n) each group's mean kernel."""
    grams = np.empty((len(_SIZES), len(embeddings), len(embeddings)), np.float32)
    for gram, part, size in zip(
        grams, np.split(embeddings, STARTS[_FIRSTS[1:]], 1), _SIZES, strict=True
    ):
        np.divide(part @ part.T, np.float32(size), out=gram)
    return grams


def combined(weights: np.ndarray, grams: np.ndarray) -> np.ndarray:
    """(n, n) the sum of the groups' `grams`, each at the total of its kernels' `weights`."""
    return np.tensordot(np.add.reduceat(weights, _FIRSTS).astype(np.float32), grams, 1)


def contrast_prior(prior: np.ndarray, grams: np.ndarray, trust: float) -> np.ndarray:
    """Scale each group by its contrast: neighbours' similarity, cubed, over the variance of all.

    `trust`, from 0 to 1, is the share of the result that follows the contrast.
    """
    count = grams.shape[1]
    if count <= _NEIGHBOURS or trust <= 0:
        return prior
    others = combined(prior, grams) - 9 * np.eye(count, dtype=np.float32)
    nearest = np.argpartition(others, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
    signal = np.maximum(grams[:, np.arange(count)[:, None], nearest].mean((1, 2)), 0.02)
    flat, pairs = grams.reshape(len(grams), -1), count * (count - 1)
    mean = (flat.sum(1) - count) / pairs
    variance = (np.vecdot(flat, flat) - count) / pairs - mean**2
    scaled = prior * np.repeat(signal**3 / np.maximum(variance, 1e-3), _SIZES)
    return (1 - trust) * prior + trust * scaled / scaled.sum()

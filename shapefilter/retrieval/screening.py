"""A rough score in one pass over the descriptions, for collections too large to whiten in full."""

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.kernels.dictionary import BLOCKS, SIZE
from shapefilter.retrieval.conditioning import STARTS
from shapefilter.retrieval.index.tables import blocks
from shapefilter.retrieval.matcher import Matcher

_ENDS = np.cumsum([block.ends[-1] for block in BLOCKS for _ in range(block.vectors)])


def rough_scores(matcher: Matcher, descriptions: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """(n,) scores with exact products, but with each whitened length guessed from the raw one.

    The ratio of the two is measured on the `sample` (m, SIZE) of descriptions.
    """
    centred = sample - matcher.centre
    whitened = matcher.whitener.transform(centred)
    direction = np.zeros((1, SIZE), np.float32)
    kernel = 0
    for block, factor in zip(BLOCKS, matcher.whitener.factors, strict=True):
        raw = np.linalg.norm(block.of(centred), axis=2).mean(1)
        squares = block.of(whitened) ** 2
        summed = np.zeros((block.vectors, 1, block.ends[-1]), np.float32)
        for index, end in enumerate(block.ends):
            ratio = raw / (np.sqrt(squares[:, :, :end].sum(2)).mean(1) + 1e-6)
            starts = STARTS[kernel + index :: len(block.ends)][: block.vectors]
            summed[:, 0, :end] += (
                matcher.direction[starts[:, None] + np.arange(end)] * ratio[:, None]
            )
        block.of(direction)[:] = summed @ factor
        kernel += block.vectors * len(block.ends)
    return np.concatenate(
        [_cosine_sums(part, matcher.centre, direction[0], _ENDS) for part in blocks(descriptions)]
    )


@vectorised
def _cosine_sums(
    descriptions: np.ndarray, centre: np.ndarray, direction: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    scores = np.zeros(len(descriptions))
    for row in range(len(descriptions)):
        start = np.uint32(0)
        for end in ends:
            product, squared = np.float32(0), np.float32(1e-6)
            for k in range(start, np.uint32(end)):
                value = np.float32(descriptions[row, k]) - centre[k]
                product += value * direction[k]
                squared += value * value
            scores[row] += product / np.sqrt(squared)
            start = np.uint32(end)
    return scores

"""Carry over a threshold that the user chose for a filter in format 1.

That format holds a similarity as its threshold, and does not say whether it was learned or chosen.
So the learned one is worked out again from the stored fit.
"""

from pathlib import Path

import numpy as np

from shapefilter.collection.conditioning import Conditioning
from shapefilter.features.dictionary import Block, Dictionary
from shapefilter.ranking.chances import EDGES, FROZEN_CUT, chances_of
from shapefilter.ranking.frozen import Frozen

_ROUNDING = 2e-3  # The stored factors have 11 bits.
_ORIGIN = Path(__file__).with_suffix(".npz")  # the centre of that format's built-in background
_WHOLE_SHAPE = (432, 432, 252, 252, 432, 288, 432, 432, 256, 288, 160, 128, 128, 256)
_STARTS = np.cumsum([72 * 96, *_WHOLE_SHAPE]).tolist()
_BLOCKS = (Block(at, 1, (width,)) for at, width in zip(_STARTS, _WHOLE_SHAPE, strict=False))
_LAYOUT = Dictionary((), (), (Block(0, 72, (48, 72, 96)), *_BLOCKS))  # of its descriptions


def chosen_threshold(arrays: dict[str, np.ndarray], ranker: Frozen) -> float | None:
    """The chance whose similarity is as far from the usual cut's. None for a learned threshold."""
    sides = [arrays[f"{side}_descriptions"] for side in ("examples", "counter_examples")]
    count, rows, alpha = len(sides[0]), np.concatenate(sides), arrays["alpha"]
    origin = np.load(_ORIGIN)["origin"].astype(float)
    to_shapes = np.r_[rows, arrays["background_descriptions"]].mean(0) - origin
    pull = 1 - (arrays["centre"] - origin) @ to_shapes / (to_shapes @ to_shapes)
    level = 0.32 + 0.06 * pull
    if count > 1:
        embeddings = _conditioning(arrays).embed(rows)[0]
        gram = (embeddings * _LAYOUT.by_feature(arrays["weights"])) @ embeddings[:count].T
        mutual = (gram[:count].sum() - count) / (count * (count - 1))
        level = min(alpha[:count].sum() * mutual + (alpha[count:] @ gram[count:]).mean(), 0.9)
    learned = (0.58 + 0.2 * pull) * level + 0.02 + 0.1 * pull * (count == 1)
    if abs(arrays["threshold"] - learned) < _ROUNDING:
        return None
    chances = chances_of(EDGES, ranker.edges)
    ratio = np.interp(FROZEN_CUT, chances, EDGES) + (arrays["threshold"] - learned) / max(
        level, 0.05
    )
    return float(np.interp(ratio, EDGES, chances))


def _conditioning(arrays: dict[str, np.ndarray]) -> Conditioning:
    """The factors' lower triangles lie end to end."""
    factors, start = Conditioning.none(_LAYOUT).factors, 0
    for factor in factors:
        lower = np.broadcast_to(np.tri(factor.shape[1], dtype=bool), factor.shape)
        end = start + int(np.count_nonzero(lower))
        factor[lower], start = arrays["whitener"][start:end], end
    return Conditioning(_LAYOUT, arrays["centre"], factors)

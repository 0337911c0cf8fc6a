"""Carry over a threshold that the user chose for a filter in format 1.

That format holds a similarity as its threshold, and does not say whether it was learned or chosen.
So the learned one is worked out again from the stored fit.
"""

import numpy as np

from shapefilter.collection.background import built_in
from shapefilter.collection.conditioning import Conditioning
from shapefilter.features.dictionary import EXPLICIT
from shapefilter.ranking.chances import EDGES, FROZEN_CUT, chances_of
from shapefilter.ranking.frozen import Frozen

_ROUNDING = 2e-3  # The stored factors have 11 bits.


def chosen_threshold(arrays: dict[str, np.ndarray], ranker: Frozen) -> float | None:
    """The chance whose similarity is as far from the usual cut's. None for a learned threshold."""
    sides = [arrays[f"{side}_descriptions"] for side in ("examples", "counter_examples")]
    count, rows, alpha = len(sides[0]), np.concatenate(sides), arrays["alpha"]
    origin = built_in().mean(0)
    to_shapes = np.r_[rows, arrays["background_descriptions"]].mean(0) - origin
    pull = 1 - (arrays["centre"] - origin) @ to_shapes / (to_shapes @ to_shapes)
    level = 0.32 + 0.06 * pull
    if count > 1:
        embeddings = _conditioning(arrays).embed(rows)[0]
        gram = (embeddings * EXPLICIT.by_feature(arrays["weights"])) @ embeddings[:count].T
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
    factors, start = Conditioning.none(EXPLICIT).factors, 0
    for factor in factors:
        lower = np.broadcast_to(np.tri(factor.shape[1], dtype=bool), factor.shape)
        end = start + int(np.count_nonzero(lower))
        factor[lower], start = arrays["whitener"][start:end], end
    return Conditioning(EXPLICIT, arrays["centre"], factors)

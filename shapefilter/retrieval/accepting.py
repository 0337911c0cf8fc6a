"""Where to cut a ranking.

SVDD's own radius accepts next to none of the unseen matches when there are five examples. But an
unseen match scores about as an example does against the other examples, so the cut is set from that
level. It does not assume that some, or only some, of the pool match.
"""

import numpy as np

_SINGLE_LEVELS = (0.32, 0.38)  # typical of a class, with the pool's and the built-in centre
_SINGLE_FIRST_LEVEL = 0.55
_SINGLE_BOOST = 0.45
_COMMON = 0.15  # a smaller share of matches is rare
_NOISE = 0.19
_SMALLEST_GROUP = 8
_CLEAR_GAP = 3.3  # in standard deviations; the halves of one bell curve are 2.7 apart
_HIGHEST_LEVEL = 0.9  # near-copies as examples say little about how matches vary


def held_out(gram: np.ndarray, alpha: np.ndarray, signs: np.ndarray) -> float | None:
    """The mean score of an example that is left out of the centre. None if it is the only one."""
    like = signs > 0
    count = int(like.sum())
    if count == 1:
        return None
    among = gram[np.ix_(like, like)]
    mutual = (among.sum() - among.trace()) / (count * (count - 1))
    return float(alpha[like].sum() * mutual + (alpha[~like] @ gram[~like][:, like]).mean())


def match_level(gram: np.ndarray, alpha: np.ndarray, signs: np.ndarray, pull: float) -> float:
    """The score to expect of a match. `pull` is the built-in background's share in the centre."""
    level = held_out(gram, alpha, signs)
    if level is None:
        return float(np.interp(pull, (0, 1), _SINGLE_LEVELS))
    return min(level, _HIGHEST_LEVEL)


def threshold(level: float, examples: int) -> float:
    """Part of the way from zero to the level, but never far below it: tight classes cut tightly."""
    return max(min(0.35 * level + 0.015, level - 0.03), level - 0.22 - 0.15 / examples, -0.05)


def boost_threshold(gram: np.ndarray, alpha: np.ndarray, signs: np.ndarray, share: float) -> float:
    """The part of the cut that goes with the diffusion kernel, from its `gram` on the examples.

    The smaller the `share` of the pool that is likely to match, the more evidence a match needs.
    """
    level = held_out(gram, alpha, signs)
    rarity = np.log(np.clip(_COMMON / share, 1, 4))
    return float(
        0.115 + 0.35 * (_SINGLE_BOOST if level is None else max(level, 0)) + 0.065 * rarity
    )


def first_threshold(level: float) -> float:
    """The part of the cut that goes with the scores on the built-in background."""
    return level - 0.2


def above_noise(threshold: float, pool: int, likely: float) -> float:
    """Varied examples give a cut that a mixed pool's strays would pass. Raise it halfway.

    That is not for a handful of candidates, nor for a large class, whose scores are low too.
    """
    share = 0.5 * float(np.interp(pool, (20, 35), (0, 1)) * np.interp(likely, (30, 50), (1, 0)))
    return threshold + share * max(_NOISE - threshold, 0)


def frozen_threshold(level: float, pull: float, examples: int) -> float:
    """The cut for a saved filter. It is stricter, since no pool will help it."""
    return (0.58 + 0.2 * pull) * level + 0.02 + 0.1 * pull * (examples == 1)


def first_level(gram: np.ndarray, scores: np.ndarray) -> float:
    """A match's score on the built-in background, from the examples' `gram` and a pool's."""
    count = len(gram)
    level = held_out(gram, np.full(count, 1 / count), np.ones(count))
    if level is None:
        best = np.sort(scores)[-3:]
        level = max(_SINGLE_FIRST_LEVEL, 0.75 * float(best.sum()) / max(len(best), 1))
    return min(level, _HIGHEST_LEVEL)


def match_chances(scores: np.ndarray, level: float) -> np.ndarray:
    """From 0 to 1: whether each shape scores about as well as a match does."""
    return np.clip((scores - level + 0.07) / 0.06, 0, 1)


def settle(scores: np.ndarray, threshold: float) -> float:
    """Move the cut into a gap in the scores, where there is a clear one nearby."""
    return _past_stragglers(scores, _between_groups(scores, threshold))


def _past_stragglers(scores: np.ndarray, threshold: float) -> float:
    """Accept what falls just short of the cut, if a wide gap parts it from all the rest."""
    ordered = np.sort(scores)
    gaps, above = np.diff(ordered), ordered[1:]
    fitting = (above > 0.7 * threshold) & (above < threshold) & (gaps > 0.5 * threshold)
    if not fitting.any() or ordered[-1] < threshold:
        return threshold
    return float((above - gaps / 2)[fitting][-1])


def _between_groups(scores: np.ndarray, threshold: float) -> float:
    """The midpoint, where the scores form two clear groups that the cut nearly parts."""
    cut = threshold
    for _ in range(6):
        above, below = scores[scores >= cut], scores[scores < cut]
        if min(len(above), len(below)) < _SMALLEST_GROUP:
            return threshold
        cut = float(above.mean() + below.mean()) / 2
    clear = above.mean() - below.mean() > _CLEAR_GAP * np.sqrt((above.var() + below.var()) / 2)
    near = 0.25 <= np.count_nonzero(scores >= threshold) / len(above) <= 2
    return cut if clear and near else threshold

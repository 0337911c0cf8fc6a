"""Where to cut a ranking.

SVDD's own radius accepts next to none of the unseen matches when there are five examples. But an
unseen match scores about as an example does against the other examples, so the cut is set from that
level. It does not assume that some, or only some, of the pool match.
"""

import numpy as np

_SINGLE_LEVELS = (0.29, 0.40)  # typical of a class, with the pool's and the built-in centre
_SINGLE_FIRST_LEVEL = 0.37
_SINGLE_BOOST = 0.2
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
    return max(min(0.37 * level + 0.02, level - 0.03), level - 0.22 - 0.15 / examples, -0.05)


def boost_threshold(gram: np.ndarray, alpha: np.ndarray, signs: np.ndarray) -> float:
    """The part of the cut that goes with the diffusion kernel, from its `gram` on the examples."""
    level = held_out(gram, alpha, signs)
    return 0.11 + 0.3 * (_SINGLE_BOOST if level is None else max(level, 0))


def match_chances(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """How surely each of n shapes scores above the typical match, from `cross` (examples, n)."""
    scores, count = cross.mean(0), len(gram)
    level = held_out(gram, np.full(count, 1 / count), np.ones(count))
    if level is None:
        best = np.sort(scores)[-3:]
        level = max(_SINGLE_FIRST_LEVEL, 0.6 * best.sum() / max(len(best), 1))
    return np.clip(0.5 + (scores - min(level, _HIGHEST_LEVEL)) / 0.06, 0, 1)

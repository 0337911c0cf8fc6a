"""Find a skeleton's left and right joints from its poses, whatever the order of the joints."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist, squareform

JointPairs = tuple[tuple[int, int], ...]
"""(left, right) joint positions, counted from zero."""

_MAX_JOINTS, _MAX_POSES, _MIRRORS_TRIED = 160, 200, 60
_EVEN_SHARE = 0.2  # people favour one arm, so only this share of the poses need be symmetric
_MAX_MISMATCH = 0.4  # body radii, on average, between a joint's image and its partner


def find_pairs(poses: np.ndarray) -> JointPairs:
    """The joints that change places in a mirror, from (poses, joints, 3) of unit body radius.

    A mirror is held midway between two joints, such as the shoulders, and each joint is matched
    with the one that its image falls on. The best mirror that pairs half of the body wins; there
    may be none. "Left" is the side that is more often towards +x.
    """
    joints = poses.shape[1]
    if not 3 <= joints <= _MAX_JOINTS:
        return ()
    poses = np.random.default_rng(0).permutation(poses)[:_MAX_POSES]
    best, found = _MAX_MISMATCH, []
    for first, second in _like_joints(poses):
        misses, sides = _reflect(poses, first, second)
        own, partner = linear_sum_assignment(misses)
        partner = np.where(partner[partner] == own, partner, own)
        left, mismatch = own[sides > sides[partner]], misses[own, partner].mean()
        if 4 * len(left) >= joints and mismatch < best:
            best, found = mismatch, [(int(joint), int(partner[joint])) for joint in left]
    return tuple(found)


def _like_joints(poses: np.ndarray) -> np.ndarray:
    """(tried, 2) joints whose distances to the rest of the body are most alike."""
    profiles = np.sort(squareform(np.median([pdist(pose) for pose in poses], axis=0)))
    order = np.argsort(pdist(profiles, "cityblock"), kind="stable")
    return np.transpose(np.triu_indices(len(profiles), 1))[order[:_MIRRORS_TRIED]]


def _reflect(poses: np.ndarray, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
    """How near each joint's image comes to each joint, and each joint's offset from the mirror."""
    normal = poses[:, first] - poses[:, second]
    normal /= np.linalg.norm(normal, axis=1, keepdims=True) + 1e-9
    normal *= 1 if normal[:, 0].sum() >= 0 else -1
    middle = poses[:, [first, second]].mean(1, keepdims=True)
    sides = np.einsum("pjd,pd->pj", poses - middle, normal)
    images = poses - 2 * sides[..., None] * normal[:, None]
    misses = np.sort([cdist(*both) for both in zip(images, poses, strict=True)], axis=0)
    nearest, usual = misses[: 1 + int(_EVEN_SHARE * len(poses))].mean(0), np.median(sides, axis=0)
    # A foot crosses the mirror at times, but only a joint that stays in it is its own image.
    return nearest + np.abs(usual[:, None] + usual), usual

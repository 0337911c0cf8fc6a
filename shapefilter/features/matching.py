"""Whether two surfaces are one shape, once a similarity has laid one on the other.

A gap is the distance from a point of either surface to the other, as a share of the diameter. The
pair's noise is the gap that most of the area stays within. Two copies have little noise, and no
gap far beyond it. Two parts that differ in one detail have gaps there and no noise to excuse them.
`benchmarks/duplicates.py` measures what the limits below find and confuse.
"""

from typing import NamedTuple

import numpy as np

from shapefilter.features.alignment import Surface, inverse, moved, refined, starts_between

CALM_QUANTILE, NOISE_QUANTILE = 0.3, 0.85
# The most gap at each of the two. The first tells a plate from a slightly thicker one.
MOST_GAPS = 0.0018, 0.0045
MOST_GAPS_OF_POINTS = 0.004, 0.0072  # Jitter takes a point farther from a point than from a plane.
# Jitter leaves no part of a surface in place, so its noise is at most a multiple of the calm gap.
# Decimation leaves flat parts where they are, and shows in the ratio of the numbers of faces.
NOISE_BY_CALM, DECIMATED = 12, 0.6
LEAST_GAP = 0.001  # is allowed without any noise
GAP_SCALE = 0.025  # beyond that, the geometric mean of this and the noise is allowed
# So many points of a surface may lie farther off. Decimation drops specks and wires, so a share of
# the points may join them: a share equal to ten times the noise, up to a limit.
STRAYS, STRAYS_BY_NOISE, MOST_STRAYS = 3, 10, 0.0015
PROFILE_LIMIT = 0.0022
HULL_LIMIT = 0.006

_ROUNDING = 1e-5
_REACH = 0.025  # a start is given up once it leaves a point so far off
_SLIGHT = 0.001  # Smaller gaps cost a start the same, which ends their search early.
_ATTEMPTS, _NOISY_ATTEMPTS = 8, 3
_PROBES, _WITNESSES, _MEASURED = 48, 6, 1024  # points
_SAME_START = 0.07  # the distance between matrices that are 3 degrees apart


class _Misfit(NamedTuple):
    noisy: bool  # the surfaces differ widely, not in a detail
    fixed: np.ndarray  # (n, 3) the points of each that fit worst
    moving: np.ndarray


def may_match(profile: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    """By two hulls' profiles. Most pairs of different shapes end here."""
    return bool(np.linalg.norm(profile - other) <= max(tolerance, 1) * PROFILE_LIMIT)


def same_surface(fixed: Surface, moving: Surface, tolerance: float = 1.0) -> bool:
    """`tolerance` multiplies the noise and the gap that are allowed. A mirror image is the same.

    A nearly symmetric shape fits well in many ways. The points that fail under one of them then
    serve as witnesses against the others, so a keyway finds its place among a gear's teeth.
    """
    reach = max(tolerance, 1) * _REACH
    starts = starts_between(fixed, moving, max(tolerance, 1) * HULL_LIMIT)
    if not len(starts):
        return False
    costs, noisy = np.zeros(len(starts)), 0
    for probes in np.split(moving.some(_PROBES), [4, 16]):
        costs += _costs(fixed, probes, starts, reach)
        starts, costs = starts[costs < np.inf], costs[costs < np.inf]
    for _ in range(_ATTEMPTS):
        if not len(starts):
            break
        start = starts[costs.argmin()]
        similarity = refined(fixed, moving, start, reach)
        misfit = _misfit(fixed, moving, similarity, tolerance, reach)
        if misfit is None:
            return True
        if (noisy := noisy + misfit.noisy) == _NOISY_ATTEMPTS:
            break
        tried = np.linalg.norm(starts[:, None, :3] - [start[:3], similarity[:3]], axis=(2, 3))
        new = tried.min(1) > _SAME_START
        starts, costs = starts[new], costs[new]
        costs += _costs(fixed, misfit.moving, starts, reach)
        costs += _costs(moving, misfit.fixed, inverse(starts), reach)
        kept = np.argsort(costs)[: min((costs < np.inf).sum(), _ATTEMPTS + len(costs) // 3)]
        starts, costs = starts[kept], costs[kept]
    return False


def _costs(target: Surface, points: np.ndarray, starts: np.ndarray, reach: float) -> np.ndarray:
    """(k,) the sum of the points' squared gaps under each start, or infinity beyond `reach`."""
    placed = moved(points, starts).swapaxes(0, 1)
    gaps = target.tree.gaps(placed.reshape(-1, 3), reach, _SLIGHT)[0].reshape(placed.shape[:2])
    return np.where(gaps < 0.999 * reach, gaps.clip(_SLIGHT) ** 2, np.inf).sum(0)


def _misfit(
    fixed: Surface, moving: Surface, similarity: np.ndarray, tolerance: float, reach: float
) -> _Misfit | None:
    """None if the surfaces fit. A sample of points gives the noise, and may settle the matter."""
    ways = (moving.tree, inverse(similarity)), (fixed.tree, similarity)

    def measure(points: list[np.ndarray], near: float) -> list[np.ndarray]:
        pairs = zip(ways, points, strict=True)
        return [tree.gaps(moved(own, way), reach, near)[0] for (tree, way), own in pairs]

    points = [fixed.some(_MEASURED), moving.some(_MEASURED)]
    gaps = measure(points, 0)
    calm, noise = np.max([np.quantile(own, [CALM_QUANTILE, NOISE_QUANTILE]) for own in gaps], 0)
    most = np.array(MOST_GAPS_OF_POINTS if fixed.loose and moving.loose else MOST_GAPS)
    noisy = bool(((calm, noise) > tolerance * most + _ROUNDING).any())
    fewer, more = sorted([len(fixed.faces), len(moving.faces)])
    if fewer > DECIMATED * more:
        noise = min(noise, NOISE_BY_CALM * calm)
    limit = tolerance * (LEAST_GAP + np.sqrt(GAP_SCALE * noise)) + _ROUNDING
    share = min(STRAYS_BY_NOISE * noise, MOST_STRAYS)

    def fit(gaps: list[np.ndarray]) -> bool:
        pairs = zip(gaps, (fixed, moving), strict=True)
        return all((own > limit).sum() <= STRAYS + share * len(s.everywhere) for own, s in pairs)

    if not noisy and fit(gaps):
        points = [fixed.everywhere, moving.everywhere]
        if fit(gaps := measure(points, limit)):
            return None
    worst = (np.argsort(-own)[: min(_WITNESSES, (own > limit).sum())] for own in gaps)
    return _Misfit(noisy, *(own[places] for own, places in zip(points, worst, strict=True)))

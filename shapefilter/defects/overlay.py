"""Lay one shape over another, whichever way each stands, to see what only one of them has."""

from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from shapefilter.defects.findings import Build
from shapefilter.jit import vectorised

_SIGNED = [np.eye(3)[[*o]] * s for o in permutations(range(3)) for s in product((1, -1), repeat=3)]
_TURNS = np.array([turn for turn in _SIGNED if np.linalg.det(turn) > 0])
# The fits that go on to each stage, its points and rounds, the distance from which a pair of
# points hardly pulls, and how strongly the map is held to a rotation with one scale.
_STAGES = (48, 48, 3, 0.3, 0.2), (4, 128, 10, 0.2, 0.1), (1, 256, 12, 0.15, 1.0)


class Gap(NamedTuple):
    """The point of one shape that lies farthest from the other, in the candidate's frame."""

    width: float
    place: np.ndarray


def gaps(example: Build, candidate: Build) -> tuple[Gap, Gap]:
    """That of the example, and that of the candidate.

    The fit starts from every quarter turn, of the principal axes and of the files' own.
    """
    to_file, from_file = (b.frame[:3] / np.linalg.norm(b.frame[0]) for b in (example, candidate))
    turns = np.concatenate([_TURNS, to_file @ _TURNS @ from_file.T])
    maps = np.concatenate([turns, np.zeros((len(turns), 1, 3))], axis=1)
    moving = np.column_stack([example.points, np.ones(len(example.points))])
    for kept, count, rounds, reach, stiffness in _STAGES:
        maps, own, fixed = maps[:kept], moving[:count], candidate.points[:count]
        for _ in range(rounds):
            costs, squares, products = _pull(own, fixed, maps, reach)
            left, scales, right = np.linalg.svd(maps[:, :3])
            squares[:, :3, :3] += stiffness * np.eye(3)
            products[:, :3] += stiffness * left @ right * scales.mean(1)[:, None, None]
            maps = np.linalg.solve(squares, products)
        maps = maps[costs.argsort()]
    laid = moving @ maps[0]
    apart = np.linalg.norm(laid[:, None] - candidate.points, axis=2)
    lacking, spare = apart.min(1), apart.min(0)
    return (
        Gap(float(lacking.max()), laid[lacking.argmax()]),
        Gap(float(spare.max()), candidate.points[spare.argmax()]),
    )


def _pull(
    moving: np.ndarray, fixed: np.ndarray, maps: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each map's misfit, and its normal equations from the nearest points in both directions."""
    count = len(moving)
    squared, nearest = _nearest(np.ascontiguousarray(moving @ maps), np.ascontiguousarray(fixed.T))
    own = np.broadcast_to(np.arange(count), (len(maps), count))
    sources, targets = moving[np.c_[own, nearest[:, count:]]], fixed[np.c_[nearest[:, :count], own]]
    closeness = 1 / (1 + squared / reach**2)
    weights = closeness**2 / (closeness**2).sum(1, keepdims=True)
    weighted = sources.swapaxes(1, 2) * weights[:, None]
    return -closeness.mean(1), weighted @ sources, weighted @ targets


@vectorised
def _nearest(moved: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(maps, 2n) squared distances and places: from `moved` (maps, n, 3) to (3, n), and back."""
    count = fixed.shape[1]
    # Non-negative floats sort as their bits do, so a place can ride in the lowest bits.
    best = np.full((len(moved), 2 * count), np.int64(1) << 62)
    row = np.empty(count)
    bits = row.view(np.int64)
    for k in range(len(moved)):
        back = best[k, count:]
        for i in range(count):
            x, y, z = moved[k, i, 0], moved[k, i, 1], moved[k, i, 2]
            for j in range(count):
                row[j] = (x - fixed[0, j]) ** 2 + (y - fixed[1, j]) ** 2 + (z - fixed[2, j]) ** 2
            least = best[k, i]
            for j in range(count):
                least = min(least, bits[j] & ~0xFFFF | j)
                back[j] = min(back[j], bits[j] & ~0xFFFF | i)
            best[k, i] = least
    return best.view(np.float64), best & 0xFFFF

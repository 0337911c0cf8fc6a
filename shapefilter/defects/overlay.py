"""Lay one shape over another, whichever way each stands, to see what only one of them has."""

from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from shapefilter.defects.findings import Build
from shapefilter.jit import vectorised

_SIGNED = [np.eye(3)[[*o]] * s for o in permutations(range(3)) for s in product((1, -1), repeat=3)]
_TURNS = np.array([turn for turn in _SIGNED if np.linalg.det(turn) > 0])
_EIGHTH = np.array([[2**0.5, 0, 0], [0, 1, -1], [0, 1, 1]]) / 2**0.5
_TWISTS = np.concatenate([_TURNS @ np.roll(_EIGHTH, axis, (0, 1)) for axis in range(3)])
# The fits that go on to each stage, its points and rounds, the distance from which a pair of
# points hardly pulls, and how strongly the map is held to a rotation with one scale.
_STAGES = (None, 48, 3, 0.3, 0.2), (4, 128, 6, 0.2, 0.1), (1, 256, 5, 0.15, 1.0)
_PLACE = 0x3FF  # the bits that number a point


class Gap(NamedTuple):
    """The point of one shape that lies farthest from the other, in the candidate's frame."""

    width: float
    place: np.ndarray


def gaps(example: Build, candidate: Build) -> tuple[Gap, Gap]:
    """That of the example, and that of the candidate.

    The fit starts from every quarter turn, of the files' axes and of the principal ones. A part
    can swing the latter, so it also tries those an eighth of a turn off.
    """
    to_file, from_file = (b.frame[:3] / np.linalg.norm(b.frame[0]) for b in (example, candidate))
    turns = np.concatenate([_TURNS, _TWISTS, to_file @ _TURNS @ from_file.T])
    maps = np.concatenate([turns, np.zeros((len(turns), 1, 3))], axis=1)
    for kept, count, rounds, reach, stiffness in _STAGES:
        maps = maps[:kept]
        moving, fixed = (
            np.ascontiguousarray(b.points[:count].T, "f4") for b in (example, candidate)
        )
        for _ in range(rounds):
            costs, squares, products = _pull(moving, fixed, maps, reach)
            left, scales, right = np.linalg.svd(maps[:, :3])
            squares[:, :3, :3] += stiffness * np.eye(3)
            products[:, :3] += stiffness * left @ right * scales.mean(1)[:, None, None]
            maps = np.linalg.solve(squares, products)
        maps = maps[costs.argsort()]
    laid = maps[0, :3].T @ moving + maps[0, 3, :, None]
    lacking, spare = np.sqrt(_nearest(laid.astype("f4"), fixed)[0])
    return (
        Gap(float(lacking.max()), laid[:, lacking.argmax()]),
        Gap(float(spare.max()), candidate.points[spare.argmax()]),
    )


@vectorised
def _pull(
    moving: np.ndarray, fixed: np.ndarray, maps: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The misfit of each of the `maps` (k, 4, 3), and the normal equations of a better one."""
    costs, count = np.zeros(len(maps)), moving.shape[1]
    squares, products = np.zeros((len(maps), 4, 4)), np.zeros((len(maps), 4, 3))
    laid, source = np.empty_like(moving), np.ones(4)
    for k in range(len(maps)):
        for axis in range(3):
            x, y, z, shift = maps[k, 0, axis], maps[k, 1, axis], maps[k, 2, axis], maps[k, 3, axis]
            for i in range(count):
                laid[axis, i] = x * moving[0, i] + y * moving[1, i] + z * moving[2, i] + shift
        squared, nearest = _nearest(laid, fixed)
        for back in range(2):
            for i in range(count):
                own, other = (nearest[1, i], np.int32(i)) if back else (np.int32(i), nearest[0, i])
                closeness = 1 / (1 + squared[back, i] / reach**2)
                costs[k] -= closeness
                source[0], source[1], source[2] = moving[0, own], moving[1, own], moving[2, own]
                for row in range(4):
                    weighted = closeness**2 * source[row]
                    for column in range(4):
                        squares[k, row, column] += weighted * source[column]
                    for column in range(3):
                        products[k, row, column] += weighted * fixed[column, other]
    totals = squares[:, 3:, 3:].copy()
    return costs, squares / totals, products / totals


@vectorised
def _nearest(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, n) squared distances and places of the nearest points: from (3, n) `first`, and back."""
    count = first.shape[1]
    # Non-negative floats sort as their bits do, so a place can ride in the lowest bits.
    best, row = np.full((2, count), np.int32(0x7F000000)), np.empty(count, np.float32)
    bits, back = row.view(np.int32), best[1]
    for i in range(count):
        x, y, z = first[0, i], first[1, i], first[2, i]
        for j in range(count):
            dx, dy, dz = x - second[0, j], y - second[1, j], z - second[2, j]
            row[j] = dx * dx + dy * dy + dz * dz
        least = best[0, i]
        for j in range(count):
            least = min(least, np.int32(bits[j] & ~_PLACE | j))
            back[j] = min(back[j], np.int32(bits[j] & ~_PLACE | i))
        best[0, i] = least
    return best.view(np.float32), best & np.int32(_PLACE)

"""How much surface lies around each point.

A thin sheet has two sides in one file and one in the next, and a remesh or a scan merges fine
folds. Weighing points against their crowding makes those alike.
"""

import numpy as np

from shapefilter.jit import vectorised

_CELLS = 32  # along the longest side


@vectorised
def crowding(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n,) the blurred density of weighted float32 points (3, n), at those points."""
    low, high = np.empty(3, np.float32), np.empty(3, np.float32)
    for axis in range(3):
        low[axis], high[axis] = columns[axis].min(), columns[axis].max()
    zoom = np.float32(_CELLS / (high - low).max())
    sides = ((high - low) * zoom).astype(np.int64) + 6
    strides = (sides[1] * sides[2], sides[2], np.int64(1))
    first, shares = np.zeros(len(weights), np.int64), np.empty_like(columns)
    for axis in range(3):
        for i in range(len(weights)):
            at = (columns[axis, i] - low[axis]) * zoom + np.float32(2)
            first[i] += np.int32(at) * strides[axis]
            shares[axis, i] = at - np.float32(np.int32(at))
    grid, density = np.zeros(sides[0] * strides[0], np.float32), np.zeros_like(weights)
    for i in range(len(weights)):
        for corner in range(8):
            cell, share = _corner(first, shares, strides, i, corner)
            grid[cell] += share * weights[i]
    for step in strides:
        before, after = grid[: -2 * step].copy(), grid[2 * step :].copy()
        middle = grid[step:-step]
        for k in range(len(middle)):
            middle[k] += middle[k] + before[k] + after[k]
    for i in range(len(weights)):
        for corner in range(8):
            cell, share = _corner(first, shares, strides, i, corner)
            density[i] += share * grid[cell]
    return density


@vectorised
def _corner(
    first: np.ndarray, shares: np.ndarray, strides: tuple, i: int, corner: int
) -> tuple[np.uint64, np.float32]:
    """One of the eight grid points around point i, and its trilinear share."""
    cell, share = first[i], np.float32(1)
    for axis in range(3):
        beyond = corner >> axis & 1
        cell += beyond * strides[axis]
        share *= shares[axis, i] if beyond else np.float32(1) - shares[axis, i]
    return np.uint64(cell), share

"""Ways to turn a weighted set of points into one vector."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from shapefilter.jit import vectorised


def soft_bins(values: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    """(n, count) shares of each value in its two nearest bins, centred from `low` to `high`."""
    places = np.clip((values - low) * ((count - 1) / (high - low)), 0, count - 1)
    shares = 1 - np.abs(places.astype(np.float32) - np.arange(count, dtype=np.float32)[:, None])
    return np.maximum(shares, 0).T


def histogram(
    axes: Sequence[tuple[np.ndarray, float, float, int]], channels: np.ndarray
) -> np.ndarray:
    """Sum `channels` (n, c) into soft bins on 2 or 3 axes, each (values, low, high, count)."""
    counts = [count for *_, count in axes]
    places = np.zeros((3, len(channels)), np.float32)
    for row, (values, low, high, count) in zip(places, axes, strict=False):
        scaled = (values - low) * ((count - 1) / (high - low))
        np.minimum(np.maximum(scaled, 0), count - 1.001, out=row)
    sums = np.zeros((*[*counts, 2][:3], channels.shape[1]), np.float32)
    _splat(places, np.ascontiguousarray(channels, np.float32), sums)
    return sums if len(axes) == 3 else sums[:, :, 0]


@vectorised
def _splat(places: np.ndarray, channels: np.ndarray, sums: np.ndarray) -> None:
    one = np.float32(1)
    for point in range(len(channels)):
        x, y, z = places[0, point], places[1, point], places[2, point]
        i, j, k = np.uint32(x), np.uint32(y), np.uint32(z)
        x, y, z = x - np.float32(i), y - np.float32(j), z - np.float32(k)
        for channel in range(channels.shape[1]):
            value = channels[point, channel]
            for a in (np.uint32(0), np.uint32(1)):
                for b in (np.uint32(0), np.uint32(1)):
                    share = value * (x if a else one - x) * (y if b else one - y)
                    sums[i + a, j + b, k, channel] += share * (one - z)
                    sums[i + a, j + b, k + np.uint32(1), channel] += share * z


def mirror_proof(grid: np.ndarray, axes: Sequence[int]) -> np.ndarray:
    """A vector that stays the same when the grid is flipped along any of `axes` (of even size).

    It holds the sizes of the grid's symmetric and antisymmetric parts.
    """
    for axis in axes:
        before, half = (slice(None),) * axis, grid.shape[axis] // 2
        first, second = grid[*before, :half], grid[*before, : half - 1 : -1]
        grid = np.concatenate([first + second, first - second], axis)
    return np.abs(grid).ravel()


def mean_embedding(points: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """Random Fourier features of a set (n, d), for the mean Gaussian kernel over pairs."""
    phases = points.astype(np.float32) @ _frequencies(points.shape[1], size // 2)
    weights = (weights / weights.sum()).astype(np.float32)
    return np.concatenate([weights @ np.cos(phases), weights @ np.sin(phases)])


@cache
def _frequencies(dimensions: int, count: int) -> np.ndarray:
    return np.random.RandomState(dimensions).normal(size=(dimensions, count)).astype(np.float32)

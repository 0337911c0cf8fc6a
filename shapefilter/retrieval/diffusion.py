"""Neighbour diffusion: a shape gains when its neighbours in the pool lead to the examples."""

import numpy as np

_REACH = 0.7


def diffusion_rows(gram: np.ndarray, rows: int, neighbours: int) -> np.ndarray:
    """The first `rows` rows of F F, scaled to a unit diagonal, where F = (I - 0.7 S)^-1.

    S is the symmetrically normalised nearest-neighbour graph of `gram` (n, n).
    """
    count = len(gram)
    others = gram - 9 * np.eye(count, dtype=gram.dtype)
    neighbours = min(neighbours, count - 1)
    near = others >= np.partition(others, -neighbours, axis=1)[:, [-neighbours]]
    links = np.where(near, np.maximum(others, 1e-3), 0)
    links += links.T
    scales = links.sum(1) ** -0.5
    spread = np.linalg.inv(np.eye(count) - _REACH * links * scales * scales[:, None])
    spread /= np.linalg.norm(spread, axis=1, keepdims=True)
    return spread[:rows] @ spread.T

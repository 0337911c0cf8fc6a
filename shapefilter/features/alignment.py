"""Surfaces that are ready to be compared, and the similarities that lay one on another.

A similarity is a (4, 3) array: a matrix that acts on rows from the right, and then a shift.
"""

from functools import cache, cached_property
from itertools import product

import numpy as np

from shapefilter.features.hull import hull_of, turns
from shapefilter.features.moments import integrals
from shapefilter.features.nearest import TriangleTree
from shapefilter.mesh.model import Cloud, Mesh
from shapefilter.mesh.sample import draw
from shapefilter.mesh.skin import MOST_POINTS

_SAMPLES = 8192
_FITTED = 160  # points of each surface that refine a similarity
_STEPS = 12
_THINNED = 0.9 * MOST_POINTS  # Thinning leaves nearly as many points as it may.
_SIGNS = np.array([np.diag(signs) for signs in product((1.0, -1.0), repeat=3)])


class Surface:
    """A mesh in its hull's frame.

    A cloud is its points alone. One so large that it may have been thinned is its skin instead,
    since two copies need not have kept the same points.
    """

    def __init__(self, mesh: Mesh) -> None:
        points, self.faces, self.loose = mesh.vertices, mesh.faces, False
        if isinstance(mesh, Cloud) and len(mesh.points) < _THINNED:
            points, self.loose = mesh.points, True
            self.faces = np.arange(len(points)).repeat(3).reshape(-1, 3)
        self.hull = hull_of(points)
        self._vertices = self.hull.frame.apply(points)
        self.nbytes = 150 * len(self.faces) + 48 * _SAMPLES  # roughly, once it has been compared

    @cached_property
    def _samples(self) -> np.ndarray:
        return self._vertices if self.loose else draw(self._vertices, self.faces, _SAMPLES)[0]

    @cached_property
    def tree(self) -> TriangleTree:
        """Built only for a surface that passes the first tests."""
        return TriangleTree(self._vertices[self.faces])

    def some(self, count: int) -> np.ndarray:
        """(at most count, 3) points spread by area, and always the same ones."""
        return self._samples[np.sort(_shuffled(len(self._samples))[:count])]

    @cached_property
    def everywhere(self) -> np.ndarray:
        """(n, 3) all samples, and the middles of triangles, which find details of little area."""
        if self.loose:
            return self._samples
        a, b, c = self._vertices[self.faces[:: 1 + len(self.faces) // _SAMPLES].T]
        return np.r_[self._samples, (a + b + c) / 3]

    @cached_property
    def principal(self) -> np.ndarray:
        """The similarity from its principal frame, with a unit RMS radius, to where it lies."""
        if self.loose:
            centroid, second = self._vertices.mean(0), np.cov(self._vertices.T, bias=True)
        else:
            _, centroid, second, *_ = integrals(self._vertices, self.faces)
        return np.vstack([np.linalg.eigh(second)[1].T * np.sqrt(second.trace()), centroid])


@cache
def _shuffled(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count).astype(np.int32)


def moved(points: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """(n, 3) points under one similarity, or (k, n, 3) under k of them."""
    return points @ similarity[..., :3, :] + similarity[..., 3:, :]


def inverse(similarity: np.ndarray) -> np.ndarray:
    """Of one or of many."""
    back = np.linalg.inv(similarity[..., :3, :])
    return np.concatenate([back, -similarity[..., 3:, :] @ back], -2)


def starts_between(fixed: Surface, moving: Surface, within: float) -> np.ndarray:
    """(k, 4, 3) similarities worth refining: none unless the hulls can agree `within` so much.

    Eight join the principal frames, and one of those fits most exact copies at once. The others
    join the hulls, and serve disturbed copies and shapes that have no one principal frame.
    """
    matrices = turns(fixed.hull, moving.hull, within)
    by_hulls = np.hstack([matrices, np.zeros((len(matrices), 1, 3))])
    if not len(matrices):
        return by_hulls
    by_frames = inverse(moving.principal) @ _SIGNS @ fixed.principal[:3]
    by_frames[:, 3] += fixed.principal[3]
    return np.concatenate([by_frames, by_hulls])


def refined(fixed: Surface, moving: Surface, similarity: np.ndarray, far: float) -> np.ndarray:
    """Iterated closest points, both ways: Gauss-Newton steps on the distances below `far`.

    Large distances weigh little, so that a local difference does not spread over the rest.
    """
    from scipy.spatial.transform import Rotation

    ours, theirs = fixed.some(_FITTED), moving.some(_FITTED)
    for _ in range(_STEPS):
        there = moved(theirs, similarity)
        out, outwards = fixed.tree.gaps(there, far)
        back, backwards = moving.tree.gaps(moved(ours, inverse(similarity)), far)
        points, gaps = np.concatenate([there, ours]), np.concatenate([out, back])
        directions = np.concatenate([outwards, -backwards @ similarity[:3]])
        # How each gap grows with a small turn, a shift and a growth of the moving surface.
        slopes = np.hstack(
            [np.cross(points, directions), directions, (points * directions).sum(1, keepdims=True)]
        )
        weighted = slopes.T / (1 + (gaps / (3 * gaps.mean() + 1e-12)) ** 2)
        normal = weighted @ slopes
        damping = 1e-5 * normal.trace() + 1e-12  # A round surface can slide along itself.
        step = -np.linalg.solve(normal + damping * np.eye(7), weighted @ gaps)
        similarity = similarity @ (np.exp(step[6]) * Rotation.from_rotvec(step[:3]).as_matrix().T)
        similarity[3] += step[3:6]
        if np.abs(slopes @ step).mean() < 0.05 * gaps.mean() + 1e-7:
            break
    return similarity

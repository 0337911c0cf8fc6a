"""Guess how a shape stands. The model knows upright things best, and files often lie on a side."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from shapefilter.mesh import Mesh
from shapefilter.mesh.sample import sample_surface
from shapefilter.mesh.up import up_vector

_STRIDE = 4  # among the surface's samples
_OWN_AXES = 0.06  # the head start of the file's axes as a frame
_GIVEN_UP = 0.25  # that of the given up axis; twice as much if the file's axes are the frame
_USUAL_Y = 0.5  # that of Y over Z, in a format where it is the usual axis
_BASE_HEIGHT = 0.04  # of the whole height
_CELLS = 10


class Stance(NamedTuple):
    """The `mesh` has Y up, and is longer along X than along Z."""

    mesh: Mesh
    as_given: bool  # whether it stands as the up axis says
    flat: bool  # whether it is thinner along Y than along Z


def stance(mesh: Mesh, up: str) -> Stance:
    """Up is where the base is wide but not solid, and is not across a plane of symmetry."""
    samples = sample_surface(mesh)
    given_up = up_vector(up) @ samples.frame.axes
    points, normals = samples.points[::_STRIDE].astype(float), samples.normals[::_STRIDE]
    weights = samples.weights[::_STRIDE] / samples.weights[::_STRIDE].sum()
    frames = samples.frame.axes.T, np.eye(3), np.linalg.eigh((normals.T * weights) @ normals)[1]
    symmetries = [_symmetries(points @ axes, weights) for axes in frames]
    fits = [weights @ ((normals @ axes) ** 4).sum(1) for axes in frames]  # of the walls to the axes
    best = int(np.argmax(fits + 2 * np.max(symmetries, axis=1) + [_OWN_AXES, 0, 0]))
    axes, placed = frames[best], points @ frames[best]
    extents = np.ptp(placed, axis=0)

    def merit(axis: int, sign: int) -> float:
        given = (sign * axes[:, axis] @ given_up > 0.9) * _GIVEN_UP * (1 + (best == 0))
        return _footing(placed, weights, axis, sign) - 2 * symmetries[best][axis] + given

    axis, sign = max(((a, s) for a in range(3) for s in (1, -1)), key=lambda way: merit(*way))
    longer, shorter = (other for other in np.argsort(-extents) if other != axis)
    x, y = axes[:, longer], sign * axes[:, axis]
    vertices = samples.frame.apply(mesh.vertices) @ np.array([x, y, np.cross(x, y)]).T
    return Stance(Mesh(vertices, mesh.faces), y @ given_up > 0.98, extents[axis] < extents[shorter])


def guess_up(mesh: Mesh, usually_y: bool) -> str:
    """Y or Z, by the same signs."""
    samples = sample_surface(mesh)
    placed = samples.points[::_STRIDE] @ samples.frame.axes.T
    weights = samples.weights[::_STRIDE] / samples.weights[::_STRIDE].sum()
    symmetries = _symmetries(placed, weights)
    y, z = (_footing(placed, weights, axis, 1) - 2 * symmetries[axis] for axis in (1, 2))
    return "z" if z - y > _USUAL_Y * usually_y else "y"


def _footing(placed: np.ndarray, weights: np.ndarray, axis: int, sign: int) -> float:
    """How well the points (n, 3) stand with one end of an axis up."""
    plan, heights = np.delete(placed, axis, 1), sign * placed[:, axis]
    low = heights < heights.min() + _BASE_HEIGHT * np.ptp(heights) + 0.005
    return np.sqrt(_area(plan[low]) / (_area(plan[::_STRIDE]) + 1e-9)) - 0.3 * weights[low].sum()


def _symmetries(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3,) how well the shape meets its mirror image along each axis, from 0 to 1."""
    centred = points - (points.max(0) + points.min(0)) / 2
    boxed = centred / (centred.max(0) + 0.05)
    grid = np.sqrt(np.histogramdd(boxed, _CELLS, [(-1, 1)] * 3, weights=weights)[0])
    return np.array([np.vdot(grid, np.flip(grid, axis)) for axis in range(3)])


def _area(points: np.ndarray) -> float:
    """Of the convex hull of (n, 2) points."""
    with suppress(QhullError):  # They may lie on a line.
        return ConvexHull(points).volume
    return 0.0

"""Measure a shape's build: its limbs, some points, and how far it is from a mirror image."""

import numpy as np
from scipy.spatial import KDTree

from shapefilter.defects.findings import Build
from shapefilter.jit import compiled
from shapefilter.mesh import Mesh
from shapefilter.mesh.sample import Samples
from shapefilter.mesh.sets import root, singletons
from shapefilter.reeb import FUNCTIONS
from shapefilter.reeb.graphs import analyse
from shapefilter.reeb.intrinsic import farthest_points

_FUNCTIONS = ("radius", "axis", "axis_distance", "geodesic")  # They peak at the ends of limbs.
_LIMBS, _POINTS = 12, 256
_OUTSIDE = 0.1  # of the directions, from which a point is seen
_MIRRORED, _FITTED, _ROUNDS = 1000, 150, 6
_MATCHED = 0.75  # of the points, which place a mirror


def build_of(mesh: Mesh, up: str) -> Build:
    """Of an object without its floor and specks."""
    shape = analyse(mesh, up)
    samples, limbs = shape.surface.samples, np.zeros((len(_FUNCTIONS), _LIMBS))
    for row, name in zip(limbs, _FUNCTIONS, strict=True):
        values = shape.functions[FUNCTIONS.index(name)].astype(float)
        longest = np.sort(branch_lengths(values, shape.surface.edges))[: -_LIMBS - 1 : -1]
        row[: len(longest)] = longest / max(values.max(), 1e-9)
    outside = samples.points[samples.exposure >= min(_OUTSIDE, np.median(samples.exposure))]
    spread = outside[farthest_points(np.ascontiguousarray(outside.T), _POINTS)[0]]
    frame = np.vstack([samples.frame.axes.T * samples.frame.scale, samples.frame.centre])
    return Build(limbs.round(3), spread.astype(float).round(3), _asymmetry(samples, outside), frame)


def branch_lengths(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(n,) for each peak of a function on a graph, the drop to where it joins a higher one.

    These are the lengths of the Reeb graph's upward branches, unrounded by its bands.
    """
    lengths = _drops(values, edges[np.argsort(-values[edges].min(1))])
    lengths[values.argmax()] = np.ptp(values)
    return lengths


@compiled
def _drops(values: np.ndarray, falling_edges: np.ndarray) -> np.ndarray:
    parent, drops = singletons(len(values)), np.zeros(len(values))  # A set's root is its peak.
    for edge in range(len(falling_edges)):
        a, b = falling_edges[edge, 0], falling_edges[edge, 1]
        high, low = root(parent, a), root(parent, b)
        if values[high] < values[low] or (values[high] == values[low] and high > low):
            high, low = low, high
        if high != low:
            parent[low], drops[low] = high, values[low] - min(values[a], values[b])
    return drops


def _asymmetry(samples: Samples, outside: np.ndarray) -> float:
    """The RMS distance from the surface of its best mirror image, which includes the sampling's."""
    surface = KDTree(samples.points)
    few, many = (outside[:: 1 + len(outside) // count] for count in (_FITTED, _MIRRORED))
    misfits = []
    for normal in [*samples.frame.axes, *np.eye(3)]:  # the file's axes, and the principal ones
        middle = few.mean(0)
        for _ in range(_ROUNDS):
            gaps, nearest = surface.query(_mirrored(few, middle, normal))
            matched = gaps.argsort()[: int(np.ceil(_MATCHED * len(few)))]
            own, twins = few[matched], samples.points[nearest[matched]]
            middle = (own + twins).mean(0) / 2
            products = (own - middle).T @ (twins - middle)
            normal = np.linalg.eigh(products + products.T)[1][:, 0]
        misfits.append(np.mean(surface.query(_mirrored(many, middle, normal))[0] ** 2))
    return float(np.sqrt(min(misfits)))


def _mirrored(points: np.ndarray, middle: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return points - 2 * np.outer((points - middle) @ normal, normal)

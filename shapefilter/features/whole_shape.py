"""Whole-shape kernels, as features. They are an addition to the paper's dictionary."""

from functools import cache

import numpy as np

from shapefilter.features.pooling import histogram, mean_embedding, mirror_proof
from shapefilter.features.views import view_features
from shapefilter.jit import vectorised
from shapefilter.mesh.sample import POINTS, Samples
from shapefilter.reeb.graphs import Analysis
from shapefilter.reeb.surface import NORMAL_SQUARES, Surface

_STRIDE = 4  # among the samples
_HEAT_TIMES = np.array([0.004, 0.012, 0.035, 0.1, 0.3])


def whole_shape_features(shape: Analysis) -> dict[str, np.ndarray]:
    """One vector for each name in WHOLE_SHAPE_SIZES. Only two see a named up axis."""
    surface = shape.surface
    covariance = (surface.points.T * surface.areas) @ surface.points
    normal_squares = surface.areas @ surface.moments[:, NORMAL_SQUARES]
    facing = np.linalg.eigh(normal_squares[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]])[1]
    samples = surface.samples
    if samples.up is None:
        upright = _box_axes(samples, facing)
    else:
        upright = _upright_axes(covariance, samples.up)
    return {
        **view_features(samples.points, covariance, upright, facing, samples.up is not None),
        "occupancy": mirror_proof(_occupancy(surface, np.eye(3)), (0, 1, 2)),
        "face-on occupancy": mirror_proof(_occupancy(surface, facing[:, ::-1]), (0, 1, 2)),
        "ring harmonics": _ring_harmonics(surface),
        "point pairs": _point_pairs(surface.samples, covariance),
        **_intrinsic_features(shape),
    }


def _upright_axes(covariance: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Columns: up, then the longer and the shorter horizontal axis."""
    level = np.eye(3) - np.outer(up, up)
    axes = np.linalg.eigh(level @ covariance @ level - np.outer(up, up))[1]
    return np.column_stack([up, axes[:, 2], axes[:, 1]])


def _box_axes(samples: Samples, facing: np.ndarray) -> np.ndarray:
    """With no up axis: the shortest, longest and middle axis of the frame that most walls face.

    Unlike a guess at what is up, it is the same however the file was turned.
    """
    normals, weights = samples.normals[::_STRIDE].T, samples.weights[::_STRIDE]
    starts = np.array([samples.frame.axes.T, np.eye(3), facing], np.float32)
    fits = np.square(np.square(starts.swapaxes(1, 2) @ normals)).sum(1) @ weights
    axes = starts[fits.argmax()]
    for _ in range(3):
        along = axes.T @ normals
        left, _, right = np.linalg.svd(normals @ (weights * along * along * along).T + 1e-4 * axes)
        axes = left @ right
    placed = axes.T @ samples.points[::_STRIDE].T
    return axes[:, (placed.max(1) - placed.min(1)).argsort()[[0, 2, 1]]]


def _occupancy(surface: Surface, axes: np.ndarray) -> np.ndarray:
    """How much area faces along each axis, in a grid stretched to the shape's spread."""
    points = surface.points @ axes
    points /= np.sqrt(surface.areas @ points**2) + 0.02
    products = np.vstack([axes**2, 2 * axes[[0, 0, 1]] * axes[[1, 2, 2]]])
    facing = np.maximum(surface.moments[:, NORMAL_SQUARES] @ products, 0)
    bins = [(values, -1.9, 1.9, count) for values, count in zip(points.T, (6, 4, 4), strict=True)]
    return np.sqrt(histogram(bins, facing * surface.areas[:, None]))


def _ring_harmonics(surface: Surface) -> np.ndarray:
    """Angular harmonics on rings around the shortest axis: a turn about it changes nothing."""
    x, y, along = surface.points.T
    radius = np.hypot(x, y)
    turn = (x + 1j * y) / np.maximum(radius, 0.05)
    facing = surface.moments[:, NORMAL_SQUARES][:, 2]
    areas = np.stack([facing, 1 - facing], 1) * surface.areas[:, None]
    waves = np.stack([np.ones_like(turn), turn, turn * turn, (turn * turn) ** 2], 1)
    channels = (areas[:, :, None] * waves[:, None]).reshape(len(turn), -1).view(np.float32)
    sums = histogram([(along, -0.9, 0.9, 8), (radius, 0, 1.6, 4)], channels)
    return mirror_proof(np.sqrt(np.hypot(sums[..., ::2], sums[..., 1::2])), (0,))


@cache
def _partners() -> np.ndarray:
    return np.random.RandomState(0).permutation(POINTS)


def _point_pairs(samples: Samples, covariance: np.ndarray) -> np.ndarray:
    """Distance between two points, against the angles of their normals to each other and to it.

    Thin shapes are first stretched halfway to round, which spreads their distances over the bins.
    """
    variances = covariance.diagonal()
    extent = np.sqrt(np.sqrt(variances) + 0.02)
    extent *= np.sqrt((variances / extent**2).sum())
    lengths, cosines = _pair_geometry(samples.points, samples.normals, extent, _partners())
    between, least, most = np.arcsin(cosines) / np.float32(np.pi / 2)
    weights = samples.weights * samples.weights.take(_partners())
    bins = [(lengths, 0, 3.2, 6), (between, 0, 1, 6), (most, 0, 1, 4)]
    steep = least * weights
    return np.sqrt(histogram(bins, np.stack([steep, weights - steep], 1))).ravel()


@vectorised
def _pair_geometry(
    points: np.ndarray, normals: np.ndarray, extent: np.ndarray, partners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Distances (n,), and the cosines (3, n): between the normals, then the lesser and greater."""
    lengths, cosines = np.empty(len(points), np.float32), np.empty((3, len(points)), np.float32)
    for i, j in enumerate(partners):
        squared = own = other = between = first = second = 0.0
        for axis in range(3):
            step = (points[i, axis] - points[j, axis]) / extent[axis]
            a, b = normals[i, axis] * extent[axis], normals[j, axis] * extent[axis]
            squared, own, other = squared + step * step, own + a * a, other + b * b
            between, first, second = between + a * b, first + a * step, second + b * step
        lengths[i] = np.sqrt(squared) + 1e-6
        own, other = 1 / np.sqrt(own), 1 / np.sqrt(other)
        first, second = abs(first) * own / lengths[i], abs(second) * other / lengths[i]
        cosines[0, i] = min(abs(between) * own * other, 1)
        cosines[1, i], cosines[2, i] = min(first, second, 1), min(max(first, second), 1)
    return lengths, cosines


def _intrinsic_features(shape: Analysis) -> dict[str, np.ndarray]:
    """Features that survive bending, from the probes' geodesic distances and heat signatures."""
    intrinsic = shape.intrinsic
    areas = np.bincount(intrinsic.probe_of, shape.surface.areas, len(intrinsic.probes))
    distances = intrinsic.distances[intrinsic.probes]
    remoteness = distances @ intrinsic.landmark_areas
    size = areas @ remoteness
    remoteness = remoteness / size
    bins = [
        (distances.ravel() / size, 0, 2.6, 10),
        (np.repeat(remoteness, distances.shape[1]), 0.75, 1.6, 4),
        (np.tile(remoteness[: distances.shape[1]], len(distances)), 0.75, 1.6, 4),
    ]
    pairs = histogram(bins, np.outer(areas, intrinsic.landmark_areas).reshape(-1, 1))

    eigenvalues = intrinsic.eigenvalues
    spectrum = np.log(eigenvalues * size**2) / np.sqrt(np.arange(len(eigenvalues)) + 4)
    decay = np.exp(-np.outer(eigenvalues * shape.surface.area, _HEAT_TIMES))
    heat = np.log1p(intrinsic.eigenfunctions[intrinsic.probes] ** 2 @ decay)
    around = shape.neighbourhoods[:, :2].reshape(len(areas), -1)
    return {
        "geodesic pairs": np.sqrt(pairs).ravel(),
        "spectrum": mean_embedding(1.5 * spectrum[None], np.ones(1), 64),
        "heat": mean_embedding(2.5 * heat, areas, 64),
        "local shape": mean_embedding(np.c_[0.25 * around, heat, 3 * remoteness], areas, 192),
    }

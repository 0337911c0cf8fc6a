"""What the surface looks like around each probe: thin or bulky, flat, round or edged."""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.reeb.intrinsic import Intrinsic
from shapefilter.reeb.surface import EXPOSURE, NORMAL_SQUARES, POSITION, POSITION_SQUARES, Surface

RADII = (0.057, 0.113, 0.226)  # times the square root of the area, which bending leaves unchanged
_TYPICAL_SPREAD = np.array([0.09, 0.09, 0.15, 0.12, 0.11, 0.5, 0.13], np.float32)


def neighbourhoods(surface: Surface, intrinsic: Intrinsic) -> np.ndarray:
    """(probes, radii, 7) values that no rotation changes, each of about unit spread.

    They are the two smaller spreads of the points, the two smaller spreads of the unsigned
    normals, the probe's offset from the points' mean, their log area, and their exposure.
    """
    centres = surface.points[intrinsic.probes]
    ones = np.ones((len(surface.points), 1), np.float32)
    left = np.hstack(
        [-2 * centres, (centres**2).sum(1, keepdims=True), np.ones_like(centres[:, :1])]
    )
    right = np.hstack([surface.points, ones, (surface.points**2).sum(1, keepdims=True)])
    squared = left @ right.T
    weighted = np.hstack([surface.moments, ones]) * surface.areas[:, None]
    values = np.empty((len(centres), len(RADII), 7), np.float32)
    window = np.empty_like(squared)
    radii = [radius * max(float(surface.area), 0.1) ** 0.5 for radius in RADII]
    for index, radius in enumerate(radii):
        np.maximum(np.subtract(radius**2, squared, out=window), 0, out=window)
        sums = window @ weighted / radius**2
        area = np.maximum(sums[:, -1:], 1e-9)
        means = sums[:, :-1] / area
        values[:, index, 0:2] = spreads(covariances(means))[:, 1:] / radius
        values[:, index, 2:4] = spreads(np.ascontiguousarray(means[:, NORMAL_SQUARES]))[:, 1:]
        values[:, index, 4] = np.linalg.norm(means[:, POSITION] - centres, axis=1) / radius
        values[:, index, 5] = np.log(area[:, 0] * surface.area / radius**2 + 0.05)
        values[:, index, 6] = means[:, EXPOSURE]
    return values / _TYPICAL_SPREAD


def covariances(moments: np.ndarray) -> np.ndarray:
    """(n, 6) covariances of position, from rows laid out as `Surface.moments`."""
    means = moments[:, POSITION]
    products = means[:, [0, 1, 2, 0, 0, 1]] * means[:, [0, 1, 2, 1, 2, 2]]
    return np.ascontiguousarray(moments[:, POSITION_SQUARES] - products)


@compiled
def spreads(matrices: np.ndarray) -> np.ndarray:
    """Square roots of the eigenvalues, largest first, of symmetric 3 x 3 matrices (n, 6)."""
    result = np.empty((len(matrices), 3), np.float32)
    for i in range(len(matrices)):
        mean = (np.float64(matrices[i, 0]) + matrices[i, 1] + matrices[i, 2]) / 3
        xx, yy, zz = matrices[i, 0] - mean, matrices[i, 1] - mean, matrices[i, 2] - mean
        xy, xz, yz = matrices[i, 3], matrices[i, 4], matrices[i, 5]
        size = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
        volume = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
        angle = np.arccos(min(max(volume / (2 * size**3 + 1e-60), -1.0), 1.0)) / 3
        for k in range(3):
            result[i, k] = np.sqrt(max(mean + 2 * size * np.cos(angle - 2 * np.pi * k / 3), 0.0))
    return result

"""Rough and terraced surfaces, from the angles between small faces."""

import numpy as np

from shapefilter.defects.fabric import FINE, Fabric

_STEEPEST = 1.0  # radians, as are the next two; a sharper crease counts as this
_FLAT, _STEP = 0.03, 0.5


def texture(fabric: Fabric) -> tuple[float, float]:
    """The roughness and the terracing: angles in radians, as means over the visible surface.

    A corner or a curve bends one way. Noise and steps bend both ways within a few faces, so the
    roughness is the lesser of the two. It is terracing as far as every bend is a sharp step.
    """
    own, other = fabric.edges[1].T
    fine = np.maximum(fabric.longest[own // 3], fabric.longest[other // 3]) < FINE
    own, other = own[fine], other[fine]
    if not len(own):
        return 0.0, 0.0
    (start, end), lengths = fabric.sides[own].T, fabric.lengths[own]
    first, second = fabric.area_vectors[own // 3], fabric.area_vectors[other // 3]
    second[fabric.sides[other, 0] == start] *= -1  # It is wound the other way.
    sines = np.einsum("ij,ij->i", np.cross(first, second), fabric.steps[own]) / lengths
    angles = np.arctan2(sines, np.einsum("ij,ij->i", first, second)).clip(-_STEEPEST, _STEEPEST)
    count = len(fabric.vertices)

    def around(at_start: np.ndarray, at_end: np.ndarray) -> np.ndarray:
        return np.bincount(start, at_start, count) + np.bincount(end, at_end, count)

    reach = np.bincount(fabric.sides.ravel(), fabric.lengths.repeat(2), count) / 2
    ring = np.bincount(np.r_[start, end], minlength=count) + 1

    def nearby(bends: np.ndarray) -> np.ndarray:
        mean = around(bends * lengths, bends * lengths) / reach
        return (mean + around(mean[end], mean[start])) / ring

    both_ways = np.minimum(nearby(angles.clip(min=0)), nearby((-angles).clip(min=0)))
    roughness = float(fabric.shares @ both_ways[fabric.faces].mean(1))
    bent, steps = (lengths @ (np.abs(angles) > least) for least in (_FLAT, _STEP))
    return roughness, roughness * (steps / bent) ** 4 if bent and fabric.is_even else 0.0

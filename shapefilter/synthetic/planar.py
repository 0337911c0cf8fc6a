"""Random target classes in the plane, for one-class experiments."""

from dataclasses import dataclass

import numpy as np

EXTENT = 3.0
"""Every class lies inside the square [-EXTENT, EXTENT]^2."""


@dataclass(frozen=True)
class PlanarClass:
    """A union of ellipses. Ellipse a is the unit disc mapped by u -> centres[a] + u @ axes[a]."""

    centres: np.ndarray  # (areas, 2)
    axes: np.ndarray  # (areas, 2, 2)

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which of `points` (n, 2) belong to the class."""
        in_disc = (points - self.centres[:, None]) @ np.linalg.inv(self.axes)
        return (np.square(in_disc).sum(axis=2) <= 1.0).any(axis=0)

    def sample(self, count: int, rng: np.random.Generator, *, inside: bool = True) -> np.ndarray:
        """Points (count, 2) drawn evenly from the class, or from the rest of the square."""
        found = np.empty((0, 2))
        while len(found) < count:
            points = rng.uniform(-EXTENT, EXTENT, (8 * count, 2))
            found = np.concatenate([found, points[self.contains(points) == inside]])
        return found[:count]


def random_planar_class(rng: np.random.Generator, areas: int | None = None) -> PlanarClass:
    """A class of `areas` ellipses, by default one to three. They may overlap."""
    if areas is None:
        areas = int(rng.integers(1, 4))
    angles = rng.uniform(0.0, np.pi, areas)
    cos, sin = np.cos(angles), np.sin(angles)
    rotations = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    radii = rng.uniform([0.6, 0.3], [1.2, 0.7], (areas, 2))
    return PlanarClass(rng.uniform(-1.8, 1.8, (areas, 2)), radii[:, :, None] * rotations)

"""A shape's convex hull in a few numbers, and the turns that lay one hull on another.

All comes from the support function h(u), which says how far the shape reaches in the direction u.
No value of it changes by more than the surface moves. Means by area lack that property: jitter
multiplies the area of finely meshed parts, and so shifts the centroid and the principal axes.
"""

from dataclasses import dataclass

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.mesh.sample import Frame

_SPINS = 180  # steps of a full turn
_LATITUDES = np.arcsin(np.linspace(-0.8, 0.8, 5))
_DISTINCT = 0.006  # an axis is trusted if its half-width differs so much from the others'
_TIPS = 24
_MOST_TURNS = 1024  # a ball fits in every way
_DEGREES = 8


def _directions(count: int) -> np.ndarray:
    """(2 count, 3) a Fibonacci lattice on half of the sphere, and then the opposite points."""
    height, angle = (np.arange(count) + 0.5) / count, np.pi * (1 + 5**0.5) * np.arange(count)
    across = np.sqrt(1 - height**2)
    half = np.column_stack([across * np.cos(angle), across * np.sin(angle), height])
    return np.r_[half, -half]


def _rings() -> np.ndarray:
    """(latitudes, spins, 3) directions around the Z axis."""
    latitude, angle = np.meshgrid(_LATITUDES, 2 * np.pi * np.arange(_SPINS) / _SPINS, indexing="ij")
    across = np.cos(latitude)
    return np.stack([across * np.cos(angle), across * np.sin(angle), np.sin(latitude)], -1)


def _harmonics(directions: np.ndarray) -> np.ndarray:
    """Orthonormal rows: 2l + 1 spherical harmonics for each degree l below `_DEGREES`, in turn."""
    powers = [
        (a, degree - a - c, c)
        for degree in range(_DEGREES)
        for c in (0, 1)
        for a in range(degree - c + 1)
    ]
    return np.linalg.qr((directions[:, None] ** powers).prod(2))[0].T


_DIRECTIONS, _RINGS = _directions(192), _rings()
_HARMONICS = _harmonics(_DIRECTIONS)
_FIT = np.linalg.pinv(_DIRECTIONS)
_QUADRATIC_FIT = np.linalg.pinv(np.einsum("ni,nj->nij", _DIRECTIONS, _DIRECTIONS).reshape(-1, 9))
_FLIPS = np.array([np.diag([1.0, y, z]) for y in (1, -1) for z in (1, -1)])


@dataclass(frozen=True)
class Hull:
    """Lengths are shares of the diameter."""

    frame: Frame  # to the Steiner point, a unit diameter and the axes of h's quadratic part
    corners: np.ndarray  # (n, 3) float32 extreme points, in that frame
    widths: np.ndarray  # (3,) the half-widths of the quadratic part, largest first
    profile: np.ndarray  # sizes of h's harmonics; two differ by no more than h does under any turn


def hull_of(points: np.ndarray) -> Hull:
    """Of (n, 3) points at any place and of any size."""
    origin = points[0]
    unit = float(np.abs(points - origin).max())
    single = ((points - origin) / unit).astype(np.float32)
    reach = np.einsum("ij,ij->i", single[_extremes(single, _DIRECTIONS)], _DIRECTIONS)
    centre = _FIT @ reach
    reach -= _DIRECTIONS @ centre
    widths, axes = np.linalg.eigh((_QUADRATIC_FIT @ reach).reshape(3, 3))
    widths, axes = widths[::-1], axes[:, ::-1]
    # Directions crowd towards the thin axes, or a rod would have corners only at its ends.
    stretched = _DIRECTIONS / (widths.clip(0) + 0.05 * widths[0]) @ axes.T
    extremes = _extremes(single, stretched)
    corners = single[np.unique(extremes)] - centre
    diameter = np.linalg.norm(np.subtract(*np.split(single[extremes], 2)), axis=1).max()
    frame = Frame(origin + unit * centre, unit * float(diameter), axes)
    powers = np.add.reduceat((_HARMONICS @ reach) ** 2, np.arange(_DEGREES) ** 2) / len(reach)
    # The quadratic part's mean square is 2/15 of the sum of its centred half-widths' squares.
    profile = np.r_[np.sqrt(2 / 15) * (widths - widths.mean()), np.sqrt(powers[3:])] / diameter
    corners = np.ascontiguousarray(corners @ axes / diameter, np.float32)
    return Hull(frame, corners, widths / diameter, profile.astype(np.float32))


def turns(fixed: Hull, moving: Hull, within: float) -> np.ndarray:
    """(k, 3, 3) rotations and reflections after which the two h agree to an RMS of `within`.

    They act on rows, from the right. Each lays an axis of `moving` on one of `fixed`, and all
    spins about that axis are tried at once, as a circular correlation.
    """
    steps = -np.diff(fixed.widths + moving.widths) / 2
    axis = np.eye(3)[0 if steps[0] > steps[1] else 2]
    found = [_spins(fixed, axis, moving, axis, within)]
    if steps.max() < _DISTINCT:  # A cube has no axis, but its farthest corner must meet a corner.
        tip = _tips(fixed)[0]
        found += [_spins(fixed, tip, moving, other, within) for other in _tips(moving)]
    matrices, squares = map(np.concatenate, zip(*found, strict=True))
    return matrices[np.sort(np.argsort(squares)[:_MOST_TURNS])]


def _tips(hull: Hull) -> np.ndarray:
    """(k, 3) the directions of the farthest corners, of which no two nearly coincide."""
    radii = np.linalg.norm(hull.corners, axis=1)
    far = np.argsort(-radii)[: (radii > 0.96 * radii.max()).sum()]
    tips = hull.corners[far] / radii[far, None]
    return tips[~np.tril(tips @ tips.T > 0.995, -1).any(1)][:_TIPS].astype(np.float64)


def _spins(
    fixed: Hull, axis: np.ndarray, moving: Hull, other: np.ndarray, within: float
) -> tuple[np.ndarray, np.ndarray]:
    """The turns that lay `other` on `axis`, either way round, and their mean squared misfits."""
    own, theirs = _basis(axis), _basis(other)
    target, rings = _support(fixed, own), _support(moving, theirs)
    mirrored = np.roll(rings[:, ::-1], 1, 1)
    flipped = np.stack([rings, rings[::-1], mirrored, mirrored[::-1]])  # as `_FLIPS` do
    products = np.fft.irfft((np.fft.rfft(target) * np.fft.rfft(flipped).conj()).sum(1))
    squares = ((target**2).sum() + (rings**2).sum() - 2 * products) / target.size
    flips, steps = np.nonzero(squares < within**2)
    cos, sin = np.cos(2 * np.pi * steps / _SPINS), np.sin(2 * np.pi * steps / _SPINS)
    zero = 0 * cos
    spins = np.stack([cos, sin, zero, -sin, cos, zero, zero, zero, zero + 1], 1).reshape(-1, 3, 3)
    return theirs.T @ _FLIPS[flips] @ spins @ own, squares[flips, steps]


def _basis(axis: np.ndarray) -> np.ndarray:
    """Orthonormal rows, of which the last is the unit `axis` or its opposite."""
    return np.linalg.svd(axis[None])[2][::-1]


def _support(hull: Hull, basis: np.ndarray) -> np.ndarray:
    """(latitudes, spins) h less its mean, since jitter swells a hull on all sides."""
    directions = (_RINGS.reshape(-1, 3) @ basis).astype(np.float32)
    reach = (hull.corners @ directions.T).max(0).reshape(-1, _SPINS).astype(np.float64)
    return reach - reach.mean()


def _extremes(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """For each direction, which of the float32 points lies farthest along it."""
    reach = np.full(len(directions), -1e30, np.float32)
    which = np.zeros(len(directions), np.int32)
    _farthest(points, np.ascontiguousarray(directions.T, np.float32), reach, which)
    return which


@vectorised
def _farthest(
    points: np.ndarray, columns: np.ndarray, reach: np.ndarray, which: np.ndarray
) -> None:
    for i in range(len(points)):
        x, y, z, number = points[i, 0], points[i, 1], points[i, 2], np.int32(i)
        for k in range(len(reach)):
            along = x * columns[0, k] + y * columns[1, k] + z * columns[2, k]
            which[k] = number if along > reach[k] else which[k]
            reach[k] = max(along, reach[k])

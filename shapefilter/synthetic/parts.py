"""The few parts that all generated shapes are assembled from. Y is up and shapes face +Z."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

X, Y, Z = np.eye(3)
ORIGIN = np.zeros(3)
Range = tuple[float, float]
Path = Sequence[Any] | np.ndarray
Item = TypeVar("Item")


def rotation(pitch: float = 0, yaw: float = 0, roll: float = 0) -> np.ndarray:
    """The (3, 3) matrix that turns about Z (roll), then X (pitch), then Y (yaw), in degrees."""
    angles = np.radians([pitch, yaw, roll])
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    return about_y @ about_x @ about_z


def spokes(count: int, phase: float = 0.5) -> np.ndarray:
    """(count, 3) evenly spread horizontal unit vectors, starting `phase` steps from +Z."""
    angles = (np.arange(count) + phase) * 2 * np.pi / count
    return np.stack([np.sin(angles), np.zeros(count), np.cos(angles)], axis=1)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., 3) vectors to length one."""
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


class Sketch:
    """A shape under construction: random choices, and the closed parts added so far.

    The choices depend on `seed` alone. `detail` scales how finely curved parts are cut.
    """

    def __init__(self, seed: Sequence[int] | int, detail: float = 1.0) -> None:
        self.rng = np.random.default_rng(seed)
        self.detail = detail
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []

    def real(self, low: float, high: float) -> float:
        """A uniform number."""
        return low + (high - low) * self.rng.random()

    def count(self, low: int, high: int) -> int:
        """A uniform integer, both ends included."""
        return int(self.real(low, high + 1))

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        return self.rng.random() < probability

    def pick(self, *options: Item) -> Item:
        """One of the options."""
        return options[self.count(0, len(options) - 1)]

    def noise(self, scale: float) -> np.ndarray:
        """A (3,) Gaussian offset."""
        return self.rng.normal(0, scale, 3)

    @contextmanager
    def placed(self, at: ArrayLike = ORIGIN, *turns: np.ndarray) -> Iterator[None]:
        """Transform the block's parts by a (3, 3) matrix, then move them to `at`.

        Several matrices make one copy each.
        """
        start = len(self._parts)
        yield
        if len(self._parts) > start:
            vertices, faces = _join(self._parts[start:])
            self._parts[start:] = [
                (vertices @ turn.T + at, faces if np.linalg.det(turn) > 0 else faces[:, ::-1])
                for turn in turns or [np.eye(3)]
            ]

    def mirrored(self) -> AbstractContextManager[None]:
        """Keep the block's parts, and add their mirror image in x = 0."""
        return self.placed(ORIGIN, np.eye(3), np.diag([-1.0, 1, 1]))

    def radial(self, count: int, at: ArrayLike = ORIGIN) -> AbstractContextManager[None]:
        """Repeat the block's parts `count` times around the vertical through `at`."""
        return self.placed(at, *(rotation(yaw=360 * step / count) for step in range(count)))

    def tube(
        self,
        path: Path,
        radii: ArrayLike,
        *,
        smooth: bool = True,
        squash: ArrayLike = 1.0,
        across: np.ndarray | None = None,
        boxy: float = 0.0,
        sides: int = 0,
    ) -> None:
        """A tube through (n, 3) points, with one radius or one a point.

        The section reaches `radii` towards `across` and `squash` times that at right angles. It
        is round for `boxy` 0 and nears a rectangle at 1. Smooth tubes follow a spline.
        """
        table = np.empty((len(path), 5))
        table[:, :3], table[:, 3], table[:, 4] = np.asarray(path), radii, np.multiply(radii, squash)
        if smooth:
            table = _spline(len(table), self._steps(3, 1) if len(table) < 12 else 1) @ table
        centres, extents = table[:, :3], np.abs(table[:, 3:])
        ends = np.concatenate([centres[:1], centres, centres[-1:]])
        tangents = unit(ends[2:] - ends[:-2])
        if across is None:
            across = (X, Y, Z)[np.abs(tangents).max(axis=0).argmin()]
        first = unit(across - (tangents @ across)[:, None] * tangents)
        second = _cross(first, tangents)
        section = _section(sides or self._steps(10 + 8 * boxy, 5), boxy)
        rings = centres[:, None] + section @ (np.stack([first, second], 1) * extents[..., None])
        bulge = 0.45 * smooth * (1 - boxy) * extents.min(axis=1, keepdims=True) * tangents
        self.skin(rings, centres[0] - bulge[0], centres[-1] + bulge[-1])

    def rod(self, start: ArrayLike, end: ArrayLike, radii: ArrayLike, sides: int = 0) -> None:
        """A straight bar with flat ends: round, or with this many `sides`."""
        self.tube([start, end], radii, smooth=False, sides=sides)

    def blade(self, path: Path, widths: ArrayLike, across: np.ndarray) -> None:
        """A thin wing, fin or leaf whose half-`widths` lie towards `across`."""
        self.tube(path, widths, squash=0.1, across=across, sides=6)

    def lathe(
        self, profile: ArrayLike, at: ArrayLike = ORIGIN, *, smooth: bool = False, sides: int = 0
    ) -> None:
        """A solid of revolution about Y, from (n, 2) radii and heights, bottom first."""
        outline = np.asarray(profile, float)
        if smooth:
            outline = _spline(len(outline), self._steps(3, 1)) @ outline
        centres = outline[:, 1:] * Y + at
        around = _section(sides or self._steps(22, 8), 0.0) @ np.array([X, Z])
        rings = centres[:, None] + np.abs(outline[:, :1, None]) * around
        self.skin(rings, centres[0], centres[-1])

    def ellipsoid(self, centre: ArrayLike, radii: ArrayLike, boxy: float = 0.0) -> None:
        """An ellipsoid for `boxy` 0, swelling through a cushion to nearly a box at 1."""
        self.skin(_globe(self._steps(7 + 2 * boxy, 4), boxy) * radii + centre)

    def box(self, centre: ArrayLike, size: ArrayLike) -> None:
        """An axis-aligned box of 12 triangles."""
        self._parts.append((BOX_CORNERS * size + centre, BOX_FACES))

    def hoop(self, centre: ArrayLike, radius: float, thickness: float) -> None:
        """A level torus."""
        around, section = spokes(self._steps(22, 8)), _section(self._steps(7, 4), 0.0)
        rings = around[:, None] * (radius + thickness * section[:, :1])
        self.sleeve(rings + thickness * section[:, 1:] * Y + centre)

    def sleeve(self, rings: np.ndarray) -> None:
        """Join (n, sides, 3) rings, and the last to the first: a solid with one hole."""
        count, sides, _ = rings.shape
        faces = _grid_faces(count + 1, sides) % (count * sides)
        self._parts.append((rings.reshape(-1, 3), faces))

    def skin(
        self, rings: np.ndarray, first: ArrayLike | None = None, last: ArrayLike | None = None
    ) -> None:
        """Join (n, sides, 3) rings, and close each end at a point (by default its centre)."""
        poles = np.array(
            [
                rings[0].mean(axis=0) if first is None else first,
                rings[-1].mean(axis=0) if last is None else last,
            ]
        )
        vertices = np.concatenate([rings.reshape(-1, 3), poles])
        self._parts.append((vertices, _closed_faces(*rings.shape[:2])))

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 3) vertices and (m, 3) faces of all parts."""
        return _join(self._parts)

    def _steps(self, usual: float, least: int) -> int:
        return max(least, round(usual * self.detail))


Recipe = Callable[[Sketch], None]

BOX_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
BOX_FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def subdivide(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split each triangle in four at its edges' midpoints. The surface stays the same."""
    faces = faces.astype(np.int64)
    following, count = faces[:, [1, 2, 0]], len(vertices)
    keys = np.minimum(faces, following) * count + np.maximum(faces, following)
    edges, inverse = np.unique(keys, return_inverse=True)
    middles = (vertices[edges // count] + vertices[edges % count]) / 2
    corners = np.concatenate([faces, inverse.reshape(-1, 3) + count], axis=1)
    quarters = corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]]
    return np.concatenate([vertices, middles]), quarters.reshape(-1, 3)


def _join(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.cumsum([0, *(len(vertices) for vertices, _ in parts[:-1])])
    faces = [part[1] + offset for part, offset in zip(parts, offsets, strict=True)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(faces)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """np.cross for (n, 3) rows, at a fraction of its cost on a few rows."""
    return np.einsum("ijk,nj,nk->ni", _PERMUTATION_SIGNS, a, b)


_PERMUTATION_SIGNS = np.cross(np.eye(3)[:, None], np.eye(3)[None])


@cache
def _spline(points: int, steps: int) -> np.ndarray:
    """The matrix that resamples `points` rows on a Catmull-Rom spline, `steps` to a span."""
    knots = np.eye(points)
    slopes = np.gradient(knots, axis=0)
    t = (np.arange(steps) / steps)[:, None, None]
    spans = (1 - t) ** 2 * ((1 + 2 * t) * knots[:-1] + t * slopes[:-1])
    spans += t**2 * ((3 - 2 * t) * knots[1:] + (t - 1) * slopes[1:])
    return np.concatenate([spans.swapaxes(0, 1).reshape(-1, points), knots[-1:]])


def _square_off(values: np.ndarray, boxy: float) -> np.ndarray:
    return np.sign(values) * np.abs(values) ** (1 - 0.9 * boxy)


@cache
def _section(sides: int, boxy: float) -> np.ndarray:
    """(sides, 2) points on a unit superellipse."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return _square_off(np.stack([np.cos(angles), np.sin(angles)], axis=1).round(12), boxy)


@cache
def _globe(levels: int, boxy: float) -> np.ndarray:
    """(levels, sides, 3) rings of a unit superellipsoid."""
    latitudes = np.linspace(-1.42, 1.42, levels)[:, None, None]
    around = _section(4 * ((levels + 1) // 2), boxy) @ np.array([X, Z])
    return _square_off(np.cos(latitudes), boxy) * around + _square_off(np.sin(latitudes), boxy) * Y


def _grid_faces(rings: int, sides: int) -> np.ndarray:
    here = np.arange((rings - 1) * sides).reshape(-1, sides)
    ahead = np.roll(here, -1, axis=1)
    return np.stack([here, here + sides, ahead, ahead, here + sides, ahead + sides], -1).reshape(
        -1, 3
    )


@cache
def _closed_faces(rings: int, sides: int) -> np.ndarray:
    here = np.arange(sides)
    ahead, pole, top = np.roll(here, -1), np.full(sides, rings * sides), (rings - 1) * sides
    caps = [np.stack([pole, here, ahead], 1), np.stack([pole + 1, ahead + top, here + top], 1)]
    return np.concatenate([_grid_faces(rings, sides), *caps])

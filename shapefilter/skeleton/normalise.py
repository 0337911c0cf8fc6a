"""Remove what does not tell actions apart: gaps, place, size, the order of people, the view."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.skeleton.readers import as_sequence
from shapefilter.skeleton.symmetry import find_pairs

_DEPTH_AXIS = {"y": 2, "z": 1}
_SAMPLED_SEQUENCES, _SAMPLED_FRAMES = 100, 4


class Normalise(TransformerMixin, BaseEstimator):
    """Sequences -> sequences of one shape, centred, of unit body size, people from left to right.

    turn: rotate about the vertical so that x runs from the first person to the second or, for one
        person, from the right side of the body to the left. Pipeline files try both for "auto";
        used directly, "auto" does not turn.
    up: the vertical axis. x is taken to be horizontal.
    pairs: (left, right) joint positions, from zero. Turning one person needs them. If there are
        none, `fit` looks for them in the poses. `pairs_` holds those in use.
    """

    def __init__(
        self,
        *,
        turn: bool | Literal["auto"] = "auto",
        up: Literal["y", "z"] = "y",
        pairs: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.turn = turn
        self.up = up
        self.pairs = pairs

    def fit(self, X: Iterable[np.ndarray], y: object = None) -> Self:
        """Note the number of joints, the largest number of people, and the left and right."""
        if self.up not in _DEPTH_AXIS:
            raise unknown_choice("up axis", self.up, _DEPTH_AXIS)
        X = list(X)
        shapes = [as_sequence(points, f"sequence {n}").shape for n, points in enumerate(X, 1)]
        if not shapes:
            raise ShapefilterError("There are no sequences to learn from.")
        self.people_, self.joints_ = max(shape[1] for shape in shapes), shapes[0][2]
        paired = [joint for pair in self.pairs for joint in pair]
        if len(set(paired)) < len(paired) or not set(paired) <= set(range(self.joints_)):
            raise ShapefilterError(
                f"pairs must name distinct joints from 0 to {self.joints_ - 1}, not {self.pairs}"
            )
        self.pairs_ = self.pairs if len(self.pairs) else find_pairs(self._poses(X))
        return self

    def _poses(self, X: Sequence[np.ndarray]) -> np.ndarray:
        """(poses, joints, 3): a few frames of each person, from a sample of the sequences."""
        poses = []
        for row in np.random.default_rng(0).permutation(len(X))[:_SAMPLED_SEQUENCES]:
            points = self._standard(X[row], f"sequence {row + 1}")
            frames = np.linspace(0, len(points) - 1, _SAMPLED_FRAMES).astype(int)
            poses.append(points[frames].reshape(-1, self.joints_, 3))
        return np.concatenate(poses)

    def transform(self, X: Iterable[np.ndarray]) -> list[np.ndarray]:
        """Each sequence as (frames, people_, joints_, 3). An absent person is all zeros."""
        return [self.apply(points, f"sequence {n}") for n, points in enumerate(X, 1)]

    def apply(self, points: np.ndarray, name: object) -> np.ndarray:
        """Normalise one sequence. `name` is for messages."""
        points = self._standard(points, name)
        if self.turn is True:
            points = self._turned(points)
        return np.pad(points, [(0, 0), (0, self.people_ - points.shape[1]), (0, 0), (0, 0)])

    def _standard(self, points: np.ndarray, name: object) -> np.ndarray:
        points = as_sequence(points, name)
        if points.shape[2] != self.joints_:
            raise ShapefilterError(f"{name}: {points.shape[2]} joints, not {self.joints_}")
        points = fill_gaps(points)
        movement = points.std(0).sum((1, 2))
        points = points[:, np.argsort(-movement, kind="stable")[: self.people_]]
        points = points - points.mean((0, 1, 2))
        radii = np.sqrt(points.var(2).sum(2))
        points /= np.median(radii) or 1
        return points[:, np.argsort(points[..., 0].mean((0, 2)), kind="stable")]

    def _turned(self, points: np.ndarray) -> np.ndarray:
        if points.shape[1] > 1:
            line = (points[:, 1] - points[:, 0]).mean((0, 1))
        elif len(self.pairs_):
            left, right = np.transpose(self.pairs_)
            line = (points[:, 0, left] - points[:, 0, right]).mean((0, 1))
        else:
            return points
        plane = [0, _DEPTH_AXIS[self.up]]
        angle = np.arctan2(line[plane[1]], line[0])
        rotation = np.eye(3)
        rotation[np.ix_(plane, plane)] = [
            [np.cos(angle), -np.sin(angle)],
            [np.sin(angle), np.cos(angle)],
        ]
        return points @ rotation


def fill_gaps(points: np.ndarray) -> np.ndarray:
    """Interpolate untracked joints in time, and drop people and end frames that are never tracked.

    Trackers and padding mark a lost joint by NaN or by (0, 0, 0). A joint that is never tracked
    joins its body's mean, unless it is zero inside the body: that is the root of root-centred data.
    """
    zero = np.count_nonzero(points, axis=3) == 0
    lost = np.isnan(points).any(3) | zero
    if not lost.any():
        return points
    frames, people = np.flatnonzero(~lost.all((1, 2))), ~lost.all((0, 2))
    kept = slice(frames[0], frames[-1] + 1)
    points, lost, zero = points[kept, people], lost[kept, people], zero[kept, people]
    time = np.arange(len(points))
    never = lost.all(0)
    for person, joint in np.argwhere(lost.any(0) & ~never):
        seen = ~lost[:, person, joint]
        for track in points[:, person, joint].T:
            track[:] = np.interp(time, time[seen], track[seen])
    for person, joint in np.argwhere(never):
        body = points[:, person, ~never[person]]
        centre = body.mean(1)
        inside = np.linalg.norm(centre, axis=1).mean() <= np.ptp(body, axis=1).max()
        points[:, person, joint] = 0 if inside and zero[:, person, joint].any() else centre
    return points


def mirrored(points: np.ndarray, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """The sequence as seen in a mirror: x is reversed, and left and right joints change places."""
    order = np.arange(points.shape[-2])
    for left, right in pairs:
        order[[left, right]] = right, left
    return points[..., order, :] * [-1, 1, 1]

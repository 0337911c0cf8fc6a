"""Shapes that the built-in background knows nothing of: branching frames of square bars."""

from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

from shapefilter.collection.describing import Describer
from shapefilter.ranking.query import Query
from shapefilter.ranking.stages import Stages

BAR = trimesh.creation.box((0.14, 0.14, 1))


def frame(kind, seed, wobble):
    """A kind is a tree of nine bars. Each of its shapes moves the joints."""
    plan, own = np.random.default_rng(kind), np.random.default_rng([kind, seed])
    joints, bars = [np.zeros(3)], []
    for _ in range(9):
        start, step = joints[plan.integers(len(joints))], plan.normal(size=3)
        step = step / np.linalg.norm(step) + wobble * own.normal(size=3)
        joints.append(start + step)
        axes = np.linalg.qr(np.c_[step, own.normal(size=(3, 2))])[0]
        bars.append(BAR.vertices @ np.array([*axes.T[1:], step]) + start + step / 2)
    return np.concatenate(bars), np.concatenate([BAR.faces + 8 * at for at in range(9)])


class Labelled:
    """Described shapes with their kinds."""

    def __init__(self, shapes, labels):
        self.shapes, self.labels = shapes, np.asarray(labels)

    @classmethod
    def frames(cls, sizes, wobble):
        labels = np.repeat(np.arange(len(sizes)), sizes)
        meshes = [frame(kind, at, wobble) for at, kind in enumerate(labels)]
        return cls(Describer(workers=1).transform(meshes), labels)

    def of(self, kind):
        return np.flatnonzero(self.labels == kind)

    def asker(self, places=None, **changes):
        stages = Stages(Describer(), **changes)
        pool = stages.pool(self.shapes if places is None else self.shapes.take(places))

        def ask(like, unlike=()):
            sides = (self.shapes.take(np.array(side, int)) for side in (like, unlike))
            return stages.rank.answer(pool, Query.of(*sides))

        return ask


@pytest.fixture(scope="session")
def tools():
    return SimpleNamespace(frame=frame, Labelled=Labelled)


@pytest.fixture(scope="session")
def frames():
    """Kinds that are easy to tell apart: one of 150 shapes, and fourteen of 20."""
    return Labelled.frames([150] + [20] * 14, 0.13)


@pytest.fixture(scope="session")
def hard_frames():
    return Labelled.frames([20] * 14, 0.3)

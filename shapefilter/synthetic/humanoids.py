"""People of varied build, in poses."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shapefilter.synthetic.parts import ORIGIN, Recipe, Sketch, X, Y, Z, rotation, unit

Limb = tuple[float, float, float, float]
"""Degrees from hanging straight down: the upper bone forwards and outwards, then the lower."""

_HANGING: Limb = (-3, 13, 12, 10)
_STRAIGHT: Limb = (2, 4, -3, 3)


@dataclass(frozen=True)
class Pose:
    """The angles of a pose. One limb stands for both sides; `lean` tilts the trunk forwards."""

    arms: tuple[Limb, ...] = (_HANGING,)
    legs: tuple[Limb, ...] = (_STRAIGHT,)
    lean: float = 0


POSES = {
    "standing": Pose(),
    "sitting": Pose(arms=((12, 12, 72, 0),), legs=((88, 9, 2, 2),)),
    "arms_up": Pose(arms=((165, 28, 176, 14),)),
    "arms_out": Pose(arms=((0, 86, 40, 86),)),
    "walking": Pose(((-28, 9, -12, 6), (24, 9, 58, 3)), ((29, 3, 12, 1), (-15, 3, -38, 1)), 4),
    "running": Pose(((-58, 12, 20, 4), (42, 10, 135, 0)), ((68, 3, -8, 1), (-28, 3, -92, 1)), 16),
    "crouching": Pose(arms=((38, 10, 85, -4),), legs=((98, 22, -36, -6),), lean=36),
    "kneeling": Pose(arms=((14, 12, 100, -22),), legs=((6, 6, -92, 0),), lean=3),
}


def humanoid(s: Sketch, pose: Pose) -> None:
    """A person about 1.8 tall, with the pelvis at the origin."""
    girth, trunk = s.real(0.85, 1.35), s.real(0.47, 0.57)
    shoulders, hips = s.real(0.15, 0.2) * girth**0.5, s.real(0.14, 0.175) * girth**0.6
    arm, leg, muscle = s.real(0.26, 0.31), s.real(0.39, 0.47), girth * s.real(0.9, 1.12)
    spine = rotation(pose.lean + s.real(-3, 3), s.real(-6, 6), s.real(-2, 2))
    with s.placed(ORIGIN, spine):
        _trunk(s, trunk, shoulders, hips, girth)
        with s.placed((0, trunk + 0.05, 0), rotation(s.real(-8, 10), s.real(-20, 20))):
            _head(s)
    lead = s.pick(1, -1)
    for index, side in ((0, lead), (-1, -lead)):
        shoulder = spine @ [side * shoulders, trunk - 0.045 - 0.03 * muscle, -0.005]
        s.tube([spine @ [0, trunk - 0.02, -0.015], shoulder], [0.05, 0.05 * muscle])
        _arm(s, shoulder, *_bones(s, pose.arms[index], side, 5), arm, muscle)
        hip = np.array([side * hips * 0.52, -0.01, 0])
        _leg(s, hip, *_bones(s, pose.legs[index], side, 2.5), leg, muscle)


def _bones(s: Sketch, limb: Limb, side: int, jitter: float) -> tuple[np.ndarray, np.ndarray]:
    forward, out = np.radians(limb + s.rng.uniform(-jitter, jitter, 4)).reshape(2, 2).T
    level = np.cos(out)
    upper, lower = np.stack(
        [side * np.sin(out), -level * np.cos(forward), level * np.sin(forward)], 1
    )
    return upper, lower


def _trunk(s: Sketch, height: float, shoulders: float, hips: float, girth: float) -> None:
    waist, belly = hips * s.real(0.72, 0.95), girth * s.real(0.085, 0.11)
    levels = np.array([-0.16, 0.04, 0.33, 0.64, 0.85, 1.0]) * height
    curve = [-0.005, -0.015, 0.008, 0.012, -0.005, -0.012]
    widths = np.array([hips * 0.6, hips, waist, shoulders * 0.9, shoulders * 1.03, 0.06])
    depths = np.array([0.07, 0.108 * girth, belly, s.real(0.1, 0.12) * girth, 0.085 * girth, 0.05])
    path = np.outer(levels, Y) + np.outer(curve, Z)
    s.tube(path, widths, squash=depths / widths, across=X, boxy=0.2)


def _head(s: Sketch) -> None:
    size, neck = s.real(0.1, 0.14), s.real(0, 0.035)
    middle = np.array([0, neck + 0.7 * size, 0.012])
    s.rod((0, -0.07, -0.012), middle, 0.047)
    s.ellipsoid(middle + 0.2 * size * Y, size * np.array([0.73, 0.82, 0.88]))
    s.ellipsoid(middle + size * np.array([0, -0.25, 0.2]), size * np.array([0.58, 0.72, 0.64]))
    nose = middle + size * np.array([[0, 0.12, 0.78], [0, -0.28, 0.88]])
    s.tube(nose, [0.008, 0.02], sides=5)
    if s.chance(0.4):
        hair = np.array([0.82, s.real(0.8, 1.3), 0.78])
        s.ellipsoid(middle + size * np.array([0, 1.05 - hair[1], -0.25]), size * hair)
    elif s.chance(0.25):
        brim, crown = s.real(0.95, 1.6), s.real(0.5, 1.0)
        hat = np.array([(brim, 0), (0.88, 0.1), (0.8, 0.8 * crown), (0.4, crown)])
        s.lathe(size * hat, middle + 0.55 * size * Y, sides=14)


def _arm(
    s: Sketch, top: np.ndarray, upper: np.ndarray, lower: np.ndarray, bone: float, muscle: float
) -> None:
    elbow = top + bone * upper
    wrist = elbow + 0.88 * bone * lower
    path = [top, (top + elbow) / 2, elbow, elbow + 0.3 * bone * lower, wrist]
    s.ellipsoid(top, 0.053 * muscle)
    s.tube(path, muscle * np.array([0.052, 0.047, 0.036, 0.039, 0.024]))
    palm = [wrist, wrist + 0.07 * lower, wrist + 0.16 * lower]
    thumb = unit(np.cross(lower, X + 0.5 * np.sign(top[0]) * Y))
    s.tube(palm, [0.026, 0.046, 0.028], squash=[0.85, 0.42, 0.4], across=thumb)
    s.tube([wrist + 0.03 * lower, wrist + 0.09 * lower + 0.06 * thumb], [0.018, 0.01], sides=5)


def _leg(
    s: Sketch, top: np.ndarray, upper: np.ndarray, lower: np.ndarray, bone: float, muscle: float
) -> None:
    knee = top + bone * upper
    ankle = knee + 0.95 * bone * lower
    thigh = [top * [0.8, 1, 1] - 0.08 * upper, top + 0.02 * upper, (top + knee) / 2, knee]
    s.tube(thigh, muscle * np.array([0.055, 0.082, 0.074, 0.052]), across=X)
    s.ellipsoid(knee, 0.053 * muscle)
    calf = [knee, knee + 0.3 * bone * lower, knee + 0.7 * bone * lower, ankle]
    s.tube(calf, muscle * np.array([0.05, 0.057, 0.037, 0.032]), across=X)
    # A foot stays flat on the ground until the shin leans far back.
    lift = max(0, np.degrees(np.arctan2(-lower[2], -lower[1])) - 35) * 1.8
    with s.placed(ankle, rotation(lift, np.sign(top[0]) * s.real(2, 16))):
        sole = [(0, -0.025, -0.05), (0, -0.02, 0.02), (0, -0.04, 0.11), (0, -0.046, 0.18)]
        s.tube(sole, [0.03, 0.04, 0.047, 0.034], squash=[1.2, 1.15, 0.55, 0.5], across=X)


RECIPES: dict[str, Recipe] = {
    f"humanoid.{name}": partial(humanoid, pose=pose) for name, pose in POSES.items()
}

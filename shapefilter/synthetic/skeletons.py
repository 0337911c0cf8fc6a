"""Generated two-person interactions on a 15-joint skeleton, for trying the action pipeline.

Joints: head, neck, torso, then shoulder, elbow and hand of the left arm and of the right, then
hip, knee and foot of the left leg and of the right. Units are metres, and y is up.
"""

from dataclasses import dataclass

import numpy as np

JOINT_PAIRS = ((3, 6), (4, 7), (5, 8), (9, 12), (10, 13), (11, 14))


@dataclass(frozen=True)
class _Move:
    """What one person does at the height of the action. Angles are radians forward from down."""

    step: float = 0.0
    lead_arm: float = 0.0
    other_arm: float = 0.0
    leg: float = 0.0
    lean: float = 0.0


# The distance between the two at the start, then what each does.
_ACTIONS = {
    "approach": (2.0, _Move(step=0.9), _Move()),
    "depart": (1.0, _Move(step=-0.9), _Move()),
    "handshake": (1.1, _Move(0.1, 0.9), _Move(0.1, 0.9)),
    "hug": (1.1, _Move(0.4, 1.3, 1.3), _Move(0.4, 1.1, 1.1)),
    "kick": (1.2, _Move(0.1, leg=1.2, lean=-0.2), _Move(-0.2)),
    "punch": (1.1, _Move(0.15, 1.5, 0.5, lean=0.15), _Move(-0.2, lean=-0.2)),
    "push": (1.0, _Move(0.2, 1.3, 1.2, lean=0.15), _Move(-0.35, lean=-0.2)),
}
ACTIONS = tuple(_ACTIONS)


def make_sequence(action: str, random: np.random.Generator, *, height: float = 1.7) -> np.ndarray:
    """One take, (frames, 2, 15, 3), with its own pace, vigour, place, view and tracking noise."""
    gap, *moves = _ACTIONS[action]
    time = np.linspace(0, 1, random.integers(14, 40)) ** random.uniform(0.7, 1.4)
    people = []
    for move, facing in zip(moves, (1, -1), strict=True):
        body = _perform(move, time, random) * height * random.uniform(0.93, 1.07) / 1.7
        body[..., 0] -= gap * random.uniform(0.8, 1.2) / 2
        people.append(body * [facing, 1, facing])
    angle = random.normal(0, 0.25) + np.pi * random.integers(2)
    cos, sin = np.cos(angle), np.sin(angle)
    points = np.stack(people, 1) @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    points += random.normal([0, -0.9, 2.5], 0.3) + random.normal(0, 0.025, points.shape)
    return points[:, random.permutation(2)]


def make_sequences(
    subjects: int = 15, seed: int = 0
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Every action once by each subject: the sequences, their labels and their subjects."""
    random = np.random.default_rng(seed)
    heights = random.uniform(1.5, 1.9, subjects)
    sequences = [make_sequence(action, random, height=h) for h in heights for action in ACTIONS]
    return sequences, np.tile(ACTIONS, subjects), np.repeat(np.arange(subjects), len(ACTIONS))


def _perform(move: _Move, time: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One person facing +x, (frames, 15, 3)."""
    effort = np.sin(np.pi * time * random.uniform(0.6, 1))

    def swing(angle: float) -> np.ndarray:
        return (angle * random.uniform(0.7, 1.3) + random.normal(0, 0.15)) * effort

    def limb(start: np.ndarray, length: float, angle: np.ndarray) -> np.ndarray:
        return start + length * np.stack([np.sin(angle), -np.cos(angle), 0 * angle], 1)

    walked = move.step * random.uniform(0.7, 1.3) * time**2 * (3 - 2 * time)
    pelvis = np.stack([walked, np.full_like(time, 0.9), 0 * time], 1)
    upright = np.pi - swing(move.lean) / 2
    joints = [limb(pelvis, length, upright) for length in (0.75, 0.55, 0.28)]
    lead = -1 if random.random() < 0.2 else 1
    for side in (-1, 1):
        angle = swing(move.lead_arm if side == lead else move.other_arm)
        shoulder = joints[1] + [0, 0, 0.18 * side]
        elbow = limb(shoulder, 0.28, angle)
        joints += [shoulder, elbow, limb(elbow, 0.3, angle + random.uniform(0.1, 0.6))]
    for side in (-1, 1):
        angle = swing(move.leg if side == lead else 0) + 0.3 * side * np.sin(7 * walked)
        hip = pelvis + np.array([0, 0, 0.1 * side])
        knee = limb(hip, 0.45, angle)
        joints += [hip, knee, limb(knee, 0.43, angle - random.uniform(0, 0.3))]
    return np.stack(joints, 1)

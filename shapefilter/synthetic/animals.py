"""Animals that walk, fly, swim and crawl."""

from functools import partial

import numpy as np

from shapefilter.synthetic.parts import ORIGIN, Range, Recipe, Sketch, X, Y, Z, rotation, spokes


def _direction(degrees: float) -> np.ndarray:
    """The unit vector this far above straight ahead."""
    return rotation(-degrees) @ Z


def _head(s: Sketch, base: np.ndarray, neck: float, girth: float, snout: float) -> np.ndarray:
    """A neck rising from `base` and a head of about its `girth`. Returns the head's centre."""
    rise = s.real(20, 75)
    top = base + neck * _direction(rise) + s.real(-0.2, 0.2) * neck * X
    s.tube([base, base + neck / 2 * _direction(rise - 12), top], girth * np.array([1.4, 0.9, 0.75]))
    gaze = _direction(s.real(-40, 0))
    skull = top + girth * np.outer([-0.6, 0.3, 1.3, 1.3 + s.real(0.8, 1.8)], gaze)
    s.tube(skull, girth * np.array([0.7, 1.05, 0.4 + 0.6 * snout, snout]))
    return top


def _quadruped(s: Sketch, legs: Range, neck: Range, girth: Range) -> None:
    leg, body, stride = s.real(*legs), s.real(*girth), s.real(0, 0.3)
    spine = np.outer([-0.6, -0.42, 0, 0.38, 0.56], Z) + s.rng.normal(0, 0.015, (5, 1)) * Y
    radii = body * np.array([0.55, 0.95, s.real(0.8, 1.2), s.real(1, 1.2), 0.65])
    s.tube(spine, radii, squash=s.real(1, 1.25), across=X)
    limb = body * s.real(0.4, 0.6)
    for side, end in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
        hip, swing = np.array([side * body * 0.55, 0.3 * body, 0.39 * end]), stride * side * end
        drops = np.array([0, 0.15, 0.4, 0.62, 0.92, 1]) * (leg + 1.3 * body)
        bends = np.array([0, 0, 0.03, 0.03 * end - 0.02, 0.02 * end, 0.05]) + swing * drops
        path = hip - np.outer(drops, Y) + np.outer(bends, Z)
        s.tube(path, limb * np.array([0.5, 1.1, 0.8, 0.5, 0.42, 0.55]), across=X)
    skull, length, droop = body * s.real(0.45, 0.65), s.real(0.15, 0.8), s.real(120, 230)
    head = _head(s, spine[3] + 0.3 * body * Y, s.real(*neck) + body, skull, s.real(0.4, 0.65))
    with s.placed(head), s.mirrored():
        tip = skull * np.array([s.real(0.6, 1.8), s.real(1.2, 2.2), -0.3])
        s.tube([ORIGIN, 0.6 * tip, tip], skull * np.array([0.2, 0.33, 0.08]), sides=6)
        if s.chance(0.3):
            horn = skull * np.array([s.real(1, 3), s.real(2, 4.5), s.real(-2, 1)])
            s.tube([ORIGIN, horn * [0.8, 0.45, 0.2], horn], skull * np.array([0.25, 0.18, 0.04]))
    root = spine[0] + 0.3 * body * Y
    tail = [
        root,
        root - 0.4 * length * Z,
        root - 0.4 * length * Z + 0.6 * length * _direction(droop),
    ]
    s.tube(tail, body * np.array([0.25, s.real(0.1, 0.3), 0.06]))


def _bird(s: Sketch, flying: bool) -> None:
    body = s.real(0.15, 0.28)
    with s.placed(ORIGIN, rotation(0 if flying else -s.real(0, 35))):
        s.tube(np.outer([-0.5, -0.2, 0.15, 0.4], Z), body * np.array([0.25, 0.8, 1, 0.55]))
        s.blade([-0.35 * Z, -s.real(0.7, 1.1) * Z], [0.08, s.real(0.08, 0.28)], X)
        with s.mirrored():
            if flying:
                span, beat, chord = s.real(0.8, 1.7), s.real(-0.25, 0.7), s.real(0.17, 0.3)
                wrist = span * np.array([0.45, 0.5 * beat, s.real(0.03, 0.15)])
                tip = span * np.array([1, beat * s.real(0.3, 1), s.real(-0.35, 0)])
                s.blade(
                    [ORIGIN, wrist, (wrist + tip) / 2, tip], chord * np.array([0.9, 1, 0.8, 0.2]), Z
                )
            else:
                s.ellipsoid((body * 0.7, body * 0.2, -0.1), (body * 0.35, body * 0.65, 0.42))
    _head(s, 0.25 * Z + 0.08 * Y, s.real(0.2, 0.35 if flying else 0.8), body * 0.42, 0.08)
    if not flying:
        foot = np.array([body * 0.4, -body - s.real(0.12, 0.8), 0.02])
        with s.mirrored():
            s.tube([foot * X, foot * [1, 0.6, -3], foot], [0.05, 0.02, 0.016], sides=6)
            for toe in spokes(7, 0)[[0, 1, -1]]:
                s.rod(foot, foot + 0.14 * toe, [0.016, 0.006], 5)


def _fish(s: Sketch) -> None:
    depth, wiggle, width = s.real(0.14, 0.5), s.real(-0.25, 0.25), s.real(0.09, 0.2)
    along = np.array([-0.9, -0.5, 0, 0.5, 0.85, 1])
    spine = np.outer(along, Z) + np.outer(wiggle * np.minimum(along, 0) ** 2, X)
    radii = depth * np.array([0.18, 0.55, 1, s.real(0.8, 1.05), 0.5, 0.15])
    s.tube(spine, radii, squash=width / depth, across=Y)
    for side in (1, -1):
        tip = spine[0] + [0.3 * wiggle, side * s.real(0.2, 0.45), -s.real(0.2, 0.4)]
        s.blade([spine[0], (spine[0] + tip) / 2, tip], [0.12, 0.12, 0.02], Z)
        root = np.array([0, side * depth * 0.7, s.real(-0.25, 0.2)])
        s.blade(
            [root, root + np.array([0, side * s.real(0.2, 0.4), -0.25])],
            [s.real(0.15, 0.35), 0.03],
            Z,
        )
    with s.mirrored():
        s.blade([(0, -0.03, 0.5), (width + s.real(0.1, 0.45), -0.2, 0.2)], [0.16, 0.03], Z)


def _crawler(s: Sketch, pairs: int, wings: float) -> None:
    belly, reach, leg = s.real(0.14, 0.36), s.real(0.55, 1.3), s.real(0.015, 0.035)
    length = belly * s.real(1.1, 2.4)
    s.ellipsoid((0, 0.03, -0.15 - 0.9 * length), (belly, belly * s.real(0.6, 1), length))
    s.ellipsoid(ORIGIN, (s.real(0.12, 0.22), 0.13, 0.26))
    s.ellipsoid(0.33 * Z, s.real(0.09, 0.17))
    with s.mirrored():
        for heading in np.linspace(s.real(25, 55), s.real(125, 150), pairs):
            out = rotation(yaw=heading) @ Z * reach * s.real(0.85, 1.15)
            knee = 0.5 * out + s.real(0.1, 0.3) * Y
            s.tube(
                [0.1 * out, knee, 0.8 * out, out - 0.35 * Y],
                leg * np.array([1.3, 1.1, 0.8, 0.4]),
                sides=6,
            )
        feeler = s.real(0.3, 1) * np.array([0.35, s.real(0, 0.5), 0.6])
        s.tube(0.38 * Z + np.array([ORIGIN, feeler * [0.3, 0.8, 0.5], feeler]), 0.012, sides=5)
        if s.chance(wings):
            lift, chord = s.real(0.1, 0.8), s.real(0.1, 0.35)
            for sweep in (s.real(0, 0.4), s.real(-0.7, -0.2)):
                wing = np.outer([0, 0.5, 0.85, 1], [1, lift, sweep]) * s.real(0.8, 1.3)
                s.blade(wing, chord * np.array([0.2, 0.9, 1, 0.4]), Z)


def _octopus(s: Sketch) -> None:
    mantle, thick, hang = s.real(0.2, 0.4), s.real(0.06, 0.12), s.real(0.1, 1.6)
    s.ellipsoid(mantle * Y, mantle * np.array([1, s.real(1, 1.9), 1]))
    for spoke in spokes(s.count(5, 9)):
        steps = (spoke - hang * Y) / np.hypot(1, hang) + s.rng.normal(0, 0.3, (5, 3))
        steps[2:] += s.real(0, 0.6) * Y
        path = np.cumsum(steps, axis=0) * s.real(0.24, 0.34)
        s.tube([0.1 * Y, *path], thick * np.linspace(1.2, 0.15, 6), sides=7)


def _snake(s: Sketch) -> None:
    along = np.linspace(0, 1, 48)
    heading = (
        s.real(0.7, 1.7) * np.sin(s.real(6, 18) * along + s.real(0, 6)) + s.real(-6, 6) * along
    )
    climb = s.real(0, 1.6) * np.exp(-(((along - 0.85) / 0.08) ** 2))
    path = np.cumsum(np.stack([np.sin(heading), climb, np.cos(heading)], 1), axis=0)
    profile = np.interp(along, [0, 0.4, 0.7, 0.92, 0.96, 1], [0.1, 1, 1, 0.7, 1.15, 0.5])
    s.tube(path, s.real(0.5, 1.2) * profile, across=Y)


RECIPES: dict[str, Recipe] = {
    "quadruped.tall": partial(_quadruped, legs=(0.55, 0.9), neck=(0.25, 0.8), girth=(0.17, 0.25)),
    "quadruped.stocky": partial(
        _quadruped, legs=(0.15, 0.4), neck=(0.02, 0.15), girth=(0.22, 0.38)
    ),
    "quadruped.slender": partial(
        _quadruped, legs=(0.15, 0.5), neck=(0.1, 0.25), girth=(0.12, 0.19)
    ),
    "bird.flying": partial(_bird, flying=True),
    "bird.standing": partial(_bird, flying=False),
    "creature.fish": _fish,
    "creature.insect": partial(_crawler, pairs=3, wings=0.5),
    "creature.spider": partial(_crawler, pairs=4, wings=0),
    "creature.octopus": _octopus,
    "creature.snake": _snake,
}

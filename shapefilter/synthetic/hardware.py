"""Hand tools, blades and machine parts."""

from functools import partial

import numpy as np

from shapefilter.synthetic.parts import ORIGIN, Recipe, Sketch, X, Y, Z, rotation, spokes


def _haft(s: Sketch, length: float, radius: float) -> None:
    path = [ORIGIN, (s.real(-0.04, 0.04) * length, length / 2, 0), length * Y]
    s.tube(path, radius * s.rng.uniform(0.75, 1.3, 3), boxy=0.2)


def _hammer(s: Sketch) -> None:
    length, head, reach = s.real(0.7, 1.6), s.real(0.05, 0.13), s.real(0.13, 0.28)
    _haft(s, length, s.real(0.028, 0.045))
    with s.placed(length * Y):
        s.rod(-0.06 * X, reach * X, head, s.pick(0, 4, 8))
        claw = [ORIGIN, -0.6 * reach * X, (-reach * s.real(1, 1.8), -s.real(0, 0.15), 0)]
        s.tube(claw, head * np.array([0.8, 0.7, s.real(0.1, 0.8)]), boxy=0.6)


def _axe(s: Sketch) -> None:
    length, reach, edge = s.real(0.8, 2), s.real(0.22, 0.42), s.real(0.12, 0.3)
    _haft(s, length + 0.1, s.real(0.025, 0.045))
    for side in s.pick((1,), (1,), (1, -1)):
        path = length * Y + np.outer([-0.2, 0.4, 1], side * reach * X)
        s.tube(path, [0.08, 0.09, edge], squash=[0.6, 0.35, 0.02], across=Y, boxy=0.8)


def _sword(s: Sketch) -> None:
    length, width, curve = s.real(0.35, 1.5), s.real(0.025, 0.06), s.pick(0, s.real(0, 0.2))
    along = np.array([0, 0.4, 0.8, 1])
    path = length * (np.outer(along, Y) + np.outer(curve * along**2, X))
    s.blade(path, width * np.array([1, s.real(0.85, 1.2), s.real(0.7, 1.3), 0.08]), X)
    grip, guard = s.real(0.16, 0.3), np.array([width + s.real(0.01, 0.16), s.real(-0.03, 0.06), 0])
    s.rod(-grip * Y, ORIGIN, s.real(0.018, 0.028))
    s.tube([guard, ORIGIN, guard * [-1, 1, 1]], s.real(0.012, 0.024))
    s.ellipsoid(-grip * Y, s.real(0.025, 0.045))


def _digger(s: Sketch, tines: bool) -> None:
    length, width, depth = s.real(0.6, 1.6), s.real(0.08, 0.2), s.real(0.22, 0.42)
    _haft(s, length, s.real(0.016, 0.028))
    if not tines:
        s.blade(
            [0.03 * Y, (0, -depth * 0.6, -0.02), -depth * Y],
            [width, width, width * s.real(0.2, 1)],
            X,
        )
    else:
        for x in np.linspace(-width, width, s.count(3, 5)):
            s.tube([0.03 * Y, (x, -0.07, 0), (x, -depth, 0.04)], [0.016, 0.014, 0.005], across=Z)
    if s.chance(0.5):
        with s.placed((length + 0.06) * Y, rotation(90)):
            s.hoop(ORIGIN, 0.07, 0.016)


def _pliers(s: Sketch) -> None:
    jaw, grip, gape = s.real(0.25, 0.9), s.real(0.6, 1.1), s.real(0.12, 0.4)
    rings, thick = s.chance(0.4), s.real(0.035, 0.06)
    with s.mirrored():
        end = np.array([gape * grip, -grip, 0])
        s.tube([ORIGIN, end * [0.8, 0.45, 0], end], thick, across=Z)
        s.tube(
            [ORIGIN, (0.04 + 0.2 * gape * jaw, jaw / 2, 0), (0.5 * gape * jaw, jaw, 0)],
            [0.07, 0.06, 0.015],
            squash=0.6,
            across=X,
        )
        if rings:
            with s.placed(end + np.array([0.05, -0.12, 0]), rotation(90)):
                s.hoop(ORIGIN, 0.14, thick * 0.7)
    s.rod(-0.05 * Z, 0.05 * Z, 0.09)


def _gear(s: Sketch) -> None:
    teeth, thick, cut = s.count(7, 26), s.real(0.08, 0.7), s.real(0.1, 0.28)
    around = spokes(4 * teeth)[::-1]
    outer = around * np.tile([1, 1, 1 - cut, 1 - cut], teeth)[:, None]
    bore, boss = around * s.real(0.12, 0.62), s.pick(0, s.real(0, 0.3))
    with s.placed(ORIGIN, rotation(s.pick(0, 90))):
        s.sleeve(np.array([bore, outer, outer + thick * Y, bore + (thick + boss) * Y]))
        if s.chance(0.4):
            s.rod(-s.real(0.2, 1.5) * Y, s.real(1, 2) * Y, np.linalg.norm(bore[0]))


def _bolt(s: Sketch) -> None:
    length, turns, head = s.real(3, 14), s.count(6, 18), s.real(1.5, 2.4)
    thread = np.stack(
        [np.tile([0.8, 1], turns), np.linspace(0, length * s.real(0.5, 0.95), 2 * turns)], 1
    )
    with s.placed(ORIGIN, rotation(s.pick(0, 90))):
        s.lathe([*thread, (1, length)])
        s.lathe(
            [(head, 0), (head, s.real(0.6, 1.2)), (head * 0.7, 1.4)],
            length * Y,
            sides=s.pick(6, 6, 4, 0),
        )
        if s.chance(0.4):
            s.lathe([(head, 0), (head, 1.2)], s.real(0.1, 0.5) * length * Y, sides=6)


def _spring(s: Sketch) -> None:
    turns = s.real(2.5, 9)
    along = np.linspace(0, 1, int(14 * turns * s.detail))
    radius, angle = 1 + s.pick(0, s.real(-0.6, 0.5)) * along, 2 * np.pi * turns * along
    path = np.stack(
        [radius * np.sin(angle), s.real(0.4, 0.9) * turns * along, radius * np.cos(angle)], 1
    )
    s.tube(path, s.real(0.05, 0.17), across=Y)


def _pipes(s: Sketch) -> None:
    radius, here, axis = s.real(0.1, 0.3), ORIGIN, s.count(0, 2)
    for _ in range(s.count(2, 6)):
        step = np.eye(3)[axis] * s.pick(1, 1, -1)
        end = here + step * s.real(0.8, 2)
        s.rod(here, end, radius)
        s.rod(end - step * (radius * 1.2 + 0.08), end - step * radius * 1.2, radius * 1.6)
        s.ellipsoid(end, radius * 1.05)
        here, axis = s.pick(end, end, (here + end) / 2), (axis + s.count(1, 2)) % 3


def _fan(s: Sketch) -> None:
    hub, width = s.real(0.1, 0.3), s.real(0.08, 0.3)
    with s.placed(ORIGIN, rotation(s.pick(0, 90))):
        s.lathe([(hub, -s.real(0.1, 0.6)), (hub, 0.1), (hub * 0.3, s.real(0.15, 0.5))])
        with s.radial(s.count(2, 8)):
            path = [ORIGIN, 0.5 * Z, 0.85 * Z, Z + s.real(0, 0.25) * X]
            s.blade(path, width * np.array([0.3, 0.9, 1, 0.4]), rotation(roll=s.real(10, 45)) @ X)
        if s.chance(0.3):
            s.hoop(ORIGIN, 1, s.real(0.03, 0.1))


RECIPES: dict[str, Recipe] = {
    "tool.hammer": _hammer,
    "tool.axe": _axe,
    "tool.sword": _sword,
    "tool.shovel": partial(_digger, tines=False),
    "tool.fork": partial(_digger, tines=True),
    "tool.pliers": _pliers,
    "part.gear": _gear,
    "part.bolt": _bolt,
    "part.spring": _spring,
    "part.pipes": _pipes,
    "part.fan": _fan,
}

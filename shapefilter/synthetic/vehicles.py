"""Aircraft, wheeled vehicles and boats."""

from functools import partial

import numpy as np

from shapefilter.synthetic.parts import ORIGIN, Range, Recipe, Sketch, X, Y, Z, rotation


def _wheel(s: Sketch, centre: tuple[float, float, float], radius: float, width: float) -> None:
    half = [(0.2, 0.9), (0.6, 0.5), (0.65, 1), (0.92, 1), (1, 0.6)]
    profile = np.array([(r, -y) for r, y in half] + half[::-1]) * [radius, width / 2]
    with s.placed(centre, rotation(roll=90)):
        s.lathe(profile, sides=14)


def _plane(
    s: Sketch, girth: Range, span: Range, chord: Range, sweep: Range, decks: int = 1
) -> None:
    radius, reach, root, back = s.real(*girth), s.real(*span), s.real(*chord), s.real(*sweep)
    body = np.outer([-1, -0.55, 0, 0.55, 0.85, 1], Z) + np.outer(
        [0.5, 0.1, 0, 0, -0.1, -0.2], radius * Y
    )
    s.tube(body, radius * np.array([0.25, s.real(0.5, 1), 1, 1, 0.7, 0.2]))
    s.ellipsoid((0, radius * 0.55, 0.55), (radius * 0.6, radius * 0.7, 0.22))
    fin, station, taper = (
        s.real(0.25, 0.42),
        s.real(0.15, 0.4) - back * 0.3,
        s.real(0.7, 1) - back * 0.8,
    )
    s.blade([(0, 0, -0.78), (0, fin, -0.85 - 0.25 * back)], [0.18, 0.08], Z)
    levels = [s.pick(-0.5, 0, 0.8) * radius] if decks == 1 else [-0.6 * radius, radius + 0.2]
    tip = np.array([reach, s.real(0, 0.1) * reach, -back * reach])
    with s.mirrored():
        for level in levels:
            start = np.array([0, level, station])
            s.blade([start, start + tip], [root, root * max(taper, 0.12)], Z)
        s.blade(
            [(0, radius * 0.4, -0.82), (s.real(0.28, 0.45), radius * 0.6, -0.85 - 0.25 * back)],
            [0.14, 0.07],
            Z,
        )
        if decks == 2:
            for shift in (-0.5 * root, 0.5 * root):
                foot = 0.7 * tip + (station + shift) * Z
                s.rod(foot + levels[0] * Y, foot + levels[1] * Y, 0.01, 4)
            s.rod((0, 0, 0.5), (0.25, -radius - 0.2, 0.55), 0.014, 4)
            _wheel(s, (0.25, -radius - 0.2, 0.55), 0.09, 0.05)
            s.blade([Z, Z + 0.32 * X], [0.025, 0.04], Y)
        else:
            for share in (0.33, 0.6)[: s.count(0, 2)]:
                pod = start + share * tip - 0.05 * Y
                s.tube([pod, pod + root * 1.3 * Z], [0.04, 0.055], boxy=0.2)


def _helicopter(s: Sketch) -> None:
    cabin, boom, rotor = s.real(0.2, 0.33), s.real(1.1, 1.7), s.real(0.9, 1.4)
    s.ellipsoid(0.1 * Z, (cabin * s.real(0.7, 1), cabin, s.real(0.45, 0.75)), s.pick(0, 0.2))
    s.rod(0.06 * Y, 0.15 * Y - boom * Z, [cabin * 0.45, 0.03])
    s.blade([(0, 0.05, -boom), (0, s.real(0.35, 0.5), -boom - 0.12)], [0.1, 0.05], Z)
    s.rod(0.1 * Y, (cabin + 0.15) * Y, [0.14, 0.025])
    with s.placed((cabin + 0.14) * Y, rotation(yaw=s.real(0, 180))), s.radial(s.count(2, 5)):
        s.box(rotor / 2 * Z, (s.real(0.05, 0.11), 0.012, rotor))
    with s.mirrored():
        skid = np.array([cabin, -cabin - 0.1, 0])
        s.rod(skid - 0.35 * Z, skid + 0.55 * Z, 0.018)
        for z in (-0.15, 0.3):
            s.rod(z * Z, skid + z * Z, 0.015, 5)


def _rocket(s: Sketch) -> None:
    height, nose, fin = s.real(4, 16), s.real(1.5, 4.5), s.real(1.8, 3.2)
    upper = s.real(0.6, 1.1)
    s.lathe(
        [
            (0.7, -0.6),
            (0.4, 0),
            (0.85, 0),
            (1, height * 0.15),
            (1, height * 0.6),
            (upper, height * 0.7),
            (upper, height),
            (0.65 * upper, height + nose / 2),
            (0.02, height + nose),
        ]
    )
    with s.radial(s.count(3, 4)):
        s.blade([(0, 1.8, 0.5), (0, s.real(-0.8, 0.8), fin)], [s.real(1.2, 1.9), 0.6], Y)
        if s.chance(0.3):
            s.tube([1.4 * Z, (0, height * 0.45, 1.4), (0, height * 0.55, 1.2)], [0.5, 0.5, 0.1])


def _axles(s: Sketch, stations: list[float], width: float, radius: float) -> None:
    tread = radius * s.real(0.55, 0.85)
    with s.mirrored():
        for z in stations:
            _wheel(s, (width - 0.3 * tread, radius, z), radius, tread)


def _car(s: Sketch) -> None:
    width, wheel, half = s.real(0.34, 0.48), s.real(0.14, 0.21), s.real(0.11, 0.19)
    waist, roof = wheel * 0.7 + half, s.real(0.15, 0.3)
    along = np.array([-1, -0.9, -0.3, 0.4, 0.88, 1])
    heights = half * np.array([0.7, 0.95, 1, 1, s.real(0.65, 0.95), 0.55])
    widths = width * np.array([0.85, 0.98, 1, 1, 0.96, 0.8])
    body = np.outer(along, Z) + np.outer(waist - half + heights, Y)
    s.tube(body, widths, squash=heights / widths, across=X, boxy=0.7, smooth=False)
    rear, front, deck = s.real(-0.95, -0.35), s.real(0.35, 0.65), waist + half * 0.85
    plan = np.array([[1, 0, 1], [-1, 0, 1], [-1, 0, -1], [1, 0, -1]])
    sill = plan * [width * 0.92, 0, (front - rear) / 2] + [0, deck, (front + rear) / 2]
    slopes = np.where(plan[:, 2:] > 0, -s.real(0.15, 0.3), s.real(0.05, 0.25)) * Z
    s.skin(np.array([sill, sill * [0.8, 1, 1] + slopes + roof * Y]))
    _axles(s, [-s.real(0.52, 0.68), s.real(0.55, 0.68)], width, wheel)


def _truck(s: Sketch) -> None:
    width, wheel, cab = s.real(0.25, 0.38), s.real(0.11, 0.18), s.real(0.38, 0.6)
    deck, load, hood = wheel * 1.7, s.real(0.4, 0.75), s.pick(0, s.real(0.15, 0.3))
    s.box((0, deck, hood / 2), (width * 1.7, 0.08, 2 + hood))
    s.ellipsoid((0, deck + cab / 2, 0.78), (width, cab / 2, 0.23), 0.8)
    s.ellipsoid((0, deck + cab / 5, 0.8 + hood), (width * 0.9, cab / 3.2, 0.22), 0.8)
    style = s.count(0, 2)
    if style == 0:
        s.box((0, deck + load / 2, -0.26), (width * 2.1, load, 1.52))
    elif style == 1:
        s.tube([(0, deck + width, -0.95), (0, deck + width, 0.4)], width)
    else:
        with s.mirrored():
            s.box((width, deck + load / 5, -0.25), (0.03, load / 2.5, 1.5))
        s.box((0, deck + load / 5, -1), (width * 2, load / 2.5, 0.03))
    _axles(s, [0.72 + hood, -0.72, -0.72 + 2.2 * wheel][: s.count(2, 3)], width, wheel)


def _cycle(s: Sketch) -> None:
    wheel, motor = s.real(0.25, 0.38), s.chance(0.5)
    tyre, base = s.real(0.05, 0.09) if motor else s.real(0.015, 0.035), wheel + s.real(0.17, 0.35)
    for end in (1, -1):
        with s.placed(end * base * Z, rotation(roll=90)):
            s.hoop(ORIGIN, wheel, tyre)
            with s.radial(s.count(5, 9)):
                s.rod(ORIGIN, wheel * Z, tyre / 4, 4)
    saddle, stem = (
        np.array([0, s.real(0.42, 0.62), -0.25]),
        np.array([0, s.real(0.55, 0.75), base - s.real(0.15, 0.3)]),
    )
    crank, hub, neck = -0.08 * Z, -base * Z, stem * 0.8 + 0.2 * base * Z
    for start, end_point in (
        (crank, saddle),
        (crank, neck),
        (0.8 * saddle, neck),
        (hub, crank),
        (hub, 0.8 * saddle),
        (base * Z, stem),
    ):
        s.rod(start, end_point, 0.012 + tyre / 4, 6)
    bar = np.array([s.real(0.2, 0.38), s.real(0, 0.1), -s.real(0, 0.15)])
    s.tube([stem + bar, stem, stem + bar * [-1, 1, 1]], 0.016)
    s.ellipsoid(saddle, (0.07 + tyre, 0.02 + tyre / 2, 0.1 + 2.5 * tyre))
    if motor:
        s.ellipsoid((saddle + neck) / 2 + 0.08 * Z, (0.14, 0.12, 0.26))
        s.ellipsoid(0.15 * Y, (0.14, 0.2, 0.25), 0.6)


def _boat(s: Sketch) -> None:
    beam, draught = s.real(0.16, 0.4), s.real(0.14, 0.3)
    side = np.array([(0.65, -1), (0.95, -0.5), (1, 0), (0.7, 0.55), (0.25, 0.9)])
    outline = np.concatenate([side, [(0, 1.05)], side[::-1] * [-1, 1]]) @ np.array([beam * X, Z])
    s.skin(
        np.array(
            [
                outline * [0.2, 1, 0.8],
                outline * [0.8, 1, 0.92] + 0.4 * draught * Y,
                outline + draught * Y,
            ]
        )
    )
    if s.chance(0.5):
        for z in np.linspace(0.3, -0.4, s.count(1, 2)):
            mast = s.real(1.1, 2)
            s.rod((0, draught, z), (0, mast, z), 0.018)
            with s.placed((0, draught + 0.12, z), rotation(yaw=s.real(-40, 40))):
                foot = s.real(0.25, 0.45)
                s.tube(
                    [-foot * Z, (0, mast - draught - 0.15, -0.03)],
                    [foot, 0.02],
                    squash=0.03,
                    across=Z,
                    smooth=False,
                )
    else:
        for storey in range(s.count(1, 3)):
            s.box(
                (0, draught + 0.06 + 0.12 * storey, -0.15),
                (beam * 1.3 * 0.85**storey, 0.12, s.real(0.8, 1.1) * 0.65**storey),
            )
        s.rod((0, draught, -0.2), (0, draught + s.real(0.4, 0.6), -0.25), s.real(0.02, 0.08))


RECIPES: dict[str, Recipe] = {
    "aircraft.airliner": partial(
        _plane, girth=(0.08, 0.14), span=(0.8, 1.15), chord=(0.17, 0.26), sweep=(0.25, 0.55)
    ),
    "aircraft.fighter": partial(
        _plane, girth=(0.08, 0.14), span=(0.5, 0.8), chord=(0.35, 0.55), sweep=(0.5, 0.8)
    ),
    "aircraft.light": partial(
        _plane, girth=(0.08, 0.17), span=(1.1, 2.2), chord=(0.12, 0.22), sweep=(0, 0.06)
    ),
    "aircraft.biplane": partial(
        _plane, girth=(0.12, 0.18), span=(0.95, 1.4), chord=(0.16, 0.24), sweep=(0, 0.05), decks=2
    ),
    "aircraft.helicopter": _helicopter,
    "aircraft.rocket": _rocket,
    "vehicle.car": _car,
    "vehicle.truck": _truck,
    "vehicle.cycle": _cycle,
    "vehicle.boat": _boat,
}

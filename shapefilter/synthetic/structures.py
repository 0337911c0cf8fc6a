"""Buildings, and abstract shapes that belong to no family."""

import numpy as np

from shapefilter.synthetic.parts import ORIGIN, Recipe, Sketch, X, Y, Z, rotation, spokes


def _roof(s: Sketch, level: float, width: float, depth: float, rise: float, hip: float = 0) -> None:
    eaves = np.array([[1, 0, 1], [-1, 0, 1], [-1, 0, -1], [1, 0, -1]]) * [width / 2, 0, depth / 2]
    ridge = eaves * [1 - hip, 0, 0.02] + rise * Y
    s.skin(np.array([eaves, eaves + 0.04 * Y, ridge]) + level * Y)


def _house(s: Sketch) -> None:
    pitch, hip = s.real(0.25, 0.7), s.pick(0, s.real(0.2, 0.7))
    for wing in range(s.count(1, 3)):
        width, depth, storeys = s.real(1.2, 2.6), s.real(0.9, 1.5), s.count(1, 2)
        height = storeys * s.real(0.55, 0.7)
        at = (s.real(-0.9, 0.9), 0, s.real(-0.7, 0.7)) if wing else ORIGIN
        with s.placed(at, rotation(yaw=90 * wing)):
            s.box(height / 2 * Y, (width, height, depth))
            _roof(s, height, width + 0.2, depth + 0.2, pitch * depth, hip)
            for x in np.linspace(-width / 2, width / 2, int(width * 1.6) + 2)[1:-1]:
                for storey in range(storeys):
                    s.box((x, (storey + 0.55) * height / storeys, 0), (0.22, 0.28, depth + 0.06))
            if not wing:
                s.box(
                    (width * s.real(-0.3, 0.3), height + pitch * depth * 0.7, 0.15),
                    (0.17, pitch * depth, 0.17),
                )


def _skyscraper(s: Sketch) -> None:
    size, level, floor = np.array([s.real(0.8, 2), 0, s.real(0.8, 1.5)]), 0.0, s.real(0.22, 0.4)
    for _ in range(s.count(1, 4)):
        height = s.real(0.8, 2.4)
        s.box((level + height / 2) * Y, size + height * Y)
        for ledge in np.arange(level + floor, level + height, floor):
            s.box(ledge * Y, size * 1.05 + 0.06 * Y)
        size, level = size * s.rng.uniform(0.55, 0.95, 3), level + height
    s.rod(level * Y, (level + s.real(0.2, 1.5)) * Y, [s.real(0.03, 0.2), 0.02], 4)


def _castle(s: Sketch) -> None:
    corners, wall, sides = (
        spokes(s.count(3, 6)) * [s.real(1, 1.8), 1, s.real(1, 1.8)],
        s.real(0.4, 0.9),
        s.pick(0, 0, 4, 8),
    )
    radius, spire = s.real(0.18, 0.36), s.pick(0.22, s.real(0.5, 1))
    for corner, following in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        middle = wall / 2 * Y
        s.tube(
            [corner + middle, following + middle],
            wall * 0.7,
            squash=0.15,
            across=Y,
            smooth=False,
            sides=4,
        )
    for place, scale in [*((corner, 1.0) for corner in corners), (ORIGIN, s.real(0.8, 2))]:
        top = wall + s.real(0.2, 0.7)
        tower = [
            (radius, 0),
            (radius, top),
            (radius * 1.25, top + 0.05),
            (radius * 1.25, top + 0.2),
            (0.01, top + spire),
        ]
        s.lathe(np.array(tower) * scale, place, sides=sides)


def _temple(s: Sketch) -> None:
    length, width, height = s.real(1.4, 3.4), s.real(1, 2), s.real(0.7, 1.5)
    for step in range(s.count(1, 3)):
        s.box(-0.08 * step * Y, (length + 0.2 * step, 0.08, width + 0.2 * step))
    radius, rows = s.real(0.05, 0.1), s.count(2, 4)
    for x in np.linspace(-1, 1, s.count(3, 7)):
        for z in np.linspace(-1, 1, rows if abs(x) == 1 else 2):
            foot = (x * (length / 2 - 0.15), 0, z * (width / 2 - 0.15))
            s.lathe(
                [(radius, 0), (radius * 0.8, height - 0.06), (radius * 1.4, height)], foot, sides=8
            )
    _roof(s, height, length, width, width * s.real(0.12, 0.35), s.pick(0, 0, 0.6))


def _bridge(s: Sketch) -> None:
    width, rise, deck, spans = s.real(0.12, 0.35), s.real(0.3, 0.8), s.real(0.1, 0.6), s.count(1, 3)
    s.box(deck * Y, (2 * spans + 0.4, 0.05, 2.2 * width))
    along = np.linspace(-1, 1, s.count(5, 9))
    arch = np.outer(along, X) + np.outer(deck + rise * (1 - along**2), Y)
    for x in range(-spans, spans + 1, 2):
        s.box((x, deck / 2, 0), (0.14, deck, 2 * width))
    for x in range(1 - spans, spans, 2):
        with s.placed(x * X, np.eye(3), rotation(yaw=180)):
            s.tube(arch + width * Z, 0.035, across=Z, sides=4)
            for top in arch[1:-1] + width * Z:
                s.box((top[0], (top[1] + deck) / 2, width), (0.025, top[1] - deck, 0.025))


def _blob(s: Sketch) -> None:
    latitudes = np.linspace(-1.5, 1.5, round(24 * s.detail))[:, None, None]
    globe = np.cos(latitudes) * spokes(round(36 * s.detail))[::-1] + np.sin(latitudes) * Y
    waves = s.rng.normal(0, s.real(0.8, 3), (3, 9))
    swell = np.sin(globe @ waves + s.rng.uniform(0, 7, 9)).sum(axis=-1, keepdims=True)
    s.skin(globe * np.exp(s.real(0.04, 0.14) * swell) * s.rng.uniform(0.4, 1.3, 3))


def _tangle(s: Sketch) -> None:
    count = s.count(5, 11)
    path = np.cumsum(s.rng.normal(0, 1, (count, 3)), axis=0) * 0.5 + s.rng.normal(
        0, 0.6, (count, 3)
    )
    s.tube(path, s.real(0.08, 0.3) * s.rng.uniform(0.6, 1.4, count))


def _assembly(s: Sketch) -> None:
    joints, aligned = [ORIGIN], s.chance(0.5)
    with s.mirrored() if s.chance(0.5) else s.placed():
        for _ in range(s.count(3, 10)):
            start, size = s.pick(*joints), np.exp(s.rng.uniform(-2.6, 0, 3))
            size[1] = s.real(0.3, 1)
            angles = s.rng.uniform(0, 360, 3)
            turn = rotation(*(angles // 90 * 90 if aligned else angles))
            joints.append(start + turn @ Y * size[1] * 1.8)
            with s.placed((start + joints[-1]) / 2, turn):
                _primitive(s, size)


def _primitive(s: Sketch, size: np.ndarray) -> None:
    style = s.count(0, 4)
    if style < 2:
        s.box(ORIGIN, size * [1.2, 2, 1.2])
    elif style == 2:
        s.ellipsoid(ORIGIN, size, s.pick(0, 0.5))
    elif style == 3:
        s.rod(-size[1] * Y, size[1] * Y, [size[0] / 2, s.pick(size[0], size[2]) / 2])
    else:
        with s.placed(ORIGIN, rotation(90)):
            s.hoop(ORIGIN, 0.9 * size[1], size[1] * s.real(0.08, 0.3))


RECIPES: dict[str, Recipe] = {
    "building.house": _house,
    "building.skyscraper": _skyscraper,
    "building.castle": _castle,
    "building.temple": _temple,
    "building.bridge": _bridge,
    "abstract.blob": _blob,
    "abstract.tangle": _tangle,
    "abstract.assembly": _assembly,
}

"""Tables, shelves, lamps and vessels."""

from functools import partial

import numpy as np

from shapefilter.synthetic.parts import Range, Recipe, Sketch, X, Y, Z, rotation, spokes
from shapefilter.synthetic.seats import four_legs


def _table(s: Sketch) -> None:
    width, depth, height = s.real(0.7, 2.2), s.real(0.5, 1.1), s.real(0.35, 0.95)
    inset = s.real(0.75, 1)
    s.box(height * Y, (width, s.real(0.02, 0.08), depth))
    four_legs(s, width * inset, depth * inset, height, s.real(0.02, 0.06))
    if s.chance(0.5):
        s.box((height - 0.06) * Y, (width * inset - 0.06, 0.1, depth * inset - 0.06))
    if s.chance(0.25):
        s.box(height * s.real(0.2, 0.6) * Y, (width * inset, 0.02, depth * inset))


def _stand(s: Sketch, spread: float, height: float, radius: float) -> None:
    """A turned column on a disc or on curved feet."""
    levels = np.linspace(0.06, 1, s.count(3, 7)) * height
    s.lathe(
        np.stack([radius * s.rng.uniform(0.6, 1.5, len(levels)), levels], 1), smooth=True, sides=10
    )
    if s.chance(0.6):
        s.lathe([(spread, 0), (spread, 0.02 * height), (radius, s.real(0.07, 0.14) * height)])
    else:
        with s.radial(s.count(3, 5)):
            knee = height * s.real(0.12, 0.3)
            s.tube([knee * Y, (0, knee * 0.7, spread * 0.6), spread * 1.2 * Z], radius * 0.6)


def _round_table(s: Sketch) -> None:
    radius, height = s.real(0.28, 0.8), s.real(0.4, 1)
    s.lathe(
        [(radius * 0.97, 0), (radius, s.real(0.02, 0.07))], height * Y, sides=s.pick(0, 0, 0, 6, 8)
    )
    if s.chance(0.7):
        _stand(s, radius * s.real(0.4, 0.7), height, s.real(0.03, 0.08))
    else:
        four_legs(s, radius * 1.3, radius * 1.3, height, s.real(0.02, 0.04))


def _drawers(s: Sketch, x: float, width: float, height: float, depth: float) -> None:
    s.box((x, height / 2, 0), (width, height, depth))
    count = s.count(2, 5)
    for level in (np.arange(count) + 0.5) * height / count:
        s.box((x, level, depth / 2), (width * 0.9, 0.85 * height / count, 0.03))
        s.box((x, level, depth / 2 + 0.03), (width * 0.25, 0.02, 0.03))


def _desk(s: Sketch) -> None:
    width, depth, height = s.real(1, 2), s.real(0.5, 0.9), s.real(0.65, 0.85)
    s.box(height * Y, (width * 1.04, s.real(0.025, 0.06), depth * 1.06))
    pedestal = s.real(0.3, 0.48)
    _drawers(s, (width - pedestal) / 2, pedestal, height, depth)
    if s.chance(0.4):
        _drawers(s, (pedestal - width) / 2, pedestal, height, depth)
    else:
        s.box((-width / 2, height / 2, 0), (0.04, height, depth))
    if s.chance(0.5):
        s.box((0, height * s.pick(0.7, 1.25), -depth / 2), (width, height * 0.55, 0.02))


def _bookcase(s: Sketch) -> None:
    width, height, depth = s.real(0.5, 2), s.real(0.7, 2.2), s.real(0.22, 0.5)
    board = s.real(0.015, 0.045)
    for level in np.linspace(s.real(0, 0.1), height, s.count(3, 7)):
        s.box(level * Y, (width, board, depth))
    if s.chance(0.3):
        four_legs(s, width, depth, height, 0.02)
        return
    for x in np.linspace(-width / 2, width / 2, s.count(2, 4)):
        s.box((x, height / 2, 0), (board, height + board, depth * 1.02))
    if s.chance(0.6):
        s.box((0, height / 2, -depth / 2), (width, height, 0.01))


def _dresser(s: Sketch) -> None:
    width, height, depth = s.real(0.35, 0.8), s.real(0.5, 1.5), s.real(0.35, 0.6)
    columns, feet = s.count(1, 3), s.real(0.03, 0.3)
    four_legs(s, columns * width, depth, feet, 0.03)
    with s.placed(feet * Y):
        for column in range(columns):
            _drawers(s, (column - (columns - 1) / 2) * width, width, height, depth)
        s.box(height * Y, (columns * width + 0.05, 0.03, depth + 0.06))


def _hollow(s: Sketch, radii: list[float], height: float, wall: float) -> None:
    """A thin wall open at the top, through evenly spaced radii."""
    outside = np.stack([radii, np.linspace(0, height, len(radii))], 1)
    inside = outside[::-1] * [1, 1 - wall / height] + [-wall, wall]
    s.lathe(np.concatenate([outside, inside]), smooth=True)


def _shaded_lamp(s: Sketch, height: Range, stem: Range) -> None:
    top, shade, drop = s.real(*height), s.real(0.13, 0.27), s.real(0.15, 0.32)
    _stand(s, s.real(0.09, 0.2), top, s.real(*stem))
    neck = shade * s.real(0.25, 0.95)
    with s.placed((top + 0.02) * Y, rotation(180)):
        _hollow(s, [neck, (neck + shade) * s.real(0.45, 0.58), shade], drop, 0.006)


def _desk_lamp(s: Sketch) -> None:
    base, size = s.real(0.07, 0.13), s.real(0.05, 0.1)
    s.lathe([(base, 0), (base, 0.015), (0.02, s.real(0.02, 0.06))])
    elbow = np.array([0, s.real(0.18, 0.36), s.real(-0.16, 0.03)])
    head = elbow + np.array([0, s.real(0.05, 0.25), s.real(0.12, 0.32)])
    s.tube([0.01 * Y, elbow, head], s.real(0.007, 0.014), smooth=s.chance(0.5))
    with s.placed(head, rotation(s.real(120, 175))):
        _hollow(s, [0.022, size * s.real(0.5, 0.85), size], s.real(0.08, 0.16), 0.004)


def _chandelier(s: Sketch) -> None:
    reach, sag = s.real(0.25, 0.6), s.real(0.05, 0.25)
    s.rod(-0.1 * Y, s.real(0.3, 0.9) * Y, 0.014)
    s.ellipsoid(-0.03 * Y, s.real(0.04, 0.1))
    with s.radial(s.count(3, 8)):
        s.tube([0.02 * Z, (0, -sag, reach * 0.55), (0, 0.03, reach)], 0.012, sides=6)
        cup = [(0.015, 0), (s.real(0.04, 0.09), 0.04), (0.018, 0.05), (0.015, s.real(0.1, 0.2))]
        s.lathe(cup, (0, 0.03, reach), sides=10)


def _handle(s: Sketch, low: np.ndarray, high: np.ndarray) -> None:
    reach = s.real(0.4, 0.8) * X
    path = [low, 0.85 * low + 0.15 * high + 0.7 * reach, 0.25 * low + 0.75 * high + reach]
    s.tube([*path, high + 0.5 * reach, high], s.real(0.06, 0.11), across=Z)


def _cup(s: Sketch) -> None:
    height, foot, rim = s.real(1.2, 3), s.real(0.55, 1), s.real(0.95, 1.25)
    _hollow(s, [foot, (foot + 2) / 3, 1, rim], height, s.real(0.05, 0.1))
    if s.chance(0.75):
        _handle(
            s,
            np.array([(foot + 2) / 3 - 0.06, height * 0.28, 0]),
            np.array([0.97, height * 0.78, 0]),
        )
    if s.chance(0.2):
        s.lathe([(0.7, -0.1), (s.real(1.5, 2), 0.15), (0.7, 0)])


def _vase(s: Sketch) -> None:
    height, neck = s.real(2, 5), s.real(0.25, 0.6)
    radii = [s.real(0.35, 0.8), s.real(0.7, 1.2), s.real(0.7, 1.2), neck, neck * s.real(0.9, 2)]
    _hollow(s, radii, height, 0.05)
    if s.chance(0.3):
        with s.mirrored():
            _handle(
                s, np.array([radii[2] - 0.04, height / 2, 0]), np.array([neck, height * 0.82, 0])
            )


def _bottle(s: Sketch) -> None:
    body, shoulder, neck = s.real(1.5, 5), s.real(0.4, 2), s.real(0.22, 0.5)
    top = body + shoulder + s.real(0.3, 2.2)
    outline = [(0.9, 0), (1, 0.15), (s.real(0.8, 1.15), body / 2), (1, body)]
    outline += [(0.8, body + shoulder * 0.45), (neck * 1.15, body + shoulder), (neck, top)]
    s.lathe([*outline, (neck * 1.2, top), (neck * 1.2, top + 0.25)], sides=s.pick(0, 0, 0, 4, 6))


def _goblet(s: Sketch) -> None:
    stem, foot, thick = s.real(0.6, 2.5), s.real(0.6, 1), s.real(0.06, 0.18)
    s.lathe([(foot, 0), (foot, 0.04), (thick * 1.5, 0.18), (thick, stem / 2), (thick * 1.4, stem)])
    with s.placed(stem * Y):
        _hollow(s, [0.2, s.real(0.5, 1), s.real(0.8, 1.1), s.real(0.75, 1.4)], s.real(1, 2.4), 0.04)


def _bowl(s: Sketch) -> None:
    height = s.real(0.2, 1)
    _hollow(s, [s.real(0.3, 0.7), s.real(0.75, 0.95), s.real(0.9, 1.1)], height, s.real(0.02, 0.07))
    if s.chance(0.4):
        s.tube([(0.92, height * 0.85, 0), (s.real(1.6, 2.8), height * s.real(0.9, 1.4), 0)], 0.07)
    if s.chance(0.3):
        for spoke in spokes(s.count(3, 4)):
            s.rod(spoke * 0.5 - 0.3 * Y, spoke * 0.3 + 0.02 * Y, 0.06)


def _teapot(s: Sketch) -> None:
    height = s.real(1.2, 2.6)
    s.lathe(
        [
            (s.real(0.6, 1), 0),
            (1.05, height * 0.35),
            (0.9, height * 0.75),
            (s.real(0.3, 0.6), height),
        ],
        smooth=True,
    )
    s.ellipsoid((height + 0.1) * Y, s.real(0.1, 0.2))
    _handle(s, np.array([0.95, height * 0.25, 0]), np.array([0.8, height * 0.8, 0]))
    spout = [
        (-0.9, height * 0.3, 0),
        (-1.35, height * 0.5, 0),
        (-s.real(1.6, 2.2), height * s.real(0.8, 1.1), 0),
    ]
    s.tube(spout, [0.27, 0.16, 0.09])


RECIPES: dict[str, Recipe] = {
    "table.rectangular": _table,
    "table.round": _round_table,
    "table.desk": _desk,
    "shelf.bookcase": _bookcase,
    "shelf.dresser": _dresser,
    "lamp.floor": partial(_shaded_lamp, height=(1.1, 1.9), stem=(0.012, 0.028)),
    "lamp.table": partial(_shaded_lamp, height=(0.42, 0.7), stem=(0.02, 0.07)),
    "lamp.desk": _desk_lamp,
    "lamp.chandelier": _chandelier,
    "vessel.cup": _cup,
    "vessel.vase": _vase,
    "vessel.bottle": _bottle,
    "vessel.goblet": _goblet,
    "vessel.bowl": _bowl,
    "vessel.teapot": _teapot,
}

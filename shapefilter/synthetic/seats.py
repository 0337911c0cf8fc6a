"""Chairs, stools, sofas and benches, in metres."""

from functools import partial

import numpy as np

from shapefilter.synthetic.parts import Range, Recipe, Sketch, X, Y, Z, rotation, spokes


def four_legs(s: Sketch, width: float, depth: float, height: float, radius: float) -> None:
    """Legs under a top of this size: round or square, tapered, splayed, perhaps braced."""
    sides, splay, taper = s.pick(0, 4), s.pick(0, s.real(0, 0.12)) * height, s.real(0.6, 1)
    x, z = width / 2 - 1.5 * radius, depth / 2 - 1.5 * radius
    with s.mirrored():
        for end in (1, -1):
            foot = (x + splay, 0, end * (z + splay))
            s.rod(foot, (x, height, end * z), [radius * taper, radius], sides)
        if height > 0.3 and s.chance(0.5):
            level = s.real(0.25, 0.5)
            x, z = x + splay * (1 - level), z + splay * (1 - level)
            s.rod((x, level * height, -z), (x, level * height, z), radius * 0.6, sides)
            for end in s.pick((), (0,), (1, -1)):
                s.rod((0, level * height, end * z), (x, level * height, end * z), radius / 2, sides)


def _backrest(s: Sketch, width: float, height: float, post: float) -> None:
    """Two posts standing on the origin, joined by rails, spindles or a panel."""
    x, sides, bow = width / 2 - 1.5 * post, s.pick(0, 4), s.real(0, 0.04)
    with s.mirrored():
        s.rod((x, 0, 0), (x, height, 0), post, sides)

    def rail(level: float, half: float) -> None:
        path = [(-x, level, 0), (0, level, -bow), (x, level, 0)]
        s.tube(path, half, squash=0.6 * post / half, across=Y, boxy=0.8)

    style = s.count(0, 2)
    if style == 0:
        count = max(2, round(height / s.real(0.13, 0.2)))
        half = s.real(0.02, 0.035)
        for step in range(count):
            rail(height * (1 - 0.9 * step / count) - half, half)
    elif style == 1:
        rail(height - 0.03, s.real(0.03, 0.045))
        for across in np.linspace(-1, 1, round(width / s.real(0.07, 0.12)) + 2)[1:-1]:
            top = (across * x, height - 0.03, -bow * (1 - across**2))
            s.rod((across * x, 0, 0), top, 0.55 * post, sides)
    else:
        half = height * s.real(0.27, 0.48)
        rail(height - half, half)


def _armrests(s: Sketch, width: float, depth: float, level: float, radius: float) -> None:
    x, top = width / 2, level + s.real(0.18, 0.25)
    with s.mirrored():
        s.rod((x - radius, level, depth * 0.3), (x, top, depth * 0.3), radius)
        s.box((x, top, -0.09 * depth), (s.real(0.045, 0.07), 0.03, depth * 0.98))


def _framed(
    s: Sketch, width: Range, depth: Range, seat: Range, back: Range | None, arms: float = 0
) -> None:
    wide, deep, level, post = s.real(*width), s.real(*depth), s.real(*seat), s.real(0.018, 0.03)
    thick = s.real(0.03, 0.07)
    four_legs(s, wide, deep, level, post)
    s.box(level * Y, (wide, thick, deep))
    if s.chance(0.4):
        s.ellipsoid((level + thick / 2) * Y, (wide * 0.47, 0.03, deep * 0.47), boxy=0.6)
    if back:
        with s.placed((0, level, 1.5 * post - deep / 2), rotation(-s.real(2, 13))):
            _backrest(s, wide, s.real(*back), post)
    if s.chance(arms):
        _armrests(s, wide, deep, level, post * 0.8)


def _upholstered(s: Sketch, places: tuple[int, int]) -> None:
    count, place, depth = s.count(*places), s.real(0.48, 0.7), s.real(0.6, 0.85)
    width, feet, level = count * place, s.real(0.04, 0.18), s.real(0.3, 0.38)
    arm, back, boxy = s.real(0.05, 0.12), s.real(0.36, 0.62), s.pick(0.55, 0.7, 0.85)
    four_legs(s, width + 2 * arm, depth * 0.9, feet + 0.03, 0.03)
    s.box((feet + level) / 2 * Y, (width + arm, level - feet, depth * 0.95))
    centres = (np.arange(count) - (count - 1) / 2) * place
    for x in centres:
        s.ellipsoid((x, level + 0.05, 0.04), (place / 2, 0.07, depth / 2), boxy)
    with s.placed((0, level, -depth / 2), rotation(-s.real(4, 15))):
        s.ellipsoid(
            (back + feet - level) / 2 * Y, (width / 2 + arm, (back + level - feet) / 2, 0.08), 0.85
        )
        for x in centres:
            s.ellipsoid((x, back * 0.6, 0.1), (place / 2, back * 0.46, 0.08), boxy)
    top = level + s.real(0.2, 0.32)
    with s.mirrored():
        x = width / 2 + arm * 0.9
        s.ellipsoid((x, (top + feet) / 2, -0.02), (arm, (top - feet) / 2, depth * 0.53), boxy)
        if s.chance(0.4):
            s.rod((x + 0.02, top - 0.04, -depth / 2), (x + 0.02, top - 0.04, depth / 2), arm * 1.2)


def _stool(s: Sketch) -> None:
    radius, height, leg = s.real(0.15, 0.21), s.real(0.42, 0.8), s.real(0.014, 0.026)
    thick, spread = s.real(0.025, 0.08), radius * s.real(0.95, 1.4)
    s.lathe(
        [(radius * 0.9, 0), (radius, thick * 0.3), (radius, thick * 0.7), (radius * 0.85, thick)],
        height * Y,
    )
    for spoke in spokes(s.count(3, 4)):
        s.rod(spoke * spread, spoke * radius * 0.65 + (height + 0.01) * Y, leg)
    if s.chance(0.75):
        level = s.real(0.25, 0.45)
        s.hoop(level * height * Y, spread + level * (0.65 * radius - spread), leg * 0.7)


def _office(s: Sketch) -> None:
    width, depth, level = s.real(0.44, 0.56), s.real(0.42, 0.52), s.real(0.42, 0.55)
    reach, back, boxy = s.real(0.27, 0.36), s.real(0.42, 0.75), s.pick(0.4, 0.55, 0.7)
    with s.radial(s.pick(4, 5, 5, 5, 6)):
        s.rod((0, s.real(0.09, 0.16), 0), (0, 0.07, reach), [0.028, 0.02], 4)
        s.rod((-0.02, 0.03, reach - 0.01), (0.02, 0.03, reach - 0.01), 0.032)
    s.rod(0.07 * Y, level * Y, [0.036, 0.022])
    s.ellipsoid(level * Y, (width / 2, s.real(0.03, 0.055), depth / 2), boxy)
    with s.placed((0, level, -depth / 2), rotation(-s.real(3, 14))):
        s.tube(
            [(0, -0.04, 0.15), (0, -0.02, -0.02), (0, 0.12, -0.04), (0, back * 0.6, -0.03)], 0.022
        )
        half = back * s.real(0.3, 0.45)
        s.ellipsoid((back - half) * Y, (width * s.real(0.4, 0.5), half, 0.04), boxy)
    if s.chance(0.6):
        _armrests(s, width + 0.02, depth * 0.7, level, 0.016)


def _cantilever(s: Sketch) -> None:
    width, depth, level = s.real(0.42, 0.54), s.real(0.4, 0.52), s.real(0.4, 0.5)
    back, lean = s.real(0.32, 0.5), s.real(0.03, 0.12)
    front, bend = depth / 2, 0.06
    side = [(0, -front), (0, front - 2 * bend), (bend, front), (level - bend, front)]
    side += [(level, front - 2 * bend), (level, 2 * bend - front), (level + bend, -front)]
    side += [(level + back, -front - lean)]
    with s.mirrored():
        s.tube([(width / 2, y, z) for y, z in side], s.real(0.012, 0.018), across=X)
    s.rod(-width / 2 * X - front * Z, width / 2 * X - front * Z, 0.013)
    s.ellipsoid(level * Y, (width * 0.52, 0.025, front * 0.95), 0.7)
    with s.placed((0, level, -front), rotation(-np.degrees(lean / back))):
        s.ellipsoid(back * 0.72 * Y, (width * 0.52, back * s.real(0.2, 0.35), 0.022), 0.7)


RECIPES: dict[str, Recipe] = {
    "chair.low": partial(
        _framed, width=(0.5, 0.64), depth=(0.46, 0.58), seat=(0.22, 0.32), back=(0.24, 0.35)
    ),
    "chair.tall": partial(
        _framed, width=(0.38, 0.47), depth=(0.37, 0.45), seat=(0.45, 0.56), back=(0.6, 0.85)
    ),
    "chair.with_arms": partial(
        _framed, width=(0.5, 0.6), depth=(0.44, 0.54), seat=(0.4, 0.48), back=(0.42, 0.56), arms=1
    ),
    "chair.armchair": partial(_upholstered, places=(1, 1)),
    "chair.stool": _stool,
    "chair.office": _office,
    "chair.cantilever": _cantilever,
    "sofa.couch": partial(_upholstered, places=(2, 4)),
    "sofa.bench": partial(
        _framed, width=(1.1, 2.1), depth=(0.36, 0.55), seat=(0.36, 0.48), back=(0.3, 0.55), arms=0.5
    ),
}

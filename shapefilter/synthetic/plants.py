"""Trees and smaller plants."""

from functools import partial

import numpy as np

from shapefilter.synthetic.parts import ORIGIN, Recipe, Sketch, X, Y, spokes, unit


def _tree(s: Sketch, levels: int, leafy: bool) -> None:
    spread, shrink, foliage = s.real(0.5, 1.2), s.real(0.6, 0.85), s.real(0.35, 0.6)

    def grow(
        start: np.ndarray, heading: np.ndarray, length: float, radius: float, left: int
    ) -> None:
        end = start + length * heading
        path = [start, (start + end) / 2 + s.noise(0.05 * length), end]
        s.tube(path, [radius, 0.78 * radius, 0.66 * radius], sides=4 + left)
        if left:
            for spoke in spokes(s.count(2, 3), s.real(0, 1)):
                onward = unit(heading + spread * spoke + s.noise(0.2) + 0.2 * Y)
                grow(
                    end,
                    onward,
                    shrink ** (levels - left + 1) * s.real(0.7, 1.2),
                    0.62 * radius,
                    left - 1,
                )
        elif leafy:
            s.ellipsoid(end, foliage * s.rng.uniform(0.8, 1.3, 3) * [1, 0.7, 1])

    grow(ORIGIN, unit(Y + s.noise(0.06)), s.real(0.6, 1.8), s.real(0.08, 0.2), levels)


def _bush(s: Sketch) -> None:
    leaf, rise = s.real(0.08, 0.22), s.real(0.3, 2)
    for spoke in spokes(s.count(8, 18)):
        tip = unit(spoke * s.real(0.2, 1) + rise * s.real(0.2, 1) * Y) * s.real(0.7, 1.1)
        s.tube([ORIGIN, tip * [0.4, 0.6, 0.4], tip], [0.02, 0.012, 0.006], sides=4)
        for share in (0.55, 0.7, 0.85, 1):
            root = share * tip
            s.blade(
                [root, root + leaf * unit(tip + s.noise(1))], [leaf / 2, leaf / 6], unit(s.noise(1))
            )


def _conifer(s: Sketch) -> None:
    trunk, radius, tiers = s.real(0.08, 0.35), s.real(0.18, 0.45), s.count(2, 8)
    s.rod(ORIGIN, (trunk + 0.2) * Y, s.real(0.025, 0.06))
    for level in np.arange(tiers) / (tiers + 0.8):
        wide = radius * (1 - level) * s.real(0.9, 1.1)
        s.lathe(
            [(wide, 0), (wide * 0.45, 0.8 / tiers), (0.004, 1.8 / (tiers + 0.8))],
            (trunk + level) * Y,
        )


def _fronds(s: Sketch, at: np.ndarray, length: float, rise: float) -> None:
    width, droop = length * s.real(0.05, 0.15), s.real(0.3, 0.9)
    along = np.array([0, 0.35, 0.7, 1])[:, None]
    for spoke in spokes(s.count(6, 14)):
        slope = rise * s.real(0.2, 1.3)
        path = at + length * (along * unit(spoke + slope * Y) - 0.6 * droop * along**2 * Y)
        s.blade(path, width * np.array([0.2, 1, 0.8, 0.1]), spoke[::-1] * [1, 0, -1])


def _palm(s: Sketch) -> None:
    top, radius = np.array([s.real(0, 0.7), s.real(1.2, 3.2), 0]), s.real(0.05, 0.12)
    s.tube([ORIGIN, top * [0.25, 0.5, 0], top], [radius * 1.4, radius, radius * 0.8])
    _fronds(s, top, s.real(1, 1.8), 1.3)


def _potted(s: Sketch) -> None:
    radius, height = s.real(0.18, 0.35), s.real(0.25, 0.6)
    s.lathe(
        [
            (radius * s.real(0.55, 1), 0),
            (radius, height),
            (radius * 1.1, height),
            (radius * 1.1, height + 0.05),
        ]
    )
    _fronds(s, height * Y, s.real(0.6, 1.4), s.real(2, 6))
    for _ in range(s.count(0, 3)):
        bloom = (height + s.real(0.6, 1.2)) * Y + s.noise(0.15)
        s.tube([height * Y, bloom * [0.3, 0.7, 0.3], bloom], 0.012, sides=5)
        s.ellipsoid(bloom, s.real(0.05, 0.11))


def _cactus(s: Sketch) -> None:
    radius = s.real(0.05, 0.12)
    s.tube([ORIGIN, 0.5 * Y, Y + 0.03 * X], [radius * 0.9, radius * 1.1, radius * 0.9])
    for spoke in spokes(s.count(1, 5), s.real(0, 1)):
        root, out = s.real(0.2, 0.6) * Y, spoke * radius * s.real(2.3, 3.6)
        path = [root, root + 0.7 * out, root + out + 0.09 * Y, root + out + s.real(0.22, 0.45) * Y]
        s.tube(path, radius * 0.7, across=spoke[::-1] * [1, 0, -1])


def _mushroom(s: Sketch) -> None:
    top, stalk, dome = (
        np.array([s.real(0, 0.4), s.real(0.7, 2.6), 0]),
        s.real(0.1, 0.38),
        s.real(0.25, 1.1),
    )
    s.tube([ORIGIN, top * [0.2, 0.5, 0], top], [stalk * s.real(1, 1.6), stalk, stalk])
    s.lathe(
        [(stalk, 0), (1, -0.1), (s.real(0.6, 0.85), dome * 0.55), (0.1, dome)], top, smooth=True
    )


RECIPES: dict[str, Recipe] = {
    "plant.tree": partial(_tree, levels=2, leafy=True),
    "plant.bare_tree": partial(_tree, levels=3, leafy=False),
    "plant.bush": _bush,
    "plant.conifer": _conifer,
    "plant.palm": _palm,
    "plant.potted": _potted,
    "plant.cactus": _cactus,
    "plant.mushroom": _mushroom,
}

"""Parts that differ from one another in one small thing: a tooth, a letter, a hole or a thread."""

from collections.abc import Sequence

import numpy as np

from shapefilter.errors import unknown_choice
from shapefilter.mesh import Mesh, as_mesh
from shapefilter.synthetic.parts import Sketch

# Rows of a 3 x 5 grid, from the top.
LETTERS = {
    "E": "111 100 111 100 111",
    "F": "111 100 111 100 100",
    "H": "101 101 111 101 101",
    "L": "100 100 100 100 111",
    "O": "111 101 101 101 111",
    "P": "111 101 111 100 100",
    "T": "111 010 010 010 010",
    "U": "101 101 101 101 111",
}


def gear(teeth: int, thickness: float = 0.25, keyway: bool = False) -> Mesh:
    """A spur gear with a bore. Its tips are at radius 1, and its teeth have the standard depth."""
    root = 1 - 4.5 / (teeth + 2)
    angles = 2 * np.pi * (np.arange(teeth)[:, None] + [0, 0.2, 0.45, 0.65]).ravel() / teeth
    outline = np.tile([root, 1, 1, root], teeth)[:, None] * _on_circle(angles)
    bore = _circle((0, 0), 0.2)
    if keyway:
        bore = np.r_[[(0.26, -0.04), (0.26, 0.04)], bore[1:]]
    return as_mesh(_extruded([outline, bore], thickness))


def plaque(letter: str, relief: float = 0.02, height: float = 0.3) -> Mesh:
    """A 1 x 0.6 x 0.06 slab with one of `LETTERS` standing on it, off its centre."""
    if letter not in LETTERS:
        raise unknown_choice("letter", letter, LETTERS)
    sketch, cell = Sketch(0), height / 5
    sketch.box((0, 0, -0.03), (1, 0.6, 0.06))
    for row, marks in enumerate(LETTERS[letter].split()):
        for column in np.flatnonzero([mark == "1" for mark in marks]):
            centre = 0.1 + (column - 1) * cell, 0.03 + (2 - row) * cell, relief / 2
            sketch.box(centre, (cell, cell, relief))
    return as_mesh(sketch.arrays())


def drilled_plate(holes: Sequence[tuple[float, float]], radius: float = 0.02) -> Mesh:
    """A 1 x 0.6 x 0.05 plate, centred, with a round hole at each (x, y)."""
    outline = np.array([(-0.5, -0.3), (0.5, -0.3), (0.5, 0.3), (-0.5, 0.3)])
    return as_mesh(_extruded([outline, *(_circle(hole, radius) for hole in holes)], 0.05))


def bolt(turns: int) -> Mesh:
    """A hexagon bolt whose shank is 1 long and 0.3 thick, and plain if its thread has no turns."""
    along, around = np.meshgrid(np.linspace(0, 1, 161), np.arange(24) / 24, indexing="ij")
    depth = 0.6 / turns if turns else 0
    radius = 0.15 - depth * np.abs(2 * ((turns * along + around) % 1) - 1)
    x, z = np.moveaxis(radius[..., None] * _on_circle(2 * np.pi * around), -1, 0)
    sketch = Sketch(0)
    sketch.skin(np.stack([x, along, z], -1))
    sketch.rod((0, 1, 0), (0, 1.2, 0), 0.27, sides=6)
    return as_mesh(sketch.arrays())


def _on_circle(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def _circle(centre: tuple[float, float], radius: float) -> np.ndarray:
    return centre + radius * _on_circle(2 * np.pi * np.arange(24) / 24)


def _extruded(loops: list[np.ndarray], thickness: float) -> tuple[np.ndarray, np.ndarray]:
    """The solid over an (n, 2) outline, less the holes that follow it."""
    from mapbox_earcut import triangulate_float64

    flat, ends = np.concatenate(loops), np.cumsum([len(loop) for loop in loops])
    cap = triangulate_float64(flat, ends.astype(np.uint32)).reshape(-1, 3).astype(np.int64)
    count, a = len(flat), np.arange(len(flat))
    b = np.concatenate([np.roll(loop, -1) for loop in np.split(a, ends[:-1])])
    walls = np.r_[np.c_[a, b, b + count], np.c_[a, b + count, a + count]]
    vertices = np.c_[np.tile(flat, (2, 1)), np.repeat([0, thickness], count)]
    return vertices, np.r_[cap[:, ::-1], cap + count, walls]

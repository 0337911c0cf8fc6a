"""Seeded, believable shapes of many kinds, named "family.variant"."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.mesh import Mesh, as_mesh, save_mesh
from shapefilter.synthetic import (
    animals,
    hardware,
    household,
    humanoids,
    plants,
    seats,
    structures,
    vehicles,
)
from shapefilter.synthetic.parts import Recipe, Sketch, rotation, subdivide

MIN_FACES, MAX_FACES = 1_000, 10_000

_RECIPES = {
    **humanoids.RECIPES,
    **seats.RECIPES,
    **household.RECIPES,
    **animals.RECIPES,
    **plants.RECIPES,
    **vehicles.RECIPES,
    **hardware.RECIPES,
    **structures.RECIPES,
}
KINDS: tuple[str, ...] = tuple(_RECIPES)


def generate(kind: str, seed: int = 0) -> Mesh:
    """One shape of a kind in `KINDS`, with 1,000 to 10,000 faces.

    It stands on y = 0 with Y up, at a random heading. The seed sets its proportions, details and
    triangulation. Like most modelled assets, it is a set of closed parts that overlap.
    """
    recipe = _recipe(kind)
    if seed < 0:
        raise ShapefilterError(f"The seed must be 0 or more, not {seed}.")
    stream = [zlib.crc32(kind.encode()), seed]
    finish = np.random.default_rng([*stream, 1])
    detail = finish.uniform(0.75, 1.45)

    def build(detail: float) -> tuple[np.ndarray, np.ndarray]:
        sketch = Sketch(stream, detail)
        recipe(sketch)
        return sketch.arrays()

    vertices, faces = build(detail)
    if len(faces) < MIN_FACES:
        detail *= 1.9
        vertices, faces = build(detail)
    while len(faces) > MAX_FACES:
        detail *= 0.7
        vertices, faces = build(detail)
    vertices = vertices @ rotation(yaw=finish.uniform(0, 360)).T
    vertices[:, 1] = (vertices[:, 1] - vertices[:, 1].min()) * finish.uniform(0.92, 1.08)
    mesh = as_mesh((vertices, faces))
    while len(mesh.faces) < MIN_FACES:
        mesh = as_mesh(subdivide(mesh.vertices, mesh.faces))
    return mesh


def write_collection(
    folder: str | os.PathLike, kinds: Iterable[str], count: int, seed: int = 0
) -> list[Path]:
    """Write `count` shapes of each kind, and return their paths, kind by kind.

    The file `folder/KIND/KIND_NNN.obj` holds `generate(KIND, NNN)`, with NNN counting from `seed`.
    """
    kinds = list(kinds)
    for kind in kinds:
        _recipe(kind)
    paths = []
    for kind in kinds:
        for number in range(seed, seed + count):
            mesh = generate(kind, number)
            paths.append(Path(folder, kind, f"{kind}_{number:03d}.obj"))
            save_mesh(paths[-1], mesh.vertices, mesh.faces)
    return paths


def _recipe(kind: str) -> Recipe:
    if kind not in _RECIPES:
        raise unknown_choice("kind of shape", kind, KINDS)
    return _RECIPES[kind]

"""The built-in background: generated shapes that stand for meshes in general.

Their descriptions ship with the package. After a change of algorithm, write them again with
`python -m shapefilter.collection.background`.
"""

from functools import cache
from pathlib import Path

import numpy as np

from shapefilter.features.dictionary import ALGORITHM
from shapefilter.storage.files import load_archive, save_archive

FILE = Path(__file__).with_suffix(".npz")
SEEDS = (1_000_000, 1_000_001)  # far from those that demos, tests and benchmarks use
_CLOUD_POINTS = 2048


@cache
def _shipped() -> dict[str, np.ndarray]:
    return load_archive(FILE, "background", 1)[1]


def built_in() -> np.ndarray:
    """(n, SIZE) descriptions: each generated kind with the first seed, then with the second."""
    return _shipped()["descriptions"]


def cloud_shift() -> np.ndarray:
    """(SIZE,) how those descriptions change on average when the shapes are given as points."""
    return _shipped()["cloud shift"]


def write() -> None:
    """Generate and describe the shapes, and replace the shipped file."""
    from shapefilter.features.describe import describe
    from shapefilter.mesh.sample import draw
    from shapefilter.mesh.skin import skin
    from shapefilter.synthetic.shapes import KINDS, generate

    random, meshes = np.random.default_rng(0), [generate(k, seed) for seed in SEEDS for k in KINDS]
    dense = (draw(mesh.vertices, mesh.faces, 16 * _CLOUD_POINTS)[0] for mesh in meshes)
    clouds = [describe(skin(random.choice(points, _CLOUD_POINTS, False))) for points in dense]
    rows = np.array([describe(mesh) for mesh in meshes])
    shift = (np.mean(clouds, axis=0) - rows.mean(0)).astype(np.float32)
    arrays = {"descriptions": rows, "cloud shift": shift}
    save_archive(FILE, "background", 1, {"algorithm": ALGORITHM}, arrays)


if __name__ == "__main__":
    write()

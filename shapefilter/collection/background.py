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


@cache
def built_in() -> np.ndarray:
    """(n, SIZE) descriptions: each generated kind with the first seed, then with the second."""
    return load_archive(FILE, "background", 1)[1]["descriptions"]


def write() -> None:
    """Generate and describe the shapes, and replace the shipped file."""
    from shapefilter.features.describe import describe
    from shapefilter.synthetic.shapes import KINDS, generate

    descriptions = np.array([describe(generate(kind, seed)) for seed in SEEDS for kind in KINDS])
    save_archive(FILE, "background", 1, {"algorithm": ALGORITHM}, {"descriptions": descriptions})


if __name__ == "__main__":
    write()

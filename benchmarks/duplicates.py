"""Measure near-duplicate detection, on damaged copies that are planted among their originals.

    python benchmarks/duplicates.py [FOLDER...] [--most 350] [--damage NAME]... [--seed 1]

The sets are look-alike parts, generated shapes, and at most so many meshes of each FOLDER. Each
original gets one copy, with each kind of damage in turn, and each part gets three. The order is
random. Precision is over the pairs within groups. Real collections hold copies of their own, so two
originals of a FOLDER count as one shape if their surface moments agree; "strict" counts them wrong.
"""

import argparse
import time
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
from copies import DAMAGE, copy_of
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from timing import meshes_in

from shapefilter import load_mesh
from shapefilter.collection.describing import Describer
from shapefilter.collection.duplicates import groups
from shapefilter.features.moments import surface_moments
from shapefilter.mesh import Mesh
from shapefilter.synthetic.machined import LETTERS, bolt, drilled_plate, gear, plaque
from shapefilter.synthetic.shapes import KINDS, generate

SAME_MOMENTS = 0.001  # leaves room for coordinates that were rounded to four or five digits


def parts() -> list[Mesh]:
    holes = [(0.3, 0.15), (-0.3, 0.15), (0.1, -0.1), (-0.25, -0.2)]
    return [
        *(gear(teeth) for teeth in range(24, 49)),
        *(gear(teeth, keyway=True) for teeth in (24, 36, 47, 48)),
        *map(plaque, LETTERS),
        *(drilled_plate(holes[:count]) for count in range(5)),
        *map(bolt, (0, 12, 16, 20)),
    ]


def twins(meshes: list[Mesh]) -> np.ndarray:
    """A label for each, shared by those whose moments agree."""
    moments = [surface_moments(mesh) for mesh in meshes]
    return connected_components(cdist(moments, moments) < SAME_MOMENTS)[1]


def measure(
    meshes: list[Mesh], labels: np.ndarray, copies: int, damages: list[str], seed: int
) -> list[object]:
    random = np.random.default_rng(seed)
    origin = np.r_[: len(meshes), np.arange(len(meshes)).repeat(copies)]
    planted = dict(zip(range(len(meshes), len(origin)), cycle(damages)))
    everything = meshes + [copy_of(meshes[origin[i]], name, random) for i, name in planted.items()]
    pool = Describer(cache_dir=False, workers=1, strict=True).transform(everything)
    start = time.process_time()
    found = list(groups(pool, random.permutation(len(pool))))
    milliseconds = 1000 * (time.process_time() - start) / len(pool)
    pairs = {pair for group in found for pair in combinations(sorted(group), 2)}
    a, b = origin[np.array(list(pairs)).T]
    recalls = [
        np.mean([(origin[i], i) in pairs for i in planted if planted[i] == name])
        for name in damages
    ]
    precisions = f"{np.mean(labels[a] == labels[b]):.3f}", f"{np.mean(a == b):.3f}"
    shares = (f"{recall:.2f}" for recall in recalls)
    return [len(meshes), len(planted), *precisions, *shares, f"{milliseconds:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--most", type=int, default=350, help="meshes of each folder")
    parser.add_argument("--damage", action="append", choices=DAMAGE, metavar="NAME")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    damages = arguments.damage or list(DAMAGE)

    def show(name: str, meshes: list[Mesh], real: bool = False, copies: int = 1) -> None:
        labels = twins(meshes) if real else np.arange(len(meshes))
        cells = measure(meshes, labels, copies, damages, arguments.seed)
        print("|", " | ".join(map(str, [name, *cells])), "|", flush=True)

    columns = ["Set", "Shapes", "Copies", "Precision", "Strict", *damages, "CPU ms a shape"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    show("parts", parts(), copies=3)
    show("generated", [generate(kind, seed) for kind in KINDS for seed in range(5000, 5004)])
    for folder in arguments.folders:
        paths = meshes_in(folder)
        paths = paths[:: -(-len(paths) // arguments.most)]
        show(folder.name, list(map(load_mesh, paths)), real=True)


if __name__ == "__main__":
    main()

"""Measure near-duplicate detection, on changed copies that are planted among their originals.

    python benchmarks/duplicates.py [FOLDER...] [--most 350] [--change NAME]... [--seed 1]
    python benchmarks/duplicates.py --growth

The sets are look-alike parts, synthetic shapes, and at most so many shapes of each FOLDER. Each
original gets one copy, with each change in turn, and each part gets two. The order is random.
Precision is over the pairs within groups, and the changes' columns are recall. Real collections hold
copies of their own, so two originals of a FOLDER count as one shape if their surface moments agree;
"strict" counts them wrong. `--growth` times ever more copies of one shape, and ever more plates that
differ only in their holes.
"""

import argparse
import time
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
from copies import CHANGES, OF_CLOUDS, copy_of
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from timing import meshes_in

from shapefilter import load_shape
from shapefilter.collection.describing import Describer
from shapefilter.collection.duplicates import groups
from shapefilter.features.moments import surface_moments
from shapefilter.mesh.model import Cloud, Mesh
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


def grouped(meshes: list[Mesh], random: np.random.Generator) -> tuple[list[list[int]], str]:
    """The groups, and the CPU milliseconds a shape that they took after describing."""
    pool = Describer(cache_dir=False, workers=1, strict=True).transform(meshes)
    start = time.process_time()
    found = list(groups(pool, random.permutation(len(pool))))
    return found, f"{1000 * (time.process_time() - start) / len(pool):.0f}"


def measure(
    meshes: list[Mesh], labels: np.ndarray, copies: int, changes: list[str], seed: int
) -> list[object]:
    random = np.random.default_rng(seed)
    origin = np.r_[: len(meshes), np.arange(len(meshes)).repeat(copies)]
    usable = [name for name in changes if name in OF_CLOUDS or not isinstance(meshes[0], Cloud)]
    planted = dict(zip(range(len(meshes), len(origin)), cycle(usable)))
    everything = meshes + [copy_of(meshes[origin[i]], name, random) for i, name in planted.items()]
    found, milliseconds = grouped(everything, random)
    pairs = {pair for group in found for pair in combinations(sorted(group), 2)}
    a, b = origin[np.array(list(pairs)).T]
    hits = [[(origin[i], i) in pairs for i in planted if planted[i] == name] for name in changes]
    precisions = f"{np.mean(labels[a] == labels[b]):.3f}", f"{np.mean(a == b):.3f}"
    recalls = (f"{np.mean(own):.2f}" if own else "" for own in hits)
    return [len(meshes), len(planted), *precisions, *recalls, milliseconds]


def show(*cells: object, head: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|" + head * f"\n{'|---' * len(cells)}|", flush=True)


def growth(random: np.random.Generator) -> None:
    show("Set", "Shapes", "Groups", "CPU ms a shape", head=True)
    chair = generate("chair.low", 0)
    makers = {
        "Jittered copies": lambda: copy_of(chair, "Jitter 0.05%", random),
        "Plates": lambda: drilled_plate(
            np.c_[[-0.3, 0, 0.3], [0, 0, 0]] + random.uniform((-0.12, -0.25), (0.12, 0.25), (3, 2))
        ),
    }
    for name, make in makers.items():
        for count in (50, 200, 800):
            found, milliseconds = grouped([make() for _ in range(count)], random)
            show(name, count, len(found), milliseconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--most", type=int, default=350, help="shapes of each folder")
    parser.add_argument("--change", action="append", choices=CHANGES, metavar="NAME")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    changes = arguments.change or list(CHANGES)
    grouped([gear(9), gear(9, keyway=True)], np.random.default_rng(0))  # Compiling is not timed.
    if arguments.growth:
        return growth(np.random.default_rng(arguments.seed))

    def row(name: str, meshes: list[Mesh], real: bool = False, copies: int = 1) -> None:
        labels = twins(meshes) if real else np.arange(len(meshes))
        show(name, *measure(meshes, labels, copies, changes, arguments.seed))

    show("Set", "Shapes", "Copies", "Precision", "Strict", *changes, "CPU ms a shape", head=True)
    row("parts", parts(), copies=2)
    row("synthetic", [generate(kind, seed) for kind in KINDS for seed in range(5000, 5004)])
    for folder in arguments.folders:
        paths = meshes_in(folder)
        paths = paths[:: -(-len(paths) // arguments.most)]
        row(folder.name, list(map(load_shape, paths)), real=True)


if __name__ == "__main__":
    main()

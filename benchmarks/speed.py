"""The main job's cost beside its peers, and on ever larger meshes.

    python benchmarks/speed.py peers SET     rank with an empty cache, and one Gram entry
    python benchmarks/speed.py growth        from file to graphs, up to 10 million faces

SET has one folder per class. `peers` needs the `benchmarks` extra.
"""

import argparse
import os
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

from timing import SHAPEFILTER, meshes_in, run, show, start_table

# NumPy and shapefilter load inside the functions: a command starts with this process's memory.

TO_GRAPHS = """import resource, sys, time, shapefilter
shapefilter.reeb_graphs(sys.argv[1])
before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
shapefilter.reeb_graphs(sys.argv[2])
added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e3
with open(sys.argv[3], "a") as cells:
    cells.write(f"{time.process_time() - start:.2f} s, {added:,.0f} MB | ")"""


def likes(examples: list[Path]) -> list[object]:
    return [word for path in examples for word in ("--like", path)]


def peers(folder: Path, scratch: Path) -> None:
    paths = meshes_in(folder)
    command = *SHAPEFILTER, "rank", folder, *likes(paths[:3]), "--cache-dir"
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "machine-code")
    start_table()
    show("`rank`, first use ever: compiling", run(*command, scratch / "first"))
    cold = sorted(run(*command, scratch / f"cold-{i}") for i in range(3))[1]
    show(f"`rank` {len(paths)} meshes, empty cache", cold)
    show("the same, warm cache", run(*command, scratch / "cold-0", repeats=3))
    run(*command, scratch / "first", "--method", "paper")
    show("`--method paper`, empty cache", run(*command, scratch / "paper", "--method", "paper"))

    from peers import dinov2_seconds_per_mesh

    each = dinov2_seconds_per_mesh(paths, 8)
    print(f"\nDINOv2: {each:.2f} CPU s a mesh, {each * len(paths) / cold.cpu:.0f}x the CPU time.")
    gram_entry(paths[:: len(paths) // 12])


def gram_entry(paths: list[Path]) -> None:
    """By this thread's time: BLAS threads spin on for a while after the shapes are analysed."""
    from grakel import Graph, GraphHopper

    from shapefilter.features.dictionary import PATH_KERNELS
    from shapefilter.features.exact import raw_entries
    from shapefilter.features.paths import bag_of_paths
    from shapefilter.mesh import load_mesh
    from shapefilter.reeb.graphs import analyse

    shapes = [analyse(load_mesh(path)).graphs for path in paths]
    bags = [[bag_of_paths(graph) for graph in graphs] for graphs in shapes]
    pairs = list(combinations(range(len(shapes)), 2))
    raw_entries(bags[0], bags[0])
    start = time.thread_time()
    for i, j in pairs * 10:
        raw_entries(bags[i], bags[j])
    ours = (time.thread_time() - start) / (10 * len(pairs) * len(PATH_KERNELS))

    theirs = 0.0
    for graphs in zip(*shapes, strict=True):
        hopper = GraphHopper(kernel_type=("gaussian", 1 / 128))
        hopper.fit([Graph(g.adjacent.astype(float), dict(enumerate(g.labels))) for g in graphs])
        start = time.thread_time()
        for i, j in pairs:
            hopper.pairwise_operation(hopper.X[i], hopper.X[j])
        theirs += (time.thread_time() - start) / (6 * len(pairs))
    print(
        f"One exact Gram entry of one kernel: {ours * 1e6:.2f} microseconds. "
        f"A GraphHopper pair: {theirs * 1e6:.0f}, or {theirs / ours:.0f}x."
    )


def growth(scratch: Path) -> None:
    write = "import sys; from reading import write; write(sys.argv[1], int(sys.argv[2]))"
    os.chdir(Path(__file__).parent)
    print("| Format | 100,000 faces | 1 million | 10 million |\n|---|---|---|---|")
    for ending in ("obj", "ply"):
        small, large, cells = (scratch / name for name in (f"s.{ending}", f"l.{ending}", ending))
        run(sys.executable, "-c", write, small, 200)
        for faces in (100_000, 1_000_000, 10_000_000):
            run(sys.executable, "-c", write, large, faces)
            run(sys.executable, "-c", TO_GRAPHS, small, large, cells)
        print(f"| {ending.upper()} | {cells.read_text()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["peers", "growth"])
    parser.add_argument("set", type=Path, nargs="?")
    arguments = parser.parse_args()
    if arguments.what == "peers" and not arguments.set:
        parser.error("peers needs a SET")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "peers":
            peers(arguments.set, Path(folder))
        else:
            growth(Path(folder))


if __name__ == "__main__":
    main()

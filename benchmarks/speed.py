"""The main job's cost beside its peers, and every command's time on a small and a large folder.

    python benchmarks/speed.py peers SET     rank with an empty cache, and one Gram entry
    python benchmarks/speed.py commands      each command, cold and warm, on 10 and 2,000 meshes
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

from timing import SHAPEFILTER, meshes_in, run, show, start_table, write_generated

# NumPy and shapefilter load inside the functions: a command starts with this process's memory.

PIPELINES = Path(__file__).resolve().parents[1] / "pipelines"
IN_PYTHON = "import sys, shapefilter; shapefilter.rank(sys.argv[3:], sys.argv[1], sys.argv[2])"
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


def commands(scratch: Path) -> None:
    os.chdir(scratch)
    os.environ["SHAPEFILTER_FILTER_DIR"] = str(scratch / "filters")
    times: dict[str, list[float]] = {}
    for count, kinds in ((10, 2), (10, 2), (2000, 40)):  # The first round compiles.
        folder = Path(tempfile.mkdtemp(dir=scratch))
        write_generated(folder, count, kinds)
        examples = meshes_in(folder)[:3]
        rank = *SHAPEFILTER, "rank", folder, *likes(examples)
        settings = f"data.candidates={folder}", f"data.like={examples[0]}"
        jobs = {
            "`rank`": rank,
            "`rank --report`": (*rank, "--report", "page.html"),
            "`rank --method paper`": (*rank, "--method", "paper"),
            "`shapefilter.rank` in Python": (
                sys.executable,
                "-c",
                IN_PYTHON,
                folder,
                "c",
                *examples,
            ),
            "`run pipelines/rank.toml`": (
                *(*SHAPEFILTER, "run", PIPELINES / "rank.toml"),
                *(word for setting in settings for word in ("--set", setting)),
            ),
            "`learn --among`": (
                *SHAPEFILTER,
                "learn",
                "f",
                *examples,
                "--replace",
                "--among",
                folder,
            ),
            "`filter`": (*SHAPEFILTER, "filter", "f", folder),
            "`evaluate`": (*SHAPEFILTER, "evaluate", folder, "--examples", 3),
            "`duplicates`": (*SHAPEFILTER, "duplicates", folder),
            "`index`": (*SHAPEFILTER, "index", folder),
            "`inspect` one mesh": (*SHAPEFILTER, "inspect", examples[0]),
        }
        for name, job in jobs.items():
            os.chdir(tempfile.mkdtemp(dir=scratch))
            os.environ["SHAPEFILTER_CACHE_DIR"] = str(Path("c").resolve())
            times[name] = [*times.get(name, []), run(*job).wall, run(*job).wall]
    print(
        "| Wall seconds | 10, cold | 10, warm | 2,000, cold | 2,000, warm |\n|---|---|---|---|---|"
    )
    for name, seconds in times.items():
        print(f"| {name} | {' | '.join(f'{value:.1f}' for value in seconds[2:])} |")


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
    parser.add_argument("what", choices=["peers", "commands", "growth"])
    parser.add_argument("set", type=Path, nargs="?")
    arguments = parser.parse_args()
    if arguments.what == "peers" and not arguments.set:
        parser.error("peers needs a SET")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "peers":
            peers(arguments.set, Path(folder))
        else:
            {"commands": commands, "growth": growth}[arguments.what](Path(folder))


if __name__ == "__main__":
    main()

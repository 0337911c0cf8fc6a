"""Time indexing and queries as whole commands.

    python benchmarks/index.py [--shapes FOLDER | --count 600] [--pairs FOLDER] [--dinov2]
    python benchmarks/index.py --simulate 1000000

The first indexes a tenth of a collection and then all of it. The second queries an index of made-up
rows.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from timing import SHAPEFILTER, Run, meshes_in, run, show, start_table, write_generated

# NumPy and shapefilter load inside the functions: a command starts with this process's memory.


def rank(folder: Path, examples: list[Path], cache: Path, *more: object, repeats: int = 1) -> Run:
    like = [word for path in examples[:5] for word in ("--like", path)]
    return run(*SHAPEFILTER, "rank", folder, *like, "--cache-dir", cache, *more, repeats=repeats)


def collection(folder: Path, pairs: Path | None, dinov2: bool, scratch: Path) -> None:
    def index(what: Path, cache: str, workers: int = 2) -> Run:
        return run(
            *SHAPEFILTER, "index", what, "--cache-dir", scratch / cache, "--workers", workers
        )

    def beside_import(what: str, result: Run) -> None:
        show(what, result, f"{result.wall / baseline.wall:.2f}x the import")

    paths, tenth, cache = meshes_in(folder), scratch / "tenth", scratch / "all"
    tenth.mkdir()
    for number, path in enumerate(paths[::10]):
        (tenth / f"{number}{path.suffix}").symlink_to(path.resolve())
    few, many = len(paths[::10]), len(paths)

    baseline = start_table()
    first = rank(paths[0].parent, paths, scratch / "first", "--workers", 1)
    show("first use, with any compilation", first)
    beside_import("`--help`", run(*SHAPEFILTER, "--help", repeats=5))
    one = show(f"`index` {few}, one worker", index(tenth, "one", 1))
    two = index(tenth, "two")
    show(f"`index` {few}, two workers", two, f"{one.wall / two.wall:.2f}x as fast")
    whole = index(folder, "all")
    size = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file()) / many
    remark = f"{whole.wall / two.wall:.1f}x the time, {size / 1000:.1f} kB a shape"
    show(f"`index` {many}, two workers", whole, remark)
    show(f"`index` {many} again", index(folder, "all"))
    show(f"`rank` {many}, the first after a change", rank(folder, paths, cache))
    rank(tenth, paths, scratch / "two")
    beside_import(f"`rank` {few}, indexed", rank(tenth, paths, scratch / "two", repeats=3))
    beside_import(f"`rank` {many}, indexed", rank(folder, paths, cache, repeats=5))
    beside_import(f"`rank --distinct` {many}", rank(folder, paths, cache, "--distinct"))
    for what, count, name in ((tenth, few, "two"), (folder, many, "all")):
        command = *SHAPEFILTER, "duplicates", what, "--cache-dir", scratch / name
        show(f"`duplicates` {count}", run(*command))

    costs = {f"`index` {many}": (paths, whole.cpu / many)}
    if pairs:
        real = meshes_in(pairs)
        rank(pairs, real, scratch / "compiled")
        cold = show(f"`rank` {pairs.name}, empty cache", rank(pairs, real, scratch / "cold"))
        costs[f"`rank` {pairs.name}, empty cache"] = real, cold.cpu / len(real)
    if dinov2:
        from peers import dinov2_seconds_per_mesh

        print("\n| CPU a mesh | shapefilter ms | 12-view DINOv2 ms | Ratio |\n|---|---|---|---|")
        for what, (files, seconds) in costs.items():
            peer = dinov2_seconds_per_mesh(files, 4)
            print(f"| {what} | {1000 * seconds:.1f} | {1000 * peer:.0f} | {peer / seconds:.0f}x |")


def write_simulated(folder: Path, cache: Path, count: int) -> None:
    """Empty files, listed with descriptions that blend two of the built-in shapes and noise."""
    import numpy as np

    from shapefilter.collection.background import built_in
    from shapefilter.collection.reading import Reading
    from shapefilter.collection.stamps import stamp_of
    from shapefilter.collection.store import Store
    from shapefilter.collection.writing import Writer
    from shapefilter.features.source import DESCRIPTIONS
    from shapefilter.mesh import MeshFile
    from shapefilter.storage.cache import digest

    random, shapes = np.random.default_rng(0), built_in()
    noise = random.integers(-3, 4, (1009, shapes.shape[1]), np.int8)
    paths = [f"{folder.resolve()}/{i // 1000}/{i}.obj" for i in range(count)]
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    time.sleep(0.1)
    with Store.of(cache, "y") as store:
        writer = Writer(store, DESCRIPTIONS.id, needed=True)
        for i, (a, b) in enumerate(random.integers(len(shapes), size=(count, 2))):
            value = shapes[a] // 2 + shapes[b] // 4 + noise[i % len(noise)]
            moments = random.random(6, np.float32).tobytes()
            stamp = stamp_of(MeshFile(paths[i], str(folder)))
            writer.add(
                os.fsencode(paths[i]), Reading(digest(i), stamp, value.tobytes(), moments), True
            )
        writer.close()


def simulated(count: int, scratch: Path) -> None:
    from concurrent.futures import ProcessPoolExecutor

    folder, cache = scratch / "simulated", scratch / "cache"
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_simulated, folder, cache, count).result()
    write_generated(scratch / "examples", 5)
    examples = meshes_in(scratch / "examples")
    start_table()
    rank(folder / "0", examples, cache)
    show(f"`rank` 1000 of {count} simulated rows", rank(folder / "0", examples, cache))
    show(f"`rank`, {count} simulated rows, the first", rank(folder, examples, cache, "--top", 100))
    show(f"`rank --top 100`, {count} simulated rows", rank(folder, examples, cache, "--top", 100))
    show(f"`rank`, {count} simulated rows", rank(folder, examples, cache))
    show("`index` again", run(*SHAPEFILTER, "index", folder, "--cache-dir", cache))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shapes", type=Path, help="a collection; without it, one is generated")
    parser.add_argument("--count", type=int, default=400, help="how many meshes to generate")
    parser.add_argument("--pairs", type=Path, help="real meshes to rank with an empty cache")
    parser.add_argument("--dinov2", action="store_true", help="time the peer too")
    parser.add_argument("--simulate", type=int, metavar="ROWS", help="needs 12 kB of disk a row")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if arguments.simulate:
            simulated(arguments.simulate, scratch)
        else:
            folder = arguments.shapes or scratch / "shapes"
            if not arguments.shapes:
                write_generated(folder, arguments.count)
            collection(folder, arguments.pairs, arguments.dinov2, scratch)


if __name__ == "__main__":
    main()

"""Time queries on a simulated index, beside one search of faiss.

    python benchmarks/million.py FOLDER [--rows 1000000]

The files are empty, and their rows blend two built-in shapes with noise. So this measures cost, and
says nothing of quality. FOLDER takes 6 kB a row, and is used again by the next run.
"""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import SHAPEFILTER, meshes_in, run, show, start_table, write_generated

# NumPy and shapefilter load inside the functions: a command starts with this process's memory.


def simulate(folder: Path, cache: Path, numbers: range) -> None:
    import numpy as np

    from shapefilter.collection.background import built_in
    from shapefilter.collection.reading import Reading
    from shapefilter.collection.stamps import stamp_of
    from shapefilter.collection.store import Store
    from shapefilter.collection.writing import Writer
    from shapefilter.features.source import DESCRIPTIONS
    from shapefilter.mesh import MeshFile
    from shapefilter.storage.cache import digest

    random, shapes = np.random.default_rng(numbers.start), built_in()
    noise = random.integers(-3, 4, (1009, shapes.shape[1]), np.int8)
    paths = [f"{folder.resolve()}/{i // 1000}/{i}.obj" for i in numbers]
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    time.sleep(0.1)
    with Store.of(cache, "auto") as store:
        writer = Writer(store, DESCRIPTIONS.stored_as("auto"), needed=True)
        pairs = random.integers(len(shapes), size=(len(paths), 2))
        for i, path, (a, b) in zip(numbers, paths, pairs, strict=True):
            row = shapes[a] // 4 * 3 + shapes[b] // 5 + noise[i % len(noise)]
            moments, stamp = random.random(6, np.float32), stamp_of(MeshFile(path, str(folder)))
            reading = Reading(digest(i), stamp, row.tobytes(), moments.tobytes())
            writer.add(os.fsencode(path), reading, True)
        writer.close()


def median_ms(task: Callable[[int], object]) -> float:
    times = []
    for at in range(16):
        start = time.perf_counter()
        task(at)
        times.append(1000 * (time.perf_counter() - start))
    return sorted(times[1:])[7]


def prepared(folder: Path, cache: Path, examples: list[Path]) -> None:
    """Each query has other examples, so that nothing is kept from the last."""
    import faiss
    import numpy as np

    import shapefilter

    collection = shapefilter.Collection(folder, cache, trust_index=True)
    queries = [examples[at : at + 5] for at in range(0, len(examples), 5)]
    shapefilter.Collection(examples, cache)
    ours = median_ms(lambda at: collection.rank(queries[at], top=100))
    vectors = np.random.default_rng(0).random((len(collection), 384), np.float32)
    flat, peers = faiss.IndexFlatIP(384), []
    flat.add(vectors)
    for threads in sorted({1, os.cpu_count() or 1}):
        faiss.omp_set_num_threads(threads)
        peers.append(median_ms(lambda at: flat.search(vectors[at : at + 1], 100)))
    print(f"\nA prepared query takes {ours:.0f} ms, {ours / min(peers):.2f}x the best of faiss:")
    print("on one thread and on all,", " and ".join(f"{ms:.0f} ms" for ms in peers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    folder, cache, like = (arguments.folder / name for name in ("simulated", "cache", "examples"))
    index = *SHAPEFILTER, "index", folder, "--cache-dir", cache

    def add(numbers: range) -> None:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(simulate, folder, cache, numbers).result()

    if new := not folder.exists():
        add(range(arguments.rows))
        write_generated(like, 80, 16)
    baseline, examples = start_table(), meshes_in(like)
    show("`index`, with the fit" if new else "`index` again", run(*index))
    rank = *SHAPEFILTER, "rank", folder, "--cache-dir", cache, "--top", 100, "--like", *examples[:5]
    trusting = run(*rank, "--trust-index", repeats=5)
    show("`rank --trust-index`", trusting, f"{trusting.wall / baseline.wall:.2f}x the import")
    show("`rank`", run(*rank))
    show("`find` with each file's status", run("find", folder, "-type", "f", "-size", "+1"))
    first = 1000 * len(list(folder.iterdir()))
    add(range(first, first + 10))
    show("`rank` after 10 more files", run(*rank))
    print(f"\n{sum(path.stat().st_size for path in cache.rglob('*')) / first:.0f} bytes a row")
    prepared(folder, cache, examples)


if __name__ == "__main__":
    main()

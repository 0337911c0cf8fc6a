"""Time `load_mesh` beside `trimesh.load_mesh`, on generated tori and on folders of real meshes.

    python benchmarks/reading.py [FOLDER...] [--faces 20000 1000000]
    python benchmarks/reading.py --growth [--faces 100000 1000000 10000000]

Times are CPU time on one thread. Both readers merge coincident vertices.
"""

import argparse
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import trimesh
from threadpoolctl import threadpool_limits

from shapefilter.mesh import find_meshes, load_mesh

FORMATS = ("off", "obj", "ply", "stl", "glb")
FILES_A_FOLDER = 100


def torus(faces: int) -> trimesh.Trimesh:
    """A bumpy torus of about this many triangles."""
    side = round((faces / 2) ** 0.5)
    u, v = 2 * np.pi * np.indices((side, side)).reshape(2, -1) / side
    tube = 0.4 + 0.05 * np.sin(5 * u) * np.cos(7 * v)
    ring = 1 + tube * np.cos(v)
    a = np.arange(side * side).reshape(side, side)
    b, c, d = (np.roll(a, shift, (0, 1)) for shift in ((-1, 0), (-1, -1), (0, -1)))
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    vertices = np.c_[ring * np.cos(u), ring * np.sin(u), tube * np.sin(v)]
    return trimesh.Trimesh(vertices, triangles, process=False)


def write(path: Path, faces: int) -> None:
    torus(faces).export(path)


def best_time(read: Callable, paths: list[Path], passes: int = 1) -> float:
    """Seconds a file: the best of at least `passes`, and of as many as fit in a second."""
    times: list[float] = []
    while sum(times) < 1 or len(times) < passes:
        start = time.process_time()
        for path in paths:
            read(path)
        times.append(time.process_time() - start)
    return min(times) / len(paths)


def in_new_process(function: Callable, *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def first_read(path: Path) -> float:
    start = time.process_time()
    load_mesh(path)
    return time.process_time() - start


def time_and_memory(warm_up: Path, path: Path) -> tuple[float, float]:
    """Seconds for a file, and the bytes that it adds to the peak resident memory (Linux)."""

    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    load_mesh(warm_up)
    before = peak()
    with threadpool_limits(1):
        return best_time(load_mesh, [path], passes=3), peak() - before


def compare(name: str, paths: list[Path]) -> None:
    load_mesh(paths[0])
    ours, theirs = (best_time(read, paths) for read in (load_mesh, trimesh.load_mesh))
    print(
        f"| {name} | {ours * 1e3:,.2f} | {theirs * 1e3:,.1f} | {theirs / ours:.1f}x |", flush=True
    )


def speed(scratch: Path, sizes: list[int], folders: list[Path]) -> None:
    print(f"| Input | shapefilter, ms | trimesh {trimesh.__version__}, ms | Ratio |")
    print("|---|---:|---:|---:|")
    for ending in FORMATS:
        for faces in sizes:
            write(scratch / f"torus.{ending}", faces)
            compare(f"{ending.upper()}, {faces:,} faces", [scratch / f"torus.{ending}"])
    for folder in folders:
        files = find_meshes(folder)
        paths = [Path(file.path) for file in files[:: -(-len(files) // FILES_A_FOLDER)]]
        compare(f"`{folder.name}`, mean of {len(paths)} files", paths)
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "machine-code")
    first, later = (in_new_process(first_read, scratch / "small.obj") for _ in range(2))
    print(f"\nFirst OBJ in a process: {first:.1f} s with compilation, {later:.1f} s once cached.")


def growth(scratch: Path, sizes: list[int]) -> None:
    print("| Format | " + " | ".join(f"{faces:,} faces" for faces in sizes) + " |")
    print("|---|" + "---:|" * len(sizes))
    for ending in FORMATS:
        path, cells = scratch / f"torus.{ending}", []
        for faces in sizes:
            in_new_process(write, path, faces)
            seconds, size = in_new_process(time_and_memory, scratch / f"small.{ending}", path)
            cells.append(f"{seconds:.3f} s, {size / 1e6:,.0f} MB")
        path.unlink()
        print(f"| {ending.upper()} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--faces", nargs="+", type=int)
    parser.add_argument("--growth", action="store_true", help="time and memory by size, ours alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        scratch = Path(folder)
        for ending in FORMATS:
            write(scratch / f"small.{ending}", 200)
            load_mesh(scratch / f"small.{ending}")
        if options.growth:
            growth(scratch, options.faces or [100_000, 1_000_000, 10_000_000])
        else:
            speed(scratch, options.faces or [20_000, 1_000_000], options.folders)


if __name__ == "__main__":
    main()

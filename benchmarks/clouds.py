"""Time the reading of point clouds in each format: to thinned points, and then to their skin.

    python benchmarks/clouds.py [--points 1024 10000000]

Times are CPU time on one thread. The points lie on a sphere. Text has six decimals.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import trimesh
from reading import best_time
from threadpoolctl import threadpool_limits

from shapefilter.mesh import load_shape


def text(path: Path, points: np.ndarray, header: str = "") -> None:
    with path.open("w") as file:
        file.write(header)
        for part in np.array_split(points, 100):
            file.write("%f %f %f\n" * len(part) % tuple(part.ravel().tolist()))


def splat(path: Path, points: np.ndarray) -> None:
    floats = np.c_[points, np.full_like(points, 0.01)].view(np.uint8)
    np.c_[floats, np.full((len(points), 8), 255, np.uint8)].tofile(path)


def export(path: Path, points: np.ndarray) -> None:
    trimesh.PointCloud(points).export(path)


WRITERS: dict[str, Callable[[Path, np.ndarray], None]] = {
    "ply": export,
    "glb": export,
    "xyz": text,
    "pts": lambda path, points: text(path, points, f"{len(points)}\n"),
    "npy": np.save,
    "npz": np.savez,
    "splat": splat,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, nargs="+", default=[1024, 10_000_000])
    print("| Format | Points | Reading, ms | With the skin, ms |\n|---|---:|---:|---:|")
    for count in parser.parse_args().points:
        points = np.random.default_rng(0).standard_normal((count, 3), np.float32)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        for ending, write in WRITERS.items():
            with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
                write(path := Path(folder, f"cloud.{ending}"), points)
                whole = best_time(load_shape, [path], 2)
                with patch("shapefilter.mesh.skin.skin"):
                    reading = best_time(load_shape, [path], 2)
            print(f"| {ending} | {count:,} | {1000 * reading:,.2f} | {1000 * whole:,.2f} |")


if __name__ == "__main__":
    main()

"""The peer that shapefilter is timed against: multi-view DINOv2 embeddings of a mesh.

    python benchmarks/peers.py FOLDER [--sample 10]

prints its CPU time per mesh. It needs the `benchmarks` extra, and downloads the model once.
"""

import argparse
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from transformers import AutoModel

from shapefilter.mesh import Mesh, load_mesh
from shapefilter.report.render import View, render

MODEL = "facebook/dinov2-small"
SIZE = 224
# Azimuth and elevation in degrees: two staggered rings of six.
VIEWS = [(30 * step + 15, 30 if step % 2 else -30) for step in range(12)]
# The ImageNet statistics in the model's preprocessor_config.json.
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_STD = np.array([0.229, 0.224, 0.225], np.float32)


@cache
def _model() -> torch.nn.Module:
    return AutoModel.from_pretrained(MODEL).eval()


def shaded_views(mesh: Mesh) -> np.ndarray:
    """(12, 224, 224, 3) RGB pictures on white, with values in [0, 1]."""
    views = [View.of(mesh, SIZE, azimuth=around, elevation=above) for around, above in VIEWS]
    pictures = np.stack([render(mesh, view) for view in views]) / np.float32(255)
    return 1 + (pictures[..., :3] - 1) * pictures[..., 3:]


def dinov2(mesh: Mesh) -> np.ndarray:
    """The (384,) mean of the unit embeddings of 12 shaded views, embedded in one batch."""
    pixels = torch.from_numpy((shaded_views(mesh) - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2)
    with torch.inference_mode():
        embeddings = _model()(pixel_values=pixels).pooler_output
        return torch.nn.functional.normalize(embeddings, dim=1).mean(dim=0).numpy()


def dinov2_seconds_per_mesh(paths: Sequence[str | Path], sample: int = 10) -> float:
    """CPU seconds to read, render and embed one mesh on one thread.

    It is the mean over `sample` files spread evenly through `paths`. Loading the model and a first,
    untimed mesh (compilation and warm-up) are left out.
    """
    count = min(sample, len(paths))
    chosen = [paths[(2 * step + 1) * len(paths) // (2 * count)] for step in range(count)]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            dinov2(load_mesh(chosen[0]))
            start = time.process_time()
            for path in chosen:
                dinov2(load_mesh(path))
            return (time.process_time() - start) / count
    finally:
        torch.set_num_threads(threads)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time multi-view DINOv2 on a folder of meshes.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=10, help="how many meshes to time")
    arguments = parser.parse_args()
    suffixes = {".obj", ".off", ".ply", ".stl", ".glb"}
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix in suffixes)
    if not paths or arguments.sample < 1:
        parser.error("give a folder that holds meshes, and a sample of at least 1")
    seconds = dinov2_seconds_per_mesh(paths, arguments.sample)
    print("| Peer | Meshes timed | CPU seconds per mesh |\n|---|---|---|")
    print(f"| {MODEL}, {len(VIEWS)} views | {min(arguments.sample, len(paths))} | {seconds:.2f} |")


if __name__ == "__main__":
    main()

"""The peers: multi-view DINOv2, the D2 distribution and ShapeDNA.

    python benchmarks/peers.py SET

writes their descriptors to SET/peers.npz, for results.py. It needs the `benchmarks` extra, and
downloads the model once.
"""

import argparse
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
import trimesh
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits
from transformers import AutoModel

from shapefilter.drawing.render import render
from shapefilter.drawing.view import View
from shapefilter.mesh import Mesh, find_meshes, load_mesh

MODEL = "facebook/dinov2-small"
SIZE = 224
# Azimuth and elevation in degrees: two staggered rings of six.
VIEWS = [(30 * step + 15, 30 if step % 2 else -30) for step in range(12)]
# The ImageNet statistics in the model's preprocessor_config.json.
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_STD = np.array([0.229, 0.224, 0.225], np.float32)


@cache
def _model() -> torch.nn.Module:
    return AutoModel.from_pretrained(MODEL, dtype=torch.bfloat16).eval()


def shaded_views(mesh: Mesh) -> np.ndarray:
    """(12, 224, 224, 3) RGB pictures on white, with values in [0, 1]."""
    views = [View.of(mesh, SIZE, azimuth=around, elevation=above) for around, above in VIEWS]
    pictures = np.stack([render(mesh, view) for view in views]) / np.float32(255)
    return 1 + (pictures[..., :3] - 1) * pictures[..., 3:]


def dinov2(mesh: Mesh) -> np.ndarray:
    """The (384,) mean of the unit embeddings of 12 shaded views, in one batch of bfloat16."""
    pixels = torch.from_numpy((shaded_views(mesh) - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2)
    with torch.inference_mode():
        embeddings = _model()(pixel_values=pixels.bfloat16()).pooler_output.float()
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


def d2(mesh: Mesh) -> np.ndarray:
    """Square roots of a 64-bin histogram of the distances between 1,024 surface points."""
    points = trimesh.sample.sample_surface(
        trimesh.Trimesh(mesh.vertices, mesh.faces), 1024, seed=0
    )[0]
    distances = pdist(points)
    return np.sqrt(np.histogram(distances / distances.mean(), 64, (0, 3))[0] / len(distances))


def shapedna(mesh: Mesh) -> np.ndarray:
    """Square roots of a closed mesh's 20 lowest eigenvalues, scaled by its area and their rank."""
    from lapy import Solver, TriaMesh

    surface = TriaMesh(mesh.vertices, mesh.faces)
    return np.sqrt(Solver(surface).eigs(k=21)[0][1:] * surface.area() / np.arange(1, 21))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="one subfolder per class")
    folder = parser.parse_args().folder
    target = folder / "peers.npz"
    if target.exists():
        parser.error(f"{target} exists already")
    paths = [Path(file.path) for file in find_meshes(folder)]
    meshes = [load_mesh(path) for path in paths]
    closed = all(trimesh.Trimesh(mesh.vertices, mesh.faces).is_watertight for mesh in meshes)
    peers = [dinov2, d2, shapedna] if closed else [dinov2, d2]
    descriptors = {peer.__name__: list(map(peer, meshes)) for peer in peers}
    np.savez(target, files=[path.relative_to(folder).as_posix() for path in paths], **descriptors)


if __name__ == "__main__":
    main()

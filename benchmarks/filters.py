"""How fast saved filters work: python benchmarks/filters.py [--dinov2]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import shapefilter
from shapefilter.collection.sources import gather
from shapefilter.synthetic.shapes import KINDS, generate, write_collection


def command_seconds(*words: object) -> float:
    """CPU seconds of one command in one process, from its start."""
    before = os.times()
    command = [sys.executable, "-m", "shapefilter", *map(str, words), "--workers", "1"]
    subprocess.run(command, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def loop_seconds(score: Callable, meshes: list) -> float:
    """CPU seconds a mesh, after an untimed first one."""
    score(meshes[0])
    start = time.process_time()
    for mesh in meshes:
        score(mesh)
    return (time.process_time() - start) / len(meshes)


def timings(batch: Path, with_peer: bool) -> Iterator[tuple[str, float]]:
    """Each job's name and CPU seconds. The cache must not have seen `batch`."""
    kinds, count = sorted(batch.iterdir()), len(gather(batch))
    examples = sorted(kinds[0].iterdir())[:5]
    yield "`learn`, with any compilation", command_seconds("learn", "one", *examples)
    yield "`learn`", command_seconds("learn", "one", *examples, "--replace")
    yield f"`filter`, {count} new meshes", command_seconds("filter", "one", batch)
    yield f"`filter`, {count} cached meshes", command_seconds("filter", "one", batch)
    yield (
        f"`learn --among` {count} cached meshes",
        command_seconds("learn", "two", *examples, "--among", batch),
    )
    for kind in kinds[2:]:
        shapefilter.learn(kind.name, kind)
    yield (
        f"`filters apply`, {len(kinds)} filters, cached",
        command_seconds("filters", "apply", batch),
    )
    meshes = [generate(kind, 1) for kind in KINDS[::2]]
    yield "`Filter.score`, one mesh", loop_seconds(shapefilter.load_filter("one").score, meshes)
    many = shapefilter.load_filters()
    yield f"`FilterSet.score`, one mesh, {len(kinds)} filters", loop_seconds(many.score, meshes)
    if with_peer:
        import torch
        from peers import dinov2

        torch.set_num_threads(1)
        yield "Multi-view DINOv2, one mesh", loop_seconds(dinov2, meshes[::10])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dinov2", action="store_true", help="time the peer too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHAPEFILTER_CACHE_DIR"] = f"{scratch}/cache"
        os.environ["SHAPEFILTER_FILTER_DIR"] = f"{scratch}/filters"
        batch = Path(scratch, "humanoids")
        write_collection(batch, [kind for kind in KINDS if kind.startswith("humanoid.")], 20)
        print("| Job | CPU seconds |\n|---|---|")
        for job, seconds in timings(batch, arguments.dinov2):
            print(f"| {job} | {seconds:.3g} |", flush=True)


if __name__ == "__main__":
    main()

"""How well, and how fast, saved filters work.

    python benchmarks/filters.py [SET_FOLDER ...] [--examples 5] [--draws 1] [--dinov2]

A set has one folder per class. A class named `group.class` is told from its own group only.
Generated humanoid poses and chairs are always measured. With `among`, each half of the candidates
is scored by a filter learned among the other half, so no filter has seen what it scores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

import shapefilter
from shapefilter.retrieval.filters.model import Filter, descriptions_of
from shapefilter.retrieval.filters.shapes import BACKGROUND_SHAPES, keep_examples
from shapefilter.retrieval.scoring import score_pool
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import gather
from shapefilter.synthetic.shapes import KINDS, generate, write_collection

METHODS = ("built-in", "among", "among, 2 unlike", "rank")


def queries(labels: np.ndarray, examples: int, draws: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield examples, two counter-examples and candidates."""
    rng = np.random.default_rng(0)
    groups = np.array([name.rpartition(".")[0] for name in labels])
    for name in np.unique(labels).repeat(draws):
        members = rng.permutation(np.flatnonzero(labels == name))
        rivals = rng.permutation(np.flatnonzero((groups == groups[members[0]]) & (labels != name)))
        if len(members) >= examples + 3 and len(rivals) > 2:
            yield (
                members[:examples],
                rivals[:2],
                rng.permutation([*members[examples:], *rivals[2:]]),
            )


def accuracy(folder: Path, examples: int, draws: int, work: Work) -> str:
    """Cells of mean AUC and F1, one for each of `METHODS`."""
    sources = gather(folder)
    shapes = np.array([keep_examples(source, "y", work)[0] for source in sources])
    labels = np.array([Path(source.path).parent.name for source in sources])
    values, figures = descriptions_of(shapes), defaultdict(list)
    for like, unlike, candidates in queries(labels, examples, draws):
        margins = {method: np.empty(len(candidates)) for method in METHODS}
        plain = Filter.fit("plain", "y", shapes[like])
        margins["built-in"] = plain.score_descriptions(values[candidates]) - plain.threshold
        for half in (0, 1):
            among = shapes[candidates[1 - half :: 2][:BACKGROUND_SHAPES]]
            for method, counter in zip(METHODS[1:3], ((), shapes[unlike]), strict=True):
                fitted = Filter.fit(method, "y", shapes[like], counter, among)
                scores = fitted.score_descriptions(values[candidates[half::2]])
                margins[method][half::2] = scores - fitted.threshold
        ranked = score_pool(values[like], np.ones(examples, int), values, candidates, Settings())
        margins["rank"] = ranked.values - ranked.threshold
        truth = labels[candidates] == labels[like[0]]
        for method, margin in margins.items():
            figures[method].append((roc_auc_score(truth, margin), f1_score(truth, margin >= 0)))
    return " | ".join("{:.3f} / {:.2f}".format(*np.mean(figures[m], axis=0)) for m in METHODS)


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
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--examples", type=int, default=5)
    parser.add_argument("--draws", type=int, default=1)
    parser.add_argument("--dinov2", action="store_true", help="time the peer too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHAPEFILTER_CACHE_DIR"] = f"{scratch}/cache"
        os.environ["SHAPEFILTER_FILTER_DIR"] = f"{scratch}/filters"
        generated = [Path(scratch, f"generated {family}s") for family in ("humanoid", "chair")]
        for folder, family in zip(generated, ("humanoid.", "chair."), strict=True):
            write_collection(folder, [kind for kind in KINDS if kind.startswith(family)], 20)
        print("| Job | CPU seconds |\n|---|---|")
        for job, seconds in timings(generated[0], arguments.dinov2):
            print(f"| {job} | {seconds:.3g} |", flush=True)
        print("\n| AUC / F1 |", " | ".join(METHODS), "|\n|---|" + "---|" * len(METHODS))
        for folder in [*generated, *arguments.sets]:
            cells = accuracy(folder, arguments.examples, arguments.draws, Work(workers=1))
            print(f"| {folder.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

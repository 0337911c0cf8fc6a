"""Words, pictures and vision: their quality, and their cost beside SigLIP on every shape.

    python benchmarks/vision.py quality SET...
    python benchmarks/vision.py cost SET

A SET is as for fit_cues.py. `quality` looks at every shape once, but each query still uses only the
views that it chooses. `cost` starts each command with an empty cache.
"""

import argparse
import tempfile
import time
from collections import defaultdict

import numpy as np
from labelled import Labelled
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score
from timing import SHAPEFILTER, run

from shapefilter import sort
from shapefilter.collection.sources import mesh_of
from shapefilter.drawing.render import render
from shapefilter.drawing.view import View, upright_axes
from shapefilter.mesh import Mesh
from shapefilter.mesh.coarsen import coarsen
from shapefilter.ranking.cues import Cues
from shapefilter.text import Table
from shapefilter.vision.model import Model

NONE = np.arange(0)
PEER_SAMPLE = 60


def snapshot(mesh: Mesh, up: str, random: np.random.Generator) -> np.ndarray:
    """By matplotlib, from a random angle: in perspective, flat-shaded, in colour, on a tint."""
    small = coarsen(mesh, 12_000)
    x, z, y = (small.vertices @ upright_axes(up).T * [1, 1, -1]).T
    figure = Figure((3.6, 3), dpi=100, facecolor=random.uniform(0.75, 1, 3))
    axes = figure.add_axes((0, 0, 1, 1), projection="3d", facecolor="none")
    axes.plot_trisurf(x, y, z, triangles=small.faces, color=random.uniform(0.3, 0.9, 3), aa=False)
    axes.set_box_aspect(np.ptp([x, y, z], axis=1) + 1e-6, zoom=1.1)
    axes.view_init(random.uniform(10, 40), random.uniform(0, 360))
    axes.set_axis_off()
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())


def quality(found: Labelled) -> dict[str, float]:
    pool, random = found.seen_pool(np.arange(len(found.labels))), np.random.default_rng(0)
    figures = defaultdict(list)

    def measure(
        title: str,
        name: str,
        like: np.ndarray,
        cues: Cues,
        hidden: np.ndarray,
        unlike: np.ndarray = NONE,
    ) -> np.ndarray:
        ranking = found.stages.rank.answer(pool, found.query(like, unlike, cues)).ranking
        truth, scores = (np.delete(a, hidden) for a in (found.labels == name, ranking.all_scores))
        accepted = scores >= ranking.threshold
        figures[title].append(average_precision_score(truth, scores))
        figures[f"- F1 ({title})"].append(
            2 * (truth & accepted).sum() / (truth.sum() + accepted.sum())
        )
        return ranking.order

    for name in found.classes * max(1, 40 // len(found.classes)):
        five = random.choice(found.members(name), 5, replace=False)
        one, words = five[:1], Cues.read(found.words[name])
        picture = snapshot(mesh_of(found.shapes.sources[one[0]]), found.shapes.up, random)
        order = measure("Words", name, NONE, words, NONE)
        near = order[found.labels[order] != name][:3]
        measure("Words, with three near misses left out", name, NONE, words, near)
        measure("Words, with those as counter-examples", name, NONE, words, near, near)
        measure("A picture of one member", name, NONE, Cues.read(image=picture), one)
        measure("That member as the example", name, one, Cues(), one)
        measure("That member and the words", name, one, words, one)
        measure("Five examples, with vision", name, five, Cues(vision=True), five)
    return {title: float(np.mean(values)) for title, values in figures.items()} | sorted_by_words(
        found
    )


def sorted_by_words(found: Labelled) -> dict[str, float]:
    """All the classes at once."""
    rows = sort(found.shapes.sources, text=found.words.values(), up=found.shapes.up)
    truth = dict(zip(found.shapes.sources, map(found.words.get, found.labels), strict=True))
    right = [row.label == truth[row.source] for row in rows if row.label]
    return {"`sort`: labelled": len(right) / len(rows), "- of those, right": float(np.mean(right))}


def peer_seconds(found: Labelled) -> float:
    """CPU for four views of every shape, at the fastest precision, without loading."""
    model, sample = Model.named(), found.shapes.sources[:PEER_SAMPLE]
    with model.ready():
        from shapefilter.vision.encoders import of_pictures

        start = time.process_time()
        for mesh in map(mesh_of, sample):
            views = (View.of(mesh, 224, up=found.shapes.up, azimuth=30 + 90 * k) for k in range(4))
            pictures = np.array([render(mesh, view)[..., :3] for view in views])
            of_pictures(model.folder, model.kind, pictures)
    return (time.process_time() - start) * len(found.labels) / len(sample)


def cost(found: Labelled) -> None:
    name = found.classes[0]
    examples = [source.path for source in found.shapes.take(found.members(name)[:5]).sources]
    for query in (["--text", found.words[name]], ["--vision", "--like", *examples]):
        with tempfile.TemporaryDirectory() as cache:
            command = *SHAPEFILTER, "rank", found.folder, "--up", found.shapes.up, *query
            before = peer_seconds(found)
            cold, warm = (run(*command, "--cache-dir", cache, "--workers", 1) for _ in range(2))
            peer = (before + peer_seconds(found)) / 2
        print(
            f"{query[0]}: {cold.cpu:.0f} s of CPU and {cold.megabytes:.0f} MB. The peer: "
            f"{peer:.0f} s, or {peer / cold.cpu:.1f} times as much. Again: {warm.wall:.1f} s."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["quality", "cost"])
    parser.add_argument("sets", nargs="+")
    arguments = parser.parse_args()
    sets = list(map(Labelled.read, arguments.sets))
    if arguments.table == "cost":
        return cost(sets[0])
    columns = list(map(quality, sets))
    rows = [[key, *(column[key] for column in columns)] for key in columns[0]]
    print(Table("Average precision", ["", *(found.name for found in sets)], rows))


if __name__ == "__main__":
    main()

"""What damaged candidates lose against clean examples, and how well point clouds are told apart.

    python benchmarks/robustness.py damage SET...    a SET may name its up axis, as in `furniture:z`
    python benchmarks/robustness.py points SET       5-way 10-shot accuracy

The axis only tells the damage where the ground is. Ranking never knows it.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from damage import DAMAGE
from labelled import Labelled
from results import queries
from sklearn.metrics import average_precision_score

from shapefilter.collection.describing import Describer
from shapefilter.collection.sources import mesh_of
from shapefilter.drawing.view import upright_axes
from shapefilter.mesh import Mesh
from shapefilter.text import Table

SHAPES, CLASSES = 300, 20  # at most, of a set
WAYS, SHOTS, EPISODES = 5, 10, 200


def damage(argument: str) -> dict[str, str]:
    """Average precision and recall with every candidate damaged."""
    folder, _, up = argument.partition(":")
    whole, random = Labelled.read(folder), np.random.default_rng(0)
    classes = random.permutation([c for c in whole.classes if len(whole.members(c)) >= 15])[
        :CLASSES
    ]
    each = SHAPES // len(classes)
    places = np.concatenate([random.permutation(whole.members(c))[:each] for c in classes])
    found = Labelled(
        "", whole.folder, whole.shapes.take(places), whole.labels[places], whole.stages
    )
    turn = upright_axes(up or "y").T
    meshes = [Mesh(m.vertices @ turn, m.faces) for m in map(mesh_of, found.shapes.sources)]
    figures = defaultdict(list)
    for name, spoil in {"clean": lambda mesh, _: mesh, **DAMAGE}.items():
        spoiled = [spoil(mesh, random) for mesh in meshes]
        pool = found.stages.pool(Describer(cache_dir=False, workers=1).examples(spoiled))
        for like in queries(found, 5, total=80):
            ranking = found.stages.rank.answer(pool, found.query(like, like[:0])).ranking
            scores = np.delete(ranking.all_scores, like)
            truth = np.delete(found.labels == found.labels[like[0]], like)
            recall = np.mean(scores[truth] >= ranking.threshold)
            figures[name].append([average_precision_score(truth, scores), recall])
    return {name: "{:.3f}, {:.2f}".format(*np.mean(rows, axis=0)) for name, rows in figures.items()}


def points(argument: str) -> dict[str, str]:
    """Each class's examples are the others' counter-examples, and the highest chance wins."""
    found, random, right = Labelled.read(argument), np.random.default_rng(0), []
    for _ in range(EPISODES):
        classes = random.choice(found.classes, WAYS, replace=False)
        members = [random.permutation(found.members(name)) for name in classes]
        shots = np.array([some[:SHOTS] for some in members])
        rest = np.concatenate([some[SHOTS:] for some in members])
        pool = found.stages.pool(found.shapes.take(rest))
        asked = (found.query(shots[at], np.delete(shots, at, 0).ravel()) for at in range(WAYS))
        scores = [found.stages.rank.answer(pool, query).ranking.all_scores for query in asked]
        right.append(np.mean(classes[np.argmax(scores, axis=0)] == found.labels[rest]))
    return {"Accuracy": f"{np.mean(right):.3f} ± {np.std(right) / EPISODES**0.5:.3f}"}


def main() -> None:
    tables = {"damage": damage, "points": points}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("sets", nargs="+")
    arguments = parser.parse_args()
    columns = {Path(name).name: tables[arguments.table](name) for name in arguments.sets}
    rows = [[row, *(c[row] for c in columns.values())] for row in next(iter(columns.values()))]
    print(Table("", ["", *columns], rows))


if __name__ == "__main__":
    main()

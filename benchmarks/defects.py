"""How well `shapefilter.check` tells damaged shapes from intact ones.

    python benchmarks/defects.py --classes FOLDER... --generated FOLDER --clean FOLDER...

Each of the --classes holds meshes of one kind. Five are the examples, and the rest are remeshed,
once intact and once with each kind of damage. --generated has folders `chair_*`, among them
`chair_broken`. Every shape of the --clean folders should pass.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import damage
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import shapefilter
from shapefilter.collection.describing import Describer
from shapefilter.collection.sources import gather
from shapefilter.defects.checking import findings_of
from shapefilter.defects.findings import FINDINGS
from shapefilter.defects.parts import Anatomy
from shapefilter.mesh import Mesh, find_meshes, load_shape
from shapefilter.synthetic import solids
from shapefilter.text import Table

EXAMPLES = 5
SEEN_AS = {
    "floor": "floor",
    "fused floor": "floor",
    "specks": "loose_pieces",
    "holes": "holes",
    "rough": "rough",
    "terraced": "rough",
    "missing": "missing_part",
    "extra": "extra_part",
}


def grafted(mesh: Mesh, random: np.random.Generator) -> Mesh:
    """Remeshed with a limb, 0.3 to 0.5 times its length, that points away from its middle."""
    (low, high, size), ball = damage.box_of(mesh), solids.sphere()
    root = damage.points_on(mesh, 1, random)[0]
    way = (root - (low + high) / 2) / size + random.normal(0, 0.1, 3)
    steps = np.linspace(0, size * random.uniform(0.3, 0.5), 20)[:, None] * way / np.linalg.norm(way)
    beads = [Mesh(root + step + ball.vertices * 0.035 * size, ball.faces) for step in steps]
    return damage.remeshed(damage.joined(mesh, *beads), random)


def variants(mesh: Mesh, random: np.random.Generator) -> dict[str, Mesh]:
    grid = damage.voxels(mesh, random)
    intact = damage.surface(grid)
    return {
        "intact": intact,
        "floor": damage.floor(intact, random),
        "fused floor": damage.fused_floor(mesh, random),
        "specks": damage.specks(intact, random),
        "holes": damage.holes(intact, random),
        "rough": damage.rough(intact, random),
        "terraced": damage.surface(grid, 0),
        "missing": damage.amputated(mesh, random),
        "extra": grafted(mesh, random),
    }


def auc(intact: list[float], damaged: list[float]) -> float:
    return roc_auc_score([0] * len(intact) + [1] * len(damaged), intact + damaged)


def builds(meshes: list) -> list:
    return [f.build for f in findings_of(Describer(workers=1).rows_of(gather(meshes), FINDINGS))]


def by_class(folders: list[str], examples: int, count: int, seed: int, fit: bool) -> None:
    rows, named, wrongly, cues = [], Counter(), Counter(), {"missing": [], "extra": []}
    for folder in folders:
        random = np.random.default_rng(seed)
        paths = random.permutation([file.path for file in find_meshes(folder)]).tolist()
        like, rest = paths[:examples], paths[max(examples, EXAMPLES) :][:count]
        made = [variants(load_shape(path), random) for path in rest]
        kinds = ["intact", *SEEN_AS]
        every = shapefilter.check([each[kind] for each in made for kind in kinds], like, workers=1)
        checks = {kind: every[at :: len(kinds)] for at, kind in enumerate(kinds)}
        rows.append(["/".join(Path(folder).parts[-2:])])
        for kind, column in SEEN_AS.items():
            sides = ([row.grades[column] for row in checks[side]] for side in ("intact", kind))
            rows[-1].append(auc(*sides))
            named[kind] += sum(column in row.defects for row in checks[kind])
            wrongly[kind] += sum(column in row.defects for row in checks["intact"])
        named["all"] += len(made)
        wrongly["any"] += sum(not row.intact for row in checks["intact"])
        if fit:
            anatomy = Anatomy(builds(like))
            for side, kind in enumerate(cues):
                pairs = builds([each[which] for each in made for which in ("intact", kind)])
                cues[kind] += [anatomy.evidence(build)[side].cues for build in pairs]
    rows.append(["Mean AUC", *np.mean([row[1:] for row in rows], axis=0).tolist()])
    for title, counts in ("Damaged, and called so", named), ("Intact, but called so", wrongly):
        rows.append([title, *(counts[kind] / named["all"] for kind in SEEN_AS)])
    print(Table("Intact against damaged remeshes", ["class", *SEEN_AS], rows))
    print(f"{wrongly['any']} of {named['all']} intact remeshes were given some defect.\n")
    for kind, pairs in cues.items() if fit else ():
        weights = LogisticRegression(C=1000).fit(pairs, np.arange(len(pairs)) % 2).coef_[0]
        limit = np.quantile(pairs[::2] @ weights, 0.97)
        print(f"For defects/grading.py, {kind}: {weights.round(1)}, {limit:.1f}")


def broken_chairs(folder: str, seed: int) -> None:
    paths = np.array([str(path) for path in sorted(Path(folder).glob("chair_*/*"))])
    broken = np.array([Path(path).parent.name == "chair_broken" for path in paths])
    random, results = np.random.default_rng(seed), []
    for count in [0] + [EXAMPLES] * 5:
        like = random.choice(np.flatnonzero(~broken), count, replace=False)
        rest = np.delete(np.arange(len(paths)), like)
        checks = shapefilter.check(paths[rest].tolist(), paths[like].tolist(), workers=1)
        called, truth = np.array([not row.intact for row in checks]), broken[rest]
        area = roc_auc_score(truth, [row.grade for row in checks])
        results.append([area, called[truth].mean(), called[~truth].mean()])
    rows = [["none", *results[0]], ["five, mean of 5 draws", *np.mean(results[1:], axis=0)]]
    columns = "examples", "AUC", "broken, called defective", "others, called defective"
    print(Table("Broken chairs against the other generated ones", columns, rows), "\n")


def clean(folder: str) -> None:
    seconds = []
    for _ in range(2):
        start = time.process_time()
        checks = shapefilter.check(folder, workers=1)
        seconds.append((time.process_time() - start) / len(checks))
    share = np.mean([not row.intact for row in checks])
    print(f"{Path(folder).name}: {share:.1%} are called defective. {checks.tally()}")
    print(f"  CPU time a shape: {1e3 * seconds[0]:.0f} ms, and then {1e3 * seconds[1]:.1f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", nargs="+")
    parser.add_argument("--examples", type=int, default=EXAMPLES)
    parser.add_argument("--count", type=int, default=10, help="shapes to damage in each class")
    parser.add_argument("--fit", action="store_true", help="also fit the weights for parts")
    parser.add_argument("--generated")
    parser.add_argument("--clean", nargs="+", default=[])
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    if given.classes:
        by_class(given.classes, given.examples, given.count, given.seed, given.fit)
    if given.generated:
        broken_chairs(given.generated, given.seed)
    for each in given.clean:
        clean(each)

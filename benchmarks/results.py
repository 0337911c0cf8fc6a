"""Ranking quality: the default, each of its parts, the paper's method and the peers.

    python benchmarks/results.py collections SET...   the order and the cut, on each whole set
    python benchmarks/results.py parts SET...         average precision without each part
    python benchmarks/results.py counter SET...       what counter-examples let SimpleMKL learn
    python benchmarks/results.py groups SET...        AUC within each group, beside the peers
    python benchmarks/results.py stability SET...     what one more, unrelated file changes
    python benchmarks/results.py filters SET...       saved filters
    python benchmarks/results.py large SET... --among FOLDER

A SET has one folder per class, and may name its up axis, as in `furniture:z`. The peers'
descriptors are in its `peers.npz` (see peers.py). Every method gets the same seeded queries.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from labelled import Labelled
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from shapefilter.collection.describing import Describer
from shapefilter.collection.pool import Conditioner, Kernels
from shapefilter.collection.space import unit
from shapefilter.features.dictionary import INTRINSIC_KERNELS, WHOLE_SHAPE_SIZES
from shapefilter.filters.shapes import BACKGROUND_SHAPES
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.ranking.frozen import Frozen
from shapefilter.ranking.spreading import Spreading
from shapefilter.ranking.stages import Ranker
from shapefilter.text import Table

NONE = np.arange(0)
MOST_EXACT = 8000
PRIOR_WEIGHTS = Ranker(uniformity=1e9)
RIGID = tuple(name for name in WHOLE_SHAPE_SIZES if name not in INTRINSIC_KERNELS)
PARTS = {
    "The default": {},
    "Without spreading": {"rank": Ranker(diffusion=False)},
    "Without conditioning": {"conditioning": Conditioner(enabled=False)},
    "Without path kernels": {"kernels": Kernels(reeb_graphs=())},
    "Without whole-shape kernels": {"kernels": Kernels(whole_shape=())},
    "Without intrinsic kernels": {"kernels": Kernels(whole_shape=RIGID)},
    "With the prior's weights": {"rank": PRIOR_WEIGHTS},
}
Rows = dict[str, float | str | None]


def queries(found: Labelled, examples: int, least: int = 0, total: int = 160) -> Iterator:
    """About `total` draws, from the classes that leave three matches or have `least` members."""
    random = np.random.default_rng(examples)
    classes = [c for c in found.classes if len(found.members(c)) >= max(least, examples + 3)]
    for name in classes:
        for _ in range(max(2, round(total / len(classes)))):
            yield random.choice(found.members(name), examples, replace=False)


def ranker(found: Labelled, places: np.ndarray | None = None, **changes: object) -> Callable:
    """From a query to the scores of the shapes at `places`, or of all, and the cut."""
    stages = replace(found.stages, **changes)
    pool = stages.pool(found.shapes if places is None else found.shapes.take(places))

    def scores(like: np.ndarray, unlike: np.ndarray = NONE) -> tuple[np.ndarray, float]:
        ranking = stages.rank.answer(pool, found.query(like, unlike)).ranking
        return ranking.all_scores, ranking.threshold

    return scores


def precision(found: Labelled, scores: np.ndarray, like: np.ndarray, unlike=NONE) -> float:
    """Average precision over the shapes that are not in the query."""
    truth, judged = found.labels == found.labels[like[0]], np.r_[like, unlike]
    return average_precision_score(np.delete(truth, judged), np.delete(scores, judged))


def peer(found: Labelled, name: str) -> np.ndarray | None:
    with np.load(found.folder / "peers.npz") as peers:
        places = {found.folder / file: at for at, file in enumerate(peers["files"])}
        order = [places[Path(source.path)] for source in found.shapes.sources]
        return peers[name][order].astype(np.float32) if name in peers else None


def pooled(vectors: np.ndarray) -> np.ndarray:
    """A peer's (n, n) similarities, given whitening on the pool and shapefilter's spreading."""
    centred = vectors - vectors.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    whitened = unit(centred @ (axes / np.sqrt(variances.clip(0) + 0.003 * variances.sum())))
    return whitened @ whitened.T + Spreading(whitened).rows(np.arange(len(vectors)))


def collections(found: Labelled) -> Rows:
    ours, figures, siglip = ranker(found), defaultdict(list), peer(found, "siglip")
    peers = {} if siglip is None else {"SigLIP": unit(siglip) @ unit(siglip).T}
    peers |= {} if siglip is None else {"SigLIP, whitened and spread": pooled(unit(siglip))}
    cases = {"F1": (5, 0), "F1, one example": (1, 0), "F1, three": (3, 0)}
    for many in (20, 50):
        cases |= {f"F1, five, classes of {many + 3}+": (5, many + 3), f"F1, {many}": (many, 0)}
    for case, (examples, least) in cases.items():
        for like in queries(found, examples, least):
            scores, threshold = ours(like)
            truth, rest = (
                np.delete(found.labels == found.labels[like[0]], like),
                np.delete(scores, like),
            )
            if case == "F1":
                figures["Average precision"].append(precision(found, scores, like))
                for name, gram in peers.items():
                    figures[f"- {name}"].append(precision(found, gram[like].mean(0), like))
                figures["Floods"].append((rest >= threshold).sum() > 3 * truth.sum() + 10)
                for low, high in ((0.1, 0.5), (0.5, 0.9), (0.9, 1)):
                    figures[f"Matches at {low}-{high}"] += list(
                        truth[(low <= rest) & (rest < high)]
                    )
            figures[case].append(f1_score(truth, rest >= threshold))
    absent = []
    for like in list(queries(found, 5, total=0))[::2]:
        scores, threshold = ranker(found, found.rivals(found.labels[like[0]])[0])(like)
        absent.append((scores >= threshold).sum())
        others = np.setdiff1d(found.members(found.labels[like[0]]), like)
        figures["Accepted of only matches"].append(
            np.greater_equal(*ranker(found, others)(like)).mean()
        )
    return means(figures) | {"Accepted with the class absent, median": f"{np.median(absent):g}"}


def parts(found: Labelled) -> Rows:
    methods = {name: ranker(found, **changes) for name, changes in PARTS.items()}
    figures = {
        name: [precision(found, method(like)[0], like) for like in queries(found, 5)]
        for name, method in methods.items()
    }
    paper = found.by_the_paper()
    method = ranker(paper)
    figures["The paper as written"] = [precision(paper, method(q)[0], q) for q in queries(found, 5)]
    return means(figures)


def counter(found: Labelled) -> Rows:
    """Near misses are drawn from the wrong shapes that rank highest. Gains have standard errors."""
    ours, random, rows = ranker(found), np.random.default_rng(0), {}
    others = {
        "counter-examples": lambda like, unlike: ours(like),
        "SimpleMKL's weights": ranker(found, rank=PRIOR_WEIGHTS),
        "path kernels": ranker(found, kernels=Kernels(reeb_graphs=())),
    }
    for count in (5, 12):
        figures = []
        for like in queries(found, count, total=300):
            order = np.argsort(-ours(like)[0])
            wrong = order[found.labels[order] != found.labels[like[0]]]
            unlike = random.choice(wrong[: 2 * count], count, replace=False)
            methods = ours, *others.values()
            figures.append([precision(found, f(like, unlike)[0], like, unlike) for f in methods])
        if figures:
            whole, *without = np.transpose(figures)
            rows[f"{count} examples, {count} near misses"] = whole.mean()
            for name, gain in zip(others, whole - without, strict=True):
                error = gain.std() / len(gain) ** 0.5
                rows[f"- gain from {name} ({count})"] = f"{gain.mean():+.4f} ± {error:.4f}"
    return rows


def groups(found: Labelled) -> Rows:
    """The examples lie outside the pool. A plain peer takes its better of two distances."""
    figures, random, paper = defaultdict(list), np.random.default_rng(0), found.by_the_paper()
    names = {"dinov2": "DINOv2", "shapedna": "ShapeDNA", "d2": "D2"}
    peers = {title: v for name, title in names.items() if (v := peer(found, name)) is not None}
    for case, examples in (("five examples", 5), ("one", 1), ("six matches to one other", 5)):
        for like in queries(found, examples):
            members = np.setdiff1d(found.members(found.labels[like[0]]), like)
            kin = random.permutation(found.rivals(found.labels[like[0]])[1])
            pool = np.r_[members, kin[: max(1, len(members) // 6) if "six" in case else None]]
            auc = partial(roc_auc_score, np.isin(pool, members))
            scores, threshold = ranker(found, pool)(like)
            figures[f"**shapefilter, {case}**"].append(auc(scores))
            if five := case == "five examples":
                figures["- its F1"].append(f1_score(np.isin(pool, members), scores >= threshold))
                figures["The paper as written"].append(auc(ranker(paper, pool)(like)[0]))
                gram = pooled(peers["DINOv2"][np.r_[like, pool]])
                figures["DINOv2, whitened and spread"].append(auc(gram[:5, 5:].mean(0)))
            for name in peers if five else ["DINOv2"]:
                distances = cdist(peers[name][like], peers[name][pool], "sqeuclidean")
                figures[f"{name}, {case}"].append([auc(-distances.mean(0)), auc(-distances.min(0))])
    return {name: float(np.mean(values, axis=0).max()) for name, values in figures.items()}


def stability(found: Labelled) -> Rows:
    """The whole set, beside the set less one shape of another class."""
    ours, figures, random = ranker(found), defaultdict(list), np.random.default_rng(0)
    for left_out in random.choice(len(found.labels), 4):
        fewer = ranker(found, np.delete(np.arange(len(found.labels)), left_out))
        for like in queries(found, 5, total=40):
            if found.labels[like[0]] != found.labels[left_out]:
                (after, cut), (before, cut_before) = ours(like), fewer(like)
                after = np.delete(after, left_out)
                figures["flips"].append(((after >= cut) != (before >= cut_before)).sum())
                figures["moves"].append(np.abs(after - before).max())
    return {
        "Verdicts that change, mean": float(np.mean(figures["flips"])),
        "- at worst": f"{max(figures['flips'])}",
        "Largest change of a chance, median": float(np.median(figures["moves"])),
        "- at worst ": float(max(figures["moves"])),
    }


def filters(found: Labelled) -> Rows:
    """No filter has seen what it scores. A class named `group.class` meets only its group."""
    figures, random, rows = defaultdict(list), np.random.default_rng(0), found.shapes.rows
    for like in queries(found, 5, total=40):
        name = found.labels[like[0]]
        others = random.permutation(
            np.setdiff1d(np.r_[found.members(name), found.rivals(name)[1]], like)
        )
        among, rest = np.split(others, [min(BACKGROUND_SHAPES, len(others) // 2)])
        if (truth := found.labels[rest] == name).any():
            for title, background in (("built-in background", NONE), ("`--among`", among)):
                chances = Frozen.fit(rows[like], np.ones(5), rows[background]).chances(rows[rest])
                figures[f"Average precision, {title}"].append(
                    average_precision_score(truth, chances)
                )
                figures[f"F1, {title}"].append(f1_score(truth, chances >= FROZEN_CUT))
    return means(figures)


def large(found: Labelled, among: Path) -> Rows:
    """Only the set's own shapes count towards the figures. Exact scoring needs a smaller pool."""
    count = len(found.labels)
    together = Describer(up=found.shapes.up).transform([*found.shapes.sources, among])
    own = replace(found, shapes=together.take(np.roll(np.arange(len(together)), count)))
    methods = {"alone": ranker(found), f"among {len(together) - count:,} others": ranker(own)}
    if len(together) <= MOST_EXACT:
        methods["among them, exact"] = ranker(own, rank=Ranker(working_set=len(together)))
    figures = defaultdict(list)
    for title, method in methods.items():
        for like in queries(found, 5):
            scores, threshold = method(like)
            kin = np.delete(found.groups == found.groups[like[0]], like)
            truth = np.delete(found.labels == found.labels[like[0]], like)
            rest = np.delete(scores[:count], like)
            figures[f"Average precision, {title}"].append(average_precision_score(truth, rest))
            figures[f"F1, {title}"].append(f1_score(truth, rest >= threshold))
            if found.grouped:
                figures[f"AUC in the group, {title}"].append(roc_auc_score(truth[kin], rest[kin]))
    return means(figures)


def means(figures: dict[str, list]) -> Rows:
    return {name: float(np.mean(values)) for name, values in figures.items() if values}


def main() -> None:
    tables = {
        f.__name__: f for f in (collections, parts, counter, groups, stability, filters, large)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--among", type=Path, help="for `large`: a folder to mix the sets into")
    arguments = parser.parse_args()
    more = [arguments.among] * (arguments.table == "large")
    sets = map(Labelled.read, arguments.sets)
    columns = {found.name: tables[arguments.table](found, *more) for found in sets}
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name) for column in columns.values())] for name in names]
    print(Table("", ["", *columns], rows, 4 if arguments.table == "groups" else 3))


if __name__ == "__main__":
    main()

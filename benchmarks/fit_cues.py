"""Fit the chances of words, pictures and vision, and report them on sets that were left out.

    python benchmarks/fit_cues.py SET... [--write]

A SET is as for fit_chances.py, with words for its classes in peers.npz. The first run looks at
every shape.
"""

import argparse
from collections import defaultdict

import numpy as np
from fit_chances import Trial, draw_pool, weights_of, write
from labelled import Labelled
from sklearn.linear_model import LogisticRegression
from vision import snapshot

from shapefilter.collection.sight import Usual
from shapefilter.collection.sources import mesh_of
from shapefilter.ranking import chances
from shapefilter.ranking.cues import Cues, Probe
from shapefilter.ranking.pooled import weigh_pool
from shapefilter.ranking.svdd import DEFAULT
from shapefilter.ranking.working import WORKING_SET
from shapefilter.text import Table
from shapefilter.threads import one_thread

POOLS = {"some classes": 14, "any share": 14, "mostly": 10, "only": 8, "handful": 14}  # a set
OTHER_WORDS = 5  # asked of each pool beside its own class's, whether they are present or not
EXAMPLES = [1, 3, 5, 5, 20]
ROUNDS = 40  # A set with fewer classes asks for each more often.
STARTS = {"pictures": "words", "vision": "examples", "examples and cues": "examples"}
RIDGE = 1e-3  # There are far fewer queries than for examples.
NONE = np.arange(0)


def trials(found: Labelled, foreign: list[str]) -> list[Trial]:
    """`foreign` are words for things that the set lacks."""
    random, everything = np.random.default_rng(len(found.labels)), np.arange(len(found.labels))
    pools = [("whole", everything, [*found.words, *foreign])]
    for kind, count in POOLS.items():
        for _ in range(count):
            places, spare = draw_pool(found, kind, random)
            others = random.choice([*found.words], OTHER_WORDS if kind == "some classes" else 1)
            pools.append((kind, np.sort(places[:800]), [found.labels[spare[0]], *others]))
    pictures, made = {name: pictured(found, name, random) for name in found.words}, []
    for kind, places, names in pools:
        pool = found.seen_pool(places)
        for name in names:
            words = Cues.read(found.words.get(name, name))
            queries = [(NONE, words)] + [(NONE, cues) for cues in pictures.get(name, ())]
            members = found.members(name)
            for count in EXAMPLES * (ROUNDS // len(found.words) + 1 if kind == "whole" else 1):
                if len(members) >= count + 3:
                    cues = words if random.random() < 0.4 else Cues(vision=True)
                    queries.append((random.choice(members, count, replace=False), cues))
            for like, cues in queries:
                query = found.query(like, NONE, cues)
                evidence = weigh_pool(pool, query, DEFAULT, True, WORKING_SET).evidence
                truth = found.labels[np.setdiff1d(places, like)] == name
                met = kind if truth.any() else "absent"
                made += [Trial(found.name, met, evidence, evidence.ratios, truth)] * bool(
                    len(truth)
                )
    return made


def pictured(found: Labelled, name: str, random: np.random.Generator) -> list[Cues]:
    """Pictures of some members, by another renderer."""
    members = random.choice(found.members(name), ROUNDS // len(found.words) + 1)
    meshes = (mesh_of(found.shapes.sources[at]) for at in members)
    return [Cues.read(image=snapshot(mesh, found.shapes.up, random)) for mesh in meshes]


def frozen_trials(found: Labelled) -> list[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Each class's clues and truth, for a saved filter with and without a background."""
    views, built_in = found.eyes.views(found.shapes), found.eyes.references.shapes
    return [
        (Probe.of(Cues.read(words), found.eyes, usual).clues(views), found.labels == name)
        for usual in (Usual.fit(views[:size], built_in) for size in (0, 128))
        for name, words in found.words.items()
    ]


def frozen_weights(sets: list[list]) -> dict[str, float]:
    """Each set counts alike, and so does each of its classes."""
    seen = [(*trial, 1 / len(some) / trial[1].sum()) for some in sets for trial in some]
    table = np.vstack([np.column_stack([*clues.values()]) for clues, _, _ in seen])
    shares = np.concatenate([np.full(len(truth), 100 * share) for _, truth, share in seen])
    fit = LogisticRegression(fit_intercept=False, C=1000)
    fit.fit(table, np.concatenate([truth for _, truth, _ in seen]), shares)
    return dict(zip(seen[0][0], fit.coef_[0].round(2).tolist(), strict=True))


def f1(accepted: np.ndarray, truth: np.ndarray) -> float:
    return 2 * (accepted & truth).sum() / (accepted.sum() + truth.sum())


def report(weights: dict[str, dict], seen: list[Trial], frozen: list) -> dict[str, float]:
    figures = defaultdict(list)
    for trial in seen:
        chance = chances.chances_of(trial.ratios, chances.Model(weights).edges(trial.evidence))
        accepted = chance >= chances.cut(chance)
        absent = trial.kind == "absent"
        figures[trial.kind].append(accepted.sum() if absent else f1(accepted, trial.truth))
    for clues, truth in frozen:
        odds = sum(weights["frozen cues"][name] * clue for name, clue in clues.items())
        figures["filter"].append(f1(chances.logistic(odds) >= chances.FROZEN_CUT, truth))
    absent = figures.pop("absent")
    return {
        name: float(np.mean(figures[name])) if figures[name] else None
        for name in ("whole", *POOLS, "filter")
    } | {
        "absent, median": float(np.median(absent)),
        "absent, mean": float(np.mean(absent)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    sets = list(map(Labelled.read, arguments.sets))
    foreign = ["a pineapple", "a saxophone", "a giraffe", "a sewing machine", "a high-heeled shoe"]
    with one_thread():
        seen = {found.name: trials(found, foreign) for found in sets}
    frozen = {found.name: frozen_trials(found) for found in sets}
    sizes = {found.name: len(found.labels) for found in sets}

    def fit(names: list[str]) -> dict[str, dict]:
        weights = {"examples": chances.model().weights["examples"]}
        for source in ("words", *STARTS):
            some = [t for name in names for t in seen[name] if t.evidence.kind == source]
            weights[source] = weights_of(some, sizes, RIDGE, weights.get(STARTS.get(source, "")))
        return weights | {"frozen cues": frozen_weights([frozen[name] for name in names])}

    everyones, rows = fit([*seen]), []
    others = {name: fit([*seen.keys() - {name}]) for name in seen}
    for source in ("words", *STARTS):
        for name in seen:
            some = [trial for trial in seen[name] if trial.evidence.kind == source]
            for title, weights in ((f"{source}, {name}", everyones), ("- left out", others[name])):
                rows.append((title, report(weights, some, frozen[name] * (source == "words"))))
    print(Table("F1, by pool", ["", *rows[0][1]], [[t, *row.values()] for t, row in rows], 2))
    if arguments.write:
        write(everyones)


if __name__ == "__main__":
    main()

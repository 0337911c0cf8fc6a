"""Fit the model of the chance to match, and report it on sets that it was not fitted on.

    python benchmarks/fit_chances.py SET... [--write]

A SET has one folder per class, and may name its up axis, as in `furniture:z`. Generated shapes make
two more. Each set is reported with weights from the other sets alone. `--write` replaces
shapefilter/ranking/chances.json with the weights from all of them.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from labelled import Labelled
from scipy.optimize import minimize
from scipy.special import softmax

from shapefilter.ranking import chances
from shapefilter.ranking.chances import EDGES, Evidence, Model, spread_over_edges
from shapefilter.ranking.frozen import Frozen
from shapefilter.ranking.pooled import weigh_pool
from shapefilter.ranking.svdd import DEFAULT
from shapefilter.ranking.working import WORKING_SET
from shapefilter.text import Table
from shapefilter.threads import one_thread

EXAMPLES = (1, 2, 3, 5, 10, 20, 50, 100)
# How often users meet each kind of pool, and how many of it are drawn from a set.
KINDS = {
    "whole": (9, 4),  # the set, or the set less a few examples
    "absent": (2, 30),  # the same without the class
    "some classes": (1.5, 30),
    "any share": (0.6, 40),  # from three matches to nearly all
    "kin": (1.5, 40),  # the class's own group
    "mostly": (0.6, 30),
    "only": (0.4, 16),
    "filter": (1, 4),  # a saved filter with a background from the set
    "bare filter": (0.7, 2),
    "handful": (0.6, 30),  # up to three matches, and up to five others
    "review": (6, 1),  # the set, at each round of judging the best shapes
}
ABSENT_WITH_ONE = 0.2  # One example says little about absence, so it is taken to have a match.
MANY_EXAMPLES = 3  # Few classes are large enough for 20 or more, so each such query counts more.
RIDGE = 1e-4  # Without it, clues that say nearly the same get large weights that do not carry over.
WITH_COUNTER_EXAMPLES = 0.25  # of the queries
BATCH = 12  # shapes that are judged in one round of a review


@dataclass(frozen=True, eq=False)
class Trial:
    """One query: its evidence, and the ratios and truth of the shapes that it is measured on."""

    set: str
    kind: str
    evidence: Evidence
    ratios: np.ndarray
    truth: np.ndarray


def draw_pool(found: Labelled, kind: str, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A pool, and the members of one class that may serve as its examples."""
    name = random.choice(found.classes)
    if kind not in ("absent", "kin") and random.random() < 0.3:  # Large classes are rare.
        sizes = np.array([len(found.members(name)) for name in found.classes]) ** 3.0
        name = random.choice(found.classes, p=sizes / sizes.sum())
    members = random.permutation(found.members(name))
    rivals, kin = (random.permutation(part) for part in found.rivals(name))
    most = random.choice([k for k in EXAMPLES if 5 <= k <= len(members) - 3])
    spare, members = members[:most], members[most:]
    either = kin if random.random() < 0.5 else rivals
    if kind == "absent":
        members, rivals = members[:0], kin if found.grouped else rivals[:2000]
    elif kind == "some classes":
        share, count = random.uniform(0.3, 1), random.integers(2, min(len(found.classes), 30))
        rivals = rivals[np.isin(found.labels[rivals], random.choice(found.classes, count, False))]
        members = members[: max(3, int(share * len(members)))]
        rivals = rivals[: int(share * len(rivals))]
    elif kind == "any share":
        few, many = np.exp(random.uniform(np.log([3, 4]), np.log([3 * len(members), 700])))
        members, rivals = members[: int(few)], either[: int(many)]
    elif kind == "handful":
        members, rivals = members[: random.integers(4)], either[: random.choice([1, 1, 2, 3, 5])]
    elif kind == "kin":
        rivals = kin[:300]
    elif kind == "mostly":
        rivals = either[: 1 + int(len(members) * random.uniform(0.1, 0.7))]
    else:
        members, rivals = members[: 1 + int(len(members) * random.uniform(0.3, 1))], rivals[:0]
    inside = kind not in ("absent", "kin") and random.random() < 0.5
    return np.r_[members, rivals, spare[: len(spare) * inside]], spare


def draw_examples(spare: np.ndarray, repeats: int, random: np.random.Generator) -> Iterator:
    """One and five examples are the most usual."""
    for count in [*EXAMPLES, *[1, 5] * repeats]:
        if count <= len(spare):
            yield random.choice(spare, count, replace=False)


def counter_examples(wrong: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Some of the `wrong` shapes, which come best first: near misses, or any."""
    count = random.choice([1, 2, 5, 12, 30])
    return random.permutation(wrong[: 2 * count if random.random() < 0.75 else None])[:count]


def trials(found: Labelled, kind: str, seed: int) -> list[Trial]:
    """The queries on one drawn pool."""
    random = np.random.default_rng([seed, len(found.labels), list(KINDS).index(kind)])
    everything = np.arange(len(found.labels))
    if kind == "review":
        classes = found.classes * max(1, 40 // len(found.classes))
        queries = [
            random.choice(found.members(name), random.choice([1, 1, 3]), False) for name in classes
        ]
    elif kind == "whole" or "filter" in kind:
        members = [random.permutation(found.members(name))[:-3] for name in found.classes]
        if kind == "whole" and seed % 2:  # The examples lie outside.
            members = [some[:5] for some in members[seed // 2 :: 2]]
            everything = np.setdiff1d(everything, np.concatenate(members))
        if "filter" in kind:
            members = [members[at] for at in random.choice(len(members), 8)]
        repeats = max(1, 30 // len(members))
        queries = [like for some in members for like in draw_examples(some, repeats, random)]
    else:
        everything, spare = draw_pool(found, kind, random)
        queries = list(draw_examples(spare, 1, random))

    if "filter" in kind:
        size = min(128, len(everything) // 2) * (kind == "filter")
        among, places = np.split(random.permutation(everything), [size])
        places = places[:700]
    else:
        pool, places = found.stages.pool(found.shapes.take(everything)), np.sort(everything)

    def trial(like: np.ndarray, unlike: np.ndarray) -> tuple[Trial, np.ndarray]:
        """Also the shapes that it is measured on, best first."""
        query, rest = found.query(like, unlike), np.setdiff1d(places, np.r_[like, unlike])
        if "filter" in kind:
            if found.grouped:
                rest = rest[found.groups[rest] == found.groups[like[0]]]
            background = found.shapes.rows[np.setdiff1d(among, np.r_[like, unlike])]
            frozen = Frozen.fit(query.shapes.rows[:], query.signs, background)
            evidence, ratios = frozen.evidence, frozen.ratios(found.shapes.rows[rest])
        else:
            _, evidence, ratios = weigh_pool(pool, query, DEFAULT, True, WORKING_SET)
            ratios = ratios[np.isin(places, rest)]
        truth = found.labels[rest] == found.labels[like[0]]
        return Trial(found.name, kind, evidence, ratios, truth), rest[np.argsort(-ratios)]

    made = []
    with one_thread():
        for like in queries[:: 3 if "filter" in kind else 1]:
            first, order = trial(like, like[:0])
            made += [first] * (kind != "review")
            right = found.labels == found.labels[like[0]]
            wrong = order[~right[order]]
            if kind == "review":
                seen = like
                while len(order) > BATCH and len(seen) < 2 * right.sum() + 3 * BATCH:
                    seen = np.r_[seen, order[:BATCH]]
                    later, order = trial(seen[right[seen]], seen[~right[seen]])
                    made += [later] * (later.evidence.kind == "review")
            elif len(wrong) and random.random() < WITH_COUNTER_EXAMPLES:
                made.append(trial(like, counter_examples(wrong, random))[0])
    return [each for each in made if len(each.ratios)]


def fit(seen: list[Trial], sizes: dict[str, int]) -> Model:
    """Each kind of evidence from its own trials."""
    kinds = sorted({trial.evidence.kind for trial in seen})
    return Model({k: weights_of([t for t in seen if t.evidence.kind == k], sizes) for k in kinds})


def weights_of(
    seen: list[Trial], sizes: dict[str, int], ridge: float = RIDGE, start: dict | None = None
) -> dict[str, float]:
    """By maximum likelihood. A query's weight never depends on its labels, which would bias it.

    The ridge pulls towards the weights `start`, or else towards zero.
    """
    clues = [trial.evidence.clues() for trial in seen]
    table = np.array([list(each.values()) for each in clues]).swapaxes(1, 2)
    table -= table.mean(1, keepdims=True)
    given = np.array([(start or {}).get(name, 0) for name in clues[0]])
    bounds = np.array([trial.evidence.bound() for trial in seen]) + table @ given
    flat = table.reshape(-1, table.shape[2])
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    whitening = axes / np.sqrt(variances + 2 * ridge)
    table = table @ whitening
    counts = Counter((trial.set, trial.kind) for trial in seen)
    shares = np.array([share(trial, sizes) / counts[trial.set, trial.kind] for trial in seen])
    right, wrong = (
        np.array([spread_over_edges(t.ratios, t.truth == side) for t in seen]) * shares[:, None]
        for side in (True, False)
    )
    total, steps = right.sum(), chances.steps(EDGES)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        edges = softmax(bounds + table @ point, axis=1)
        chance = 1e-4 + 0.999 * (edges @ steps.T)
        by_edge = (wrong / (1 - chance) - right / chance) @ steps * 0.999 / total
        by_logit = edges * (by_edge - np.vecdot(edges, by_edge)[:, None])
        value = -(right * np.log(chance) + wrong * np.log(1 - chance)).sum() / total
        weights = whitening @ point
        slope = np.tensordot(by_logit, table, 2) + ridge * weights @ whitening
        return value + ridge / 2 * weights @ weights, slope

    best = minimize(loss, 0.0 * given, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    weights = zip(clues[0], (given + whitening @ best).round(2).tolist(), strict=True)
    return {name: weight for name, weight in weights if weight}


def share(trial: Trial, sizes: dict[str, int]) -> float:
    """A set counts by the square root of its size, and a query less the more shapes are near it."""
    lone = trial.kind == "absent" and trial.evidence.examples == 1
    usual = KINDS[trial.kind][0] * (ABSENT_WITH_ONE if lone else 1)
    usual *= MANY_EXAMPLES if trial.evidence.examples >= 20 else 1
    return sizes[trial.set] ** 0.5 * usual / (5 + np.count_nonzero(trial.ratios > 0.75))


def report(model: Model, seen: list[Trial]) -> dict[str, float | None]:
    """One set's figures, on its queries without counter-examples."""
    figures = defaultdict(list)
    for trial in seen:
        if len(trial.evidence.counter):
            continue
        chance = chances.chances_of(trial.ratios, model.edges(trial.evidence))
        accepted = chance >= (chances.FROZEN_CUT if trial.evidence.frozen else chances.cut(chance))
        count, matches, truth = trial.evidence.examples, trial.truth.sum(), trial.truth
        f1 = 2 * (accepted & truth).sum() / max(accepted.sum() + matches, 1)
        if trial.kind == "whole":
            figures[f"F1, {count}"].append(f1)
        if count == 5 and trial.kind == "whole":
            figures["Floods"].append(accepted.sum() > 3 * matches + 10)
            for low, high in ((0.1, 0.5), (0.5, 0.9), (0.9, 1)):
                figures[f"{low}-{high}"] += list(truth[(low <= chance) & (chance < high)])
        elif count == 5:
            plain = {"absent": accepted.sum(), "only": accepted.mean()}
            figures[trial.kind].append(plain.get(trial.kind, f1))
    names = "F1, 1", "F1, 3", "F1, 5", "F1, 20", "F1, 50", "Floods", "0.1-0.5", "0.5-0.9", "0.9-1"
    names += "absent", "only", "mostly", "kin", "filter", "bare filter"
    middle = {name: np.median if name == "absent" else np.mean for name in names}
    return {name: float(middle[name](figures[name])) if figures[name] else None for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    seen, sizes = all_trials(arguments.sets)
    rows = {}
    for name in sizes:
        others = fit([trial for trial in seen if trial.set != name], sizes)
        rows[name] = report(others, [trial for trial in seen if trial.set == name])
    columns = ["", *next(iter(rows.values()))]
    title = f"Each set with the weights from the others. {len(seen):,} queries in all"
    print(Table(title, columns, [[name, *row.values()] for name, row in rows.items()], 2))
    if arguments.write:
        write(fit(seen, sizes).weights)


def write(weights: dict[str, dict[str, float]]) -> None:
    """The other kinds of evidence keep theirs."""
    chances.FILE.write_text(json.dumps(chances.model().weights | weights, indent=1) + "\n")


def all_trials(names: list[str]) -> tuple[list[Trial], dict[str, int]]:
    """Also each set's size. Generated shapes are much alike, so they count as few."""
    sets = [*map(Labelled.read, names), Labelled.generated(), Labelled.lumps()]
    made = Parallel(-1)(
        delayed(trials_of)(found.argument, kind) for kind in KINDS for found in sets
    )
    sizes = {found.name: max(len(found.labels), 400) for found in sets} | {
        found.name: 100 for found in sets[-2:]
    }
    return [trial for some in made for trial in some], sizes


def trials_of(argument: str, kind: str) -> list[Trial]:
    found = Labelled.read(argument)
    return [trial for seed in range(KINDS[kind][1]) for trial in trials(found, kind, seed)]


if __name__ == "__main__":
    main()

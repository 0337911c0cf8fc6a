"""Which rule gives the best labels: python benchmarks/sorting.py FOLDER[:UP]... [--draws N]

Each draw learns a filter for every class, or for half of them, but for at most 24. A filter has 2
to 8 examples. Every other draw takes its background from the set. All shapes but the examples are
then labelled, and one whose class has no filter should get no label. `sort` takes the best chance,
with rivals: the other filters' examples count against each filter that accepts.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from labelled import Labelled

from shapefilter.filters.shapes import BACKGROUND_SHAPES
from shapefilter.ranking.chances import EDGES, FROZEN_CUT, chances_of
from shapefilter.ranking.frozen import Frozen
from shapefilter.text import Table

MOST_FILTERS = 24


def measures(rankers: list[Frozen], rows: np.ndarray) -> dict[str, np.ndarray]:
    """Three ways to compare filters, each (filters, n)."""
    ratios = np.array([ranker.ratios(rows) for ranker in rankers])
    chances = [chances_of(own, ranker.edges) for own, ranker in zip(ratios, rankers, strict=True)]
    cuts = [np.interp(FROZEN_CUT, chances_of(EDGES, ranker.edges), EDGES) for ranker in rankers]
    margins = ratios - np.array(cuts)[:, None]
    return {"chance": np.array(chances), "ratio": ratios, "ratio past the cut": margins}


def trial(data: Labelled, share: float, draw: int) -> Iterator[tuple[str, float, float]]:
    """Each rule, the F1 of its labels, and its accuracy where a right and a wrong filter accept."""
    rng, rows = np.random.default_rng(draw), data.shapes.rows[:]
    classes = rng.permutation(data.classes)[: min(int(share * len(data.classes)), MOST_FILTERS)]
    likes = [rng.permutation(data.members(name))[:-3][: rng.integers(2, 9)] for name in classes]
    examples = np.concatenate(likes)
    rest = np.setdiff1d(np.arange(len(rows)), examples)
    among = rows[rng.permutation(rest)[: BACKGROUND_SHAPES * (draw % 2)]]
    alone = [Frozen.fit(rows[like], np.ones(len(like)), among) for like in likes]
    rivals = []
    for like in likes:
        both = np.r_[like, np.setdiff1d(examples, like)]
        rivals.append(Frozen.fit(rows[both], np.where(np.isin(both, like), 1, -1), among))
    own, against = measures(alone, rows[rest]), measures(rivals, rows[rest])
    right = data.labels[rest] == classes[:, None]
    accepts = own["chance"] >= FROZEN_CUT
    contested = (accepts & right).any(0) & (accepts & ~right).any(0)
    rules = {f"Best {name}": (accepts, values) for name, values in own.items()}
    for name, values in against.items():
        rules[f"Best {name}, with rivals"] = accepts, values
        rules[f"Best {name}, with rivals also to accept"] = against["chance"] >= FROZEN_CUT, values
    for rule, (accepted, values) in rules.items():
        best, labelled = np.where(accepted, values, -np.inf).argmax(0), accepted.any(0)
        hits = right[best, np.arange(len(rest))] & labelled
        f1 = 2 * hits.sum() / (labelled.sum() + right.sum())
        yield rule, f1, hits[contested].mean() if contested.any() else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", metavar="FOLDER[:UP]")
    parser.add_argument("--draws", type=int, default=6)
    arguments = parser.parse_args()
    for data in map(Labelled.read, arguments.sets):
        found = defaultdict(list)
        for share in (1, 0.5):
            for draw in range(arguments.draws):
                for rule, *figures in trial(data, share, draw + arguments.draws * 2 * (share < 1)):
                    found[rule].append(figures)
        rows = [(rule, *np.nanmean(figures, axis=0)) for rule, figures in found.items()]
        print(
            Table(data.name, ("Rule", "F1", "Right where contested"), rows), end="\n\n", flush=True
        )


if __name__ == "__main__":
    main()

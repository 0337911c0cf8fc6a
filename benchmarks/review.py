"""Judge the best 12 shapes a round, as in `shapefilter browse`, and see when it says to stop.

    python benchmarks/review.py SET... [--starts N]

A SET is as for fit_chances.py. Each class of 15 or more is reviewed from one random member.
"""

import argparse
from collections import defaultdict

import numpy as np
from fit_chances import BATCH
from labelled import Labelled
from sklearn.metrics import adjusted_mutual_info_score

from shapefilter.collection.sources import content_key
from shapefilter.report.app.pile import Snapshot
from shapefilter.report.app.queries import Judgement
from shapefilter.report.app.review import Review
from shapefilter.report.app.shelf import Shelf
from shapefilter.text import Table

MOST_LOOKS = 5  # for each match


def review(snapshot: Snapshot, contents: list, truth: np.ndarray, first: int) -> dict[str, float]:
    """Goes on until 95% are found and the app has said that under 5% remain."""
    outside, seen, figures = Shelf(snapshot.shelf.take([])), np.array([first]), {}
    wanted = np.ceil(0.95 * truth.sum())
    while len(seen) < MOST_LOOKS * truth.sum() and (not figures or truth[seen].sum() < wanted):
        log = [(0, Judgement(contents[at], "good" if truth[at] else "bad", "")) for at in seen]
        now = Review(snapshot, outside, log)
        if now.is_done and not figures:
            found = truth[seen].sum() / truth.sum()
            figures = {"90% found at the stop": found >= 0.9, "Found at the stop, mean": found}
            figures["Looks a match at the stop, median"] = len(seen) / truth.sum()
        seen = np.r_[seen, now.unjudged[:BATCH]]
    looks = (np.searchsorted(truth[seen].cumsum(), wanted) + 1) / truth.sum()
    return {
        "Looks a match to find 95%, median": min(looks, MOST_LOOKS),
        "Says to stop within five looks a match": bool(figures),
        **figures,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--starts", type=int, default=60, help="about so many reviews a set")
    arguments, columns = parser.parse_args(), {}
    for found in map(Labelled.read, arguments.sets):
        snapshot = Snapshot(found.stages, found.shapes)
        contents, random = list(map(content_key, found.shapes.sources)), np.random.default_rng(11)
        classes = [name for name in found.classes if len(found.members(name)) >= 15]
        figures = defaultdict(list)
        for name in classes * max(1, arguments.starts // len(classes)):
            first = random.choice(found.members(name))
            for key, value in review(snapshot, contents, found.labels == name, first).items():
                figures[key].append(value)
        groups = np.repeat(range(len(snapshot.groups)), list(map(len, snapshot.groups)))
        columns[found.name] = {
            **{k: float((np.median if "median" in k else np.mean)(v)) for k, v in figures.items()},
            "Groups in the overview": len(snapshot.groups),
            "- their adjusted mutual information with the classes": adjusted_mutual_info_score(
                found.labels[snapshot.order], groups
            ),
        }
    rows = [[key, *(column.get(key) for column in columns.values())] for key in columns[found.name]]
    print(Table("", ["", *columns], rows, 2))


if __name__ == "__main__":
    main()

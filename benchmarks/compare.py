"""Measure `compare` on batches that are drawn with known shares of one class.

    python benchmarks/compare.py FOLDER... [--examples 10] [--trials 8] [--seed 1]

A FOLDER has one folder for each class. A name counts up to its first underscore, so `chair_club` is
`chair`, and `chair_broken` is left out. The classes of 30 shapes or more take turns. "Error" and
"bias" are against the share that each batch really has, and "alone" is the error when each is
ranked by itself. "Held" is how often the interval holds the share that the batch was drawn at.
"Order" is how often two batches whose shares differ by 0.2 or more come out that way round.
"""

import argparse
from collections import defaultdict
from itertools import cycle, islice, permutations
from pathlib import Path

import numpy as np
from timing import meshes_in

import shapefilter

MIXTURES = {
    "0, 0.3, 0.6, 1": (0, 0.3, 0.6, 1),
    "0.8, 0.9, 1": (0.8, 0.9, 1),
    "0, 0.1, 0.2": (0, 0.1, 0.2),
    "0, 0": (0, 0),
}
LARGEST_BATCH, SMALLEST_CLASS = 30, 30


def drawn(
    good: list[Path], bad: list[Path], shares: tuple[float, ...], random: np.random.Generator
) -> list[list[Path]]:
    """Batches that share no file, and are as large as the supply allows."""
    supply = len(good) / (sum(shares) + 1e-9), len(bad) / (len(shares) - sum(shares))
    size = int(min(LARGEST_BATCH, *supply))
    while True:
        counts = random.binomial(size, shares)
        if counts.sum() <= len(good) and (size - counts).sum() <= len(bad):
            goods, bads = iter(good), iter(bad)
            return [[*islice(goods, count), *islice(bads, size - count)] for count in counts]


def measure(folder: Path, examples: int, trials: int, random: np.random.Generator) -> None:
    paths = np.array([path for path in meshes_in(folder) if path.parent.name != "chair_broken"])
    labels = np.array([path.parent.name.partition("_")[0] for path in paths])
    classes = [name for name in np.unique(labels) if (labels == name).sum() >= SMALLEST_CLASS]
    for mixture, shares in MIXTURES.items():
        found = defaultdict(list)
        for name in islice(cycle(random.permutation(classes)), trials):
            good, bad = (list(random.permutation(paths[(labels == name) == x])) for x in (1, 0))
            like, batches = good[:examples], drawn(good[examples:], bad, shares, random)
            matches = [batch.match for batch in shapefilter.compare(batches, like, workers=1)]
            truths = [np.mean([path in good for path in batch]) for batch in batches]
            for batch, match, truth, share in zip(batches, matches, truths, shares, strict=True):
                alone = len(shapefilter.rank(like, batch, workers=1).accepted) / len(batch)
                found["size"].append(len(batch))
                found["error"].append(abs(match.value - truth))
                found["bias"].append(match.value - truth)
                found["alone"].append(abs(alone - truth))
                found["held"].append(match.low <= share <= match.high)
            pairs = permutations(zip(matches, truths, strict=True), 2)
            found["order"] += [a.value > b.value for (a, x), (b, y) in pairs if x >= y + 0.2]
        size, *means = (np.mean(values) if values else None for values in found.values())
        cells = [folder.name, mixture, f"{size:.0f}"]
        cells += ["" if mean is None else f"{mean:.2f}" for mean in means]
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--examples", type=int, default=10)
    parser.add_argument("--trials", type=int, default=8, help="for each mixture")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Set | Shares | Batch | Error | Bias | Alone | Held | Order |\n" + "|---" * 8 + "|")
    for folder in arguments.folders:
        measure(folder, arguments.examples, arguments.trials, np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()

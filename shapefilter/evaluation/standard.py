"""The protocol of the Princeton and SHREC tables: each shape is once the only example."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from shapefilter.evaluation.labels import some_of
from shapefilter.evaluation.measures import RECALLS
from shapefilter.evaluation.queries import Draw, ShapeClass
from shapefilter.text import counted


def every_query(classes: Sequence[ShapeClass], shapes: int, seed: int) -> list[Draw]:
    """One for each member. They share one shuffle of the set, to keep memory linear."""
    everything = np.random.default_rng(seed).permutation(shapes)
    return [Draw(found, like, everything) for found in classes for like in found.members[:, None]]


def mean_curve(curves: Sequence[np.ndarray]) -> np.ndarray:
    """The mean at each of `RECALLS` of the curves that reach it, and NaN where none does."""
    return np.ma.masked_invalid(np.reshape(curves, (-1, len(RECALLS)))).mean(0).filled(np.nan)


def comparison_notes(
    classes: Sequence[ShapeClass], keys: Sequence[bytes], names: Sequence[str], method: str
) -> list[str]:
    """What to know before setting the figures beside a paper's. `keys` are equal for copies."""
    notes = ["Equal scores are in an order shuffled by the seed. psbTable keeps the class file's."]
    uses = Counter(keys)
    if copies := [name for key, name in zip(keys, names, strict=True) if uses[key] > 1]:
        notes.append(
            f"{counted(len(copies), 'file')} have an exact copy, which is ranked first. Each "
            f"counts, as in published tables: {some_of(copies, 4)}."
        )
    if pairs := [found.name for found in classes if len(found.members) == 2]:
        notes.append(f"Classes of two count here, but not in psbTable's means: {some_of(pairs)}.")
    if method == "default":
        notes.append(
            "The default method learns from the whole set, without its classes. Most published "
            "figures are of a distance between two shapes alone."
        )
    return notes

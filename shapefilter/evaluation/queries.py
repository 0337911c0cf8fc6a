"""Draw seeded queries from the classes of a described set."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapefilter.evaluation.class_files import Lineage
from shapefilter.evaluation.labels import some_of


@dataclass(frozen=True, eq=False)
class ShapeClass:
    """The arrays hold places in the described set."""

    name: str
    members: np.ndarray
    rivals: np.ndarray  # all that the members are ranked against
    relatives: np.ndarray  # the rivals that share its main class


@dataclass(frozen=True)
class Draw:
    """One query. The candidates are shuffled, so that a tie favours no class."""

    of: ShapeClass
    examples: np.ndarray
    candidates: np.ndarray  # any examples among them are passed over


def distinct_shapes(
    keys: Sequence[bytes], names: Sequence[str], lineages: Sequence[Lineage], notes: list[str]
) -> dict[int, Lineage]:
    """Each distinct shape's place and class. A copy of an example would be too easy to find."""
    copies = defaultdict(list)
    for place, key in enumerate(keys):
        copies[key].append(place)
    kept, repeated, disputed = {}, [], []
    for places in copies.values():
        if len({lineages[place] for place in places} - {()}) > 1:
            disputed += [names[place] for place in places]
        else:
            first = max(places, key=lambda place: bool(lineages[place]))
            kept[first] = lineages[first]
            repeated += [names[place] for place in places if place != first]
    if repeated:
        notes.append(f"Left out as copies of other files: {some_of(repeated, 3)}.")
    if disputed:
        notes.append(f"Left out as copies with different classes: {some_of(disputed, 4)}.")
    return dict(sorted(kept.items()))


def shape_classes(
    shapes: dict[int, Lineage], notes: list[str], grouped: bool = True
) -> list[ShapeClass]:
    """The classes, by name. If `grouped`, `group.class` meets only its group and the unlabelled."""
    kinds = sorted(set(shapes.values()) - {()})
    numbers = {kind: number for number, kind in enumerate([*kinds, ()])}
    places, labels = np.array([*shapes], np.int32), np.array([numbers[k] for k in shapes.values()])
    groups = [kind[-1].rpartition(".")[0] if grouped else "" for kind in kinds]
    sizes, uses = Counter(groups), Counter(kind[-1] for kind in kinds)
    groups = [group if sizes[group] > 1 else "" for group in groups]  # "St. Bernard" has none.
    classes = []
    for number, (kind, group) in enumerate(zip(kinds, groups, strict=True)):
        name = kind[-1] if uses[kind[-1]] == 1 else "/".join(kind)
        main = kind[:-1] or kind
        met = np.array([*(other == group or not group for other in groups), True])
        akin = np.array([*(other[: len(main)] == main for other in kinds), False])
        met[number] = False
        rivals, relatives = places[met[labels]], places[(met & akin)[labels]]
        classes.append(ShapeClass(name, places[labels == number], rivals, relatives))
    if any(groups) and len(set(groups)) > 1:
        named = some_of(sorted(set(groups) - {""}), 8)
        notes.append(f"A class named group.class is ranked within its group: {named}.")
    return sorted(classes, key=lambda found: found.name)


def draw_queries(classes: Sequence[ShapeClass], examples: int, draws: int, seed: int) -> list[Draw]:
    """`draws` queries for each class that has a match left over after the examples."""
    rng = np.random.default_rng(seed)
    queries = []
    for found in classes:
        for _ in range(draws if len(found.members) > examples else 0):
            like = rng.choice(found.members, examples, replace=False)
            candidates = np.r_[np.setdiff1d(found.members, like), found.rivals]
            queries.append(Draw(found, like, rng.permutation(candidates)))
    return queries

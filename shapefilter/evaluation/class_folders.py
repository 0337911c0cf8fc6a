"""Read which mesh is in which class from the folders, and tell splits from classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from statistics import median

from shapefilter.evaluation.class_files import Lineage
from shapefilter.text import folded

UNLABELLED = {"unlabelled", "unlabeled", "distractors"}
_SPLIT = re.compile(
    r"(train(ing|val)?|test(ing)?|val(id|idation)?|dev|eval|holdout)([ _-]?(set|data|split))?"
)
_DEEPEST_SPLIT = 2  # folders above it: a main class and a subclass


def folder_classes(paths: Sequence[PurePosixPath]) -> tuple[list[Lineage], set[Lineage]]:
    """Each path's class, and the folders that are splits, each after the classes above it.

    Without the splits, the first folder is the class. Folders in it are subclasses, unless each
    holds only one model's few files.
    """
    plain, splits = _without_splits({path.parent.parts for path in paths}, ())
    folders = [plain[path.parent.parts][:2] for path in paths]
    sizes = defaultdict(list)
    for names, size in Counter(folders).items():
        if len(names) == 2:
            sizes[names[0]].append(size)
    parted = {main for main, counts in sizes.items() if len(counts) > 1 and median(counts) > 2}
    return [names if names and names[0] in parted else names[:1] for names in folders], splits


def named_like_a_split(name: str) -> bool:
    """As `train`, `Val` and `test_set` are."""
    return bool(_SPLIT.fullmatch(folded(name)))


def _without_splits(
    folders: set[Lineage], above: Lineage
) -> tuple[dict[Lineage, Lineage], set[Lineage]]:
    """What is left of each of `folders`, which start in the class `above`, and the splits."""
    plain = {names: names for names in folders}
    splits: set[Lineage] = set()
    if len(above) > _DEEPEST_SPLIT:
        return plain, splits
    while found := _splits_among(set(plain.values()), top=not above):  # as in train/train/chair
        splits |= {(*above, name) for name in found}
        plain = {
            key: left[1:] if left and left[0] in found else left for key, left in plain.items()
        }
    below = defaultdict(list)
    for key, left in plain.items():
        if len(left) > 1:
            below[left[0]].append(key)
    for name, keys in below.items():
        inner, deeper = _without_splits({plain[key][1:] for key in keys}, (*above, name))
        plain |= {key: (name, *inner[plain[key][1:]]) for key in keys}
        splits |= deeper
    return plain, splits


def _splits_among(folders: set[Lineage], top: bool) -> set[str]:
    """Which of the first folders are splits. A name is never enough: its neighbours must agree."""
    inside: dict[str, set[str]] = defaultdict(set)
    for names in folders:
        if names and folded(names[0]) not in UNLABELLED:
            inside[names[0]].update(sub for sub in names[1:2] if not named_like_a_split(sub))
    named = set(filter(named_like_a_split, inside))
    others = set(inside) - named
    if repeating := {name for name in named if 2 * len(inside[name] & others) > len(inside[name])}:
        return repeating  # as test/chair is beside chair
    if not top:
        return named if len(named) > len(others) else set()
    if not others:  # A lone Train with no class in it is a class among distractors.
        holds_classes = any(not named_like_a_split(names[-1]) for names in folders if names[1:])
        return named if len(named) > 1 or holds_classes else set()
    uses = Counter(sub for name in named for sub in inside[name])
    classes = {sub for sub, count in uses.items() if count > 1}
    holders = {name for name in inside if len(inside[name] & classes) > 1}
    return named | holders if len(holders & named) > len(holders & others) else set()

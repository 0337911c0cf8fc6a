"""A set of meshes with their classes, from its folders or from class files."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import median

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.class_files import Finder, Lineage, read_classes
from shapefilter.mesh import MeshFile, find_meshes
from shapefilter.text import folded

_UNLABELLED = {"unlabelled", "unlabeled", "distractors"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


@dataclass(frozen=True)
class LabelledSet:
    """Each file's class, and what a reader of the figures should know about them."""

    folder: Path
    lineages: dict[MeshFile, Lineage]
    notes: list[str]


def read_set(
    folder: str | os.PathLike, classes: Sequence[str | os.PathLike] = (), distractors: bool = True
) -> LabelledSet:
    """Label the meshes under `folder`. Without `distractors`, unlabelled ones are left out."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise ShapefilterError(f"{folder}: no such folder. A set is one folder of meshes.")
    files = find_meshes(folder)
    paths = [PurePosixPath(Path(file.path).relative_to(folder).as_posix()) for file in files]
    class_files, notes = [Path(path).expanduser() for path in classes], []
    lineages = _from_folders(paths)
    if not class_files and len({lineage[0] for lineage in lineages if lineage}) < 2:
        class_files = sorted(folder.glob("[!.]*.[cC][lL][aA]"))
        notes += [f"The classes come from {path}." for path in class_files]
    if class_files:
        lineages = _from_files(class_files, paths, notes)
    lineages = [() if _UNLABELLED.intersection(map(folded, names)) else names for names in lineages]
    if not any(lineages):
        raise ShapefilterError(
            f"{folder}: no mesh has a class. Put each class in a folder of its own, or give a "
            ".cla or CSV file of classes."
        )
    pairs = zip(files, lineages, strict=True)
    return LabelledSet(
        folder, {file: names for file, names in pairs if names or distractors}, notes
    )


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _from_folders(paths: Sequence[PurePosixPath]) -> list[Lineage]:
    """The first folder is the class. Folders in it are subclasses if they look like classes.

    They do not if they are splits such as `train`, or if each holds only one model's few files.
    """
    folders = [
        tuple(name for name in path.parent.parts if folded(name) not in _SPLITS)[:2]
        for path in paths
    ]
    sizes = defaultdict(list)
    for names, size in Counter(folders).items():
        if len(names) == 2:
            sizes[names[0]].append(size)
    parted = {main for main, counts in sizes.items() if len(counts) > 1 and median(counts) > 2}
    return [names if names and names[0] in parted else names[:1] for names in folders]


def _from_files(
    class_files: Sequence[Path], paths: Sequence[PurePosixPath], notes: list[str]
) -> list[Lineage]:
    find = Finder(paths)
    lineages: list[Lineage] = [()] * len(paths)
    listed = set()
    for path in class_files:
        entries = read_classes(path, find)
        absent = [entry.name for entry in entries if not entry.places]
        if len(absent) == len(entries):
            raise ShapefilterError(
                f"{path}: the set holds none of the meshes that it lists ({some_of(absent)}). "
                f"The set's files are named like {paths[0]}."
            )
        if absent:
            notes.append(
                f"{len(absent)} of the {len(entries)} meshes in {path.name} are not in the set: "
                f"{some_of(absent)}."
            )
        for line, name, lineage, places in entries:
            if len(places) > 1:
                fits = some_of([str(paths[place]) for place in places])
                raise ShapefilterError(f"{path}, line {line}: {name!r} could be any of {fits}.")
            for place in places:
                if lineage and lineages[place] not in ((), lineage):
                    raise ShapefilterError(
                        f"{path}, line {line}: {paths[place]} is in {'/'.join(lineage)!r} here, "
                        f"but in {'/'.join(lineages[place])!r} before."
                    )
                lineages[place] = lineage or lineages[place]
                listed.add(place)
    if unlisted := [str(path) for place, path in enumerate(paths) if place not in listed]:
        notes.append(
            f"{len(unlisted)} of the set's meshes are not listed, so have no class: "
            f"{some_of(unlisted, 3)}."
        )
    return lineages

"""A set of meshes with their classes, from its folders or from class files."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.class_files import Finder, Lineage, read_classes
from shapefilter.evaluation.class_folders import UNLABELLED, folder_classes, named_like_a_split
from shapefilter.mesh import MeshFile, find_meshes
from shapefilter.text import folded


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
    lineages, splits = folder_classes(paths)
    if not class_files and len({lineage[0] for lineage in lineages if lineage}) < 2:
        class_files = sorted(folder.glob("[!.]*.[cC][lL][aA]"))
        notes += [f"The classes come from {path}." for path in class_files]
    if class_files:
        lineages = _from_files(class_files, paths, notes)
    else:
        notes += _split_notes(paths, lineages, splits)
    lineages = [() if UNLABELLED.intersection(map(folded, names)) else names for names in lineages]
    if not any(lineages):
        fix = "Put each class in a folder of its own, or give a .cla or CSV file of classes."
        raise ShapefilterError(" ".join([f"{folder}: no mesh has a class.", *notes, fix]))
    pairs = zip(files, lineages, strict=True)
    return LabelledSet(
        folder, {file: names for file, names in pairs if names or distractors}, notes
    )


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _split_notes(
    paths: Sequence[PurePosixPath], lineages: Sequence[Lineage], splits: set[Lineage]
) -> list[str]:
    """How each folder that is named like a split was taken."""
    notes, homes = [], defaultdict(list)
    for *above, name in sorted(splits):
        homes[name, bool(above)].append("/".join(above))
    if homes:
        named = [
            f"{name} (in {some_of(classes, 3)})" if inner else name
            for (name, inner), classes in homes.items()
        ]
        notes.append(f"Taken as splits, not as classes, and merged: {some_of(named)}.")
    pairs = zip(paths, lineages, strict=True)
    if loose := [str(path) for path, names in pairs if path.parent.parts and not names]:
        notes.append(f"In a split but in no class folder, so unlabelled: {some_of(loose, 3)}.")
    kinds = {names[:depth] for names in lineages for depth in range(1, len(names) + 1)}
    if alike := sorted("/".join(names) for names in kinds if named_like_a_split(names[-1])):
        notes.append(f"Named like a split, but laid out and taken as a class: {some_of(alike)}.")
    return notes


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

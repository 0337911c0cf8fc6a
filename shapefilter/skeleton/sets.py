"""Folders of skeleton sequences: finding the files, and their labels, subjects and folds."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.progress import Progress, progress_bar
from shapefilter.skeleton.readers import SBU_NAME, SUFFIXES, NobodyTracked, read_sequence
from shapefilter.skeleton.spellings import one_spelling
from shapefilter.skeleton.symmetry import JointPairs
from shapefilter.text import printable

SBU_PAIRS: JointPairs = ((3, 6), (4, 7), (5, 8), (9, 12), (10, 13), (11, 14))
NTU_PAIRS: JointPairs = (
    *((left, left + 4) for left in (4, 5, 6, 7, 12, 13, 14, 15)),
    (21, 23),
    (22, 24),
)
SBU_CLASSES = (
    "approaching",
    "departing",
    "kicking",
    "pushing",
    "shaking hands",
    "hugging",
    "exchanging",
    "punching",
)
SBU_FOLDS = (
    "s01s02 s03s04 s05s02 s06s04",
    "s02s03 s02s07 s03s05 s05s03",
    "s01s03 s01s07 s07s01 s07s03",
    "s02s01 s02s06 s03s02 s03s06",
    "s04s02 s04s03 s04s06 s06s02 s06s03",
)
_SBU_PATH = re.compile(rf".*/(?P<subject>s\d\ds\d\d)/0(?P<action>[1-8])/[^/]+/{SBU_NAME}")
_NTU_PATH = re.compile(r".*/S\d{3}C\d{3}(?P<subject>P\d{3})R\d{3}(?P<action>A\d{3})\.skeleton")


@dataclass(frozen=True)
class SequenceSet:
    """Labelled sequences."""

    names: list[str]
    sequences: list[np.ndarray]
    labels: np.ndarray
    subjects: np.ndarray | None = None
    """Who performs each sequence. A subject is never on both sides of a split."""
    folds: np.ndarray | None = None
    """Each sequence's fold, from zero, where the set has published folds."""
    pairs: JointPairs = ()


def find_sequences(paths: Iterable[str | os.PathLike]) -> list[Path]:
    """The files given, and the skeleton files in the folders given, without hidden ones."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        inside = [file for file in sorted(path.rglob("*")) if _is_sequence(file, path)]
        if not inside:
            raise ShapefilterError(f"{path}: no .npy, .csv, .skeleton or {SBU_NAME} files in it")
        found += inside
    return list(dict.fromkeys(found))


def _is_sequence(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
    suffix = file.suffix.lower()
    known = file.name == SBU_NAME if suffix == ".txt" else suffix in SUFFIXES
    return known and not hidden and file.is_file()


def read_sequences(
    files: Sequence[Path], *, people: int = 1, progress: Progress = False
) -> dict[Path, np.ndarray]:
    """Read each file. Those in which nobody is tracked, as some of NTU's are, get a warning."""
    sequences, empty = {}, []
    with progress_bar("Reading sequences", len(files), progress) as advance:
        for file in files:
            try:
                sequences[file] = read_sequence(file, people=people)
            except NobodyTracked as error:
                empty.append(error)
            advance(1)
    if empty and not sequences:
        raise empty[0]
    if empty:
        message = f"Left out {len(empty)} empty sequence(s), such as {printable(empty[0])}"
        warnings.warn(message, stacklevel=2)
    lone = [f for f, s in sequences.items() if s.shape[2] == 1 and f.suffix.lower() == ".csv"]
    if lone:
        message = (
            f"Read {len(lone)} file(s) as a single joint, such as {printable(lone[0])}. "
            "A table with a row for each joint needs columns named frame and joint."
        )
        warnings.warn(message, stacklevel=2)
    return sequences


def read_set(
    folder: str | os.PathLike, *, people: int = 1, progress: Progress = False
) -> SequenceSet:
    """Read SBU or NTU RGB+D as published, or files laid out as CLASS/FILE or CLASS/SUBJECT/FILE."""
    root = Path(folder)
    if not root.is_dir():
        raise ShapefilterError(f"{root}: not a folder")
    read = read_sequences(find_sequences([root]), people=people, progress=progress)
    files, sequences = list(read), list(read.values())
    joints = Counter(sequence.shape[2] for sequence in sequences).most_common(1)[0][0]
    for file, sequence in read.items():
        if sequence.shape[2] != joints:
            raise ShapefilterError(f"{file}: {sequence.shape[2]} joints, where most have {joints}")
    names = [file.relative_to(root).as_posix() for file in files]

    if found := _match_all(_SBU_PATH, files):
        subjects, actions = found
        fold_of = {pair: fold for fold, pairs in enumerate(SBU_FOLDS) for pair in pairs.split()}
        folds = np.array([fold_of.get(subject, -1) for subject in subjects])
        whole = set(folds) == set(range(len(SBU_FOLDS)))
        labels = np.array(SBU_CLASSES)[actions.astype(int) - 1]
        return SequenceSet(names, sequences, labels, subjects, folds if whole else None, SBU_PAIRS)
    if found := _match_all(_NTU_PATH, files):
        pairs = NTU_PAIRS if joints == 25 else ()
        return SequenceSet(names, sequences, found[1], found[0], pairs=pairs)

    parts = [name.split("/") for name in names]
    for file, part in zip(files, parts, strict=True):
        if len(part) == 1:
            raise ShapefilterError(f"{file}: has no label. Put it in a folder named for its class.")

    def folders(depth: int) -> np.ndarray:
        return np.array(one_spelling([part[depth] for part in parts], root))

    performers = folders(1) if min(map(len, parts)) > 2 else None
    return SequenceSet(names, sequences, folders(0), performers)


def _match_all(pattern: re.Pattern, files: list[Path]) -> tuple[np.ndarray, np.ndarray] | None:
    """The subjects and actions, if every file's path follows the pattern."""
    matches = [match for file in files if (match := pattern.fullmatch(file.absolute().as_posix()))]
    if len(matches) < len(files):
        return None
    return np.array([m["subject"] for m in matches]), np.array([m["action"] for m in matches])

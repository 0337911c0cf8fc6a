"""One label, or none, for each shape, and a folder for each label."""

import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple

from shapefilter.collection.sources import Skipped, Source, name_of
from shapefilter.errors import ShapefilterError
from shapefilter.filters.copying import Copy, check_folder, copy_files, files_of, misplaced
from shapefilter.storage.cache import digest
from shapefilter.text import counted, folded, printable

_MOST_BYTES = 100  # of a folder's name, which leaves room within Windows' 260 for a whole path
_MOST_NAMED = 10
_UNSAFE = re.compile(
    r"""[<>:"/\\|?*] | ^\. | [. ]$ | ~\d  # Windows gives long names aliases such as LOWCHA~1.
    | ^(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$)\ *(\.|$)
    | -[0-9a-f]{12}$  # as the names that were changed end
    """,
    re.VERBOSE,
)


class Labelled(NamedTuple):
    """A shape, and its label's filter's score. With no label, that is the highest of any filter."""

    source: Source
    label: str | None
    score: float

    @property
    def name(self) -> str:
        """The file's path, or the place of a mesh in memory."""
        return name_of(self.source)


@dataclass(frozen=True)
class Sorting:
    """The rows go label by label, each best first. Those with no label come last."""

    COLUMNS: ClassVar = ("path", "label", "score")  # of `records`

    labels: Sequence[str]  # the filters' names
    rows: Sequence[Labelled] = field(repr=False)
    skipped: Sequence[Skipped]
    up: str

    def __iter__(self) -> Iterator[Labelled]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def records(self) -> list[tuple[str, str | None, float]]:
        """Each row's name, label and score."""
        return [(row.name, row.label, row.score) for row in self.rows]

    def tally(self) -> str:
        """How many shapes have each label, in a sentence."""
        counts = Counter(row.label for row in self.rows)
        each = ", ".join(f"{counts[label]} {label!r}" for label in self.labels)
        return f"Labelled {len(self) - counts[None]} of {len(self)}: {each}."

    def copy_to(
        self, folder: str | os.PathLike, *, link: bool = False, relabel: bool = False
    ) -> list[Copy]:
        """Copy the labelled meshes, as `copy_files` does, into one subfolder for each label.

        A copy that lies under a label which its mesh no longer has is an error, raised before
        anything is copied. `relabel` deletes such copies instead.
        """
        check_folder(folder)
        folder = Path(folder).expanduser()
        names = folder_names(self.labels, folder)
        groups = {
            names[label]: files_of(row.source for row in self.rows if row.label == label)
            for label in self.labels
        }
        rest = [row.source for row in self.rows if row.label is None]
        strays = misplaced(groups, rest, folder)
        if strays and not relabel:
            listing = "".join(f"\n  {printable(path)}" for path in strays[:_MOST_NAMED])
            raise ShapefilterError(
                f"{printable(folder)} holds {counted(len(strays), 'shape')} under another label "
                "than this run's, so nothing was copied. Name another folder, or add --relabel to "
                f"take them out of the old labels' folders:{listing}"
                + "\n  ..."
                * (len(strays) > _MOST_NAMED)
            )
        copies = [
            copy
            for name, meshes in groups.items()
            if meshes
            for copy in copy_files(meshes, folder, name, link=link)
        ]
        for path in strays:
            path.unlink(missing_ok=True)
            logging.getLogger(__name__).info("Deleted %s, whose label changed.", printable(path))
        return copies


def folder_names(labels: Iterable[str], folder: Path) -> dict[str, str]:
    """Each label's subfolder: its own name, where every file system takes that and tells it apart.

    Any other is cleaned and gets a hash. A label keeps the subfolder that it has.
    """
    entries = {
        unicodedata.normalize("NFC", path.name): path.is_dir()
        for path in (folder.iterdir() if folder.is_dir() else ())
    }
    alike = Counter(folded(name.upper()) for name in {*labels, *entries})
    names = {}
    for label in labels:
        words = " ".join(re.findall(r"\w+", label)).encode()[: _MOST_BYTES - 13]
        changed = f"{words.decode(errors='ignore') or 'filter'}-{digest(label)[:12]}"
        free = entries.get(label, alike[folded(label.upper())] == 1 and changed not in entries)
        names[label] = label if free and _is_safe(label) else changed
    return names


def _is_safe(name: str) -> bool:
    fits = name.isprintable() and 0 < len(name.encode()) <= _MOST_BYTES
    return fits and not _UNSAFE.search(folded(name))

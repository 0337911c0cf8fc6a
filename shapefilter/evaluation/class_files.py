"""Read which mesh is in which class, from a Princeton .cla file or a CSV file."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from shapefilter.errors import ShapefilterError
from shapefilter.mesh.formats import names_a_mesh
from shapefilter.skeleton.cells import Row, read_text
from shapefilter.text import folded

Lineage = tuple[str, ...]
"""A class's ancestors and then its own name. It is empty for a shape without a class."""

_SEPARATORS = ",;\t| "
_MOST_COLUMNS = 256  # that are looked at
_FILE_HEADS = ("path", "filepath", "file", "filename", "mesh", "model", "shape", "name", "id")
_LEVEL_HEADS = (  # from the coarsest to the finest
    ("mainclass", "parent", "parentclass", "superclass", "family", "group"),
    ("class", "classname", "label", "category", "target"),
    ("subclass", "subcategory"),
)
_NO_CLASS = {"", "-", "-1", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_NUMBERED = re.compile(r"[a-z_]*0*([0-9]+)")


class Entry(NamedTuple):
    """One listed mesh, and the places in the set of the files that its name fits."""

    line: int
    name: str
    lineage: Lineage
    places: list[int]


class Finder:
    """Finds a set's files by path, by name with or without an extension, or by number."""

    def __init__(self, paths: Sequence[PurePosixPath]) -> None:
        """`paths` start from the set's folder."""
        self._exact = {str(path): [place] for place, path in enumerate(paths)}
        self._whole: dict[Lineage, list[int]] = defaultdict(list)
        self._endings: dict[Lineage, list[int]] = defaultdict(list)
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for place, path in enumerate(paths):
            full, bare = _spellings(str(path))
            for parts in {full, bare}:
                self._whole[parts].append(place)
                for start in range(1, len(parts)):
                    self._endings[parts[start:]].append(place)
            if numbered := _NUMBERED.fullmatch(bare[-1]):
                self._numbers[numbered[1]].append(place)

    def __call__(self, name: str) -> list[int]:
        """The places of the files that fit `name` best. Its path may start above the folder."""
        if name in self._exact:
            return self._exact[name]
        for parts in _spellings(name):
            found = self._whole.get(parts) or self._endings.get(parts)
            for start in range(1, len(parts)):
                found = found or self._whole.get(parts[start:])
            if found:
                return found
        number = re.fullmatch(r"0*([0-9]+)(?:[.,]0+)?", folded(name))
        return self._numbers.get(number[1], []) if number else []


def _spellings(name: str) -> tuple[Lineage, Lineage]:
    """A path's parts, with its extension and without."""
    text = folded(name).replace("\\", "/")
    bare = text.removesuffix(".gz").rpartition(".")[0] if names_a_mesh(text) else text
    return PurePosixPath(text).parts, PurePosixPath(bare).parts or ("",)


def read_classes(path: Path, find: Finder) -> list[Entry]:
    """What the file lists, whether or not the set holds it."""
    if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".numbers"):
        raise ShapefilterError(f"{path}: save this sheet as 'CSV UTF-8', and give that file.")
    text = read_text(path)
    if path.suffix.lower() == ".cla" or re.match(r"\s*PSB\s+[0-9]", text):
        return list(_read_cla(text, path, find))
    return _read_csv(text, path, find)


def _read_cla(text: str, path: Path, find: Finder) -> Iterator[Entry]:
    """After `PSB 1` and two totals, each class is `name parent count` and then its models."""
    lines = enumerate(text.split("\n"), 1)
    words = [(number, word) for number, line in lines for word in line.split()]
    if len(words) < 4 or words[0][1].upper() != "PSB":
        raise ShapefilterError(f"{path}: a .cla file starts with 'PSB 1' and a line of two totals.")
    lineages: dict[str, Lineage] = {"0": ()}
    at = 4
    while at < len(words):
        line, head = words[at][0], [word for _, word in words[at : at + 3]]
        where = f"{path}, line {line}"
        if len(head) < 3 or not re.fullmatch("[0-9]{1,9}", head[2]):
            raise ShapefilterError(
                f"{where}: expected 'class parent count', not {' '.join(head)!r}. "
                "Is the count of the class above right?"
            )
        name, parent, count = head[0], head[1], int(head[2])
        if parent not in lineages:
            raise ShapefilterError(
                f"{where}: {name!r} has the parent {parent!r}, which is not defined above it. "
                "Is the count of the class above right?"
            )
        members = words[at + 3 : at + 3 + count]
        if len(members) < count:
            raise ShapefilterError(f"{where}: {name!r} lists {len(members)} of its {count} models.")
        lineage = () if name == "-1" else (*lineages[parent], name)  # -1 is "miscellaneous"
        if name != "0":
            lineages[name] = lineage
        yield from (Entry(number, word, lineage, find(word)) for number, word in members)
        at += 3 + count


def _read_csv(text: str, path: Path, find: Finder) -> list[Entry]:
    """The table is told from titles and notes by where the set's meshes are named."""
    tables = [_cells(text, separator) for separator in _SEPARATORS]
    rows = max(tables, key=lambda rows: max(_meshes_by_column(rows, find), default=0))
    counts = _meshes_by_column(rows, find)
    if not any(counts):
        raise ShapefilterError(
            f"{path}: no row holds both one of the set's meshes and a class. Write one row for "
            "each mesh, such as: chair_01.obj,chair"
        )
    file = max(range(len(counts)), key=lambda c: (counts[c], sum(len(r[c]) for _, r in rows)))
    first = next(at for at, (_, cells) in enumerate(rows) if find(cells[file]))
    above = ([re.sub("[^a-z]", "", folded(cell)) for cell in cells] for _, cells in rows[:first])
    headers = [(at, heads) for at, heads in enumerate(above) if _is_header(heads)]
    if headers:
        at, heads = headers[-1]
        named = [heads.index(head) for head in _FILE_HEADS if head in heads]
        file = next((column for column in named if counts[column]), file)
        levels = _headed_levels(heads)
        body = [(line, cells) for line, cells in rows[at + 1 :] if cells != rows[at][1]]
    else:
        body = [row for row in rows[:first] if names_a_mesh(row[1][file])] + rows[first:]
        levels = _class_columns([cells for _, cells in body if find(cells[file])], file, path)
    spelled: dict[str, str] = {}
    entries = []
    for line, cells in body:
        if cells[file] and (find(cells[file]) or cells[levels[-1]]):
            names = [spelled.setdefault(folded(cells[c]).rstrip("."), cells[c]) for c in levels]
            lineage = tuple(name for name in names if folded(name) not in _NO_CLASS)
            entries.append(Entry(line, cells[file], lineage, find(cells[file])))
    return entries


def _cells(text: str, separator: str) -> list[Row]:
    """The rows that are not empty, all of one length. There are none if it does not parse."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [
            (reader.line_num, [_tidy(cell) for cell in cells[:_MOST_COLUMNS]]) for cells in reader
        ]
    except csv.Error:
        return []
    width = max((len(cells) for _, cells in rows), default=0)
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows if any(cells)]


def _tidy(cell: str) -> str:
    return cell.replace("\xa0", " ").replace("\0", "").strip()


def _meshes_by_column(rows: list[Row], find: Finder) -> list[int]:
    """How many distinct meshes each column names, in rows that say something more."""
    columns = zip(*(cells for _, cells in rows if sum(map(bool, cells)) > 1), strict=True)
    return [sum(bool(cell and find(cell)) for cell in set(column)) for column in columns]


def _is_header(heads: list[str]) -> bool:
    return sum(map(bool, heads)) > 1 and bool(_headed_levels(heads))


def _headed_levels(heads: list[str]) -> list[int]:
    """One column for each level of classes that the header names, coarsest first."""
    found = ([heads.index(head) for head in level if head in heads] for level in _LEVEL_HEADS)
    return [columns[0] for columns in found if columns]


def _class_columns(rows: list[list[str]], file: int, path: Path) -> list[int]:
    """Without a header: the only column of repeated values, or two of which one holds the other."""
    columns = {c: [folded(cells[c]) for cells in rows] for c in range(len(rows[0])) if c != file}
    filled = [c for c, cells in columns.items() if any(cells)]
    repeated = [c for c in filled if len(set(columns[c])) < len(rows)] or filled
    repeated.sort(key=lambda c: len(set(columns[c])))
    if len(repeated) == 1:
        return repeated
    if len(repeated) == 2:
        main, sub = (columns[c] for c in repeated)
        if len(set(main)) < len(set(sub)) == len(set(zip(main, sub, strict=True))):
            return repeated
    raise ShapefilterError(
        f"{path}: cannot tell which column holds the class. Head the columns 'file', 'class' "
        "and, if there is one, 'main class'."
    )

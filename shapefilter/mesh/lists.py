"""Lists of meshes: one path a line, CSV with a `path` column, or one of our printed tables."""

# Paths stay strings here, as in `find`.
# ruff: noqa: PTH100, PTH109, PTH111, PTH112, PTH113, PTH118, PTH120, PTH202

import csv
import io
import locale
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from shapefilter.errors import ShapefilterError
from shapefilter.mesh.formats import is_side_file, names_a_mesh
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.source import as_text, read_bytes
from shapefilter.text import counted, printable, unspelled

LISTS = ("txt", "csv")
MOST_BYTES = 1 << 30
NO_LABEL = "(none)"  # in a printed table, where a cell cannot be empty
_START_BYTES = 1 << 16
_HEADER_LINES = 20  # A title, or a filter's name, may stand above the header.
_COLUMNS = {"rank", "score", "accepted", "label", "group", "path"}  # of the printed tables
# A spreadsheet saves True and False in its own language.
_ACCEPTED = {
    **dict.fromkeys(("true", "yes", "1", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "no", "0", "falsch", "faux", "falso", "onwaar"), False),
}

_Row = tuple[int, dict[str, str]]  # a line's number, and its cells by column


def list_text(paths: Iterable[str]) -> str:
    """One path a line, so written that `read_list` gives the same files."""
    lines = map(printable, paths)
    return "".join("./" * bool(re.match(r"""[\s\ufeff"'#~=+@-]""", s)) + s + "\n" for s in lines)


def is_list(name: str) -> bool:
    """Whether this is a file to read as a list, going by its name."""
    return name.lower().rpartition(".")[2] in LISTS and os.path.isfile(name)


def starts_like_a_list(name: str) -> bool:
    """Whether it has a `path` column, or a line that names a mesh or a folder, as notes do not."""
    text = _text(name, _START_BYTES)
    return bool(_header(text)) or any(_is_shape(line.strip(' \t"')) for _, line in _lines(text))


def mentions_meshes(name: str) -> bool:
    """Whether a mesh's name stands anywhere near the start of a file."""
    return any(map(names_a_mesh, re.findall(r"\.\w+", _text(name, _START_BYTES))))


def read_list(name: str, *, quiet: bool = False) -> list[str]:
    """The paths that a list selects, also those of files that are gone.

    Where it has an `accepted` or a `label` column, these are the accepted or labelled rows.
    """
    if os.path.getsize(name) > MOST_BYTES:
        raise _error(name, f"a list may have at most {MOST_BYTES:,} bytes")
    text = _text(name, MOST_BYTES)
    if "\0" in text:
        raise _error(name, "it is not text. Save a list as CSV UTF-8, or with one path a line")
    try:
        rows = [(line, row) for line, row in _rows(text) if row.get("path", "").strip()]
    except csv.Error as error:
        raise _error(name, f"it cannot be read as CSV ({error})") from error
    chosen = [row["path"] for line, row in rows if _is_chosen(name, line, row)]
    paths, doubtful = [], []
    for cell in chosen:
        path, *others = _places(name, cell)
        if os.path.lexists(path) or not cell.lstrip().startswith("#"):
            paths += [path] * (not is_side_file(path))
            doubtful += [(path, other) for other in others]
    columns = rows[0][1] if rows else {}
    kind = "accepted " if "accepted" in columns else "labelled " if "label" in columns else ""
    if doubtful and not quiet:
        warnings.warn(
            f"{printable(name)}: {counted(len(doubtful), 'path')} could start from the working "
            "folder or from the list's, and the files differ. Taking the first, such as "
            f"{printable(doubtful[0][0])} and not {printable(doubtful[0][1])}.",
            stacklevel=2,
        )
    if not any(map(_is_shape, paths)):
        form = "" if kind else ". A list has one path a line, or is CSV with a `path` column"
        raise _error(name, f"it lists no {kind}mesh{form}")
    if not quiet:
        taken = f"the {len(chosen):,} {kind}of " if kind else ""
        count = counted(len(rows if kind else paths), "path")
        logging.getLogger(__name__).info(
            "Taking %s%s from the list %s.", taken, count, printable(name)
        )
    return paths


def roots_of(name: str, paths: Iterable[str]) -> Iterator[str]:
    """For each listed path, the folder that the file's own links may not leave.

    A list does not say which folder was named when it was made. Most often that lay just under the
    working folder, or else under the list's. A root never widens to the home folder.
    """
    home = Path(os.path.realpath(os.path.expanduser("~")))

    @cache
    def root(folder: str) -> str:
        whole = Path(os.path.abspath(folder))
        for start in (os.getcwd(), os.path.abspath(os.path.dirname(name))):
            if whole.parent.is_relative_to(start):
                top = Path(start, *whole.relative_to(start).parts[:1]).resolve()
                if Path(folder).resolve().is_relative_to(top) and not home.is_relative_to(top):
                    return str(top)
        return folder

    return (root(os.path.dirname(path) or os.curdir) for path in paths)


def _is_shape(path: str) -> bool:
    return names_a_mesh(path) or os.path.isdir(path)


def _error(name: str, problem: str) -> ShapefilterError:
    return ShapefilterError(f"{printable(name)}: {problem}.")


def _text(name: str, most: int) -> str:
    try:
        data = as_text(read_bytes(Path(name), most))
        return data.decode(sys.getfilesystemencoding(), "surrogateescape")
    except (OSError, RefusalError) as error:
        raise _error(name, getattr(error, "strerror", None) or str(error)) from error


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return enumerate((line.rstrip("\r\n") for line in io.StringIO(text, newline="")), 1)


def _header(text: str) -> tuple[int, str, list[str]] | None:
    """The header's line number, its delimiter (a space in a printed table), and its columns."""
    for number, line in _lines(text[:_START_BYTES]):
        if number > _HEADER_LINES or names_a_mesh(line.strip(' "')):
            break
        words = line.replace("|", " ").split()
        if "  " in line and words[-1:] == ["path"] and _COLUMNS.issuperset(words):
            return number, " ", words
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter))
            if "path" in (columns := [cell.strip(' "').lower() for cell in cells]):
                return number, delimiter, columns
    return None


def _rows(text: str) -> Iterator[_Row]:
    start, delimiter, columns = _header(text) or (0, "", ["path"])
    if columns == ["path"]:  # Nothing shows which delimiter a spreadsheet would have quoted.
        yield from ((number, {"path": line}) for number, line in _lines(text) if number > start)
        return
    if delimiter == " ":
        yield from _printed_rows(text, columns)
        return
    stream = io.StringIO(text, newline="")
    for _ in range(start):
        stream.readline()
    blank, reader = dict.fromkeys(columns, ""), csv.reader(stream, delimiter=delimiter)
    for cells in reader:
        row = blank | dict(zip(columns, cells, strict=False))
        is_bare = not row.get("accepted", any(cells[1:]))
        is_note = is_bare and not _is_shape(row["path"].strip())  # such as a total
        if not is_note and row["path"].strip().lower() != "path":  # Joined lists repeat a header.
            yield start + reader.line_num, row


def _printed_rows(text: str, columns: list[str]) -> Iterator[_Row]:
    """Two spaces or a bar end each cell but the last. Titles and notes have no such cells."""
    spaced = re.compile(" *" + r"(\S++(?: \S++)*+) {2,}" * (len(columns) - 1) + r"(\S.*)")
    barred = re.compile(r"\|" + r" ([^|]*)\|" * (len(columns) - 1) + r" (.*)\|")
    offset = None  # of the paths, which tells the spaces that one starts with
    for number, line in _lines(text):
        if match := barred.fullmatch(line) or spaced.fullmatch(line):
            *cells, path = map(str.strip, match.groups())
            if path == "path":
                offset = match.start(len(columns))
            elif offset is not None and path.strip("-"):
                if match.re is barred:
                    path = path.replace(r"\|", "|")
                elif line[offset:].strip() == path:
                    path = line[offset:]
                yield number, dict(zip(columns, [*cells, path], strict=True))


def _is_chosen(name: str, line: int, row: dict[str, str]) -> bool:
    if "accepted" not in row:
        return row.get("label", "any").strip() not in ("", NO_LABEL)
    verdict = _ACCEPTED.get(row["accepted"].strip().lower())
    if verdict is None:
        raise _error(name, f"on line {line}, accepted is {row['accepted']!r:.40}. Write yes or no")
    return verdict


def _places(name: str, cell: str) -> list[str]:
    """The file that a cell means, and then any other that it would mean beside the list."""
    for spellings in _spellings(cell):
        found = [places for path in spellings if (places := _existing(name, path))]
        if len(found) > 1:
            first, second = (ascii(places[0]) for places in found[:2])
            raise _error(name, f"one of its paths could be {first} or {second}. Rename one file")
        if found:
            return found[0]
    if re.search("[\udc80-\udcff]", cell):
        raise _error(name, f"{printable(cell):.200} is not UTF-8. Save the list as UTF-8")
    return [cell.strip().strip('"')]


def _spellings(cell: str) -> Iterator[Iterable[str]]:
    """The names that we would write as this cell, and then ever looser readings of it."""
    bare = re.sub(r"^'(?=\s*[=+@-])", "", cell)
    yield dict.fromkeys([cell, bare, unspelled(cell), unspelled(bare)])
    typed = bare.strip()
    if len(typed) > 1 and typed[0] == typed[-1] == '"':
        typed = typed[1:-1].replace('""', '"')
    yield [unspelled(typed)]
    yield [os.path.expanduser(typed.replace("\\", "/"))]
    # Windows redirects a program's output in the locale's encoding.
    yield [typed.encode(errors="surrogateescape").decode(locale.getencoding(), "replace")]


def _existing(name: str, path: str) -> list[str]:
    beside = os.path.join(os.path.dirname(name), path)
    places = [place for place in dict.fromkeys([path, beside]) if os.path.lexists(place)]
    if len(places) == 2 and os.path.realpath(path) == os.path.realpath(beside):
        return [path]
    return places

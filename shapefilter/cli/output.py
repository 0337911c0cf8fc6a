"""Results go to stdout, and everything else to stderr."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from shapefilter.cli.options import Format
from shapefilter.errors import ShapefilterError
from shapefilter.text import csv_text, json_text, printable

if TYPE_CHECKING:
    from shapefilter.ranking.result import Ranking

_AT_ONCE = 10_000  # rows, so that a million never stand in memory as text


def note(text: object) -> None:
    """One line for the person, not for a program that reads the results."""
    print(printable(text), file=sys.stderr)


def note_up(given: str | None, taken: str) -> None:
    """Say so where a filter's own axis was taken."""
    if given is None and taken != "auto":
        note(f"Taking {taken} as up, as when learned. --up names another axis.")


@contextmanager
def showing_notes() -> Iterator[None]:
    """What the library logs, such as how much of a list it took, becomes notes."""
    logger, handler = logging.getLogger("shapefilter"), logging.StreamHandler(sys.stderr)
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def check_copying(folder: Path | None, link: bool) -> None:
    """Refuse a bad --copy-to or --link before the long work."""
    if folder:
        from shapefilter.filters.copying import check_folder

        check_folder(folder)
    elif link:
        raise ShapefilterError("--link needs a folder for the links. Add --copy-to DIR.")


def copy_ranking(ranking: "Ranking", folder: Path | None, link: bool, subfolder: str = "") -> None:
    """Do what --copy-to asks, if it was given."""
    if folder:
        from shapefilter.filters.copying import copy_accepted, tally

        note(tally(copy_accepted(ranking, folder, subfolder, link=link), folder / subfolder, link))


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], style: Format) -> None:
    """In a table, each cell stands at the right under its title, and the last is free text."""
    remaining = iter(rows)
    parts = iter(lambda: list(islice(remaining, _AT_ONCE)), [])
    if style is Format.json:
        print("[", end="")
        for number, part in enumerate(parts):
            print(", " * bool(number) + json_text(columns, part)[1:-1], end="")
        print("]")
    elif style is Format.csv:
        sys.stdout.write(csv_text([columns]))
        sys.stdout.writelines(map(csv_text, parts))
    else:
        widths = [*map(len, columns[:-1]), 0]
        print(*columns, sep="  ")
        for row in remaining:
            print(*map(str.rjust, map(printable, row), widths), sep="  ")
    sys.stdout.flush()


def records(ranking: "Ranking") -> Iterator[tuple[str, float, bool]]:
    """`ranking.records()`, made a part at a time."""
    for start in range(0, len(ranking), _AT_ONCE):
        yield from ranking[start : start + _AT_ONCE].records()


def print_ranking(ranking: "Ranking", style: Format) -> None:
    """Print the rows, best first. Write files before this, as `| head` may end the run here."""
    if style is not Format.table:
        print_rows(ranking.COLUMNS, records(ranking), style)
        return
    print("  rank   score  accepted  path")
    sys.stdout.writelines(
        f"{place:>6}  {score:6.3f}  {'yes' if accepted else 'no':8}  {printable(name)}\n"
        for place, (name, score, accepted) in enumerate(records(ranking), 1)
    )
    sys.stdout.flush()
    note(ranking.tally())

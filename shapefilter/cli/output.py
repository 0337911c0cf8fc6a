"""Results go to stdout, and everything else to stderr."""

import json
import sys
from itertools import chain
from typing import TYPE_CHECKING

from shapefilter.cli.options import Format
from shapefilter.text import csv_text, printable

if TYPE_CHECKING:
    from shapefilter.retrieval.ranking import Ranking

_AT_ONCE = 10_000  # rows, so that a million never stand in memory as text


def note(text: object) -> None:
    """One line for the person, not for a program that reads the results."""
    print(printable(text), file=sys.stderr)


def print_ranking(ranking: "Ranking", style: Format) -> None:
    """Print the rows, best first."""
    parts = (ranking[at : at + _AT_ONCE].records() for at in range(0, len(ranking), _AT_ONCE))
    columns = ("path", "score", "accepted")
    if style is Format.json:
        print("[", end="")
        for number, rows in enumerate(parts):
            objects = json.dumps([dict(zip(columns, row, strict=True)) for row in rows])[1:-1]
            print(", " * bool(number) + objects, end="")
        print("]")
    elif style is Format.csv:
        sys.stdout.write(csv_text([columns]))
        sys.stdout.writelines(map(csv_text, parts))
    else:
        print("  rank   score  accepted  path")
        sys.stdout.writelines(
            f"{place:>6}  {score:6.3f}  {'yes' if accepted else 'no':8}  {printable(name)}\n"
            for place, (name, score, accepted) in enumerate(chain.from_iterable(parts), 1)
        )
        sys.stdout.flush()
        accepted = int((ranking.all_scores >= ranking.threshold).sum())
        note(
            f"Accepted {accepted} of {len(ranking.sources)}, "
            f"from a score of {ranking.threshold:.3f} up."
        )

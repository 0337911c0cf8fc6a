"""Results go to stdout, and everything else to stderr."""

import json
import sys
from typing import TYPE_CHECKING

from shapefilter.cli.options import Format
from shapefilter.text import csv_text, printable

if TYPE_CHECKING:
    from shapefilter.retrieval.ranking import Ranking


def note(text: object) -> None:
    """One line for the person, not for a program that reads the results."""
    print(printable(text), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """Such as "1 file" or "3 files"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def print_ranking(ranking: "Ranking", style: Format) -> None:
    """Print the rows, best first."""
    rows = ranking.records()
    columns = ("path", "score", "accepted")
    if style is Format.json:
        print(json.dumps([dict(zip(columns, row, strict=True)) for row in rows]))
    elif style is Format.csv:
        print(csv_text([columns, *rows]), end="")
    else:
        lines = [
            f"{place:>6}  {score:6.3f}  {'yes' if accepted else 'no':8}  {printable(name)}"
            for place, (name, score, accepted) in enumerate(rows, 1)
        ]
        print("\n".join(["  rank   score  accepted  path", *lines]), flush=True)
        accepted = int((ranking.all_scores >= ranking.threshold).sum())
        note(
            f"Accepted {accepted} of {len(ranking.sources)}, "
            f"from a score of {ranking.threshold:.3f} up."
        )

"""The page of a ranking."""

import os
from collections.abc import Sequence

from shapefilter.report.document import check_report_path, write_page
from shapefilter.retrieval.ranking import Ranking

__all__ = ["check_report_path", "write_report"]


def write_report(
    path: str | os.PathLike,
    ranking: Ranking,
    *,
    title: str = "Shapes like your examples",
    command: Sequence[str] | None = None,
    good: Sequence[str] = ("--like",),
    bad: Sequence[str] = ("--unlike",),
) -> None:
    """Write one self-contained HTML file."""
    write_page(path, "ranking.html", title=title, rows=ranking[:100], skipped=ranking.skipped)

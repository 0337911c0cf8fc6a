"""The page of an evaluation: its tables, its plots, and a typical query for each class."""

import os
from functools import partial

from shapefilter.collection.sources import Skipped, name_of
from shapefilter.collection.workers import map_shapes
from shapefilter.evaluation.results import Evaluation
from shapefilter.evaluation.tables import LEGEND, readable_tables
from shapefilter.progress import progress_bar
from shapefilter.report.document import check_report_path, write_page
from shapefilter.report.evaluation_plots import evaluation_figures
from shapefilter.report.figures import figure_bytes
from shapefilter.report.portraits import short_names, thumbnail_of

_MOST_CLASSES = 100
_MOST_EXAMPLES = 5
_PICTURE_SIZE = 128


def write_evaluation_report(
    path: str | os.PathLike,
    evaluation: Evaluation,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> None:
    """Write one self-contained HTML file. It may replace an earlier report, but no other file."""
    check_report_path(path)
    hardest = sorted(evaluation.typical, key=lambda name: evaluation.classes[name]["auc"].mean)
    typical = {name: evaluation.typical[name] for name in hardest[:_MOST_CLASSES]}
    shown = [source for query in typical.values() for source in query.examples[:_MOST_EXAMPLES]]
    shown += [found.source for query in typical.values() for found in query.best]
    sources, pictures = list(dict.fromkeys(shown)), {}
    task = partial(thumbnail_of, size=_PICTURE_SIZE, up=evaluation.up)
    with progress_bar("Drawing the report", len(sources), progress) as advance:
        for at, picture in map_shapes(task, sources, workers):
            if not isinstance(picture, Skipped):
                pictures[at] = picture
            advance(1)
    by_class, *others, overall = readable_tables(evaluation)
    figures = evaluation_figures(evaluation).values()
    write_page(
        path,
        "evaluation.html",
        title=f"Evaluation of {evaluation.folder.resolve().name}",
        evaluation=evaluation,
        skipped=evaluation.skipped,
        overall=overall,
        sheets=[by_class, *others],
        legend=LEGEND,
        plots={figure.axes[0].get_title(): figure_bytes(figure) for figure in figures},
        typical=typical,
        most_examples=_MOST_EXAMPLES,
        numbers={source: number for number, source in enumerate(sources)},
        pictures=dict(sorted(pictures.items())),
        name_of=name_of,
        short_names=short_names([name_of(source) for source in sources]),
    )

"""The page of an evaluation: its tables, its plots, and each class's errors."""

import os
from dataclasses import replace
from functools import partial

from shapefilter.collection.sources import Skipped, name_of
from shapefilter.collection.workers import map_shapes
from shapefilter.evaluation.results import Evaluation, Typical
from shapefilter.evaluation.tables import NO_CLASS, legend, percent, readable_tables
from shapefilter.progress import progress_bar
from shapefilter.report.captions import captions, words_of
from shapefilter.report.document import check_report_path, write_page
from shapefilter.report.evaluation_plots import evaluation_figures
from shapefilter.report.figures import figure_bytes
from shapefilter.report.portraits import short_names, thumbnail_of

_MOST_CLASSES = 100
_ROW = 3  # cards: a class has a row of examples, two of errors and one of its worst matches
_PICTURE_SIZE = 160
_LONGEST_CAPTION = 28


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
    typical = {name: _drawn(evaluation.typical[name]) for name in hardest[:_MOST_CLASSES]}
    shown = [source for query in typical.values() for source in query.examples]
    shown += [found.source for query in typical.values() for found in query.errors + query.worst]
    sources, pictures = list(dict.fromkeys(shown)), {}
    task = partial(thumbnail_of, size=_PICTURE_SIZE, up=evaluation.up)
    with progress_bar("Drawing the report", len(sources), progress) as advance:
        for at, picture in map_shapes(task, sources, workers):
            if not isinstance(picture, Skipped):
                pictures[at] = picture
            advance(1)
    class_captions = captions(evaluation.sizes, _LONGEST_CAPTION) | {"": NO_CLASS}
    by_class, *others, overall = readable_tables(evaluation, class_captions)
    figures = evaluation_figures(evaluation).values()
    file_names = short_names([name_of(source) for source in sources])
    file_captions = captions(file_names.values(), _LONGEST_CAPTION)
    write_page(
        path,
        "evaluation.html",
        scripts=("sorting.js",),
        title=f"Evaluation of {evaluation.folder.resolve().name}",
        evaluation=evaluation,
        skipped=evaluation.skipped,
        overall=overall,
        by_class=by_class,
        sheets=others,
        legend=legend(evaluation),
        plots={figure.axes[0].get_title(): figure_bytes(figure) for figure in figures},
        typical=typical,
        anchors={name: f"class-{number}" for number, name in enumerate(typical, 1)},
        percent=percent,
        words_of=words_of,
        numbers={source: number for number, source in enumerate(sources)},
        pictures=dict(sorted(pictures.items())),
        name_of=name_of,
        file_captions={name: file_captions[short] for name, short in file_names.items()},
        class_captions=class_captions,
    )


def _drawn(query: Typical) -> Typical:
    """The query with only the shapes that the page has room for."""
    examples, errors, worst = query.examples[:_ROW], query.errors[: 2 * _ROW], query.worst[:_ROW]
    return replace(query, examples=examples, errors=errors, worst=worst)

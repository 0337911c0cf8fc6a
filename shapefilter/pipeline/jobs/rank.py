"""Rank candidates against examples, as `shapefilter rank` does."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.pipeline import Pipeline

from shapefilter.errors import ShapefilterError, needing_shapes
from shapefilter.filters.copying import check_folder, copy_accepted, tally
from shapefilter.pipeline.jobs import _shapes
from shapefilter.pipeline.results import Output, Result
from shapefilter.ranking.cues import Cues
from shapefilter.ranking.intact import narrowed
from shapefilter.ranking.result import check_cut
from shapefilter.text import Table, json_text

STAGES = _shapes.STAGES
ORDER = IMPLIED = tuple(STAGES)
_MOST_PRINTED = 20


@dataclass(frozen=True)
class Data:
    """Mesh files, folders, globs or lists; and what the vision model is asked."""

    candidates: list[Path]
    like: list[Path] = field(default_factory=list)
    unlike: list[Path] = field(default_factory=list)
    text: str | None = None
    image: list[Path] = field(default_factory=list)
    vision: bool = False


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/rank")
    top: int | None = None
    threshold: float | None = None
    distinct: bool = False
    intact: bool = False
    report: bool = True
    copy_to: Path | None = None
    link: bool = False


@dataclass(frozen=True)
class Settings:
    data: Data
    output: Destination


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """Fit the pipeline on the examples and the candidates together."""
    data, wanted, describer = settings.data, settings.output, pipeline["describe"]
    check_cut(wanted.top, wanted.threshold)
    for option in ("distinct", "intact"):
        if getattr(wanted, option) and describer.method == "paper":
            raise ShapefilterError(f"output.{option} needs the default method, not the paper's.")
    if wanted.copy_to:
        check_folder(wanted.copy_to)
    elif wanted.link:
        raise ShapefilterError("output.link needs a folder for the links. Set output.copy_to.")
    output = Output(wanted.folder)
    sides = data.like, data.unlike, data.candidates
    signs = np.repeat([1, -1, 0], list(map(len, sides)))
    with needing_shapes():
        inputs = [path for side in sides for path in side]
        cues = Cues.read(data.text, data.image, data.vision)
        training = pipeline[:-1].fit_transform(inputs, signs, describe__cues=cues)
    ranking = pipeline["rank"].fit(training).ranking_
    shapes = training.candidates.shapes
    ranking = narrowed(ranking, shapes, wanted.top, wanted.distinct, wanted.intact)
    ranking = ranking.cut(wanted.top, wanted.threshold)

    rows = ranking.records()
    output.table("ranking.csv", Table("", ranking.COLUMNS, rows))
    output.text("ranking.json", json_text(ranking.COLUMNS, rows, indent=1))
    notes = [ranking.tally()]
    if wanted.copy_to:
        copies = copy_accepted(ranking, wanted.copy_to, link=wanted.link)
        notes.append(tally(copies, wanted.copy_to, wanted.link))
    if wanted.report:
        from shapefilter.report.page import write_report

        work = {key: getattr(describer, key) for key in ("cache_dir", "workers", "progress")}
        with output.file("report.html") as path:
            write_report(path, ranking, **work)
    shown = [
        (place, score, "yes" if accepted else "no", name)
        for place, (name, score, accepted) in enumerate(rows[: wanted.top or _MOST_PRINTED], 1)
    ]
    title = f"The best {len(shown)}" if len(shown) < len(ranking.sources) else ""
    table = Table(title, ("rank", "score", "accepted", "path"), shown)
    return Result([table, *notes], output.files, {"ranking": ranking})

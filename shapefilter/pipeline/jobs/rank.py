"""Rank candidates against examples, as `shapefilter rank` does."""

from dataclasses import dataclass, field
from pathlib import Path

from sklearn.pipeline import Pipeline

from shapefilter.pipeline.jobs import _shapes
from shapefilter.pipeline.results import Output, Result
from shapefilter.retrieval.query import check_cut, cut
from shapefilter.text import Table, json_text

STAGES = _shapes.STAGES
ORDER = REQUIRED = tuple(STAGES)
_MOST_PRINTED = 20


@dataclass(frozen=True)
class Data:
    """Mesh files, folders or globs."""

    candidates: list[Path]
    like: list[Path]
    unlike: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/rank")
    top: int | None = None
    threshold: float | None = None
    report: bool = True


@dataclass(frozen=True)
class Settings:
    data: Data
    output: Destination


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """Fit the pipeline on the examples, and predict the candidates' ranking."""
    data, wanted, describer = settings.data, settings.output, pipeline["describe"]
    check_cut(wanted.top, wanted.threshold)
    output = Output(wanted.folder)
    pipeline.fit([*data.like, *data.unlike], [1] * len(data.like) + [-1] * len(data.unlike))
    ranking = cut(pipeline.predict(data.candidates), wanted.top, wanted.threshold)

    rows = ranking.records()
    output.table("ranking.csv", Table("", ranking.COLUMNS, rows))
    output.text("ranking.json", json_text(ranking.COLUMNS, rows, indent=1))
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
    return Result([table, ranking.tally()], output.files, {"ranking": ranking})

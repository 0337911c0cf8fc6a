"""Evaluate ranking on a labelled set, as `shapefilter evaluate` does."""

from dataclasses import dataclass, field
from pathlib import Path

from sklearn.pipeline import Pipeline

from shapefilter.errors import needing_shapes
from shapefilter.evaluation.labels import read_set
from shapefilter.evaluation.protocol import Protocol
from shapefilter.evaluation.results import Evaluation
from shapefilter.evaluation.retrieval import evaluate_set
from shapefilter.evaluation.tables import all_confusions, all_figures, legend, readable_tables
from shapefilter.pipeline.jobs import _shapes
from shapefilter.pipeline.results import Output, Result
from shapefilter.text import Table

STAGES = _shapes.STAGES
ORDER = IMPLIED = tuple(STAGES)


@dataclass(frozen=True)
class Data:
    folder: Path
    classes: list[Path] = field(default_factory=list)
    distractors: bool = True


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/evaluate")
    report: bool = True


@dataclass(frozen=True)
class Settings:
    data: Data
    evaluate: Protocol
    output: Destination


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """The first stage runs once, the next two for each pool, and the last for each query."""
    data, work = settings.data, pipeline["describe"].work
    labelled = read_set(data.folder, data.classes, data.distractors)
    output = Output(settings.output.folder)
    with needing_shapes():
        evaluation = evaluate_set(labelled, settings.evaluate, _shapes.stages_of(pipeline))
    save(evaluation, output)
    if settings.output.report:
        from shapefilter.report.evaluation_page import write_evaluation_report

        with output.file("report.html") as path:
            write_evaluation_report(path, evaluation, workers=work.workers, progress=work.progress)
    return Result(blocks(evaluation), output.files, {"evaluation": evaluation})


def blocks(evaluation: Evaluation) -> list[str | Table]:
    """The paragraphs and tables to print."""
    notes = "\n".join([legend(evaluation), *evaluation.notes])
    return [evaluation.scope, *readable_tables(evaluation), notes]


def save(evaluation: Evaluation, output: Output) -> None:
    """Write the figures as JSON and CSV, and the plots."""
    from shapefilter.report.evaluation_plots import evaluation_figures

    output.text("evaluation.json", evaluation.to_json())
    output.table("evaluation.csv", all_figures(evaluation))
    output.table("confusions.csv", all_confusions(evaluation))
    if grid := evaluation.grid:
        output.table("grid.csv", Table("", grid[0]._fields, grid))
    for name, figure in evaluation_figures(evaluation).items():
        output.figure(f"{name}.png", figure)

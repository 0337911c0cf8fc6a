"""shapefilter evaluate"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.output import note
from shapefilter.text import csv_text

commands = Typer()


class Protocol(StrEnum):
    default = "default"
    paper = "paper"
    standard = "standard"


@commands.command()
def evaluate(
    folder: Annotated[Path, Argument(metavar="SET", help="A folder with a subfolder per class.")],
    classes: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Take the classes from this .cla or CSV file. It may repeat."),
    ] = None,
    protocol: Annotated[
        Protocol,
        Option(
            help="'standard' takes each shape once as the query, as the SHREC and Princeton "
            "tables do. 'paper' runs the paper's two methods and grids, on 1 to 9 examples."
        ),
    ] = Protocol.default,
    examples: Annotated[
        list[int] | None,
        Option(min=1, metavar="N", help="Examples in a query. Repeat it to compare. [default: 5]"),
    ] = None,
    draws: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Queries per class. [default: 5, fewer past 60 classes]"),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Decides which examples are drawn.")] = 0,
    distractors: Annotated[bool, Option(help="Rank the meshes without a class too.")] = True,
    up: options.Up = "auto",
    method: options.MethodOption = options.Method.default,
    vectors: options.Vectors = None,
    with_geometry: options.WithGeometry = False,
    style: options.FormatOption = options.Format.table,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write JSON, CSV and plots in this folder.")
    ] = None,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Measure how well a few examples find the rest of their class in a labelled set."""
    from shapefilter.evaluation import retrieval, tables
    from shapefilter.pipeline import Output, Result
    from shapefilter.pipeline.jobs import evaluate as job
    from shapefilter.report.document import check_report_path

    if report:
        check_report_path(report)
    output = Output(out) if out else None
    evaluation = retrieval.evaluate(
        folder,
        classes,
        protocol=protocol.value,
        examples=examples,
        draws=draws,
        seed=seed,
        distractors=distractors,
        method=method.value,
        vectors=vectors,
        with_geometry=with_geometry,
        up=up,
        strict=strict,
        cache_dir=cache_dir,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    if output:  # before printing, which `| head` may cut short
        job.save(evaluation, output)
        for path in output.files:
            note(f"Wrote {path}")
    if report:
        from shapefilter.report.evaluation_page import write_evaluation_report

        write_evaluation_report(report, evaluation, workers=workers, progress=True)
        note(f"Wrote {report}")
    if style is options.Format.table:
        print(Result(job.blocks(evaluation)), flush=True)
    else:
        table = tables.all_figures(evaluation)
        as_json = style is options.Format.json
        print(evaluation.to_json() if as_json else csv_text([table.columns, *table.rows]).rstrip())
        for line in evaluation.notes:
            note(line)

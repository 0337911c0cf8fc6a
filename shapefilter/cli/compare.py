"""shapefilter compare"""

from typing import Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ListOptions
from shapefilter.cli.options import Format
from shapefilter.cli.output import note, print_rows

commands = Typer()


@commands.command(cls=ListOptions)
def compare(
    batches: Annotated[list[str], Argument(help="Each is a folder, a list or a glob in quotes.")],
    like: Annotated[
        list[str], Option(metavar="MESH...", help="Examples: files, folders, globs or lists.")
    ],
    unlike: options.Unlike = None,
    threshold: options.Threshold = None,
    up: options.Up = "auto",
    style: options.FormatOption = Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Set batches, such as generators or checkpoints, side by side against the same examples."""
    from shapefilter.batches import comparing
    from shapefilter.report.document import check_report_path

    if report:
        check_report_path(report)  # before the long work
    comparison = comparing.compare(
        batches,
        like,
        cache_dir,
        unlike=unlike or (),
        threshold=threshold,
        up=up,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    if report:
        from shapefilter.report.comparison_page import write_comparison_report

        write_comparison_report(report, comparison, workers=workers, progress=True)
        note(f"Wrote {report}")
    if style is Format.table:
        print(comparison, flush=True)
    else:
        print_rows(comparison.COLUMNS, comparison.records(), style)
    note(f"Compared {comparison.tally()} Intervals are 95%.")
    for line in comparison.notes():
        note(line)
    if sum(len(batch) == 1 for batch in comparison) > 1:
        note("Each word is a batch of its own. Put a glob in quotes to make it one batch.")

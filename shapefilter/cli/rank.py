"""shapefilter rank"""

from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ExampleOptions
from shapefilter.cli.output import check_copying, copy_ranking, note, print_ranking
from shapefilter.text import counted

commands = Typer()


@commands.command(cls=ExampleOptions)
def rank(
    candidates: options.Candidates,
    like: Annotated[
        list[str], Option(metavar="MESH...", help="Examples: files, folders, globs or lists.")
    ],
    unlike: options.Unlike = None,
    top: options.Top = None,
    threshold: options.Threshold = None,
    distinct: options.Distinct = False,
    copy_to: options.CopyTo = None,
    link: options.Link = False,
    up: options.Up = "y",
    method: options.MethodOption = options.Method.default,
    style: options.FormatOption = options.Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Rank meshes by how like the examples they are, best first."""
    from shapefilter.ranking import collection

    check_copying(copy_to, link)
    if report:
        from shapefilter.report import page

        page.check_report_path(report)  # before the long work
    ranking = collection.rank(
        like,
        candidates,
        cache_dir,
        unlike=unlike or (),
        top=top,
        threshold=threshold,
        up=up,
        method=method.value,
        distinct=distinct,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    note(
        f"Ranked {counted(len(ranking.sources), 'shape')} against "
        f"{counted(len(ranking.examples), 'example')}"
        + f" and {counted(len(ranking.counter_examples), 'counter-example')}" * bool(unlike)
        + "."
    )
    copy_ranking(ranking, copy_to, link)
    if report:
        words = ["shapefilter", "rank", *candidates, "--up", up, "--method", method.value]
        words += [word for path in like for word in ("--like", path)]
        words += [word for path in unlike or () for word in ("--unlike", path)]
        words += ["--distinct"] * distinct
        values = {"--top": top, "--threshold": threshold, "--cache-dir": cache_dir}
        for option, value in {**values, "--report": report}.items():
            words += [] if value is None else [option, str(value)]
        page.write_report(
            report,
            ranking,
            command=words,
            cut=["--threshold"],
            cache_dir=cache_dir,
            workers=workers,
            progress=True,
        )
        note(f"Wrote {report}")
    print_ranking(ranking, style)

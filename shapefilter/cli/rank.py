"""shapefilter rank"""

from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.output import note, print_ranking

commands = Typer()


@commands.command()
def rank(
    candidates: options.Candidates,
    like: Annotated[
        list[str], Option(metavar="MESH", help="An example, or a folder of them. Repeat it.")
    ],
    unlike: options.Unlike = None,
    top: options.Top = None,
    threshold: options.Threshold = None,
    up: options.Up = "y",
    method: options.MethodOption = options.Method.default,
    style: options.FormatOption = options.Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Rank meshes by how like the examples they are, best first."""
    from shapefilter.retrieval import query

    ranking = query.rank(
        like,
        candidates,
        cache_dir,
        unlike=unlike or (),
        top=top,
        threshold=threshold,
        up=up,
        method=method.value,
        strict=strict,
        workers=workers,
        progress=True,
    )
    print_ranking(ranking, style)
    if report:
        from shapefilter.report.page import write_report

        words = ["shapefilter", "rank", *candidates, "--up", up, "--method", method.value]
        words += [word for path in like for word in ("--like", path)]
        words += [word for path in unlike or () for word in ("--unlike", path)]
        write_report(report, ranking, command=[*words, "--report", str(report)])
        note(f"Wrote {report}")

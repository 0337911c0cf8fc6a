"""Applying filters: shapefilter filter, and shapefilter filters apply"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ListOptions
from shapefilter.cli.learning import manage
from shapefilter.cli.options import Format
from shapefilter.cli.output import (
    check_copying,
    copy_ranking,
    note,
    note_up,
    print_ranking,
    print_rows,
    records,
)
from shapefilter.text import printable

if TYPE_CHECKING:
    from shapefilter.filters.scorers import Scorer

commands = Typer()
commands.add_typer(manage, name="filters")


@commands.command("filter", cls=ListOptions)
def filter_(
    name: Annotated[str, Argument(help="A saved filter's name, or an exported filter's file.")],
    candidates: options.Candidates,
    then: Annotated[
        list[str] | None, Option(metavar="NAME", help="A filter that must accept too. Repeat it.")
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="MESH...", help="Counter-examples for this run only.")
    ] = None,
    copy_to: options.CopyTo = None,
    link: options.Link = False,
    top: options.Top = None,
    threshold: options.Threshold = None,
    distinct: options.Distinct = False,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with a saved filter, best first, and say which it accepts."""
    from shapefilter.filters import library

    check_copying(copy_to, link)
    if report:
        from shapefilter.report import page

        page.check_report_path(report)
    scorer: Scorer = (
        library.extend_filter(name, (), cache_dir, unlike=unlike, up=up, save=False)
        if unlike
        else library.load_filter(name, cache_dir)
    )
    for other in then or ():
        scorer = scorer.then(library.load_filter(other, cache_dir))
    ranking = scorer.apply(
        candidates,
        cache_dir,
        top=top,
        threshold=threshold,
        distinct=distinct,
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    note_up(up, ranking.up)
    copy_ranking(ranking, copy_to, link)
    if report:
        last = [name, *(then or ())][-1]
        last = f" {last}" if last.startswith("-") else last  # Names ignore outer spaces.
        command = ["shapefilter", "filters", "extend", last, "--up", ranking.up]
        page.write_report(
            report,
            ranking,
            title=scorer.name,
            command=command,
            cache_dir=cache_dir,
            workers=workers,
            progress=True,
        )
        note(f"Wrote {report}")
    print_ranking(ranking, style)


@manage.command()
def apply(
    candidates: options.Candidates,
    names: options.Filters = None,
    copy_to: options.CopyTo = None,
    link: options.Link = False,
    top: options.Top = None,
    threshold: options.Threshold = None,
    distinct: options.Distinct = False,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with many filters, reading each mesh once."""
    from shapefilter.filters import library

    check_copying(copy_to, link)
    rankings = library.load_filters(names or None, cache_dir, strict=strict).apply(
        candidates,
        cache_dir,
        top=top,
        threshold=threshold,
        distinct=distinct,
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    first = next(iter(rankings.values()))
    note_up(up, first.up)
    for name, ranking in rankings.items():
        copy_ranking(ranking, copy_to, link, library.file_stem(name))
    if style is Format.table:
        for name, ranking in rankings.items():
            print(printable(name))
            print_ranking(ranking, style)
    else:
        rows = ((name, *row) for name, ranking in rankings.items() for row in records(ranking))
        print_rows(("filter", *first.COLUMNS), rows, style)

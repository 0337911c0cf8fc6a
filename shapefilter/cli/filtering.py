"""Applying filters: shapefilter filter, and shapefilter filters apply"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ListOptions
from shapefilter.cli.learning import manage
from shapefilter.cli.options import Format
from shapefilter.cli.output import note, print_ranking, print_rows, records
from shapefilter.text import counted, printable

if TYPE_CHECKING:
    from shapefilter.filters.scorers import Scorer
    from shapefilter.ranking.result import Ranking

commands = Typer()
commands.add_typer(manage, name="filters")

CopyTo = Annotated[
    Path | None, Option(metavar="DIR", help="Copy the accepted meshes here. Overwrites nothing.")
]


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
    copy_to: CopyTo = None,
    top: options.Top = None,
    threshold: options.Threshold = None,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with a saved filter, best first, and say which it accepts."""
    from shapefilter.filters import copying, library

    if copy_to:
        copying.check_folder(copy_to)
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
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    _note_up(up, ranking)
    if copy_to:
        _copy(ranking, copy_to)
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
    names: Annotated[
        list[str] | None,
        Option("--filter", metavar="NAME", help="Repeat it for each. [default: all saved filters]"),
    ] = None,
    copy_to: CopyTo = None,
    top: options.Top = None,
    threshold: options.Threshold = None,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with many filters, reading each mesh once."""
    from shapefilter.filters import copying, library

    if copy_to:
        copying.check_folder(copy_to)
    rankings = library.load_filters(names or None, cache_dir, strict=strict).apply(
        candidates,
        cache_dir,
        top=top,
        threshold=threshold,
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    first = next(iter(rankings.values()))
    _note_up(up, first)
    if copy_to:
        for name, ranking in rankings.items():
            _copy(ranking, copy_to, library.file_stem(name))
    if style is Format.table:
        for name, ranking in rankings.items():
            print(printable(name))
            print_ranking(ranking, style)
    else:
        rows = ((name, *row) for name, ranking in rankings.items() for row in records(ranking))
        print_rows(("filter", *first.COLUMNS), rows, style)


def _copy(ranking: "Ranking", folder: Path, subfolder: str = "") -> None:
    from shapefilter.filters.copying import copy_accepted

    copies = copy_accepted(ranking, folder, subfolder)
    new = sum(copy.new for copy in copies)
    old = f"; {len(copies) - new} already there" if new < len(copies) else ""
    note(f"Copied {counted(new, 'shape')} to {folder / subfolder}{old}.")


def _note_up(given: str | None, ranking: "Ranking") -> None:
    if given is None and ranking.up != "y":
        note(f"Taking {ranking.up} as up, as when learned. --up names another axis.")

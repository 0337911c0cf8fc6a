"""shapefilter sort"""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.options import Format
from shapefilter.cli.output import check_copying, note, note_up, print_rows
from shapefilter.text import printable

commands = Typer()


@commands.command()
def sort(
    candidates: options.Candidates,
    names: options.Filters = None,
    texts: Annotated[
        list[str] | None, Option("--text", metavar="WORDS", help="A class in words. Repeat it.")
    ] = None,
    model: options.Model = None,
    copy_to: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Copy each label's meshes to a folder here. Overwrites nothing."
        ),
    ] = None,
    link: options.Link = False,
    relabel: Annotated[
        bool, Option("--relabel", help="Delete an earlier run's copies whose label has changed.")
    ] = False,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Give each mesh one label, or none, from saved filters or plain words."""
    from shapefilter.filters import copying, library
    from shapefilter.mesh.lists import NO_LABEL

    check_copying(copy_to, link)
    sorting = library.sort(
        candidates,
        cache_dir,
        filters=names,
        text=texts or (),
        model=model,
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    note_up(up, sorting.up)
    if copy_to:
        note(copying.tally(sorting.copy_to(copy_to, link=link, relabel=relabel), copy_to, link))
    if style is Format.table:
        shown = {None: NO_LABEL} | {label: printable(label) for label in sorting.labels}
        width = max(map(len, shown.values()))
        rows = ((f"{r.score:.3f}", shown[r.label].ljust(width), r.name) for r in sorting)
        print_rows(("score", "label".ljust(width), "path"), rows, style)
    else:
        print_rows(sorting.COLUMNS, sorting.records(), style)
    note(sorting.tally())

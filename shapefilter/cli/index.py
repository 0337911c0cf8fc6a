"""shapefilter index, and shapefilter duplicates"""

import json
from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.output import note, print_rows
from shapefilter.text import counted

commands = Typer()


@commands.command()
def index(
    candidates: options.Candidates,
    forget: Annotated[
        bool, Option("--forget", help="Take these files and folders out of the index instead.")
    ] = False,
    up: options.Up = "y",
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Prepare a large collection once, so that queries are quick."""
    from shapefilter.collection import index as updating

    if forget:
        print(f"Forgot {counted(updating.forget(candidates, cache_dir), 'file')}.")
        return
    update = updating.build_index(
        candidates,
        cache_dir,
        up=up,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    print(
        f"Indexed {counted(update.shapes, 'shape')}: {update.described} new or changed, "
        f"{update.recognised} renamed or copied, {update.unchanged} unchanged. "
        f"Removed {update.removed}, skipped {len(update.skipped)}."
    )


@commands.command()
def duplicates(
    candidates: options.Candidates,
    tolerance: Annotated[
        float,
        Option(metavar="T", help="Above 1 finds looser copies, and 0 only identical shapes."),
    ] = 1.0,
    up: options.Up = "y",
    style: options.FormatOption = options.Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """List the groups of meshes that are one shape, moved or re-exported."""
    from shapefilter.collection.duplicates import find_duplicates

    groups = find_duplicates(
        candidates,
        cache_dir,
        tolerance=tolerance,
        up=up,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    rows = [(number, name) for number, group in enumerate(groups, 1) for name in group]
    if style is options.Format.json:
        print(json.dumps(groups))
    elif groups or style is options.Format.csv:
        print_rows(("group", "path"), rows, style)
    spare = len(rows) - len(groups)
    note(f"Found {counted(spare, 'near-duplicate')} in {counted(len(groups), 'group')}.")

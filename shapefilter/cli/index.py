"""shapefilter index, and shapefilter duplicates"""

import json
import sys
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
    vision: Annotated[
        bool, Option("--vision", help="Also keep the vision model's views of every shape.")
    ] = False,
    model: options.Model = None,
    up: options.Up = "auto",
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Prepare a large collection once, so that queries are quick."""
    from shapefilter.collection import index as indexing

    if forget:
        from shapefilter.mesh.lists import is_list, read_list, starts_like_a_list

        lists = [name for name in candidates if is_list(name) and starts_like_a_list(name)]
        places = candidates + [path for name in lists for path in read_list(name)]
        print(f"Forgot {counted(indexing.forget(places, cache_dir), 'file')}.")
        return
    update = indexing.build_index(
        candidates,
        cache_dir,
        vision=vision,
        model=model,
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
    keep: Annotated[
        bool, Option("--keep", help="List what to keep: one of each group, and all other shapes.")
    ] = False,
    up: options.Up = "auto",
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
        singles=keep,
        up=up,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    rows = [(number, name) for number, group in enumerate(groups, 1) for name in group]
    if keep:
        _print_list([group[0] for group in groups], style)
    elif style is options.Format.json:
        print(json.dumps(groups))
    elif groups or style is options.Format.csv:
        print_rows(("group", "path"), rows, style)
    spare, several = len(rows) - len(groups), sum(len(group) > 1 for group in groups)
    kept = f" That leaves {counted(len(groups), 'shape')} to keep." * keep
    note(f"Found {counted(spare, 'near-duplicate')} in {counted(several, 'group')}.{kept}")


def _print_list(paths: list[str], style: options.Format) -> None:
    from shapefilter.mesh.lists import list_text

    if style is options.Format.json:
        print(json.dumps(paths))
    elif style is options.Format.csv:
        print_rows(("path",), zip(paths), style)
    else:
        sys.stdout.write(list_text(paths))

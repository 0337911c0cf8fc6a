"""shapefilter check"""

from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ExampleOptions
from shapefilter.cli.options import Format
from shapefilter.cli.output import note, print_rows

commands = Typer()


@commands.command(cls=ExampleOptions)
def check(
    candidates: options.Candidates,
    like: Annotated[
        list[str] | None,
        Option(metavar="MESH...", help="Intact examples, to find missing and extra parts by."),
    ] = None,
    up: options.Up = "auto",
    style: options.FormatOption = Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Name each mesh's defects: a floor, loose pieces, holes, roughness, missing or extra parts.

    Each kind has a grade from 0 to 1, and is a defect from 0.5.
    """
    from shapefilter.defects import checking

    checks = checking.check(
        candidates,
        like or (),
        cache_dir,
        up=up,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    if style is Format.table:
        width = max([len("defects"), *(len(row.words) for row in checks)])
        rows = (
            (
                "yes" if row.intact else "no",
                *(
                    f"{int(100 * grade) / 100:.2f}" for grade in row.grades.values()
                ),  # not up to 0.5
                (row.words or "none").ljust(width),
                row.name,
            )
            for row in checks
        )
        kinds = checks[0].grades if checks else ()
        print_rows(("intact", *kinds, "defects".ljust(width), "path"), rows, style)
    else:
        print_rows(checks.COLUMNS, checks.records(), style)
    note(checks.tally())

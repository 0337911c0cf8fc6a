"""shapefilter vectors"""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.output import note
from shapefilter.text import counted

commands = Typer()


@commands.command()
def vectors(
    candidates: options.Candidates,
    out: Annotated[Path, Option(metavar="FILE.npz", help="It gets `paths` and `vectors`.")],
    replace: Annotated[bool, Option("--replace", help="Overwrite that file.")] = False,
    up: options.Up = "auto",
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Write each mesh's search vector, for other tools."""
    from shapefilter.collection.vectors import Vectors, check_vectors_path
    from shapefilter.ranking.collection import Collection

    check_vectors_path(out, replace)
    collection = Collection(
        candidates,
        cache_dir,
        up,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    table = Vectors(collection.vectors, collection.names)
    table.write(out)
    note(f"Wrote {out}: {counted(len(table.names), 'vector')} of width {table.values.shape[1]}.")

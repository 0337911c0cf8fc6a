"""shapefilter run"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

commands = Typer()


@commands.command()
def run(
    file: Annotated[Path, Argument(help="A pipeline file, like those in a clone's pipelines/.")],
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeat it for each."),
    ] = None,
) -> None:
    """Run the job in a pipeline file."""
    from shapefilter.pipeline import run_pipeline

    print(run_pipeline(file, overrides or ()))

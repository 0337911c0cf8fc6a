"""shapefilter run"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

commands = Typer()


@commands.command()
def run(
    file: Annotated[Path, Argument(help="A pipeline file, such as pipelines/rank.toml.")],
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeat it for each."),
    ] = None,
    show: Annotated[
        bool, Option("--show", help="Only print the file as it is, so that you can copy it.")
    ] = False,
) -> None:
    """Run the job in a pipeline file. Those in pipelines/ also work outside a clone."""
    from shapefilter.pipeline.runner import pipeline_text, run_pipeline

    print(pipeline_text(file).rstrip("\n") if show else run_pipeline(file, overrides or ()))

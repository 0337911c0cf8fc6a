"""The command line. Each command parses, calls and prints, and imports its work only when run."""

import gc
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from shapefilter.cli.output import showing_notes
from shapefilter.errors import ShapefilterError, message_of, needing_shapes
from shapefilter.streams import open_missing_streams
from shapefilter.text import printable

_MODULES = (
    "demo",
    "browse",
    "rank",
    "check",
    "learning",
    "filtering",
    "sort",
    "compare",
    "index",
    "vectors",
    "evaluate",
    "inspect",
    "run",
    "cache",
)


def build_app() -> typer.Typer:
    """Every module in `_MODULES` has a `commands` Typer."""
    app = typer.Typer(
        help="Rank and filter 3D meshes by a few examples, or by words. Try: shapefilter demo",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top_level)
    for name in _MODULES:
        app.add_typer(import_module(f"{__name__}.{name}").commands)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("shapefilter", version("shapefilter"))
        raise typer.Exit


def _top_level(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Options that come before any command."""
    context.with_resource(needing_shapes())
    context.with_resource(showing_notes())


def main() -> None:
    """Run a command. Bad input ends it with one message and exit status 1."""
    # The matrices are small and the parallel work is in processes, so BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # It would walk a large collection's list of files again and again.
    open_missing_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the locale's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: _complain("Warning", message)
    try:
        build_app()(prog_name="shapefilter", windows_expand_args=False)
    except (ShapefilterError, OSError) as error:
        _complain("Error", message_of(error))
        sys.exit(1)


def _complain(kind: str, message: object) -> None:
    print(f"{kind}:", "\n".join(map(printable, str(message).split("\n"))), file=sys.stderr)

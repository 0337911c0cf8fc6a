"""Making and managing filters: shapefilter learn, and most of shapefilter filters"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ListOptions
from shapefilter.cli.options import Format
from shapefilter.cli.output import note, print_rows
from shapefilter.errors import ShapefilterError
from shapefilter.text import counted

if TYPE_CHECKING:
    from shapefilter.filters.model import Filter

commands = Typer()
manage = Typer(help="List, extend, remove and share filters, or apply many.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The filter's name.")]
Replace = Annotated[bool, Option("--replace", help="Discard what has that name now.")]


@commands.command(cls=ListOptions)
def learn(
    name: Annotated[str, Argument(help='Any text, such as "standing humanoid".')],
    examples: Annotated[
        list[str] | None, Argument(help="Mesh files, folders, globs or lists.")
    ] = None,
    unlike: options.Unlike = None,
    text: options.Text = None,
    image: options.Image = None,
    vision: options.Vision = False,
    model: options.Model = None,
    among: Annotated[
        list[str] | None,
        Option(metavar="MESH...", help="Shapes like those to filter. [default: built-in ones]"),
    ] = None,
    up: options.Up = "auto",
    replace: Replace = False,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Save a named filter, learned from a few examples, words or a picture."""
    if Path(name).suffix and os.path.isfile(name):  # noqa: PTH113 (pathlib's can raise)
        raise ShapefilterError(f"{name} is a file. The first word is the filter's name: any text.")
    if not (examples or image or text is not None):
        raise ShapefilterError(
            "Give at least one example, after the name and before any option; or --text or --image."
        )
    from shapefilter.filters import library

    learned = library.learn(
        name,
        examples or (),
        cache_dir,
        unlike=unlike or (),
        text=text,
        image=image,
        vision=vision,
        model=model,
        among=among or None,
        up=up,
        replace=replace,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    note(f"Saved {_contents(learned)}.")


@manage.command("list")
def list_(style: options.FormatOption = Format.table) -> None:
    """List the saved filters."""
    from shapefilter.filters import library

    rows = [
        (len(each.examples), len(each.counter_examples), each.background, each.up, each.name)
        for each in library.list_filters()
    ]
    print_rows(("examples", "counter_examples", "among", "up", "name"), rows, style)
    note(f"{counted(len(rows), 'filter')} in {library.filter_dir()}")


@manage.command(cls=ListOptions)
def extend(
    name: Name,
    examples: Annotated[list[str] | None, Argument(help="More examples.")] = None,
    like: Annotated[list[str] | None, Option(metavar="MESH...", help="More examples.")] = None,
    unlike: options.Unlike = None,
    threshold: Annotated[
        float | None, Option(metavar="CHANCE", help="From now on, accept from this chance up.")
    ] = None,
    model: options.Model = None,
    up: options.LearnedUp = None,
    workers: options.Workers = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Add examples or counter-examples to a filter, or change its threshold."""
    from shapefilter.filters.library import extend_filter

    examples = [*(examples or ()), *(like or ())]
    extended = extend_filter(
        name,
        examples,
        cache_dir,
        unlike=unlike or (),
        threshold=threshold,
        model=model,
        up=up,
        workers=workers,
        progress=True,
    )
    note(f"Saved {_contents(extended)}. It accepts from {extended.threshold:.3g} up.")


@manage.command()
def remove(name: Name) -> None:
    """Delete a filter."""
    from shapefilter.filters.library import remove_filter

    remove_filter(name)
    note(f"Removed {name!r}.")


@manage.command()
def export(
    name: Name,
    file: Annotated[Path, Argument(help="Such as chairs.shapefilter.")],
    replace: Replace = False,
    with_among: Annotated[
        bool, Option("--with-among", help="Also hand over coarse copies of the --among meshes.")
    ] = False,
) -> None:
    """Write a filter as one file. Its examples' geometry is in it."""
    from shapefilter.filters.library import export_filter

    exported = export_filter(name, file, replace=replace, with_among=with_among)
    note(f"Wrote {file}: {_contents(exported)}.")
    held = any(len(shape.faces) for shape in exported.background)
    coarse = ", and coarse copies of the background's shapes" * held
    note(f"Whoever has the file has the examples' geometry{coarse}.")


@manage.command("import")
def import_(
    file: Annotated[Path, Argument(help="An exported filter.")],
    name: Annotated[str | None, Option(help="Save it under this name, not its own.")] = None,
    replace: Replace = False,
) -> None:
    """Add an exported filter to the saved ones."""
    from shapefilter.filters.library import import_filter

    note(f"Saved {_contents(import_filter(file, name, replace=replace))}.")


def _contents(saved: "Filter") -> str:
    among = f"a background of {counted(len(saved.background), 'shape')}"
    cues = f"the words {saved.cues.text!r}, " * bool(saved.cues.text)
    cues += f"{counted(len(saved.cues.pictures), 'picture')}, " * bool(saved.cues.pictures)
    return (
        f"{saved.name!r}, with {cues}{counted(len(saved.examples), 'example')}, "
        f"{counted(len(saved.counter_examples), 'counter-example')} and "
        f"{among if saved.background else 'the built-in background'}"
    )

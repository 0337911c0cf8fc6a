"""shapefilter learn, filter and filters"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ListOptions
from shapefilter.cli.options import Format
from shapefilter.cli.output import note, print_ranking, print_rows, records
from shapefilter.errors import ShapefilterError
from shapefilter.text import counted, printable

if TYPE_CHECKING:
    from shapefilter.retrieval.filters.model import Filter
    from shapefilter.retrieval.filters.scorers import Scorer
    from shapefilter.retrieval.ranking import Ranking

commands = Typer()
manage = Typer(help="List, extend, remove and share filters, or apply many.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The filter's name.")]
Unlike = Annotated[
    list[str] | None, Option(metavar="MESH...", help="Counter-examples: shapes to reject.")
]
Up = Annotated[
    str | None, Option(metavar="AXIS", help="These meshes' up axis. [default: as when learned]")
]
CopyTo = Annotated[
    Path | None, Option(metavar="DIR", help="Copy the accepted meshes here. Overwrites nothing.")
]
Replace = Annotated[bool, Option("--replace", help="Discard what has that name now.")]


@commands.command(cls=ListOptions)
def learn(
    name: Annotated[str, Argument(help='Any text, such as "standing humanoid".')],
    examples: Annotated[list[str] | None, Argument(help="Mesh files, folders or globs.")] = None,
    unlike: Unlike = None,
    among: Annotated[
        list[str] | None,
        Option(metavar="MESH...", help="Shapes like those to filter. [default: built-in ones]"),
    ] = None,
    up: options.Up = "y",
    replace: Replace = False,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Save a named filter, learned from a few examples."""
    if not examples:
        raise ShapefilterError("Give at least one example, after the name and before any option.")
    from shapefilter.retrieval.filters import library

    learned = library.learn(
        name,
        examples,
        cache_dir,
        unlike=unlike or (),
        among=among or None,
        up=up,
        replace=replace,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    note(f"Saved {_contents(learned)}.")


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
    up: Up = None,
    style: options.FormatOption = Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with a saved filter, best first, and say which it accepts."""
    from shapefilter.retrieval.filters import copying, library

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


commands.add_typer(manage, name="filters")


@manage.command("list")
def list_(style: options.FormatOption = Format.table) -> None:
    """List the saved filters."""
    from shapefilter.retrieval.filters import library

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
    unlike: Unlike = None,
    up: Up = None,
    workers: options.Workers = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Add examples or counter-examples to a filter."""
    from shapefilter.retrieval.filters.library import extend_filter

    examples = [*(examples or ()), *(like or ())]
    extended = extend_filter(
        name, examples, cache_dir, unlike=unlike or (), up=up, workers=workers, progress=True
    )
    note(f"Saved {_contents(extended)}.")


@manage.command()
def remove(name: Name) -> None:
    """Delete a filter."""
    from shapefilter.retrieval.filters.library import remove_filter

    remove_filter(name)
    note(f"Removed {name!r}.")


@manage.command()
def export(
    name: Name,
    file: Annotated[Path, Argument(help="Such as chairs.shapefilter.")],
    replace: Replace = False,
) -> None:
    """Write a filter as one file. Its examples' geometry is in it."""
    from shapefilter.retrieval.filters.library import export_filter

    exported = export_filter(name, file, replace=replace)
    note(f"Wrote {file}: {_contents(exported)}.")
    coarse = ", and coarse copies of the background's shapes" if exported.background else ""
    note(f"Whoever has the file has the examples' geometry{coarse}.")


@manage.command("import")
def import_(
    file: Annotated[Path, Argument(help="An exported filter.")],
    name: Annotated[str | None, Option(help="Save it under this name, not its own.")] = None,
    replace: Replace = False,
) -> None:
    """Add an exported filter to the saved ones."""
    from shapefilter.retrieval.filters.library import import_filter

    note(f"Saved {_contents(import_filter(file, name, replace=replace))}.")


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
    up: Up = None,
    style: options.FormatOption = Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with many filters, reading each mesh once."""
    from shapefilter.retrieval.filters import copying, library

    if copy_to:
        copying.check_folder(copy_to)
    rankings = library.load_filters(names or None, cache_dir).apply(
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
    from shapefilter.retrieval.filters.copying import copy_accepted

    copies = copy_accepted(ranking, folder, subfolder)
    new = sum(copy.new for copy in copies)
    old = f"; {len(copies) - new} already there" if new < len(copies) else ""
    note(f"Copied {counted(new, 'shape')} to {folder / subfolder}{old}.")


def _note_up(given: str | None, ranking: "Ranking") -> None:
    if given is None and ranking.up != "y":
        note(f"Taking {ranking.up} as up, as when learned. --up names another axis.")


def _contents(saved: "Filter") -> str:
    among = f"a background of {counted(len(saved.background), 'shape')}"
    return (
        f"{saved.name!r}, with {counted(len(saved.examples), 'example')}, "
        f"{counted(len(saved.counter_examples), 'counter-example')} and "
        f"{among if saved.background else 'the built-in background'}"
    )

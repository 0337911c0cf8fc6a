"""shapefilter cache"""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.errors import ShapefilterError
from shapefilter.text import counted, printable

commands = Typer()
actions = Typer(help="Show, prune or clear the cache.", no_args_is_help=True)
commands.add_typer(actions, name="cache")


@actions.command()
def info(cache_dir: options.CacheDir = None) -> None:
    """Show where the cache and the index are, and how large."""
    from shapefilter.collection.store import Store, UnusableIndexError
    from shapefilter.storage.cache import cache_folder, size_limit

    print(f"Folder: {printable(cache_folder(cache_dir))}")
    print(f"Cache: {_amount(_kept(cache_dir))}, with a limit of {_size(size_limit())}")
    lines = []
    for store in Store.all(cache_dir):
        try:
            files, size, folders = store.contents()
        except UnusableIndexError as error:
            lines.append(f"Index: {error}")
            continue
        if files:
            size += sum(path.stat().st_size for path in store.prepared_files())
            lines.append(
                f"Index for {_axis(store.up)}: {counted(files, 'mesh file')}, {_size(size)}"
            )
            lines += [f"  {folder}" for folder in folders]
    print(*map(printable, lines or ["Index: none"]), sep="\n")


@actions.command()
def prune(
    limit: Annotated[
        str | None,
        Option(metavar="SIZE", help="Such as 500MB. [default: SHAPEFILTER_CACHE_LIMIT, or 2GB]"),
    ] = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Delete the longest unused entries, down to a size. The index stays."""
    from shapefilter.storage.cache import parse_size, size_limit

    removed = _prune(cache_dir, size_limit() if limit is None else parse_size(limit))
    print(f"Deleted {_amount(removed)}. Kept {_amount(_kept(cache_dir))}.")


@actions.command()
def clear(
    index: Annotated[bool, Option("--index", help="Delete the index too.")] = False,
    cache_dir: options.CacheDir = None,
) -> None:
    """Delete every cache entry. Saved filters stay."""
    from shapefilter.collection.index import locked
    from shapefilter.collection.store import Store, UnusableIndexError
    from shapefilter.storage.cache import cache_folder

    print(f"Deleted {_amount(_prune(cache_dir, -1))}.")
    if left := _kept(cache_dir):
        folder = cache_folder(cache_dir)
        raise ShapefilterError(f"{_amount(left)} in {folder} could not be deleted.")
    for store in Store.all(cache_dir):
        what = f"the index for {_axis(store.up)}"
        with locked(store):
            try:
                indexed = bool(store.contents()[0])
            except UnusableIndexError:
                indexed = True
            if index or not indexed:
                store.delete()
        if indexed:
            print(f"Deleted {what}." if index else f"Kept {what}: add --index to delete it too.")


def _kept(cache_dir: Path | None) -> list[int]:
    """The size of each entry, and of each row outside the index."""
    from shapefilter.collection.writing import cached_rows
    from shapefilter.storage.cache import Cache

    entries, rows = Cache(cache_dir).entries(), cached_rows(cache_dir)
    return [entry.size for entry in entries] + [row[1] for row in rows]


def _axis(up: str) -> str:
    return "--up auto or y" if up == "y" else f"--up {up}"


def _prune(cache_dir: Path | None, limit: int) -> list[int]:
    """Rows cost the most to make again, so they may take the room that entries leave."""
    from shapefilter.collection import writing
    from shapefilter.storage.cache import Cache

    cache = Cache(cache_dir)
    rows = sum(row[1] for row in writing.cached_rows(cache_dir))
    entries = cache.prune(max(limit // 2, limit - rows))
    room = limit - sum(entry.size for entry in cache.entries())
    return [entry.size for entry in entries] + writing.prune(cache_dir, room)


def _amount(sizes: list[int]) -> str:
    return f"{counted(len(sizes), 'item')} ({_size(sum(sizes))})"


def _size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)

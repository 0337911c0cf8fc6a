"""shapefilter cache"""

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.errors import ShapefilterError
from shapefilter.text import counted, printable

if TYPE_CHECKING:
    from shapefilter.storage.cache import Entry

commands = Typer()
actions = Typer(help="Show, prune or clear the cache.", no_args_is_help=True)
commands.add_typer(actions, name="cache")


@actions.command()
def info(cache_dir: options.CacheDir = None) -> None:
    """Show where the cache and the index are, and how large."""
    from shapefilter.retrieval.index.store import Store, UnusableIndexError
    from shapefilter.storage.cache import Cache

    cache = Cache(cache_dir)
    print(f"Folder: {printable(cache.root.parent)}")
    print(f"Cache: {_amount(cache.entries())}, with a limit of {_size(cache.limit)}")
    stores = Store.all(cache_dir)
    for store in stores:
        try:
            files, folders = store.contents()
        except UnusableIndexError as error:
            print(f"Index: {printable(error)}")
            continue
        print(f"Index for --up {store.up}: {counted(files, 'mesh file')}, {_size(store.size())}")
        for folder in folders:
            print(f"  {printable(folder)}")
    if not stores:
        print("Index: none")


@actions.command()
def prune(
    limit: Annotated[
        str | None,
        Option(metavar="SIZE", help="Such as 500MB. [default: SHAPEFILTER_CACHE_LIMIT, or 2GB]"),
    ] = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Delete the longest unused entries, down to a size. The index stays."""
    from shapefilter.storage.cache import Cache, parse_size

    cache = Cache(cache_dir)
    removed = cache.prune(cache.limit if limit is None else parse_size(limit))
    print(f"Deleted {_amount(removed)}. Kept {_amount(cache.entries())}.")


@actions.command()
def clear(
    index: Annotated[bool, Option("--index", help="Delete the index too.")] = False,
    cache_dir: options.CacheDir = None,
) -> None:
    """Delete every cache entry. Saved filters stay."""
    from shapefilter.retrieval.index.store import Store
    from shapefilter.retrieval.index.writing import delete
    from shapefilter.storage.cache import Cache

    cache = Cache(cache_dir)
    print(f"Deleted {_amount(cache.clear())}.")
    if left := cache.entries():
        raise ShapefilterError(f"{_amount(left)} in {cache.root} could not be deleted.")
    for store in Store.all(cache_dir):
        what = f"the index for --up {store.up} ({_size(store.size())})"
        if index:
            delete(store)
        print(f"Deleted {what}." if index else f"Kept {what}: add --index to delete it too.")


def _amount(entries: "list[Entry]") -> str:
    return f"{counted(len(entries), 'file')} ({_size(sum(entry.size for entry in entries))})"


def _size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)

"""Copy or link meshes into a folder, without ever overwriting a file."""

import filecmp
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, chain, count, islice
from pathlib import Path
from typing import NamedTuple

from shapefilter.collection.sources import Source, content_key, name_of
from shapefilter.errors import ShapefilterError
from shapefilter.filters.assets import asset_files
from shapefilter.mesh import MeshFile, companion_files
from shapefilter.mesh.formats import extension
from shapefilter.ranking.result import Ranking
from shapefilter.storage.atomic import atomic_write, sweep
from shapefilter.text import counted

_Plan = dict[Path, Path]  # from each copy to its original; the mesh itself comes last


class Copy(NamedTuple):
    """Where a mesh's copy is, and whether it was made now or found there."""

    original: Path
    path: Path
    new: bool


def copy_accepted(
    ranking: Ranking, folder: str | os.PathLike, subfolder: str = "", *, link: bool = False
) -> list[Copy]:
    """`copy_files` for each accepted row."""
    return copy_files(
        files_of(row.source for row in ranking.accepted), folder, subfolder, link=link
    )


def copy_files(
    meshes: Sequence[MeshFile],
    folder: str | os.PathLike,
    subfolder: str = "",
    *,
    link: bool = False,
) -> list[Copy]:
    """Copy each file, with the buffers, materials and textures that it links to.

    A mesh keeps its name if that is free or holds the same bytes. If not, its folder's name and a
    hash of its content are added; linked files then go with it into a subfolder of that name.

    `link` makes a symbolic link to a mesh that is one file. One of several files gets hard links,
    as its reader follows no symbolic link out of the folder. What cannot be linked is copied.
    """
    check_folder(folder)
    folder = Path(folder).expanduser()
    (folder / subfolder).mkdir(parents=True, exist_ok=True)
    sweep(folder / subfolder)
    return [
        _copy(mesh, folder / subfolder, link) for mesh in meshes if not _is_a_copy(mesh, folder)
    ]


def files_of(sources: Iterable[Source]) -> list[MeshFile]:
    """Refuse a mesh in memory before anything is copied."""
    files = []
    for source in sources:
        if not isinstance(source, MeshFile):
            raise ShapefilterError(f"{name_of(source)} is held in memory, and has no file to copy.")
        files.append(source)
    return files


def tally(copies: Sequence[Copy], folder: str | os.PathLike, link: bool) -> str:
    """What was done, in a sentence."""
    new = [copy for copy in copies if copy.new]
    unlinked = sum(not copy.path.samefile(copy.original) for copy in new) if link else 0
    return (
        f"{'Linked' if link else 'Copied'} {counted(len(new) - unlinked, 'shape')} to {folder}"
        + f"; copied {unlinked} that could not be linked" * bool(unlinked)
        + f"; {len(copies) - len(new)} already there" * (len(new) < len(copies))
        + "."
    )


def misplaced(
    groups: Mapping[str, Sequence[MeshFile]], rest: Sequence[Source], folder: Path
) -> list[Path]:
    """The copies and links in the subfolders `groups` that are of meshes which belong elsewhere.

    Each has its original's bytes. None is an original, or is needed by a mesh that belongs there.
    """
    meshes = [mesh for mesh in chain(*groups.values(), rest) if isinstance(mesh, MeshFile)]
    meshes, found = [mesh for mesh in meshes if not _is_a_copy(mesh, folder)], []
    sizes = cache(lambda path: Path(path).stat().st_size)
    places = cache(lambda mesh: list(islice(_plans(mesh, Path()), 2)))
    for name, group in groups.items():
        here, own = folder / name, set(group)
        held = {sizes(file) for file in here.rglob("*") if file.is_file()}
        strays = {
            here / next(reversed(plan))
            for mesh in meshes
            if held and mesh not in own and sizes(mesh.path) in held
            for plan in places(mesh)
            if all(os.path.lexists(here / copy) for copy in plan)
            and _fits({here / copy: original for copy, original in plan.items()})
        }
        if strays:  # such as a VRML file that is also another's Inline
            strays -= {
                here / copy
                for mesh in own
                for plan in places(mesh)
                if _fits({here / copy: original for copy, original in plan.items()})
                for copy in plan
            }
        found += sorted(strays)
    originals = [Path(mesh.path) for mesh in meshes] if found else []
    kept = {place for path in originals for place in (_place_of(path), path.resolve())}
    return [path for path in found if _place_of(path) not in kept]


def check_folder(folder: str | os.PathLike) -> None:
    """Refuse, before the long work, a folder that could not be made."""
    path = Path(folder).expanduser()
    if _blocked(path):
        raise ShapefilterError(f"Cannot copy to {path}: it is a file, or lies under one.")


def _is_a_copy(mesh: MeshFile, folder: Path) -> bool:
    """Among the candidates may be an earlier run's copies, if the folder lies within theirs."""
    return _within(Path(mesh.path).parent, folder) and not _within(mesh.root, folder)


def _place_of(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _within(path: str | Path, folder: Path) -> bool:
    return Path(path).resolve().is_relative_to(folder.resolve())


def _blocked(folder: Path) -> bool:
    return not next(at for at in [folder, *folder.parents] if os.path.lexists(at)).is_dir()


def _copy(mesh: MeshFile, folder: Path, link: bool) -> Copy:
    plans = _plans(mesh, folder)
    plan, spare = next(plans), next(plans)
    if os.path.lexists(next(reversed(spare))) and _fits(spare):
        plan = spare  # An earlier run put it there.
    while True:
        target, original = next(reversed(plan.items()))
        if _fits(plan):
            links = ([os.symlink] * (len(plan) == 1) + [os.link]) * link
            try:
                written = [_place(source, copy, links) for copy, source in plan.items()]
                return Copy(original, target, written[-1])
            except FileExistsError:  # Another run took a name in the meantime.
                if _fits(plan):
                    continue
            except OSError as error:
                raise ShapefilterError(f"Cannot copy {original} to {target}: {error}") from error
        plan, spare = spare, next(plans)


def _plans(mesh: MeshFile, folder: Path) -> Iterator[_Plan]:
    """Ever less preferred places for the mesh and its files, which keep their relative paths."""
    path = Path(mesh.path)
    companions = companion_files(path, root=mesh.root)
    files = [*companions, *asset_files(mesh, companions), path]
    home = _absolute(path).parent
    climbs = [
        _climb(file.relative_to(path.parent)) for file in files if file.is_relative_to(path.parent)
    ]
    base = os.path.commonpath(
        [_absolute(home / ("../" * max(climbs))), *(_absolute(f).parent for f in files)]
    )
    layout = {_absolute(file).relative_to(base): file for file in files}
    if Path(base) == home:
        yield {folder / place: file for place, file in layout.items()}
    ending = path.name[path.name.lower().rindex(f".{extension(path)}") :]
    label = f"{path.name.removesuffix(ending)[:30]}-{home.name[:24]}-{content_key(mesh)!s:.8}"
    for number in count(1):
        name = label if number == 1 else f"{label}-{number}"
        if len(layout) == 1:
            yield {folder / (name + ending): path}
        else:
            yield {folder / name / place: file for place, file in layout.items()}


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link's own name must stay)


def _climb(link: Path) -> int:
    """How many folders above its start a relative path goes."""
    return max(accumulate((1 if part == ".." else -1 for part in link.parts), initial=0))


def _fits(plan: _Plan) -> bool:
    return all(
        copy.is_file() and (copy.samefile(original) or filecmp.cmp(original, copy, shallow=False))
        if os.path.lexists(copy)
        else not _blocked(copy.parent)
        for copy, original in plan.items()
    )


def _place(original: Path, copy: Path, links: Sequence[Callable[[Path, Path], None]]) -> bool:
    """Make the first of the `links` that the disk allows, or else a copy.

    False if the same bytes are there already. Other bytes raise `FileExistsError`.
    """
    if os.path.lexists(copy) and _fits({copy: original}):
        if not links and copy.is_symlink() and not os.path.samestat(copy.lstat(), original.lstat()):
            # Whoever took it for a copy might delete the original.
            raise ShapefilterError(f"{copy} is a link, not a copy. Copy to another folder.")
        return False
    copy.parent.mkdir(parents=True, exist_ok=True)
    for make in links:
        with suppress(OSError):
            make(original.resolve(strict=True), copy)
            return True
    with original.open("rb") as source, atomic_write(copy, overwrite=False) as file:
        shutil.copyfileobj(source, file)
    return True

"""Copy accepted meshes into a folder, without ever overwriting a file."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

from shapefilter.collection.sources import content_key
from shapefilter.errors import ShapefilterError
from shapefilter.filters.assets import asset_files
from shapefilter.mesh import MeshFile, companion_files
from shapefilter.mesh.formats import extension
from shapefilter.ranking.result import Ranking
from shapefilter.storage.atomic import atomic_write, sweep

_Plan = dict[Path, Path]  # from each copy to its original; the mesh itself comes last


class Copy(NamedTuple):
    """Where a mesh's copy is, and whether it was made now or found there."""

    original: Path
    path: Path
    new: bool


def copy_accepted(ranking: Ranking, folder: str | os.PathLike, subfolder: str = "") -> list[Copy]:
    """Copy each accepted row's file, with the buffers, materials and textures that it links to.

    A mesh keeps its name if that is free or holds the same bytes. If not, its folder's name and a
    hash of its content are added; linked files then go with it into a subfolder of that name.
    """
    check_folder(folder)
    folder = Path(folder).expanduser()
    meshes = []
    for row in ranking.accepted:
        if not isinstance(row.source, MeshFile):
            raise ShapefilterError(f"{row.name} is held in memory, and has no file to copy.")
        meshes.append(row.source)
    (folder / subfolder).mkdir(parents=True, exist_ok=True)
    sweep(folder / subfolder)
    # Among the candidates may be the copies of an earlier run, if the folder lies within theirs.
    return [
        _copy(mesh, folder / subfolder)
        for mesh in meshes
        if _within(mesh.root, folder) or not _within(mesh.path, folder)
    ]


def check_folder(folder: str | os.PathLike) -> None:
    """Refuse, before the long work, a folder that could not be made."""
    path = Path(folder).expanduser()
    if _blocked(path):
        raise ShapefilterError(f"Cannot copy to {path}: it is a file, or lies under one.")


def _within(path: str, folder: Path) -> bool:
    return Path(path).resolve().is_relative_to(folder.resolve())


def _blocked(folder: Path) -> bool:
    return not next(at for at in [folder, *folder.parents] if os.path.lexists(at)).is_dir()


def _copy(mesh: MeshFile, folder: Path) -> Copy:
    plans = _plans(mesh, folder)
    plan, spare = next(plans), next(plans)
    if os.path.lexists(next(reversed(spare))) and _fits(spare):
        plan = spare  # An earlier run put it there.
    while True:
        target, original = next(reversed(plan.items()))
        if _fits(plan):
            try:
                written = [_place(source, copy) for copy, source in plan.items()]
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
        copy.is_file() and filecmp.cmp(original, copy, shallow=False)
        if os.path.lexists(copy)
        else not _blocked(copy.parent)
        for copy, original in plan.items()
    )


def _place(original: Path, copy: Path) -> bool:
    """False if the same bytes are there already. Other bytes raise `FileExistsError`."""
    if os.path.lexists(copy) and _fits({copy: original}):
        return False
    with original.open("rb") as source, atomic_write(copy, overwrite=False) as file:
        shutil.copyfileobj(source, file)
    return True

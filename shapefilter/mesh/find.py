"""Turn files, folders, globs and lists into mesh files."""

# Paths stay strings here: pathlib would take most of the time on a large folder.
# ruff: noqa: PTH111, PTH112, PTH113, PTH118, PTH114, PTH119, PTH120, PTH206

import os
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from shapefilter.errors import ShapefilterError
from shapefilter.mesh.formats import (
    READERS,
    SIDE_FILES,
    extension,
    is_side_file,
    names_a_mesh,
    other_arrays,
)
from shapefilter.mesh.lists import is_list, mentions_meshes, read_list, roots_of, starts_like_a_list
from shapefilter.text import printable

_WILDCARD = re.compile(r"[*?[]")
_PLAIN = tuple(f".{ending}" for ending, reader in READERS.items() if reader != "arrays")
_CLUTTER = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found")


class MeshFile(NamedTuple):
    """A mesh's `path`, spelled as the user began it, and the folder `root` that the user named."""

    path: str
    root: str


_Found = tuple[str, str]  # a path as it is shown, and the real one


def find_meshes(inputs: str | os.PathLike | Iterable[str | os.PathLike]) -> list[MeshFile]:
    """The meshes in files, folders, globs and lists, sorted by path, each real file once.

    Files in mesh formats that we do not read, dangling links and folders that cannot be listed are
    included, for `load_mesh` to refuse by name.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    names = [_at_home(os.fspath(name)) for name in given]
    unwanted = _side_files(names)
    files: dict[str, MeshFile] = {}
    real_folder = cache(os.path.realpath)

    def located(path: str) -> _Found:
        if os.path.islink(path):
            return path, os.path.realpath(path)
        folder, name = os.path.split(path)
        return path, os.path.join(real_folder(folder), name)

    for name in names:
        for root, found in () if name in unwanted else _expand_any(name, located):
            for path, real in found:
                known = files.get(real)
                if known is None:
                    files[real] = MeshFile(path, root)
                elif root != known.root and _holds(root, known.root):
                    files[real] = MeshFile(known.path, root)
    for name, starred in unwanted.items():
        with suppress(ShapefilterError):
            _warn_if_missed(name, starred, lambda path: located(path)[1] in files)
    return sorted(files.values())


def _at_home(name: str) -> str:
    return os.path.expanduser(name) if name[:1] == "~" and not os.path.lexists(name) else name


def _side_files(names: list[str]) -> dict[str, bool]:
    """Those to pass over, and whether all of each one's folder was named.

    A shell turns `folder/*` into the meshes and whatever lies beside them, even lists.
    """
    sides = dict.fromkeys(
        n for n in names if (extension(n) in SIDE_FILES or other_arrays(n)) and os.path.isfile(n)
    )
    named = set(names)
    with_shapes = {os.path.dirname(name) for name in named - sides.keys()} if sides else set()

    @cache
    def starred(folder: str) -> bool:
        """An empty file may have been made since, to take this run's output."""
        with suppress(OSError):
            return folder in with_shapes and all(
                os.path.join(folder, entry.name) in named
                or entry.name.startswith(".")
                or not entry.stat(follow_symlinks=False).st_size
                for entry in _entries(folder)
            )
        return False

    unwanted = {
        name: whole
        for name in sides
        if (whole := starred(os.path.dirname(name)))
        or (is_side_file(name) and not (is_list(name) and starts_like_a_list(name)))
    }
    return unwanted if len(unwanted) < len(named) else {}


def _warn_if_missed(name: str, starred: bool, is_found: Callable[[str], bool]) -> None:
    """A file that was passed over may have been meant as a list, or as a point cloud."""
    if not starred and extension(name) in ("csv", "json", "txt") and mentions_meshes(name):
        why = "A list is a .txt file with one path a line, or CSV with a `path` column."
    elif not starred and (cause := other_arrays(name)):
        why = f"It is no point cloud: {cause}."
    elif starred and is_list(name) and starts_like_a_list(name):
        if all(is_found(path) or not os.path.isfile(path) for path in read_list(name, quiet=True)):
            return
        other = os.path.join(os.path.dirname(name), os.curdir, os.path.basename(name))
        why = f"All of its folder was named, as by `*`. To use it as a list, write {other}"
    else:
        return
    warnings.warn(printable(f"{name} is passed over. {why}"), stacklevel=3)


def _holds(folder: str, path: str) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _expand_any(name: str, located: Callable[[str], _Found]) -> Iterator[tuple[str, list[_Found]]]:
    """A list's paths are no globs, and each has a root of its own."""
    if not is_list(name):
        yield _expand(name, located)
        return
    paths = read_list(name)
    for path, root in zip(paths, roots_of(name, paths), strict=True):
        yield (path, list(_meshes_in(path))) if os.path.isdir(path) else (root, [located(path)])


def _expand(name: str, located: Callable[[str], _Found]) -> tuple[str, list[_Found]]:
    """One input's root and files."""
    if os.path.isdir(name):
        root, found = name, list(_meshes_in(name))
    elif os.path.lexists(name):
        root, found = os.path.dirname(name) or os.curdir, [located(name)]
    elif _WILDCARD.search(name):
        root, found = _glob(name, located)
    else:
        raise ShapefilterError(f"{printable(name) or repr(name)}: no such file or folder")
    if not found:
        raise ShapefilterError(
            f"{printable(name)}: no mesh files found. Their names end in .{', .'.join(READERS)}. "
            "A NumPy file counts only if it holds one point cloud"
        )
    return root, found


def _entries(folder: str) -> list[os.DirEntry]:
    with os.scandir(folder or os.curdir) as entries:
        return sorted(entries, key=attrgetter("name"))


def _is_folder(entry: os.DirEntry) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _walk(top: str) -> Iterator[tuple[_Found, list[os.DirEntry] | None]]:
    """Each folder under `top` once, with its files, or with None if it cannot be listed.

    Links come last, so that a folder goes by its own name. Links to above `top` are loops.
    """
    queue = deque([(top, os.path.realpath(top))])
    seen = {str(parent) for parent in Path(queue[0][1]).parents}
    while queue:
        shown, real = folder = queue.pop()
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = _entries(shown)
        except OSError:
            yield folder, None
            continue
        files = []
        for entry in entries:
            if not _is_folder(entry):
                files.append(entry)
            elif not _is_clutter(entry.name):
                path = os.path.join(shown, entry.name)
                if entry.is_symlink():
                    queue.appendleft((path, os.path.realpath(path)))
                else:
                    queue.append((path, os.path.join(real, entry.name)))
        yield folder, files


def _meshes_in(top: str) -> Iterator[_Found]:
    links = []
    for folder, files in _walk("" if top == os.curdir else top):
        if files is None:
            yield folder
            continue
        shown, real = (os.path.join(path, "") for path in folder)
        for entry in files:
            name = entry.name
            plain = name.endswith(_PLAIN)  # which spares most files the slower tests
            shape = plain or (names_a_mesh(name) and not other_arrays(shown + name))
            if shape and not name.startswith("._"):
                if entry.is_symlink():
                    links.append((shown + name, os.path.realpath(entry)))
                else:
                    yield shown + name, real + name
    yield from links


def _glob(pattern: str, located: Callable[[str], _Found]) -> tuple[str, list[_Found]]:
    """The folder before the first wildcard, and the meshes in what matches.

    Unlike the standard `glob`, `**` survives link loops, and a real name wins in every part.
    """
    root, parts = "", deque(Path(pattern).parts)
    while len(parts) > 1 and os.path.isdir(os.path.join(root, parts[0])):
        root = os.path.join(root, parts.popleft())
    matches = [root]
    for part in parts:
        matches = list(dict.fromkeys(path for at in matches for path in _matches(at, part)))
    found: list[_Found] = []
    covered = None
    for path in sorted(matches, key=lambda path: path.split(os.sep)):
        if covered is not None and path.startswith(covered):
            continue
        if os.path.isdir(path or os.curdir):
            found += _meshes_in(path)
            covered = os.path.join(path, "")
        elif names_a_mesh(path) and not other_arrays(path):
            found.append(located(path))
    return root or os.curdir, found


def _matches(folder: str, part: str) -> list[str]:
    """What one part of a glob matches in `folder`. An extension matches in any case."""
    if not os.path.isdir(folder or os.curdir):
        return []
    if part == "**":
        return [path for (path, _), _ in _walk(folder)]
    if os.path.lexists(literal := os.path.join(folder, part)):
        return [literal]
    try:
        entries = _entries(folder)
    except OSError as error:
        raise ShapefilterError(f"{printable(folder)}: {error.strerror}") from error
    start, pattern = os.path.join(folder, ""), _lower_extension(part)
    return [
        start + entry.name
        for entry in entries
        if (part.startswith(".") or not _is_clutter(entry.name))
        and fnmatch(_lower_extension(entry.name), pattern)
    ]


def _lower_extension(name: str) -> str:
    stem, dot, ending = name.rpartition(".")
    return stem + dot + ending.lower() if names_a_mesh(name) else name

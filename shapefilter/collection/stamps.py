"""Tell from a file's status alone that it is as it was when it was read."""

# Paths stay strings here: pathlib would take most of a query's time.
# ruff: noqa: PTH114, PTH116, PTH118, PTH120

import json
import os
import time
from functools import cache
from pathlib import Path

from shapefilter.mesh import MeshFile, companion_files
from shapefilter.storage.cache import digest

NEVER = ""  # a stamp that matches nothing, so that the file's content decides
UNCHECKED = 1  # the mark of a name that need not be a file
_SECOND = 10**9
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 3 * _SECOND  # FAT counts in two seconds


def stamp_of(file: MeshFile) -> str:
    """The status of a file and of those that it links to. Take it before reading them.

    A file written within the last tick of its clock could change again with no trace in its
    status, so it gets `NEVER`.
    """
    folder = Path(file.path).parent
    try:
        lines = [_settled(file.path)]
        for path in companion_files(file.path, root=file.root):
            link = path.relative_to(folder) if path.is_relative_to(folder) else path
            lines.append(json.dumps([str(link), _settled(path)]))
    except OSError:
        return NEVER
    return "\n".join(lines)


def mark_of(stamp: str) -> int:
    """A stamp as one number, which is zero for `NEVER`."""
    if "\n" in stamp:
        return int(digest(stamp)[:15], 16)
    return hash(tuple(map(int, stamp.split()))) if stamp else 0


def mark_now(path: str) -> int:
    """What the mark of a file with no links is at this moment, or -1."""
    try:
        status = os.stat(path)
    except OSError:
        return -1
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def _settled(path: str | Path) -> str:
    status, now = os.stat(path), time.time_ns()
    for moment in (status.st_mtime_ns, status.st_ctime_ns):
        if abs(now - moment) < (_FINE_TICK if moment % _SECOND else _COARSE_TICK):
            return NEVER
    return _line(status)


def _line(status: os.stat_result) -> str:
    """The change time is there because programs can restore the size and the modification time."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


class Disk:
    """One look at the files, which resolves each folder once."""

    def __init__(self) -> None:
        self.folder = cache(lambda path: os.path.join(os.path.realpath(path), ""))

    def place(self, path: str) -> str:
        """One name for a file, whatever the working folder and the links on the way to it."""
        name = path[path.replace(os.sep, "/").rfind("/") + 1 :]
        return self.folder(path[: len(path) - len(name)]) + name

    def matches(self, file: MeshFile, stamp: str) -> bool:
        """Whether the file and those that it links to are unchanged, and may still be read."""
        own, *links = stamp.split("\n")
        try:
            if own != _line(os.stat(file.path)):
                return False
            for link, line in map(json.loads, links):
                path = os.path.join(os.path.dirname(file.path), link)
                real = os.path.realpath(path) if os.path.islink(path) else self.place(path)
                if line != _line(os.stat(path)) or not real.startswith(self.folder(file.root)):
                    return False
        except OSError:
            return False
        return True

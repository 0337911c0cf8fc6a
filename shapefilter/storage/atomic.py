"""Files that are whole or absent, whatever stops the run that writes them."""

import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

PARTIAL_NAME = re.compile(r"\.[0-9a-f]{32}\.partial")
_JUST_MADE_SECONDS = 60


@contextmanager
def atomic_write(
    path: str | os.PathLike, *, durable: bool = True, overwrite: bool = True
) -> Iterator[BinaryIO]:
    """Open a file that gets the name `path` only once it is complete.

    `durable` also waits for the disk. Files that can be recomputed do without. Without
    `overwrite`, a name that is taken by then raises `FileExistsError`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep_once(path.parent)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        nameless = _nameless_file(path.parent)
        with nameless or partial.open("xb") as file:
            with suppress(OSError):
                _lock(file)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if nameless:
                descriptor = file.fileno()
                os.link(f"/proc/self/fd/{descriptor}", partial, src_dir_fd=descriptor)
            if os.name != "posix":
                file.close()  # Windows renames no open file.
            (os.replace if overwrite else _claim)(partial, path)
    except OSError as error:
        if error.filename is None or str(partial) in (error.filename, error.filename2):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | os.PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def sweep(folder: Path) -> None:
    """Delete the unfinished files of runs that were killed. A live writer holds a lock on its."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if PARTIAL_NAME.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with suppress(OSError):
                    path, status = Path(entry.path), entry.stat()
                    if status.st_size or time.time() - status.st_mtime > _JUST_MADE_SECONDS:
                        with path.open("r+b") as file:
                            _lock(file)
                        path.unlink()


_sweep_once = cache(sweep)


def _nameless_file(folder: Path) -> BinaryIO | None:
    """On Linux, a file that vanishes with its process unless it has been given a name."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _lock(file: BinaryIO) -> None:
    """Raise if another holds the file. Windows needs no lock, as it deletes no open file."""
    if os.name == "posix":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _claim(partial: Path, path: Path) -> None:
    try:
        os.link(partial, path)
    except OSError:  # The name is taken, or the disk has no links, as on FAT.
        if os.path.lexists(path):
            raise FileExistsError(str(path)) from None
        partial.rename(path)

"""A content-addressed store of arrays. It may lose an entry, but never gives a wrong one.

An entry is a plain NPZ file, so reading one runs no code, whoever put it there.
"""

import hashlib
import os
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.storage.atomic import sweep
from shapefilter.storage.files import load_archive, save_archive

CacheDir = str | os.PathLike | Literal[False] | None
FOLDER = "shapefilter-entries"
DEFAULT_LIMIT = "2GB"
_KIND = "cache entry"
_OWN_NAME = re.compile(r"[0-9a-f]{64}\.[a-z]+")
_CHECKS_PER_LIMIT = 32
_UNITS = " kmgt"


def default_cache_dir() -> Path:
    """SHAPEFILTER_CACHE_DIR if that is set, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SHAPEFILTER_CACHE_DIR") or user_cache_path("shapefilter", False))


def cache_folder(folder: CacheDir) -> Path:
    """The folder that a `cache_dir` setting means."""
    return Path(folder or default_cache_dir()).expanduser()


def size_limit() -> int:
    """The most bytes that a cache keeps: half for its entries, and half for shapes' rows."""
    return parse_size(os.environ.get("SHAPEFILTER_CACHE_LIMIT") or DEFAULT_LIMIT)


def parse_size(text: str) -> int:
    """The bytes in a size such as 500MB, 1.5 GiB or 2g."""
    match = re.fullmatch(r"(\d{1,20}(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i?))?b?", text.strip().lower())
    if not match:
        raise ShapefilterError(f"A cache limit is a size such as 500MB or 2.5GB, not {text!r}.")
    return round(float(match[1]) * (1024 if match[3] else 1000) ** _UNITS.index(match[2] or " "))


class Entry(NamedTuple):
    """A file that the cache wrote."""

    used: float
    size: int
    path: str


def digest(*parts: object) -> str:
    """A key for the given strings, numbers and tuples of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class Cache:
    """Entries are written atomically and carry a checksum, so that runs can share a folder.

    `folder=None` is the user's cache folder, and `False` keeps nothing.
    """

    def __init__(self, folder: CacheDir = None) -> None:
        self.enabled = folder is not False
        self.root = cache_folder(folder) / FOLDER
        self.limit = size_limit() // 2

    def get(self, key: str) -> dict[str, np.ndarray] | None:
        """The arrays under `key`, or None if they are absent or damaged."""
        path = self._path(key)
        if not self.enabled or not os.path.isfile(path):  # noqa: PTH113 (pathlib's can raise)
            return None
        try:
            meta, arrays = load_archive(path, _KIND, 1)
        except ShapefilterError:
            return None
        with suppress(OSError):
            os.utime(path)  # Pruning takes the entries that were used longest ago.
        return arrays if meta == {"key": key, "arrays": list(arrays)} else None

    def put(self, key: str, arrays: Mapping[str, np.ndarray]) -> None:
        """Keep the arrays. A full or read-only disk loses them."""
        size = sum(array.nbytes for array in arrays.values())
        if not self.enabled or size > self.limit:
            return
        try:
            meta = {"key": key, "arrays": list(arrays)}
            save_archive(self._path(key), _KIND, 1, meta, arrays, lasting=False)
        except OSError as error:
            warn_not_cached(self.root.parent, error.strerror)
            return
        # The key serves as a die, so that all runs together prune about once for each 1/32 of
        # the limit that they write, with no count to share.
        if int(key[-8:], 16) * self.limit < 2**32 * _CHECKS_PER_LIMIT * size:
            self.prune(max(self.limit * 9 // 10, size + 4096))

    def entries(self) -> list[Entry]:
        """Longest unused first. Links, and files with names of another form, are not ours."""
        entries = []
        for folder in self._folders():
            with suppress(OSError), os.scandir(folder) as files:
                for file in files:
                    if _OWN_NAME.fullmatch(file.name) and file.is_file(follow_symlinks=False):
                        with suppress(FileNotFoundError):
                            status = file.stat()
                            entries.append(Entry(status.st_mtime, status.st_size, file.path))
        return sorted(entries)

    def prune(self, limit: int) -> list[Entry]:
        """Delete the longest unused entries, down to `limit` bytes, and return them."""
        for folder in self._folders():
            sweep(folder)
        entries, removed = self.entries(), []
        excess = sum(entry.size for entry in entries) - limit
        for entry in entries:
            if excess > 0:
                with suppress(OSError):
                    Path(entry.path).unlink(missing_ok=True)
                    removed.append(entry)
                    excess -= entry.size
        return removed

    def _folders(self) -> list[Path]:
        return [path for path in self.root.glob("[0-9a-f]" * 2) if not path.is_symlink()]

    def _path(self, key: str) -> Path:
        return self.root / key[:2] / f"{key}.npz"


def warn_not_cached(folder: Path, cause: object) -> None:
    """Python shows a warning with the same text only once."""
    warnings.warn(f"Nothing more can be cached in {folder}: {cause}.", stacklevel=1)

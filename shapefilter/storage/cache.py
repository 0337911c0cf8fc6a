"""A content-addressed store of joblib files. It may lose an entry, but never gives a wrong one."""

import hashlib
import io
import os
import re
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from shapefilter.errors import ShapefilterError
from shapefilter.storage.atomic import PARTIAL_SUFFIX, atomic_write

CacheDir = str | os.PathLike | Literal[False] | None
FOLDER = "shapefilter-entries"
SUFFIX = ".joblib"
DEFAULT_LIMIT = "2GB"
_DIGEST_BYTES = 32
_OWN_NAME = re.compile(rf"[0-9a-f]{{64}}\{SUFFIX}|\.[0-9a-f]{{32}}\{PARTIAL_SUFFIX}")
_ABANDONED_SECONDS = 3600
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
    """The most bytes that a cache keeps: SHAPEFILTER_CACHE_LIMIT, if that is set."""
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
        self.limit = size_limit()

    def get(self, key: str) -> Any:
        """The value under `key`, or None if it is absent or damaged."""
        if not self.enabled:
            return None
        path = self._path(key)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if _checksum(key, content[_DIGEST_BYTES:]) != content[:_DIGEST_BYTES]:
            return None
        with suppress(OSError):
            os.utime(path)  # Pruning takes the entries that were used longest ago.
        import joblib

        return joblib.load(io.BytesIO(content[_DIGEST_BYTES:]))

    def put(self, key: str, value: Any) -> None:
        """Keep `value`, made of arrays and built-in types. A full or read-only disk loses it."""
        if not self.enabled:
            return
        import joblib

        buffer = io.BytesIO()
        joblib.dump(value, buffer)
        content = buffer.getvalue()
        checksum = _checksum(key, content)
        try:
            with atomic_write(self._path(key), durable=False) as file:
                file.write(checksum + content)
        except OSError as error:  # Python shows a warning with the same text only once.
            problem = f"Nothing more can be cached in {self.root.parent}: {error.strerror}."
            warnings.warn(problem, stacklevel=1)
            return
        # The checksum serves as a die, so that all runs together prune about once for each
        # 1/32 of the limit that they write, with no count to share.
        if int.from_bytes(checksum[:4]) * self.limit < 2**32 * _CHECKS_PER_LIMIT * len(content):
            self.prune(self.limit * 9 // 10)

    def has_entries(self) -> bool:
        """False if there is certainly nothing to find."""
        return self.enabled and os.path.isdir(self.root)  # noqa: PTH112 (pathlib's can raise)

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
        entries, removed = self.entries(), []
        excess = sum(entry.size for entry in entries) - limit
        for entry in entries:
            unfinished = entry.path.endswith(PARTIAL_SUFFIX)
            if excess > 0 or (unfinished and time.time() - entry.used > _ABANDONED_SECONDS):
                with suppress(OSError):
                    Path(entry.path).unlink(missing_ok=True)
                    removed.append(entry)
                    excess -= entry.size
        return removed

    def clear(self) -> list[Entry]:
        """Delete every entry, and return them."""
        removed = self.prune(-1)
        for folder in [*self._folders(), self.root]:
            with suppress(OSError):
                folder.rmdir()
        return removed

    def _folders(self) -> list[Path]:
        return [path for path in self.root.glob("[0-9a-f]" * 2) if not path.is_symlink()]

    def _path(self, key: str) -> Path:
        return self.root / key[:2] / (key + SUFFIX)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()

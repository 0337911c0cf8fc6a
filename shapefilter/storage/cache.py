"""A content-addressed store of joblib files. It may lose an entry, but never gives a wrong one."""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from shapefilter.storage.files import atomic_write

CacheDir = str | os.PathLike | Literal[False] | None
FOLDER = "shapefilter-entries"
SUFFIX = ".joblib"
_DIGEST_BYTES = 32


def default_cache_dir() -> Path:
    """SHAPEFILTER_CACHE_DIR if that is set, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SHAPEFILTER_CACHE_DIR") or user_cache_path("shapefilter", False))


def digest(*parts: object) -> str:
    """A key for the given strings, numbers and tuples of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class Cache:
    """Entries are written atomically and carry a checksum, so that runs can share a folder.

    `folder=None` is the user's cache folder, and `False` keeps nothing.
    """

    def __init__(self, folder: CacheDir = None) -> None:
        self.enabled = folder is not False
        self.root = Path(folder or default_cache_dir()).expanduser() / FOLDER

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
        with suppress(OSError), atomic_write(self._path(key), durable=False) as file:
            file.write(_checksum(key, content) + content)

    def _path(self, key: str) -> Path:
        return self.root / key[:2] / (key + SUFFIX)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()

"""Archives of arrays that carry a format version, and the hash of a file."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.storage.atomic import atomic_write

MAX_ARCHIVE_BYTES = 8 << 30
_LARGEST_PACKING_RATIO, _SMALL_BYTES = 50, 256 << 20
_HEADER = "__header__"


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def save_archive(
    path: str | os.PathLike,
    kind: str,
    version: int,
    meta: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    lasting: bool = True,
) -> None:
    """Write an NPZ file of `arrays`, with `meta` as a JSON header and no pickle.

    Only a `lasting` one is compressed, and waits for the disk.
    """
    header = json.dumps({"kind": kind, "version": version, "meta": meta}).encode()
    members: dict[str, Any] = {_HEADER: np.frombuffer(header, np.uint8), **arrays}
    with atomic_write(path, durable=lasting) as file:
        (np.savez_compressed if lasting else np.savez)(file, allow_pickle=False, **members)


def load_archive(
    path: str | os.PathLike, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Read what `save_archive` wrote, in format `version` or an earlier one."""
    return _load(path, kind, version, None)


def load_meta(path: str | os.PathLike, kind: str, version: int) -> dict[str, Any]:
    """Only such an archive's `meta`. Its arrays are neither read nor checked."""
    return _load(path, kind, version, [_HEADER])[0]


def load_arrays(
    path: str | os.PathLike, kind: str, members: list[str] | None = None
) -> dict[str, np.ndarray]:
    """Those of any NPZ file that needs no pickle."""
    with _reading(path, kind):
        return _arrays(path, members)


def _arrays(path: str | os.PathLike, members: list[str] | None) -> dict[str, np.ndarray]:
    with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        assert archive.zip is not None
        plausible = max(_SMALL_BYTES, _LARGEST_PACKING_RATIO * os.fstat(file.fileno()).st_size)
        most = min(plausible, MAX_ARCHIVE_BYTES)
        if sum(item.file_size for item in archive.zip.infolist()) > most:
            raise ValueError(f"it unpacks to more than {most >> 20:,} MiB")
        return {name: archive[name] for name in members or archive.files}


@contextmanager
def _reading(path: str | os.PathLike, kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ShapefilterError(f"{path}: {error.strerror or error}") from error
    except Exception as error:  # The readers of ZIP, NPY and JSON each have many kinds of error.
        raise ShapefilterError(f"{path}: damaged, or not a {kind} ({error!s:.200})") from error


def _load(
    path: str | os.PathLike, kind: str, version: int, members: list[str] | None
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with _reading(path, f"shapefilter {kind}"):
        arrays = _arrays(path, members)
        header = json.loads(arrays.pop(_HEADER).tobytes())
        found_kind, found_version, meta = header["kind"], int(header["version"]), header["meta"]
    if found_kind != kind:
        raise ShapefilterError(f"{path}: this is a shapefilter {found_kind}, not a {kind}")
    if found_version > version:
        raise ShapefilterError(
            f"{path}: {kind} format {found_version} is newer than this shapefilter reads "
            f"(up to {version}). Upgrade shapefilter."
        )
    return meta, arrays

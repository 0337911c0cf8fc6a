"""Points in `.npy` and `.npz`. Headers tell a cloud from other arrays. Nothing is unpickled."""

import gzip
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, NamedTuple
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from shapefilter.mesh import limits
from shapefilter.mesh.layouts import point_count, positions
from shapefilter.mesh.model import RefusalError, quoted
from shapefilter.mesh.source import GZIP_MAGIC, Source, open_regular, unpacking_limit

_NAMES = ("points", "coords", "xyz", "positions", "pos", "pointcloud", "point_cloud", "pc", "arr_0")
# Points that come with these fill a volume.
_FIELDS = {"occupancies", "occupancy", "occ", "sdf", "sdfs", "udf", "distances", "neg"}
_ZIP_MAGIC = b"PK"
_LONGEST_HEADER = 1 << 16


class _Header(NamedTuple):
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    dtype: np.dtype
    end: int


def check_counts(start: bytearray, source: Source) -> None:
    """Refuse a file whose headers show no cloud, or too large a one."""
    limits.POINTS.check(announced_points(source.path))


def announced_points(path: Path) -> int:
    """The size of a file's cloud, by its headers alone. A file that has none is refused."""
    with open_regular(path) as file, _damage():
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
        if stream.peek(2).startswith(_ZIP_MAGIC):
            return _count(_chosen(ZipFile(stream))[1])
        return _count(_header(stream))  # type: ignore[arg-type]


def read(data: bytearray, source: Source) -> np.ndarray:
    """Read an array of floats, or the one in an archive that is named as points are."""
    with _damage():
        body: bytes | bytearray = data
        if data.startswith(_ZIP_MAGIC):
            archive = ZipFile(io.BytesIO(data))
            member, header = _chosen(archive)
            limits.POINTS.check(_count(header))
            unpacking_limit(len(data)).check(archive.getinfo(member).file_size)
            body = archive.read(member)
        header = _header(io.BytesIO(body[:_LONGEST_HEADER]))
        limits.POINTS.check(_count(header))
        if len(body) - header.end != math.prod(header.shape) * header.dtype.itemsize:
            raise ValueError("its length is not what its header announces")
        return positions(
            np.ndarray(header.shape, header.dtype, body, header.end, None, header.order)
        )


def _header(file: IO[bytes]) -> _Header:
    is_first_version = npy.read_magic(file) == (1, 0)
    parse = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, by_column, dtype = parse(file)
    return _Header(shape, "F" if by_column else "C", dtype, file.tell())


def _count(header: _Header) -> int:
    """Whole numbers in three columns are most often a mesh's faces, or voxels."""
    if header.dtype.kind != "f":
        raise RefusalError(f"it holds {quoted(header.dtype)}, but a cloud must be saved as floats")
    return point_count(header.shape)


def _chosen(archive: ZipFile) -> tuple[str, _Header]:
    """The member that holds the points."""
    members = {name[:-4].lower(): name for name in archive.namelist() if name.endswith(".npy")}
    name = next((name for name in _NAMES if name in members), None)
    if name is None:
        raise RefusalError(
            f"it has the arrays {quoted(', '.join(members))}, but a point cloud's is named "
            f"{', '.join(_NAMES[:-1])} or {_NAMES[-1]}"
        )
    if fields := sorted(_FIELDS & members.keys()):
        raise RefusalError(f"its points come with `{fields[0]}`: they fill a volume, not a surface")
    headers = {key: _header(archive.open(member)) for key, member in members.items()}
    for key, (shape, _, dtype, _) in headers.items():
        if dtype.kind in "iu" and shape[1:] in ((3,), (4,)) and shape[0] != _count(headers[name]):
            raise RefusalError(f"its array {quoted(key)} looks like faces. Save a mesh as PLY")
    return members[name], headers[name]


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (RefusalError, MemoryError):
        raise
    except Exception as error:  # The readers of ZIP and NPY each have many kinds of error.
        raise RefusalError(f"it is truncated, or is not NumPy data ({error!s:.200})") from error

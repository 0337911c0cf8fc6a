"""The only place that opens mesh files, and the files that they link to."""

import gzip
import io
import os
import re
import stat
import zlib
from pathlib import Path
from urllib.parse import unquote

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError, quoted

GZIP_MAGIC = b"\x1f\x8b\x08"
_SPARE_BYTES = 16  # lets a reader append an end mark without moving the data
_UNPACKED_AT_ONCE = 32 << 20
_LARGEST_PACKING_RATIO = 200
_SCHEME = "[A-Za-z][A-Za-z0-9+.-]+:"


def open_regular(path: Path) -> io.BufferedReader:
    """Open a regular file. Pipes and devices, which could block or never end, are refused."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise RefusalError("it is a pipe, a device or a folder, not a regular file")
    limits.FILE_BYTES.check(status.st_size)
    return path.open("rb")


def read_bytes(path: Path, most: int = limits.FILE_BYTES.most) -> bytearray:
    """The first `most` bytes of a file, as stored."""
    with open_regular(path) as file:
        data = bytearray(min(os.fstat(file.fileno()).st_size, most) + _SPARE_BYTES)
        count = file.readinto(memoryview(data)[:-_SPARE_BYTES])
    del data[count:]
    return data


def read_content(path: Path) -> bytearray:
    """A mesh file's bytes, decompressed if they are gzipped."""
    data = read_bytes(path)
    if data.startswith(GZIP_MAGIC):
        data = _gunzip(data)
    if not data:
        raise RefusalError("the file is empty")
    return data


def unpacking_limit(size: int) -> limits.Limit:
    """How much a file of this size may hold once it is decompressed."""
    if (plausible := _LARGEST_PACKING_RATIO * size) >= limits.UNPACKED_BYTES.most:
        return limits.UNPACKED_BYTES
    what = f"bytes once decompressed (over {_LARGEST_PACKING_RATIO} times its size)"
    return limits.Limit(max(plausible, _UNPACKED_AT_ONCE), what)


def _gunzip(packed: bytearray) -> bytearray:
    """Decompress. Large content is measured first, so that a bomb is never held in memory."""
    limit = unpacking_limit(len(packed))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            data = bytearray(file.read(_UNPACKED_AT_ONCE))
            size = len(data)
            while chunk := file.read(1 << 20):
                size += len(chunk)
                limit.check(size)
            if size > len(data):
                file.seek(len(data))
                while chunk := file.read(1 << 20):
                    data += chunk
            return data
    except (OSError, EOFError, zlib.error) as error:
        raise RefusalError(f"its gzip data is truncated or damaged ({error})") from error


def as_text(data: bytearray) -> bytearray:
    """Text without its byte-order mark, and with one byte to each ASCII letter."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = bytearray(data.decode("utf-16", errors="replace").encode())
    while data.startswith(b"\xef\xbb\xbf"):
        del data[:3]
    return data


def is_padding(rest: bytes | bytearray, record: int) -> bool:
    """Whether what follows binary data is too short for a `record`, or is text or filler."""
    return len(rest) < record or bool(re.fullmatch(rb"[\t-\r\x1a -~]*+\0*+", rest))


class Source:
    """A mesh file's place, and the folder `root` that its links may not leave."""

    def __init__(self, path: str | os.PathLike, root: str | os.PathLike | None = None) -> None:
        self.path = Path(path)
        self.root = self.path.parent if root is None else Path(root)
        self.companions: dict[Path, None] = {}
        self._linked_bytes = limits.Tally(limits.FILE_BYTES)

    def locate(self, link: str, within: Path | None = None) -> Path:
        """The file that `link` means in the file `within` (by default, the mesh file).

        It is noted among `companions`, by the name that the link gives it.
        """
        # An encoded colon is part of a name, unless slashes follow it.
        if re.match(_SCHEME, link) or re.match(rf"({_SCHEME})?[/\\]{{2}}", unquote(link)):
            raise RefusalError(f"it links to the URL {quoted(link)}, and URLs are never opened")
        folder = (within or self.path).parent
        root = os.path.realpath(self.root)
        for spelling in (unquote(link), link):
            if re.search(r"[\0\ud800-\udfff]", spelling):  # no file has such a name
                continue
            path = folder / spelling.replace("\\", "/")
            if not Path(os.path.realpath(path)).is_relative_to(root):
                raise RefusalError(
                    f"it links to {quoted(link)}, which is outside the folder that was named "
                    f"({self.root}). Name a folder that holds both files"
                )
            if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an over-long name)
                return self._note(path)
        raise RefusalError(f"it needs the file {quoted(link)}, which is missing")

    def _note(self, path: Path) -> Path:
        if path not in self.companions:
            self.companions[path] = None
            self._linked_bytes.add(path.stat().st_size)
            limits.COMPANIONS.check(len(self.companions))
        return path

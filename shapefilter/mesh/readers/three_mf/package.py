"""The ZIP archive that holds a 3MF file's parts."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError, quoted
from shapefilter.mesh.readers.markup import xml_tree
from shapefilter.mesh.source import as_text, unpacking_limit

_CHUNK = 1 << 18


def part_name(link: str) -> str:
    """One spelling for a part. Names ignore case, and may be percent-encoded."""
    return posixpath.normpath(unquote(link).replace("\\", "/").lstrip("/")).lower()


class Package:
    """Its parts are unpacked only in memory, and only within the limits."""

    def __init__(self, data: bytearray) -> None:
        with _damage():
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part_name(part.filename): part for part in self._archive.infolist()}
        self._unpacked = limits.Tally(unpacking_limit(len(data)))
        sizes = (part.file_size for name, part in self._parts.items() if name.endswith(".model"))
        self._unpacked.limit.check(sum(sizes))

    def root(self) -> str:
        """The name of the model that has the build."""
        for link in self.tree("_rels/.rels"):
            if link.get("Type", "").endswith("/3dmodel"):
                return part_name(link.get("Target", ""))
        if "3d/3dmodel.model" not in self._parts:
            raise RefusalError("it has no 3D model")
        return "3d/3dmodel.model"

    def has_gcode(self) -> bool:
        """Whether a slicer has stored its output here."""
        return any(name.endswith(".gcode") for name in self._parts)

    def tree(self, name: str) -> Element:
        """A small XML part. It is empty if the package lacks it."""
        if name not in self._parts:
            return Element("")
        text = self.text(name)
        limits.ELEMENTS.check(text.count(b"<"))
        return xml_tree(text, f"its part {quoted(name)}")

    def text(self, name: str) -> bytearray:
        """The content of a part."""
        if name not in self._parts:
            raise RefusalError(f"it needs the part {quoted(name)}, which its package lacks")
        part, data = self._parts[name], bytearray()
        # zipfile stops at the announced size, but with other methods only after unpacking it all.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RefusalError("it is compressed by another method than Deflate, which 3MF forbids")
        self._unpacked.add(part.file_size)
        with _damage(), self._archive.open(part) as file:
            while chunk := file.read(_CHUNK):
                data += chunk
        return as_text(data)


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as e:
        raise RefusalError(f"it is truncated or damaged, or is not 3MF ({e!s:.200})") from None

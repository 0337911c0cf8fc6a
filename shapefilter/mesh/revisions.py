"""Which files an earlier release read as another shape, so that only their rows are made again.

After any change to what is read or refused, raise `REVISION`. If some files that were read now give
another result, also make `misread_before` tell them.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from shapefilter.mesh.formats import READERS, extension
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.source import as_text, read_content

REVISION = 3

_OBJ_LINE = re.compile(rb"(?i)[^!-~]*+(?:(?:fo|call|bzp|bsp|cdp|surf)\b|[vf]\\)")
_OBJ_LETTERS = b"oOlLpPrR\\"  # Each such line has one, and vertices and faces have none.
_LINE_END = re.compile(rb"[\r\n]|\Z")


def may_be_misread(path: str) -> bool:
    """Whether `misread_before` can hold for a file of this name."""
    return READERS.get(extension(path)) in ("gltf", "obj", "vrml")


def misread_before(files: Sequence[Path]) -> int | None:
    """The first revision that reads a mesh file and its companions aright, unless all did."""
    reader = READERS.get(extension(files[0]))
    try:
        if reader == "obj":
            changed = _has_revised_line(as_text(read_content(files[0])))
        elif reader == "vrml":
            changed = any(b"PROTO" in as_text(read_content(file)) for file in files)
        elif reader == "gltf":
            from shapefilter.mesh.readers.gltf.document import read_without_binary

            text = as_text(read_without_binary(files[0]))
            changed = any(word in text for word in (b"MSFT_lod", b"minVersion", b"meshopt"))
        else:
            changed = False
    except RefusalError:
        changed = False
    return 2 if changed else None


def _has_revised_line(text: bytearray) -> bool:
    """A search for single letters is many times quicker than one for a pattern."""
    for letter in _OBJ_LETTERS:
        end = 0
        while (at := text.find(letter, end)) >= 0:
            start = max(end, text.rfind(b"\n", end, at))
            if _OBJ_LINE.match(text, max(start, text.rfind(b"\r", start, at))):
                return True
            end = next(_LINE_END.finditer(text, at)).start()
    return False

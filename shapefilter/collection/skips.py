"""Tell the user what could not be used: all of a short list, and a long one by cause."""

import re
import warnings
from collections.abc import Sequence

from shapefilter.collection.sources import Skipped, Source, name_of
from shapefilter.errors import NoUsableShape, ShapefilterError, SkippedWarning
from shapefilter.mesh.formats import POINT_READERS, READERS, UNREAD, extension, refusal_by_name
from shapefilter.text import counted, folded, printable

_LISTED_IN_FULL = 10
_MOST_CAUSES = 20
_NAMED_FOR_A_CAUSE = 3
_DETAILS = re.compile(r"""'[^']*'|"[^"]*"|\([^()]*\)|\b\d[\d,.]*\b""")
_FORMAT_WORDS = {*READERS, *UNREAD, "blender"}


def report_skipped(skipped: Sequence[Skipped], usable: Sequence[Source], strict: bool) -> None:
    """Warn of the skipped files that have no twin among the `usable`. Under `strict`, raise."""
    lost = without_twins(skipped, usable, strict)
    if not lost:
        return
    listing = "".join(f"\n  {printable(line)}" for line in _lines(lost))
    if twins := len(skipped) - len(lost):
        listing += f"\n  Also {counted(twins, 'file')} whose shape was read in another format."
    files = counted(len(lost), "shape")
    if strict:
        raise ShapefilterError(f"Could not use {files}:{listing}")
    summary = f"Skipped {files}:{listing}"
    if usable:
        warnings.warn(summary, SkippedWarning, stacklevel=3)
    else:
        warnings.warn(f"None of the candidates could be used. {summary}", NoUsableShape, 3)


def without_twins(
    skipped: Sequence[Skipped], usable: Sequence[Source], strict: bool
) -> list[Skipped]:
    """Leave out chair.blend where chair.glb was read. Under `strict`, a broken mesh stays."""
    if not skipped:
        return []
    stems = {_stem(skip.path) for skip in skipped}
    read = {_place(path) for path in map(name_of, usable) if _stem(path) in stems}
    return [s for s in skipped if _place(s.path) not in read or (strict and _is_broken(s.path))]


def _is_broken(path: str) -> bool:
    """A twin in a format for points may hold something else, such as landmarks."""
    return not refusal_by_name(path) and extension(path) not in POINT_READERS


def _stem(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return folded(name.removesuffix(".gz").removesuffix(f".{extension(name)}"))


def _place(path: str) -> tuple[str, ...]:
    """What twins share. Asset packs sort them into folders such as `FBX` and `GLB format`."""
    *folders, _ = re.split(r"[/\\]", path)
    kept = (f for f in folders if not _names_a_format(f))
    return *kept, _stem(path)


def _names_a_format(folder: str) -> bool:
    words = set(re.findall(r"[^\W_]+", folder.lower())) - {"file", "files", "format", "models"}
    return bool(words) and all(word in _FORMAT_WORDS or word[:-1] in READERS for word in words)


def _lines(skipped: list[Skipped]) -> list[str]:
    if len(skipped) <= _LISTED_IN_FULL:
        return [f"{path}: {cause}" for path, cause in skipped]
    alike: dict[str, list[Skipped]] = {}
    for skip in skipped:
        alike.setdefault(_DETAILS.sub("", skip.cause), []).append(skip)
    groups = sorted(alike.values(), key=len, reverse=True)
    lines = []
    for first, *others in groups[:_MOST_CAUSES]:
        lines.append(f"{first.path}: {first.cause}")
        if others:
            names = ", ".join(skip.path for skip in others[: _NAMED_FOR_A_CAUSE - 1])
            more = ", ..." if len(others) >= _NAMED_FOR_A_CAUSE else ""
            lines[-1] = f"{counted(1 + len(others), 'file')} like {lines[-1]}"
            lines.append(f"    also {names}{more}")
    if rest := sum(map(len, groups[_MOST_CAUSES:])):
        lines.append(f"{counted(rest, 'file')} for other causes")
    return lines

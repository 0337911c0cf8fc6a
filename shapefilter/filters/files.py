"""A filter as one file: an NPZ archive with a JSON header. Nothing in it is trusted."""

import os
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.features import dictionary
from shapefilter.filters.format1 import chosen_threshold
from shapefilter.filters.model import Filter
from shapefilter.filters.shapes import EXAMPLE_FACES, Kept, describe_again, descriptions_of
from shapefilter.mesh.up import up_name
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.ranking.cues import MOST_PICTURES, Cues, eyes_for
from shapefilter.ranking.query import MAX_EXAMPLES
from shapefilter.storage.files import load_archive, load_meta, save_archive

if TYPE_CHECKING:
    from shapefilter.collection.sight import Eyes

KIND, VERSION = "filter", 3
_WITHOUT_VISION = 2  # Format 3 only adds to it, so a filter that needs no model stays in it.
SUFFIX = ".shapefilter"
MAX_NAME = 10_000
_GROUPS = {"examples": np.float32, "counter_examples": np.float32, "background": np.float16}


@dataclass(frozen=True)
class Summary:
    """What a listing shows of a filter."""

    name: str
    examples: list[str]  # the names of their files
    counter_examples: list[str]
    background: int  # how many shapes; none means the built-in one
    up: str
    file: Path
    text: str | None = None
    pictures: int = 0
    vision: bool = False


def clean_name(name: object, of: str = "filter") -> str:
    """Any text is a name. Spacing, and how accents are encoded, make no difference."""
    cleaned = unicodedata.normalize("NFC", " ".join(name.split())) if isinstance(name, str) else ""
    if not 0 < len(cleaned) <= MAX_NAME:
        raise ShapefilterError(
            f"A {of}'s name must be text of 1 to {MAX_NAME:,} letters, not {name!r:.80}."
        )
    return cleaned


def write_filter(path: str | os.PathLike, saved: Filter) -> None:
    """Write atomically."""
    meta: dict[str, Any] = {"name": saved.name, "up": saved.up, "algorithm": dictionary.ALGORITHM}
    meta["threshold"] = None if saved.threshold == FROZEN_CUT else saved.threshold
    arrays = {}
    for group, dtype in _GROUPS.items():
        shapes: Sequence[Kept] = getattr(saved, group)
        meta[group] = [[shape.name, len(shape.vertices), len(shape.faces)] for shape in shapes]
        vertices = np.concatenate([np.empty((0, 3), dtype), *(shape.vertices for shape in shapes)])
        faces = np.concatenate([np.empty((0, 3), np.int32), *(shape.faces for shape in shapes)])
        arrays[f"{group}_vertices"] = vertices
        arrays[f"{group}_face_steps"] = np.diff(faces, axis=0, prepend=np.int32(0))  # packs well
        arrays[f"{group}_descriptions"] = descriptions_of(shapes)
        if saved.eyes:
            arrays[f"{group}_views"] = np.array([shape.views for shape in shapes], np.float16)
    if saved.eyes:
        model, pictures = saved.eyes.model, saved.cues.pictures
        name = Path(model.name).name if Path(model.name).expanduser().is_dir() else model.name
        meta["vision"] = {"text": saved.cues.text, "pictures": len(pictures)}
        meta["vision"] |= {"model": name, "weights": model.id, "views": model.source_id}
        arrays |= {f"picture_{at}": np.asarray(picture) for at, picture in enumerate(pictures)}
    save_archive(path, KIND, VERSION if saved.eyes else _WITHOUT_VISION, meta, arrays)


def read_filter(path: Path, work: Work, model: str | os.PathLike | None = None) -> Filter:
    """The fit is made afresh. If another algorithm wrote the file, so are the descriptions."""
    with _checking(path):
        meta, arrays = load_archive(path, KIND, VERSION)
        summary, current = _summary(meta, path), meta["algorithm"] == dictionary.ALGORITHM
        like, unlike, background = (_shapes(each, meta[each], arrays, current) for each in _GROUPS)
        pictures = [arrays[f"picture_{at}"] for at in range(summary.pictures)]
        cues = Cues.read(summary.text, pictures, summary.vision)
    eyes = eyes_for(cues, model, work)
    if eyes:
        with _checking(path):
            groups = _with_views([like, unlike, background], meta["vision"], arrays, eyes, path)
        like, unlike, background = groups
    if not current:
        try:
            like, unlike = (describe_again(s, summary.up, work, True) for s in (like, unlike))
        except ShapefilterError as error:
            raise ShapefilterError(f"{path}: an example cannot be used ({error})") from error
        if background and not len(background[0].faces):
            problem = "another version described its background, whose meshes it does not hold"
            warnings.warn(f"{path}: {problem}. The built-in one serves instead.", stacklevel=1)
        background = describe_again(background, summary.up, work, False)
    with _checking(path):
        saved = Filter.fit(summary.name, summary.up, like, unlike, background, cues, eyes)
        in_format_1 = "threshold" not in meta
        threshold = chosen_threshold(arrays, saved.ranker) if in_format_1 else meta["threshold"]
        return saved if threshold is None else saved.with_threshold(float(threshold))


def read_summary(path: Path) -> Summary:
    """Read only the file's header."""
    with _checking(path):
        return _summary(load_meta(path, KIND, VERSION), path)


def _summary(meta: dict[str, Any], path: Path) -> Summary:
    like, unlike, background = ([_name(entry) for entry in meta[group]] for group in _GROUPS)
    vision = meta.get("vision") or {"text": None, "pictures": 0}
    text, pictures = Cues.read(vision["text"]).text, min(int(vision["pictures"]), MOST_PICTURES)
    _require(bool(like or text or pictures > 0), "it has no example")
    name, up = clean_name(meta["name"]), up_name(meta["up"])
    return Summary(name, like, unlike, len(background), up, path, text, pictures, "vision" in meta)


def _with_views(
    groups: list[list[Kept]], stored: dict, arrays: dict[str, np.ndarray], eyes: "Eyes", path: Path
) -> list[list[Kept]]:
    """The stored views, if they are this model's. The file never chooses what gets downloaded."""
    if stored["weights"] != eyes.model.id:
        problem = f"it was learned with the model {stored['model']!s:.100}, not {eyes.model.name}"
        warnings.warn(f"{path}: {problem}. Its chances may differ.", stacklevel=1)
    if stored["views"] != eyes.model.source_id:
        if groups[2] and not len(groups[2][0].faces):
            problem = "its background must be looked at again, but it does not hold those meshes"
            warnings.warn(f"{path}: {problem}. The built-in one serves instead.", stacklevel=1)
        return [[shape for shape in shapes if len(shape.faces)] for shapes in groups]
    width, seen = eyes.references.shapes.shape[1], []
    for group, shapes in zip(_GROUPS, groups, strict=True):
        size = (len(shapes), width) if shapes else (0,)
        views = _array(arrays, f"{group}_views", np.float16, size)
        seen.append([replace(shape, views=row) for shape, row in zip(shapes, views, strict=True)])
    return seen


def _name(entry: list) -> str:
    return f"{entry[0]!s:.255}"


@contextmanager
def _checking(path: Path) -> Iterator[None]:
    """Blame the file for any error in the block."""
    if not path.is_file():
        raise ShapefilterError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    try:
        yield
    except Exception as error:  # A header may hold anything.
        if isinstance(error, ShapefilterError) and str(error).startswith(str(path)):
            raise
        raise ShapefilterError(
            f"{path}: damaged, or not a shapefilter filter ({error!s:.200})"
        ) from error


def _shapes(group: str, entries: list, arrays: dict[str, np.ndarray], current: bool) -> list[Kept]:
    _require(len(entries) <= MAX_EXAMPLES, f"it has more than {MAX_EXAMPLES} shapes in {group}")
    sizes = np.array([entry[1:] for entry in entries], np.int64).reshape(len(entries), 2)
    least, most = int(group != "background"), (3 * EXAMPLE_FACES, EXAMPLE_FACES)
    _require(((sizes >= least) & (sizes <= most)).all(), "a bad count")
    bounds = np.vstack([[0, 0], sizes.cumsum(0)])
    vertices = _array(arrays, f"{group}_vertices", _GROUPS[group], (bounds[-1, 0], 3))
    steps = _array(arrays, f"{group}_face_steps", np.int32, (bounds[-1, 1], 3))
    faces = steps.cumsum(0, dtype=np.int32)
    descriptions = np.empty((len(entries), 0), np.int8)
    if current:
        shape = len(entries), dictionary.SIZE
        descriptions = _array(arrays, f"{group}_descriptions", np.int8, shape)
    shapes = []
    for entry, (start, end), row in zip(entries, pairwise(bounds), descriptions, strict=True):
        kept = Kept(_name(entry), vertices[start[0] : end[0]], faces[start[1] : end[1]], row)
        _require(((kept.faces >= 0) & (kept.faces < len(kept.vertices))).all(), "a bad face")
        shapes.append(kept)
    return shapes


def _array(arrays: dict[str, np.ndarray], name: str, dtype: type, shape: tuple) -> np.ndarray:
    array = arrays[name]
    _require(array.dtype == dtype and array.shape == shape, f"{name} has the wrong type or shape")
    _require(np.isfinite(array).all(), f"{name} is out of range")
    return array


def _require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise ValueError(fault)

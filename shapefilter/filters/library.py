"""The user's saved filters: one file each, in the user's data folder."""

import dataclasses
import os
import re
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from shapefilter.collection.describing import Describer
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.filters.files import (
    SUFFIX,
    Summary,
    clean_name,
    read_filter,
    read_summary,
    write_filter,
)
from shapefilter.filters.labelling import label
from shapefilter.filters.model import Filter
from shapefilter.filters.scorers import FilterSet, Scorer
from shapefilter.filters.shapes import keep_background, keep_examples
from shapefilter.filters.sorting import Sorting
from shapefilter.mesh.up import up_name
from shapefilter.ranking.cues import Cues, eyes_for
from shapefilter.storage.cache import CacheDir, digest

Name = str | os.PathLike  # of a saved filter or, failing that, of a filter's file


def filter_dir() -> Path:
    """SHAPEFILTER_FILTER_DIR if that is set, or else a folder among the user's data."""
    from platformdirs import user_data_path

    chosen = os.environ.get("SHAPEFILTER_FILTER_DIR")
    return Path(chosen).expanduser() if chosen else user_data_path("shapefilter", False) / "filters"


def learn(
    name: str,
    examples: Any = (),
    cache_dir: CacheDir = None,
    *,
    unlike: Any = (),
    text: str | None = None,
    image: Any = None,
    vision: bool = False,
    model: str | os.PathLike | None = None,
    among: Any = None,
    up: str = "auto",
    save: bool = True,
    replace: bool = False,
    strict: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
    scheduler: str | None = None,
) -> Filter:
    """Fit a filter to `examples`, `text` or an `image`, and save it under `name`.

    `among` are shapes like the later candidates, which show what is common; without them a
    built-in background serves. A name that is taken is an error, unless `replace` is set. Shapes
    and the other arguments are as for `rank`.
    """
    name, up, work = clean_name(name), up_name(up), Work(cache_dir, workers, progress, scheduler)
    if save:
        _check_free(name, replace)
    cues = Cues.read(text, image, vision)
    like, unlike = keep_examples(examples, unlike, up, work)
    eyes = eyes_for(cues, model, work)
    background = [] if among is None else keep_background(among, up, work, strict)
    learned = Filter.fit(name, up, like, unlike, background, cues, eyes)
    if save:
        _save(learned, replace)
    return learned


def load_filter(
    name: Name, cache_dir: CacheDir = None, *, model: str | os.PathLike | None = None
) -> Filter:
    """A saved filter by its name, or an exported one by its path."""
    return read_filter(_locate(name), Work(cache_dir), model)


def load_filters(
    names: Name | Iterable[Name] | None = None,
    cache_dir: CacheDir = None,
    *,
    strict: bool = False,
    model: str | os.PathLike | None = None,
) -> FilterSet:
    """Several filters, to apply in one pass.

    By default they are all that are saved, and a damaged one is left out with a warning, or
    raises under `strict`.
    """
    if names is not None:
        paths = map(_locate, [names] if isinstance(names, str | os.PathLike) else names)
        return FilterSet(
            [load_filter(path, cache_dir, model=model) for path in dict.fromkeys(paths)]
        )
    filters = []
    for summary in list_filters(strict=strict):
        try:
            filters.append(load_filter(summary.file, cache_dir, model=model))
        except ShapefilterError as error:
            _leave_out(error, strict)
    return FilterSet(filters)


def sort(
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    filters: Name | Iterable[Name] | None = None,
    text: str | Iterable[str] = (),
    model: str | os.PathLike | None = None,
    up: str | None = None,
    strict: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
    scheduler: str | None = None,
) -> Sorting:
    """Give each shape one label, or none: the name of one of the `filters`, or one `text`.

    With neither, all saved filters serve. Words are ranked on the whole pool, as by `rank`.
    """
    texts, scorers = [text] if isinstance(text, str) else list(text), list[Scorer]()
    if filters or not texts:
        together = load_filters(filters or None, cache_dir, strict=strict, model=model)
        scorers, up = list(together.filters), together.up_of(up)
    work = Work(cache_dir, workers, progress, scheduler)
    return label(
        candidates, scorers, texts, Describer.of(work, up=up or "auto", strict=strict), model
    )


def list_filters(*, strict: bool = False) -> list[Summary]:
    """The saved filters, by name. A misplaced file or a bad header is left out, as above."""
    summaries = []
    for path in filter_dir().glob(f"*{SUFFIX}"):
        try:
            summary = read_summary(path)
        except ShapefilterError as error:
            _leave_out(error, strict)
            continue
        if path == _file_of(summary.name):
            summaries.append(summary)
        else:
            _leave_out(
                ShapefilterError(f"{path}: add it with `shapefilter filters import`"), strict
            )
    return sorted(summaries, key=lambda summary: (summary.name.casefold(), summary.name))


def extend_filter(
    name: Name,
    examples: Any = (),
    cache_dir: CacheDir = None,
    *,
    unlike: Any = (),
    threshold: float | None = None,
    model: str | os.PathLike | None = None,
    up: str | None = None,
    save: bool = True,
    workers: int | None = None,
    progress: bool | None = None,
) -> Filter:
    """Add examples and counter-examples, or store another `threshold`. All else stays.

    `up` is the new shapes' axis, by default the one that the filter was learned with.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise ShapefilterError(f"threshold must be a chance from 0 to 1, not {threshold}.")
    path, work = _locate(name), Work(cache_dir, workers, progress)
    up = read_summary(path).up if up is None else up_name(up)
    like, unlike = keep_examples(examples, unlike, up, work)
    if not like and not unlike and threshold is None:
        raise ShapefilterError(
            "Give at least one example or counter-example to add, or a threshold."
        )
    with _lock() if save else nullcontext():
        extended = read_filter(path, work, model).extended(like, unlike)
        if threshold is not None:
            extended = extended.with_threshold(threshold)
        if save:
            write_filter(path, extended)
    return extended


def remove_filter(name: str) -> None:
    """Delete a saved filter, even a damaged one."""
    with _lock():
        _saved_file(name).unlink()


def export_filter(
    source: Filter | str,
    path: str | os.PathLike,
    *,
    replace: bool = False,
    with_among: bool = False,
) -> Filter:
    """Write a filter, or the saved one of that name, as one file. It holds its examples' geometry.

    `with_among` adds coarse copies of the background's meshes, which let the background outlive a
    change of algorithm.
    """
    exported, path = source if isinstance(source, Filter) else load_filter(source), Path(path)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an over-long name)
        raise ShapefilterError(f"{path} is a folder. Name a file, such as mine{SUFFIX}.")
    if os.path.lexists(path) and not replace:
        raise ShapefilterError(f"{path} exists. Name another file, or overwrite it with --replace.")
    exported = exported if with_among else exported.without_background_meshes()
    write_filter(path, exported)
    return exported


def import_filter(
    path: str | os.PathLike, name: str | None = None, *, replace: bool = False
) -> Filter:
    """Save an exported filter, under its own name or under `name`."""
    imported = read_filter(Path(path), Work())
    if name is not None:
        imported = dataclasses.replace(imported, name=clean_name(name))
    _save(imported, replace)
    return imported


def is_saved(name: str) -> bool:
    """Whether a filter has this name."""
    return _file_of(name).exists()


def file_stem(name: str) -> str:
    """Recognisable, safe on every file system, and different for each name."""
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40]
    return f"{words or 'filter'}-{digest(name)[:12]}"


def _leave_out(error: ShapefilterError, strict: bool) -> None:
    if strict:
        raise error
    warnings.warn(str(error), stacklevel=3)


def _file_of(name: str) -> Path:
    return filter_dir() / (file_stem(clean_name(name)) + SUFFIX)


def _saved_file(name: str) -> Path:
    if not (path := _file_of(name)).exists():
        raise unknown_choice("filter", name, [summary.name for summary in list_filters()])
    return path


def _locate(name: Name) -> Path:
    if isinstance(name, os.PathLike):
        return Path(name)
    if not is_saved(name) and os.path.isfile(name):  # noqa: PTH113 (as in export_filter)
        return Path(name)
    return _saved_file(name)


def _check_free(name: str, replace: bool) -> None:
    if is_saved(name) and not replace:
        raise ShapefilterError(
            f"There is already a filter named {name!r}. Choose another name, add to it with "
            "`shapefilter filters extend`, or discard it with --replace."
        )


def _save(saved: Filter, replace: bool) -> None:
    with _lock():
        _check_free(saved.name, replace)
        write_filter(_file_of(saved.name), saved)


def _lock() -> AbstractContextManager:
    """Writers take turns. Readers need no lock, because files are replaced whole."""
    from filelock import FileLock

    filter_dir().mkdir(parents=True, exist_ok=True)
    return FileLock(filter_dir() / ".lock")

"""What the index keeps of a large collection, so that a query need not work it out again.

One file holds the list of its files, where their rows lie, and their search vectors with the fit
that made them. All of that follows from the store, so a file that does not fit is made again.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.catalogue import indexed_folders
from shapefilter.collection.listing import Listing
from shapefilter.collection.rows import Rows
from shapefilter.collection.shapes import EACH_SHAPE, Shapes
from shapefilter.collection.sources import Skipped, Source
from shapefilter.collection.stamps import Disk, mark_now
from shapefilter.collection.store import PREPARED, REVISED, Store, UnusableIndexError
from shapefilter.collection.work import Work
from shapefilter.features.source import DESCRIPTIONS
from shapefilter.mesh import MeshFile, find_meshes
from shapefilter.storage.cache import digest
from shapefilter.storage.mapped import load_mapped, save_mapped

if TYPE_CHECKING:
    from shapefilter.collection.describing import Survey

LEAST_SHAPES = 4097  # A smaller collection is quickly checked, and its fit is in the cache.
_LAYOUT = 1
_LISTING = "text", "bounds", "root_of"

Arrays = dict[str, np.ndarray]


class Prepared:
    """For one run on some indexed folders. It is `current` while it holds just their shapes."""

    def __init__(self, store: Store, roots: list[str], up: str, work: Work) -> None:
        self.roots, self.up, self.work, self.current = roots, up, work, False
        self._store, self._changes = store, store.changes()
        name = digest(DESCRIPTIONS.stored_as(up), list(map(os.path.realpath, roots)))[:32]
        self._path = store.folder / f"{name}{PREPARED}"
        with store.transaction() as db:
            self._rows = store.open_rows(db)
        self._meta: dict[str, Any] = {}
        self.arrays: Arrays = {}
        with suppress(OSError, ValueError, TypeError, KeyError):
            meta, arrays = load_mapped(self._path)
            if meta["layout"] == [_LAYOUT, REVISED]:
                self._meta, self.arrays = meta, arrays

    @classmethod
    def of(cls, inputs: list[Any], up: str, work: Work) -> "Prepared | None":
        """None unless the inputs are separate folders that were indexed."""
        paths = all(isinstance(item, str | os.PathLike) for item in inputs)
        if work.cache_dir is False or not (inputs and paths and all(map(os.path.isdir, inputs))):
            return None
        roots, disk = sorted(map(os.fspath, inputs)), Disk()
        real = sorted(os.fsencode(disk.folder(root)) for root in roots)
        if any(map(bytes.startswith, real[1:], real)):
            return None
        with suppress(UnusableIndexError), Store.of(work.cache_dir, up) as store:
            if store.exists():
                with store.transaction() as db:
                    folders = tuple(indexed_folders(db))
                if all(folder.startswith(folders) for folder in real):
                    return cls(store, roots, up, work)
        return None

    def trusted(self) -> Shapes | None:
        """The shapes as they were kept, unless the index has changed. No file is looked at."""
        if self._meta.get("changes") != self._changes or not (shapes := self._kept()):
            return None
        lost = self._lost = self._listing("skipped ")
        self.current = True
        return replace(shapes, skipped=list(map(Skipped, lost.paths(), self._meta["causes"])))

    def checked(self, survey_of: Callable[[Sequence[Source]], "Survey"]) -> Shapes:
        """The shapes as they are on disk. Only new and changed files go through the store."""
        files, kept = find_meshes(self.roots), self._kept()
        if not kept or len(files) < LEAST_SHAPES:
            return self.surveyed(survey_of(files), survey_of)
        assert isinstance(kept.sources, Listing)
        paths, known = [file.path for file in files], kept.sources.paths()
        places = np.arange(len(files))
        if paths != known:
            by_path = {path: at for at, path in enumerate(known)}
            places = np.array([by_path.get(path, -1) for path in paths])
        del known
        same = (places >= 0) & (kept.marks[places] == np.fromiter(map(mark_now, paths), np.int64))
        others = np.flatnonzero(~same)
        survey = _settled(survey_of([files[at] for at in others]), survey_of)
        found, read = survey.shapes(on_disk=True), others[survey.usable()]
        self.current = (
            len(found) + np.count_nonzero(same) == len(kept)
            and bool((places[read] >= 0).all())
            and all(
                np.array_equal(getattr(kept, name)[places[read]], getattr(found, name))
                for name in ("keys", "marks")
            )
            and [skip.cause for skip in found.skipped] == self._meta["causes"]
        )
        self._note(survey)
        if self.current:
            return replace(kept, skipped=found.skipped)
        order = np.argsort(where := np.r_[np.flatnonzero(same), read])
        both = replace(kept, sources=files).take(places[same], sources=[]).followed_by(found)
        shapes = both.take(order, sources=[files[at] for at in where[order].tolist()])
        return replace(shapes, skipped=found.skipped, prepared=self)

    def surveyed(self, survey: "Survey", again: Callable[[Sequence[Source]], "Survey"]) -> Shapes:
        """The shapes that a survey of all the files found."""
        if len(survey.usable()) < LEAST_SHAPES:
            return survey.shapes()
        self._note(survey := _settled(survey, again))
        return replace(survey.shapes(on_disk=True), prepared=self)

    def fit(self, code: str) -> tuple[np.ndarray, Arrays] | None:
        """The distinct fingerprints and the arrays of a `Space`, if this `code` made them."""
        if self._meta.get("code") != code:
            return None
        parts = {k.removeprefix("fit "): v for k, v in self.arrays.items() if k.startswith("fit ")}
        sorted_prints = self.arrays["fingerprints"]
        return sorted_prints[:0] if self.current else sorted_prints[self.arrays["firsts"]], parts

    def keep(self, shapes: Shapes, code: str, fit: Arrays) -> None:
        """Write the file, if it is out of date. A query can do without it."""
        spans = shapes.rows.all_in(self._rows.name)
        now = {"code": code, "changes": self._changes, "rows": self._rows.name}
        if spans is None or (self.current and now.items() <= self._meta.items()):
            return
        listing = shapes.sources
        listing = listing if isinstance(listing, Listing) else Listing.of(self.roots, listing)
        firsts, copies = shapes.grouping
        arrays = {"spans": spans, "firsts": firsts.astype("i4"), "copies": copies.astype("i4")}
        arrays |= {name: getattr(shapes, name) for name in EACH_SHAPE}
        arrays |= {name: getattr(listing, name) for name in _LISTING}
        arrays |= {f"skipped {name}": getattr(self._lost, name) for name in _LISTING}
        arrays |= {f"fit {name}": array for name, array in fit.items()}
        meta = {"layout": [_LAYOUT, REVISED], "causes": [skip.cause for skip in shapes.skipped]}
        with suppress(OSError):
            save_mapped(self._path, meta | now, arrays)

    def _kept(self) -> Shapes | None:
        if not self._meta or self._meta["rows"] != self._rows.name:
            return None
        each: dict[str, Any] = {name: self.arrays[name] for name in EACH_SHAPE}
        return Shapes(
            sources=self._listing(""),
            rows=Rows([self._rows], self.arrays["spans"]),
            skipped=[],
            features=DESCRIPTIONS,
            up=self.up,
            work=self.work,
            prepared=self,
            **each,
        )

    def _listing(self, prefix: str) -> Listing:
        text, bounds, root_of = (self.arrays[prefix + name] for name in _LISTING)
        return Listing(self.roots, text, bounds, root_of)

    def _note(self, survey: "Survey") -> None:
        pairs = zip(survey.sources, survey.records, strict=True)
        lost = [file for file, r in pairs if r and r.cause and isinstance(file, MeshFile)]
        self._lost, self._changes = Listing.of(self.roots, lost), self._store.changes()


def _settled(survey: "Survey", again: Callable[[Sequence[Source]], "Survey"]) -> "Survey":
    """A survey that finds in the store what this one had to read."""
    return again(survey.sources) if survey.fresh[survey.usable()].any() else survey

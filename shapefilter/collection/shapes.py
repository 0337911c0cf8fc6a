"""Shapes that have been read, with their rows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from shapefilter.collection.listing import Listing
from shapefilter.collection.reading import identify
from shapefilter.collection.rows import Rows
from shapefilter.collection.sources import Skipped, Source
from shapefilter.collection.stamps import UNCHECKED, mark_now, mark_of, stamp_of
from shapefilter.collection.work import Work
from shapefilter.features.source import FeatureSource
from shapefilter.mesh import MeshFile

if TYPE_CHECKING:
    from shapefilter.collection.prepared import Prepared

KEY = np.dtype("S32")
EACH_SHAPE = "fingerprints", "keys", "moments", "marks"


@dataclass(frozen=True, eq=False)
class Shapes:
    """The shapes that could be read, in the order of their sources, and those that could not."""

    sources: Sequence[Source]
    rows: Rows
    fingerprints: np.ndarray  # (n,) equal where the rows are
    keys: np.ndarray  # (n,) the start of each `key_of`: equal where the files' contents are
    moments: np.ndarray  # (n, 6) `surface_moments`, which tell exact copies
    marks: np.ndarray  # (n,) `mark_of` each file's stamp
    skipped: list[Skipped]
    features: FeatureSource
    up: str
    work: Work
    seen: dict[str, dict[bytes, bytes]] = field(default_factory=dict)  # views, by model and shape
    prepared: "Prepared | None" = None  # if they are all those of some large, indexed folders

    def __len__(self) -> int:
        return len(self.fingerprints)

    @property
    def digest(self) -> str:
        """Of their contents, in this order."""
        return hashlib.sha256(self.fingerprints.data).hexdigest()

    def take(self, places: np.ndarray, sources: Sequence[Source] | None = None) -> "Shapes":
        """Some of them, perhaps under other `sources`."""
        if sources is None and isinstance(self.sources, Listing):
            sources = self.sources.take(places)
        elif sources is None:
            sources = [self.sources[at] for at in places]
        arrays = {name: getattr(self, name).take(places, axis=0) for name in EACH_SHAPE}
        return replace(self, sources=sources, rows=self.rows.take(places), prepared=None, **arrays)

    def followed_by(self, other: "Shapes") -> "Shapes":
        """These and then the others."""
        return replace(
            self,
            sources=[*self.sources, *other.sources],
            rows=self.rows.followed_by(other.rows),
            prepared=None,
            **{name: np.r_[getattr(self, name), getattr(other, name)] for name in EACH_SHAPE},
        )

    def joined(self, other: "Shapes") -> "Shapes":
        """The same, held in memory. A cluster need not see examples."""
        both = self.followed_by(other)
        return replace(both, rows=Rows.of(both.rows.raw()), work=replace(self.work, scheduler=None))

    @cached_property
    def grouping(self) -> tuple[np.ndarray, np.ndarray]:
        """The places of the `distinct` shapes, and each shape's place among those."""
        if self.prepared and self.prepared.current:
            return self.prepared.arrays["firsts"], self.prepared.arrays["copies"]
        return np.unique(self.fingerprints, return_index=True, return_inverse=True)[1:]

    def distinct(self) -> "Shapes":
        """One of each, in an order that their content decides. So the first are a fair sample."""
        return self.take(self.grouping[0])

    def is_stale(self, at: int) -> bool:
        """Whether a shape's file has gone, or holds something else by now."""
        file, mark = self.sources[at], self.marks[at]
        if mark == UNCHECKED or not isinstance(file, MeshFile) or mark == mark_now(file.path):
            return False
        if mark and mark == mark_of(stamp_of(file)):
            return False
        return (identify(file, self.up).key or "").encode()[: KEY.itemsize] != self.keys[at]

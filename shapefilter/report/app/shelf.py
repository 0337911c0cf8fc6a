"""Shapes as the page knows them: by an id that copies share and that a new name leaves alone."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath
from typing import cast

import numpy as np

from shapefilter.collection.describing import KEY, Shapes
from shapefilter.collection.reading import key_of
from shapefilter.collection.sources import content_key
from shapefilter.mesh import MeshFile
from shapefilter.report.portraits import short_names

_LABEL_SAMPLE = 200


class Shelf:
    """A shape's id is its fingerprint, and its place is that among the distinct shapes."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes, self.files = shapes, cast(list[MeshFile], shapes.sources)
        self._by_id = np.argsort(shapes.fingerprints, kind="stable")
        ids, starts = np.unique(shapes.fingerprints[self._by_id], return_index=True)
        self.ids: list[str] = ids.astype(str).tolist()
        self.places = {shape: place for place, shape in enumerate(self.ids)}
        self._starts = np.r_[starts, len(shapes)]
        self._by_key = dict(zip(shapes.keys.tolist(), range(len(shapes)), strict=True))

    def copies(self, shape: str) -> list[int]:
        """The places among the `files` of those that hold the shape."""
        place = self.places[shape]
        return self._by_id[self._starts[place] : self._starts[place + 1]].tolist()

    def take(self, shapes: Sequence[str]) -> Shapes:
        """Those of them that are here."""
        places = np.array([self.places[shape] for shape in shapes if shape in self.places], int)
        return self.shapes.take(self._by_id[self._starts[places]])

    def id_of(self, content: str) -> str | None:
        """Of the file with this `content_key`, if it is here."""
        at = self._by_key.get(key_of(content, self.shapes.up).encode()[: KEY.itemsize])
        return None if at is None else self.shapes.fingerprints[at].decode()

    def unchanged(self, shape: str) -> dict[str, MeshFile]:
        """By its `content_key`, a file for each of the shape's contents that is still on disk."""
        files: dict[bytes, tuple[str, MeshFile]] = {}
        for at in self.copies(shape):
            if (key := self.shapes.keys[at]) not in files:
                content = content_key(self.files[at])
                if content and self.id_of(content) == shape:
                    files[key] = content, self.files[at]
        return dict(files.values())

    @cached_property
    def labels(self) -> dict[str, str]:
        """A short name for each path."""
        return short_names([file.path for file in self.files])

    def usual_folder(self, places: np.ndarray) -> str:
        """The name of the folder that most of them lie in, unless most of all shapes do too."""
        own = self._usual_folder(places)
        return "" if own == self._everyones_folder else own

    @cached_property
    def _everyones_folder(self) -> str:
        return self._usual_folder(np.arange(len(self.ids)))

    def _usual_folder(self, places: np.ndarray) -> str:
        sample = self._by_id[self._starts[places[:: 1 + len(places) // _LABEL_SAMPLE]]]
        folders = Counter(PurePath(self.files[at].path).parent.name for at in sample)
        ((name, count),) = folders.most_common(1)
        return name if 2 * count > len(sample) else ""

"""The files in some folders, as arrays, so that a million need no million objects."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shapefilter.mesh import MeshFile


@dataclass(frozen=True, eq=False)
class Listing(Sequence[MeshFile]):
    """Paths are kept from their `roots` on, so those may be spelled in any way."""

    roots: Sequence[str]
    text: np.ndarray  # bytes: each path ends in a zero
    bounds: np.ndarray  # (n + 1,) in the text
    root_of: np.ndarray  # (n,)
    places: np.ndarray | None = None  # of those that were taken
    made: dict[int, MeshFile] = field(default_factory=dict)  # As in a list, each stays one object.

    @classmethod
    def of(cls, roots: Sequence[str], files: Sequence[Any]) -> "Listing":
        """Of files that `find_meshes` found in folders, none of which holds another."""
        numbers = {root: at for at, root in enumerate(roots)}
        lengths = {root: len(_prefix(root)) for root in roots}
        joined = "".join([f"{path[lengths[root] :]}\0" for path, root in files])
        text = np.frombuffer(os.fsencode(joined), np.uint8)
        root_of = np.array([numbers[root] for _, root in files], np.min_scalar_type(len(roots)))
        return cls(roots, text, np.r_[0, np.flatnonzero(text == 0) + 1], root_of)

    def __len__(self) -> int:
        return len(self.root_of if self.places is None else self.places)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return self.take(np.arange(len(self))[at])
        at = range(len(self))[at] if self.places is None else int(self.places[at])
        if at not in self.made:
            root, (start, end) = self.roots[self.root_of[at]], self.bounds[at : at + 2].tolist()
            name = os.fsdecode(self.text[start : end - 1].tobytes())
            self.made.setdefault(at, MeshFile(_prefix(root) + name, root))
        return self.made[at]

    def __iter__(self) -> Iterator[MeshFile]:
        return map(self.__getitem__, range(len(self)))

    def paths(self) -> list[str]:
        """Of the whole listing."""
        prefixes = list(map(_prefix, self.roots))
        names = os.fsdecode(self.text.tobytes()).split("\0")
        return [prefixes[at] + name for at, name in zip(self.root_of.tolist(), names, strict=False)]

    def take(self, places: np.ndarray) -> "Listing":
        """Some of them."""
        return replace(self, places=places if self.places is None else self.places[places])


def _prefix(root: str) -> str:
    return "" if root == os.curdir else os.path.join(root, "")  # noqa: PTH118

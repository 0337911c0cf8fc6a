"""Vectors by name: a user's embedding on its way in, or the search vectors on their way out."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shapefilter.collection.rows import FINGERPRINT, Rows, fingerprint
from shapefilter.collection.shapes import KEY, Shapes
from shapefilter.collection.sources import Source, listed, name_of
from shapefilter.collection.space import SAMPLE
from shapefilter.collection.stamps import UNCHECKED
from shapefilter.collection.whitening import Whitening
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.features.source import DESCRIPTIONS
from shapefilter.mesh import MeshFile
from shapefilter.storage.atomic import atomic_write
from shapefilter.storage.files import load_arrays

MOST_WIDTH = 4096
_NAMES = "paths", "names"  # what a file may call them
_MARK = "shapefilter"
_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class Vectors:
    """Names that are relative paths may start from the working folder, or else from `home`."""

    values: np.ndarray  # (n, d) float32
    names: list[str]
    home: str = ""

    @classmethod
    def of(cls, vectors: Any, names: Any, home: str = "") -> "Vectors":
        """Check an array or tensor (n, d), and a name for each row."""
        try:
            if hasattr(vectors, "detach"):
                vectors = vectors.detach().cpu().float()
            with np.errstate(over="ignore"):
                values = np.asarray(vectors).astype(np.float32, casting="same_kind")
        except (TypeError, ValueError) as error:
            raise ShapefilterError(f"The vectors must be a table of numbers ({error}).") from error
        if values.ndim != 2 or not values.size or values.shape[1] > MOST_WIDTH:
            raise ShapefilterError(
                f"The vectors must have shape (shapes, 1 to {MOST_WIDTH:,}), not {values.shape}."
            )
        texts = list(map(_text, listed(names)))
        if len(texts) != len(values):
            raise ShapefilterError(f"There are {len(values)} vectors, but {len(texts)} names.")
        for at in np.flatnonzero(~np.isfinite(values).all(1))[:1]:
            raise ShapefilterError(f"The vector of {texts[at]} holds NaN or infinity.")
        made = cls(values, texts, home)
        for name in (name for at, name in enumerate(texts) if made._by_name[name] != at):
            raise ShapefilterError(f"The name {name} is given to more than one vector.")
        return made

    @classmethod
    def read(cls, path: str | os.PathLike) -> "Vectors":
        """From an NPZ file with the arrays `vectors`, and `paths` or `names`."""
        arrays = load_arrays(path := Path(path).expanduser(), "file of vectors")
        names = next((arrays[key] for key in _NAMES if key in arrays), None)
        if names is None or "vectors" not in arrays:
            raise ShapefilterError(
                f"{path}: it needs the arrays `vectors` and `paths`, but has {sorted(arrays)}."
            )
        try:
            return cls.of(arrays["vectors"], names.ravel().tolist(), str(path.parent))
        except ShapefilterError as error:
            raise ShapefilterError(f"{path}: {error}") from error

    def write(self, path: str | os.PathLike) -> None:
        """As `read` takes them."""
        with atomic_write(path) as file:
            np.savez(file, paths=np.array(self.names, str), vectors=self.values, made_by=_MARK)

    def places_of(self, names: Sequence[Any]) -> np.ndarray:
        """Each name's row. A path may be spelled in another way."""
        places = []
        for name in map(_text, names):
            at = self._by_name.get(name)
            at = self._by_file.get(os.path.realpath(name)) if at is None else at
            if at is None:
                raise ShapefilterError(
                    f"{name} has no vector. They have names like {self.names[0]}."
                )
            places.append(at)
        return np.array(places, int)

    def shapes(self, places: np.ndarray) -> Shapes:
        """Those rows as shapes with no geometry. Equal vectors count as copies."""
        names = [self.names[at] for at in places]
        prints = np.array([fingerprint(self.values[at]) for at in places], FINGERPRINT)
        return Shapes(
            [MeshFile(name, os.path.dirname(name) or os.curdir) for name in names],  # noqa: PTH120
            Rows.of([b""] * len(names)),
            prints,
            prints.astype(KEY),
            np.empty((len(names), 0)),
            np.full(len(names), UNCHECKED),
            [],
            DESCRIPTIONS,
            "auto",
            Work(cache_dir=False),
        )

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def _by_file(self) -> dict[str, int]:
        starts = dict.fromkeys([self.home, ""])
        return {
            os.path.realpath(Path(start, name)): at
            for start in starts
            for at, name in enumerate(self.names)
            if "\0" not in name
        }


def check_vectors_path(path: Path, replace: bool) -> None:
    """Refuse, before the long work, to write over anything but the output of an earlier run."""
    if path.suffix.lower() != ".npz":
        raise ShapefilterError(f"{path}: the name of a file of vectors must end in .npz.")
    if os.path.lexists(path) and not replace:
        with suppress(ShapefilterError):
            if str(load_arrays(path, "file of vectors", ["made_by"])["made_by"]) == _MARK:
                return
        raise ShapefilterError(f"{path} exists. Name another file, or overwrite it with --replace.")


class Given:
    """A user's vectors for a pool's distinct shapes, whitened on them."""

    def __init__(self, table: Vectors, sources: Sequence[Source]) -> None:
        self._table = table
        places = table.places_of(list(map(name_of, sources)))
        sample = table.values[places[:SAMPLE] if len(places) else slice(SAMPLE)]
        self._whitening = Whitening.fit(sample, sample[:0])
        parts = np.array_split(places, 1 + len(places) // _AT_ONCE)
        self.vectors = np.concatenate([self._whitening.of(table.values[part]) for part in parts])

    def of(self, sources: Sequence[Source]) -> np.ndarray:
        """(k, d) for shapes from outside the pool."""
        places = self._table.places_of(list(map(name_of, sources)))
        return self._whitening.of(self._table.values[places])


def _text(name: Any) -> str:
    return os.fsdecode(name) if isinstance(name, bytes | os.PathLike) else str(name)

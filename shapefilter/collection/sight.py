"""What the vision model has seen of a pool. A shape is looked at only when it is asked for."""

import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from shapefilter.collection.conditioning import BUILT_IN_SPREAD, shares_of
from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.space import SAMPLE
from shapefilter.collection.whitening import Whitening
from shapefilter.collection.work import Work
from shapefilter.features.dictionary import Dictionary
from shapefilter.features.source import FeatureSource
from shapefilter.text import printable
from shapefilter.vision.model import ROW, Model
from shapefilter.vision.references import References, references

if TYPE_CHECKING:
    from PIL.Image import Image

_SAMPLE_PER_ROOT = 4.5  # representatives, over the square root of the pool's size


def view_source(model: Model) -> FeatureSource:
    """Its rows are in the store like any others."""
    kernel = Dictionary(("views",), (1.0,))
    title = "Looking at shapes"
    return FeatureSource(model.source_id, kernel, model.row, model.ready, title, draws=True)


class Eyes:
    """A model, and the words and pictures that it has encoded."""

    def __init__(self, model: str | os.PathLike | None, work: Work) -> None:
        self.model, self.work = Model.named(model), work
        self._texts: dict[str, np.ndarray] = {}
        self._pictures: dict[int, np.ndarray] = {}

    @cached_property
    def references(self) -> References:
        """The model's."""
        return references(self.model, self.work.cache_dir, self.work.progress)

    def views(self, shapes: Shapes, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(n, d) unit rows. One that cannot be drawn warns, and counts as an average shape."""
        seen, source = shapes.seen.setdefault(self.model.source_id, {}), view_source(self.model)
        names = shapes.fingerprints[places].tolist()
        pairs = zip(names, np.arange(len(shapes))[places].tolist(), strict=True)
        if missing := {name: at for name, at in pairs if name not in seen}:
            some = shapes.take(np.array(list(missing.values())))
            looked = Describer.of(shapes.work, up=shapes.up).rows_of(some.sources, source)
            rows = dict(zip(map(id, looked.sources), looked.rows.raw(), strict=True))
            average = self.references.shapes.mean(0).astype(ROW).tobytes()
            seen |= {
                n: rows.get(id(s), average) for n, s in zip(missing, some.sources, strict=True)
            }
            for path, cause in looked.skipped:
                warnings.warn(printable(f"Could not look at {path}: {cause}"), stacklevel=1)
        flat = np.frombuffer(b"".join([seen[name] for name in names]), ROW)
        return flat.reshape(len(names), self.references.shapes.shape[1]).astype(np.float32)

    def of_text(self, text: str) -> np.ndarray:
        """(d,) It is cached, so that a query on known views need not load the model."""
        if text not in self._texts:
            self._texts[text] = self.model.of_text(text, self.work.cache_dir)
        return self._texts[text]

    def of_picture(self, picture: "Image") -> np.ndarray:
        """(d,)"""
        if (key := hash((picture.size, picture.tobytes()))) not in self._pictures:
            self._pictures[key] = self.model.of_picture(picture)
        return self._pictures[key]


@dataclass(frozen=True, eq=False)
class Usual:
    """What is usual among views: those of a sample, and a little of the built-in shapes."""

    whitening: Whitening
    views: np.ndarray
    shares: np.ndarray

    @classmethod
    def fit(cls, sample: np.ndarray, built_in: np.ndarray) -> "Usual":
        """The sample may be empty."""
        shares = shares_of(BUILT_IN_SPREAD, len(sample), len(built_in))
        return cls(Whitening.fit(sample, built_in), np.r_[sample, built_in], shares)

    def standardised(self, views: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(n, k) how far the views lie along each of (k, d) directions, in standard deviations."""
        usual = self.views @ directions.T
        spreads = np.sqrt(self.shares @ (usual - self.shares @ usual) ** 2)
        return (views - self.whitening.centre) @ directions.T / spreads


class Sight:
    """The first `sample` of the distinct shapes represent the pool, and every query sees them."""

    def __init__(self, shapes: Shapes, eyes: Eyes) -> None:
        self.shapes, self.eyes = shapes, eyes
        self.sample = min(len(shapes), round(_SAMPLE_PER_ROOT * len(shapes) ** 0.5), SAMPLE)

    @cached_property
    def usual(self) -> Usual:
        """On the representatives."""
        return Usual.fit(self.views(np.arange(self.sample)), self.eyes.references.shapes)

    def views(self, places: np.ndarray) -> np.ndarray:
        """(n, d) of some of the pool's distinct shapes."""
        return self.eyes.views(self.shapes, places)

"""A filter: a query with a name, whose ranker is frozen on a background."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapefilter.collection.rows import Rows, fingerprint
from shapefilter.collection.sources import Held
from shapefilter.errors import ShapefilterError
from shapefilter.filters.scorers import Scorer
from shapefilter.filters.shapes import Kept, descriptions_of
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.ranking.frozen import Frozen
from shapefilter.ranking.query import check_example_count
from shapefilter.ranking.result import CHANCE_LIMITS, check_cut

MOST_RIVALS = 200  # More would only slow the fit.


@dataclass(frozen=True, eq=False, repr=False)
class Filter(Scorer):
    """Made by `learn` and `load_filter`. A shape's score depends on that shape alone."""

    name: str
    up: str  # assumed of the shapes that it is given, unless another is named
    examples: Sequence[Kept]
    counter_examples: Sequence[Kept]
    background: Sequence[Kept]  # empty for the built-in one
    ranker: Frozen
    threshold: float = FROZEN_CUT

    @classmethod
    def fit(
        cls,
        name: str,
        up: str,
        like: Iterable[Kept],
        unlike: Iterable[Kept] = (),
        background: Iterable[Kept] = (),
    ) -> "Filter":
        """Copies count once, also between examples and background, and order does not count."""
        like, unlike = _distinct(like), _distinct(unlike)
        if not like:
            raise ShapefilterError(f"The filter {name!r} needs at least one example.")
        check_example_count(len(like) + len(unlike), "the background (--among)")
        liked = {mark for shape in like for mark in _marks(shape)}
        for shape in unlike:
            if liked & _marks(shape):
                raise ShapefilterError(f"{shape.name} is an example and a counter-example.")
        own = descriptions_of([*like, *unlike])
        known = set(map(fingerprint, own))
        background = [s for s in _distinct(background) if fingerprint(s.description) not in known]
        signs = np.repeat([1, -1], [len(like), len(unlike)])
        ranker = Frozen.fit(own, signs, descriptions_of(background))
        return cls(name, up, like, unlike, background, ranker)

    def extended(self, like: Sequence[Kept], unlike: Sequence[Kept]) -> "Filter":
        """Fitted again, with the same background and threshold. A shape may change sides."""
        new = {mark for shape in [*like, *unlike] for mark in _marks(shape)}
        return self.fit(
            self.name,
            self.up,
            [*(shape for shape in self.examples if not new & _marks(shape)), *like],
            [*(shape for shape in self.counter_examples if not new & _marks(shape)), *unlike],
            self.background,
        ).with_threshold(self.threshold)

    def with_threshold(self, threshold: float) -> "Filter":
        """The same scores, accepted from another one up. The saved filter stays as it is."""
        check_cut(None, threshold)
        return replace(self, threshold=float(np.clip(threshold, *CHANCE_LIMITS)))

    def without_background_meshes(self) -> "Filter":
        """The same scores. Only the background's descriptions stay."""
        bare = [replace(s, vertices=s.vertices[:0], faces=s.faces[:0]) for s in self.background]
        return replace(self, background=bare)

    def __repr__(self) -> str:
        return (
            f"<Filter {self.name!r}: {len(self.examples)} examples, "
            f"{len(self.counter_examples)} counter-examples, threshold {self.threshold:.3f}>"
        )

    def score_descriptions(self, descriptions: np.ndarray) -> np.ndarray:
        return self.ranker.chances(descriptions)

    def example_descriptions(self) -> np.ndarray:
        return descriptions_of(self.examples)

    def against(self, rivals: np.ndarray) -> "Filter":
        own = descriptions_of([*self.examples, *self.counter_examples])
        by_content = dict(zip(map(fingerprint, rivals), rivals, strict=True))
        keys = sorted(by_content.keys() - set(map(fingerprint, own)))  # so the first are a sample
        rows = np.array([*own, *(by_content[key] for key in keys[:MOST_RIVALS])])
        signs = np.where(np.arange(len(rows)) < len(self.examples), 1, -1)
        return replace(self, ranker=Frozen.fit(rows, signs, descriptions_of(self.background)))

    def ranking_details(self, descriptions: Rows, up: str) -> dict[str, Any]:
        return {
            "examples": [Held(at, s.mesh(up)) for at, s in enumerate(self.examples)],
            "counter_examples": [
                Held(at, s.mesh(up))
                for at, s in enumerate(self.counter_examples, len(self.examples))
            ],
            "explainer": lambda at: self.ranker.ball.explain(descriptions[at]),
        }


def _marks(shape: Kept) -> set[bytes]:
    """Either tells the same shape: its description, or after a change of algorithm its geometry."""
    return {shape.key, fingerprint(shape.description)}


def _distinct(shapes: Iterable[Kept]) -> list[Kept]:
    by_content = {fingerprint(shape.description): shape for shape in shapes}
    return [by_content[key] for key in sorted(by_content)]

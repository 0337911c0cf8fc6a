"""A filter: a query with a name, whose ranker is frozen on a background."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.rows import Rows, fingerprint
from shapefilter.collection.sources import Held
from shapefilter.errors import ShapefilterError
from shapefilter.filters.scorers import Scorer
from shapefilter.filters.shapes import Kept, descriptions_of, with_views
from shapefilter.mesh.up import AUTO
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.ranking.cues import NO_CUES, Cues, Probe
from shapefilter.ranking.frozen import Frozen, Seen
from shapefilter.ranking.query import check_example_count
from shapefilter.ranking.result import CHANCE_LIMITS, check_cut

if TYPE_CHECKING:
    from shapefilter.collection.sight import Eyes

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
    cues: Cues = NO_CUES
    eyes: "Eyes | None" = None  # if the cues need the vision model

    @classmethod
    def fit(
        cls,
        name: str,
        up: str,
        like: Iterable[Kept],
        unlike: Iterable[Kept] = (),
        background: Iterable[Kept] = (),
        cues: Cues = NO_CUES,
        eyes: "Eyes | None" = None,
    ) -> "Filter":
        """Copies count once, also between examples and background, and order does not count."""
        like, unlike = _distinct(like), _distinct(unlike)
        if not like and not cues.stand_alone:
            raise ShapefilterError(
                f"The filter {name!r} needs at least one example, or words or a picture."
            )
        check_example_count(len(like) + len(unlike), "the background (--among)")
        liked = {mark for shape in like for mark in _marks(shape)}
        for shape in unlike:
            if liked & _marks(shape):
                raise ShapefilterError(f"{shape.name} is an example and a counter-example.")
        own = descriptions_of([*like, *unlike])
        known = set(map(fingerprint, own))
        background = [s for s in _distinct(background) if fingerprint(s.description) not in known]
        signs = np.repeat([1, -1], [len(like), len(unlike)])
        seen = None
        if eyes:
            like, unlike, background = (with_views(s, up, eyes) for s in (like, unlike, background))
            seen = _seen(cues, eyes, [*like, *unlike], background)
        ranker = Frozen.fit(own, signs, descriptions_of(background), seen)
        return cls(name, up, like, unlike, background, ranker, cues=cues, eyes=eyes)

    def extended(self, like: Sequence[Kept], unlike: Sequence[Kept]) -> "Filter":
        """Fitted again, with the same background and threshold. A shape may change sides."""
        new = {mark for shape in [*like, *unlike] for mark in _marks(shape)}
        return self.fit(
            self.name,
            self.up,
            [*(shape for shape in self.examples if not new & _marks(shape)), *like],
            [*(shape for shape in self.counter_examples if not new & _marks(shape)), *unlike],
            self.background,
            self.cues,
            self.eyes,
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

    def scores_of_few(self, shapes: Shapes) -> np.ndarray:
        if (shapes.up == AUTO) != (self.up == AUTO):  # beside filters of the other kind
            shapes = Describer.of(shapes.work, up=self.up).examples(shapes.sources)
        return self.ranker.chances(shapes.rows[:], self.eyes.views(shapes) if self.eyes else None)

    def example_descriptions(self) -> np.ndarray:
        return descriptions_of(self.examples)

    def against(self, rivals: np.ndarray) -> "Filter":
        if self.eyes:  # The rivals come without views.
            return self
        own = descriptions_of([*self.examples, *self.counter_examples])
        by_content = dict(zip(map(fingerprint, rivals), rivals, strict=True))
        keys = sorted(by_content.keys() - set(map(fingerprint, own)))  # so the first are a sample
        rows = np.array([*own, *(by_content[key] for key in keys[:MOST_RIVALS])])
        signs = np.where(np.arange(len(rows)) < len(self.examples), 1, -1)
        return replace(self, ranker=Frozen.fit(rows, signs, descriptions_of(self.background)))

    def ranking_details(self, descriptions: Rows, up: str) -> dict[str, Any]:
        ball = self.ranker.ball
        return {
            "examples": [Held(at, s.mesh(up)) for at, s in enumerate(self.examples)],
            "counter_examples": [
                Held(at, s.mesh(up))
                for at, s in enumerate(self.counter_examples, len(self.examples))
            ],
            "explainer": (lambda at: ball.explain(descriptions[at])) if ball else None,
        }


def _seen(cues: Cues, eyes: "Eyes", own: Sequence[Kept], among: Sequence[Kept]) -> Seen:
    from shapefilter.collection.sight import Usual

    built_in = eyes.references.shapes
    views = [
        np.array([s.views for s in side], "f4").reshape(-1, built_in.shape[1])
        for side in (own, among)
    ]
    usual = Usual.fit(views[1], built_in)
    return Seen(usual, Probe.of(cues, eyes, usual), *views)


def _marks(shape: Kept) -> set[bytes]:
    """Either tells the same shape: its description, or after a change of algorithm its geometry."""
    return {shape.key, fingerprint(shape.description)}


def _distinct(shapes: Iterable[Kept]) -> list[Kept]:
    by_content = {fingerprint(shape.description): shape for shape in shapes}
    return [by_content[key] for key in sorted(by_content)]

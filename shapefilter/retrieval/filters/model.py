"""A filter: slim MK-SVDD around some examples, with its background and threshold frozen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.kernels.dictionary import SIZE
from shapefilter.retrieval.conditioning import Whitener
from shapefilter.retrieval.filters.scorers import Scorer
from shapefilter.retrieval.filters.shapes import Kept
from shapefilter.retrieval.matcher import Matcher, fit_matcher
from shapefilter.retrieval.query import check_cut, check_example_count
from shapefilter.retrieval.settings import Settings
from shapefilter.retrieval.sources import Held
from shapefilter.threads import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class Filter(Scorer):
    """Made by `learn` and `load_filter`. A shape's score depends on that shape alone."""

    name: str
    up: str  # assumed of the shapes that it is given, unless another is named
    examples: Sequence[Kept]
    counter_examples: Sequence[Kept]
    background: Sequence[Kept]  # empty for the built-in one
    matcher: Matcher
    threshold: float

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
        like, unlike, background = map(_distinct, (like, unlike, background))
        if not like:
            raise ShapefilterError(f"The filter {name!r} needs at least one example.")
        check_example_count(len(like) + len(unlike), "the background (--among)")
        liked = {shape.key for shape in like}
        for shape in unlike:
            if shape.key in liked:
                raise ShapefilterError(f"{shape.name} is an example and a counter-example.")
        own = descriptions_of([*like, *unlike])
        known = {row.tobytes() for row in own}
        background = [shape for shape in background if shape.description.tobytes() not in known]
        signs = np.repeat([1, -1], [len(like), len(unlike)])
        fitted, _ = fit_matcher(own, signs, descriptions_of(background), Settings())
        matcher = thaw(freeze(fitted), own, signs)
        return cls(name, up, like, unlike, background, matcher, matcher.threshold)

    def extended(self, like: Sequence[Kept], unlike: Sequence[Kept]) -> "Filter":
        """Fitted again on the same background. A shape that changes sides takes its new one."""
        new = {shape.key for shape in [*like, *unlike]}
        return self.fit(
            self.name,
            self.up,
            [*(shape for shape in self.examples if shape.key not in new), *like],
            [*(shape for shape in self.counter_examples if shape.key not in new), *unlike],
            self.background,
        )

    def with_threshold(self, threshold: float) -> "Filter":
        """The same scores, accepted from another one up. The saved filter stays as it is."""
        check_cut(None, threshold)
        return replace(self, threshold=float(threshold))

    def __repr__(self) -> str:
        return (
            f"<Filter {self.name!r}: {len(self.examples)} examples, "
            f"{len(self.counter_examples)} counter-examples, threshold {self.threshold:.3f}>"
        )

    def score_descriptions(self, descriptions: np.ndarray) -> np.ndarray:
        return self.matcher.score(descriptions)

    def ranking_details(self, descriptions: Any, up: str) -> dict[str, Any]:
        return {
            "examples": [Held(at, s.mesh(up)) for at, s in enumerate(self.examples)],
            "counter_examples": [
                Held(at, s.mesh(up))
                for at, s in enumerate(self.counter_examples, len(self.examples))
            ],
            "explainer": lambda at: self.matcher.explain(descriptions[at]),
        }


def descriptions_of(shapes: Iterable[Kept]) -> np.ndarray:
    """(n, SIZE), also for no shapes."""
    return np.array([shape.description for shape in shapes], np.int8).reshape(-1, SIZE)


def freeze(matcher: Matcher) -> dict[str, np.ndarray]:
    """What was fitted, as the arrays of a file. Half precision halves the largest of them."""
    factors = [factor[:, _lower(factor.shape[1])].ravel() for factor in matcher.whitener.factors]
    return {
        "whitener": np.concatenate(factors).astype(np.float16),
        "centre": matcher.centre.astype(np.float32),
        "weights": matcher.weights.astype(np.float64),
        "alpha": matcher.alpha.astype(np.float64),
        "threshold": np.array(matcher.threshold, np.float64),
    }


def thaw(frozen: dict[str, np.ndarray], examples: np.ndarray, signs: np.ndarray) -> Matcher:
    """The reverse of `freeze`, given the descriptions (k, SIZE) that it was fitted on."""
    whitener, start = Whitener.identity(), 0
    for factor in whitener.factors:
        lower = np.broadcast_to(_lower(factor.shape[1]), factor.shape)
        end = start + int(np.count_nonzero(lower))
        factor[lower], start = frozen["whitener"][start:end], end
    matcher = Matcher(
        whitener=whitener,
        centre=frozen["centre"],
        examples=examples,
        signs=signs,
        weights=frozen["weights"],
        alpha=frozen["alpha"],
        threshold=float(frozen["threshold"]),
    )
    with one_thread():
        return replace(matcher, examples=matcher.embed(examples))


def _lower(width: int) -> np.ndarray:
    return np.tri(width, dtype=bool)


def _distinct(shapes: Iterable[Kept]) -> list[Kept]:
    return sorted({shape.key: shape for shape in shapes}.values(), key=lambda shape: shape.key)

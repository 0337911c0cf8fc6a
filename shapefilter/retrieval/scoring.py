"""Score a whole pool against examples, with the default method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapefilter.retrieval import accepting
from shapefilter.retrieval.diffusion import diffusion_rows
from shapefilter.retrieval.matcher import Matcher, fit_matcher
from shapefilter.retrieval.screening import rough_scores
from shapefilter.retrieval.settings import Settings
from shapefilter.threads import one_thread

_DIFFUSION = 1.25  # its weight beside the learned kernel's one
_NEIGHBOURS = 7
_SAMPLE_SHARE = 0.4  # of a working set; the rest is the shortlist


@dataclass(frozen=True)
class Scores:
    """A score for each shape of a pool, and the least one that is accepted."""

    values: np.ndarray
    threshold: float
    matcher: Matcher | None = None


def score_pool(
    examples: np.ndarray,
    signs: np.ndarray,
    descriptions: np.ndarray,
    rows: Sequence[int] | np.ndarray,
    settings: Settings,
) -> Scores:
    """Score `descriptions[rows]` against distinct `examples` (k, SIZE) with `signs` (k,).

    `rows` lists distinct shapes in an order that their content decides, such as that of their
    hashes. Then nothing depends on how they were given, and the first ones are a fair sample.

    Past `settings.working_set` shapes, only a shortlist and a sample are scored in full. The rest
    get a rough score, put on the same scale by matching quantiles.
    """
    rows = np.asarray(rows, np.intp)
    if len(rows) <= settings.working_set:
        return _score_in_full(examples, signs, descriptions[rows], None, settings)
    sampled = int(_SAMPLE_SHARE * settings.working_set)
    sample = descriptions[rows[:sampled]]
    with one_thread():
        first, _ = fit_matcher(examples, signs, sample, settings)
        rest = rough_scores(first, descriptions, sample[:64])[rows[sampled:]]
        best = np.argsort(-rest, kind="stable")[: settings.working_set - sampled]
        chosen = np.r_[:sampled, sampled + np.sort(best)]
        counts = np.where(chosen < sampled, (len(rows) - len(best)) / sampled, 1)
        working = descriptions[rows[chosen]]
        full = _score_in_full(examples, signs, working, counts, settings)
        assert full.matcher is not None
        rough = rough_scores(full.matcher, descriptions, working[:: max(1, len(working) // 64)])[
            rows
        ]
    values = np.interp(rough, np.sort(rough[chosen]), np.sort(full.values))
    values += np.minimum(rough - rough[chosen].min(), 0)  # no ties below the lowest of those
    values[chosen] = full.values
    return Scores(values, full.threshold, full.matcher)


def _score_in_full(
    examples: np.ndarray,
    signs: np.ndarray,
    pool: np.ndarray,
    counts: np.ndarray | None,
    settings: Settings,
) -> Scores:
    # A candidate that is also an example is one shape, not its own nearest neighbour.
    place = {example.tobytes(): i for i, example in enumerate(examples)}
    nodes = np.array([place.get(shape.tobytes(), -1) for shape in pool], np.intp)
    new = nodes < 0
    nodes[new] = len(examples) + np.arange(new.sum())
    matcher, view = fit_matcher(
        examples, signs, pool[new], settings, None if counts is None else counts[new]
    )
    weight = _DIFFUSION * (1 - matcher.crowding) * settings.diffusion
    values, threshold = view.scores.astype(float), matcher.threshold
    if weight > 0:
        neighbours = max(_NEIGHBOURS, round(matcher.likely / 2))  # to span a large class
        with one_thread():
            boost = diffusion_rows(view.gram, len(signs), neighbours)
        values += weight * (matcher.alpha @ boost)
        threshold += weight * accepting.boost_threshold(
            boost[:, : len(signs)], matcher.alpha, signs
        )
    return Scores(values[nodes] / (1 + weight), threshold / (1 + weight), matcher)

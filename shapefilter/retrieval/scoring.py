"""Score a whole pool against examples, with the default method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapefilter.retrieval import accepting
from shapefilter.retrieval.diffusion import diffusion_rows
from shapefilter.retrieval.matcher import Matcher, PoolView, fit_matcher
from shapefilter.retrieval.screening import rough_scores
from shapefilter.retrieval.settings import Settings
from shapefilter.threads import one_thread

_DIFFUSION = 1.25  # its weight beside the learned kernel's one
_NEIGHBOURS = 7
_FIRST_LOOK = 5.0  # the greatest weight of the scores on the built-in background
_CLOSE = (0.08, 0.2)  # it falls to zero over these gaps between a match and the median shape
_LARGE = (80, 180)  # and rises from zero over these pool sizes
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
        scores = _score_in_full(examples, signs, descriptions[rows], None, settings)
    else:
        scores = _score_in_part(examples, signs, descriptions, rows, settings)
    return replace(scores, threshold=accepting.settle(scores.values, scores.threshold))


def _score_in_part(
    examples: np.ndarray,
    signs: np.ndarray,
    descriptions: np.ndarray,
    rows: np.ndarray,
    settings: Settings,
) -> Scores:
    sampled = int(_SAMPLE_SHARE * settings.working_set)
    sample = descriptions[rows[:sampled]]
    with one_thread():
        first, _ = fit_matcher(examples, signs, sample, settings)
        rough = rough_scores(first, descriptions, sample[:64])[rows]
    best = np.argsort(-rough[sampled:], kind="stable")[: settings.working_set - sampled]
    chosen = np.r_[:sampled, sampled + np.sort(best)]
    counts = np.where(chosen < sampled, (len(rows) - len(best)) / sampled, 1)
    full = _score_in_full(examples, signs, descriptions[rows[chosen]], counts, settings)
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
    counts = None if counts is None else counts[new]
    matcher, view = fit_matcher(examples, signs, pool[new], settings, counts)
    values, threshold = _blend(view, matcher, counts, settings)
    return Scores(values[nodes], threshold, matcher)


def _blend(
    view: PoolView, matcher: Matcher, counts: np.ndarray | None, settings: Settings
) -> tuple[np.ndarray, float]:
    """The matcher's scores and cut, averaged with two terms that need the whole pool."""
    k, liked = len(matcher.signs), int((matcher.signs > 0).sum())
    size = len(view.scores) - k
    terms = [(1.0, view.scores, accepting.threshold(view.level, liked))]
    if settings.diffusion and view.crowding < 1:
        neighbours = max(_NEIGHBOURS, round(view.likely / 2))  # enough to span a large class
        with one_thread():
            boost = diffusion_rows(view.gram, k, neighbours)
        share = (view.likely + liked) / len(view.scores)
        cut = accepting.boost_threshold(boost[:, :k], matcher.alpha, matcher.signs, share)
        terms.append((_DIFFUSION * (1 - view.crowding), matcher.alpha @ boost, cut))
    if settings.conditioning and size > _LARGE[0]:
        # A large pool may be mostly matches though few reach the examples' level, if these happen
        # to be unusually alike. Scores on the built-in background hold up then.
        pool = view.first_scores[k:]
        gap = view.first_level - np.quantile(pool, 0.5, method="inverted_cdf", weights=counts)
        weight = np.interp(gap, _CLOSE, (_FIRST_LOOK, 0)) * np.interp(size, _LARGE, (0, 1))
        terms.append((weight, view.first_scores, accepting.first_threshold(view.first_level)))
    weights, scores, cuts = zip(*terms, strict=True)
    cut = float(np.average(cuts, 0, weights))
    return np.average(scores, 0, weights), accepting.above_noise(cut, size, view.likely)

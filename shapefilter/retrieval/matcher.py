"""A fitted query: slim MK-SVDD around the examples, on kernels conditioned on a pool."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from shapefilter.kernels.dictionary import GROUPS, SIZE
from shapefilter.oneclass.simplemkl import simple_mkl
from shapefilter.retrieval import accepting
from shapefilter.retrieval.background import built_in
from shapefilter.retrieval.conditioning import WIDTHS, Whitener, embed, per_kernel
from shapefilter.retrieval.prior import combined, contrast_prior, even_prior, group_grams
from shapefilter.retrieval.ranking import Explanation
from shapefilter.retrieval.settings import Settings
from shapefilter.threads import one_thread

COUNTER_MARGIN = 0.8
_BUILT_IN_SPREAD = 50  # the built-in background counts as so many shapes in the covariance
_BUILT_IN_CENTRE = 10  # and as at least so many in the centre
_CROWDED = (0.3, 0.6)  # over these shares of matches, the centre moves from the pool to it
_SIMILAR = 0.12  # shapes that score at most this far below a match
_MOST_SIMILAR = 22  # count as at most so many in the covariance
_BATCH = 128


@dataclass(frozen=True)
class Matcher:
    """Scores any shape, whatever else is being scored.

    A score is sum_i alpha_i k(x, x_i), the similarity to the centre of SVDD's ball. Every kernel
    has a unit diagonal, so it orders shapes as their distance from the centre does.
    """

    whitener: Whitener
    centre: np.ndarray  # (SIZE,) of the conditioning, as a description
    examples: np.ndarray  # (k, embedding) with the counter-examples
    signs: np.ndarray  # (k,) +1 or -1
    weights: np.ndarray  # (kernels,) learned by SimpleMKL
    alpha: np.ndarray  # (k,)
    threshold: float

    @cached_property
    def scales(self) -> np.ndarray:
        """(embedding,) each feature's kernel weight."""
        return _scales(self.weights)

    @cached_property
    def direction(self) -> np.ndarray:
        """(embedding,) a score is the product of a shape's embedding with this."""
        return self.scales * (self.alpha.astype(np.float32) @ self.examples)

    def embed(self, descriptions: np.ndarray) -> np.ndarray:
        """(n, embedding) features of the conditioned kernels."""
        return embed(self.whitener.transform(descriptions - self.centre))

    @cached_property
    def _precise(self) -> Whitener:
        return Whitener(tuple(factor.astype(np.float64) for factor in self.whitener.factors))

    def score(self, descriptions: np.ndarray) -> np.ndarray:
        """(n,) scores.

        A matrix product rounds a row by its place. In double precision that stays below the
        single precision of what follows, so a score does not depend on the other rows.
        """
        scores = np.empty(len(descriptions))
        with one_thread():
            for start in range(0, len(scores), _BATCH):
                rows = slice(start, start + _BATCH)
                whitened = self._precise.transform(descriptions[rows] - self.centre)
                scores[rows] = np.vecdot(embed(whitened), self.direction)
        return scores

    def explain(self, description: np.ndarray) -> Explanation:
        """The nearest example, and each kernel group's part in the score."""
        embedding = self.embed(description[None])[0]
        similarities = self.examples @ (embedding * self.scales)
        parts = dict.fromkeys(GROUPS, 0.0)
        for group, part in zip(GROUPS, per_kernel(embedding * self.direction), strict=True):
            parts[group] += float(part)
        return Explanation(
            int(np.where(self.signs > 0, similarities, -np.inf).argmax()),
            dict(sorted(parts.items(), key=lambda item: -item[1])),
        )


class PoolView(NamedTuple):
    """The examples and then the pool, as a matcher sees them."""

    scores: np.ndarray  # (k + n,)
    level: float  # the score to expect of a match
    gram: np.ndarray  # (k + n, k + n), with each kernel group at its learned weight
    first_scores: np.ndarray  # (k + n,) on the built-in background, with the even prior
    first_level: float
    likely: float  # how many of the pool are likely to match
    crowding: float  # from 0, when few of the pool match, to 1


def fit_matcher(
    examples: np.ndarray,
    signs: np.ndarray,
    pool: np.ndarray,
    settings: Settings,
    counts: np.ndarray | None = None,
) -> tuple[Matcher, PoolView]:
    """Fit on distinct `examples` (k, SIZE) and a `pool` (n, SIZE), which may be empty.

    Where the pool was picked from a larger one, `counts` (n,) is how many shapes a row stands for.
    """
    shapes, k, like = np.concatenate([examples, pool]), len(examples), signs > 0
    prior = even_prior(settings.groups)
    with one_thread():
        # Centring on a pool of matches would remove the very thing sought. So a first look, on the
        # built-in background alone, tells how many match and how far the centre may follow them.
        general, origin = _general()
        embeddings = embed(general.transform(shapes - origin))
        first_scores, first_level = _first_look(embeddings, like, prior)
        chances = accepting.match_chances(first_scores[k:], first_level)
        shares, crowding = _centre_shares(chances, counts, k)
        if settings.conditioning:
            whitener, centre = _conditioning(shapes, shares, first_scores[k:], first_level)
        else:
            whitener, centre = Whitener.identity(), np.zeros(SIZE, np.float32)
        embeddings = embed(whitener.transform(shapes - centre), out=embeddings)

        by_group = group_grams(embeddings)
        if settings.contrast:
            prior = contrast_prior(prior, by_group, trust=1 - crowding)
        own = embeddings[:k].copy()
        grams = np.stack([per_kernel(own * row) for row in own]).transpose(2, 0, 1)
        fit = simple_mkl(grams, signs, prior=prior, margin=COUNTER_MARGIN, **settings.solver)
        gram, pull = np.tensordot(fit.weights, grams, 1), 1 - float(shares.sum())
        level = accepting.match_level(gram, fit.alpha, signs, pull)
        matcher = Matcher(
            whitener=whitener,
            centre=centre,
            examples=own,
            signs=signs,
            weights=fit.weights,
            alpha=fit.alpha,
            threshold=accepting.frozen_threshold(level, pull, int(like.sum())),
        )
        view = PoolView(
            scores=embeddings @ matcher.direction,
            level=level,
            gram=combined(fit.weights, by_group),
            first_scores=first_scores,
            first_level=first_level,
            likely=float(chances.sum()),
            crowding=crowding,
        )
    return matcher, view


def _first_look(
    embeddings: np.ndarray, like: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each shape's mean similarity (k + n,) to the examples, and the one to expect of a match.

    `like` (k,) tells the examples from the counter-examples among the first rows.
    """
    k = len(like)
    similarities = (embeddings[:k][like] * _scales(prior)) @ embeddings.T
    scores = similarities.mean(0)
    return scores, accepting.first_level(similarities[:, :k][:, like], scores[k:])


def _conditioning(
    shapes: np.ndarray, shares: np.ndarray, pool_scores: np.ndarray, level: float
) -> tuple[Whitener, np.ndarray]:
    """The whitener and the centre, from each shape's share in it and the pool's first look.

    A large class may not fill the covariance, or its members' quirks would outweigh it.
    """
    similar = accepting.match_chances(pool_scores, level - _SIMILAR).sum()
    whitener = _whitener(shapes, _MOST_SIMILAR / max(similar, _MOST_SIMILAR))
    _, origin = _general()
    return whitener, origin + shares.astype(np.float32) @ (shapes - origin)


def _whitener(shapes: np.ndarray, weight: float) -> Whitener:
    """Fitted on the shapes, each at `weight`, and a little of the built-in background."""
    general = built_in()
    weights = np.repeat([weight, _BUILT_IN_SPREAD / len(general)], [len(shapes), len(general)])
    return Whitener.fit(np.concatenate([shapes, general]), weights)


@cache
def _general() -> tuple[Whitener, np.ndarray]:
    """The whitener and the centre of the built-in background."""
    return _whitener(built_in()[:0], 0), built_in().mean(0, np.float32)


def _scales(weights: np.ndarray) -> np.ndarray:
    return np.repeat(weights, WIDTHS).astype(np.float32)


def _centre_shares(
    chances: np.ndarray, counts: np.ndarray | None, examples: int
) -> tuple[np.ndarray, float]:
    """Each example's and pool shape's share in the centre, and the crowding.

    What the shares leave of one goes to the built-in background.
    """
    shares = np.ones(examples + len(chances))
    here = overall = float(chances.mean()) if len(chances) else 0.0
    if counts is not None:
        overall = float(np.average(chances, weights=counts))
        # A shortlist is richer in matches than its collection, and must not tilt the centre.
        odds = max(overall, _CROWDED[0]) / max(1 - overall, 1e-6) * (1 - here) / max(here, 1e-6)
        shares[examples:] -= chances * (1 - min(odds, 1))
    few = min(1, _BUILT_IN_CENTRE / len(shares))
    pull, crowding = np.maximum(few, np.interp([overall, here], _CROWDED, (0, 1)))
    return shares * ((1 - pull) / shares.sum()), float(crowding)

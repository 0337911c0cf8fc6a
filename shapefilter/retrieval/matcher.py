"""A fitted query: slim MK-SVDD around the examples, on kernels conditioned on a pool."""

from dataclasses import dataclass
from functools import cached_property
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
_CROWDED = (0.12, 0.42)  # over these shares of matches, the centre moves from the pool to it
_BATCH = 16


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
    crowding: float  # from 0, when few of the pool match, to 1
    likely: float  # how many of the pool are likely to match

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

    def score(self, descriptions: np.ndarray) -> np.ndarray:
        """(n,) scores. Batches have one size, so even rounding does not depend on the others."""
        scores = np.empty(len(descriptions))
        batch = np.zeros((_BATCH, SIZE), np.int8)
        with one_thread():
            for start in range(0, len(scores), _BATCH):
                rows = descriptions[start : start + _BATCH]
                batch[: len(rows)] = rows
                products = self.embed(batch)[: len(rows)] * self.direction
                scores[start : start + _BATCH] = products.sum(1)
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
    gram: np.ndarray  # (k + n, k + n), with each kernel group at its learned weight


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
        whitener, origin = _conditioning(shapes, settings)
        whitened = whitener.transform(shapes - origin)

        # Centring on a pool of matches would remove the very thing sought. So a first look, from
        # the built-in centre, tells how many match and how far the centre may follow the pool.
        embeddings = embed(whitened)
        first = (embeddings[:k][like] * _scales(prior)) @ embeddings.T
        chances = accepting.match_chances(first[:, :k][:, like], first[:, k:])
        shares, crowding = _centre_shares(chances, counts, k)
        shares = (shares * settings.conditioning).astype(np.float32)
        whitened -= shares @ whitened
        embeddings = embed(whitened, out=embeddings)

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
            centre=origin + shares @ (shapes - origin),
            examples=own,
            signs=signs,
            weights=fit.weights,
            alpha=fit.alpha,
            threshold=accepting.threshold(level, int(like.sum())),
            crowding=crowding,
            likely=float(chances.sum()),
        )
        view = PoolView(embeddings @ matcher.direction, combined(fit.weights, by_group))
    return matcher, view


def _conditioning(shapes: np.ndarray, settings: Settings) -> tuple[Whitener, np.ndarray]:
    """A whitener of the shapes and a little of the built-in background, and the latter's mean."""
    if not settings.conditioning:
        return Whitener.identity(), np.zeros(SIZE, np.float32)
    general = built_in()
    weights = np.r_[np.ones(len(shapes)), np.full(len(general), _BUILT_IN_SPREAD / len(general))]
    return Whitener.fit(np.concatenate([shapes, general]), weights), general.mean(0, np.float32)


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

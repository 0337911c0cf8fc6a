"""A query's similarity to the centre of its ball, and the level that a match can expect.

It has three terms: the learned kernel, conditioned on the pool; spreading over the pool's
neighbours; and the general kernel, which has the prior weights and is conditioned on the built-in
background alone. Centring on a pool of matches removes the very thing sought, so the last takes
over as more of the pool is near the examples.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shapefilter.collection.background import built_in
from shapefilter.collection.conditioning import Conditioning
from shapefilter.collection.rows import Rows
from shapefilter.features.dictionary import NO_KERNELS
from shapefilter.ranking.chances import Evidence, logistic
from shapefilter.ranking.result import Explanation
from shapefilter.ranking.svdd import Svdd, held_out

USUAL_LEVELS = np.array([0.25, 0.3, 0.45])  # of the three terms; they count as one more example
_USUAL_DISTANCE = 1.3  # of a match, at most, over that of the best candidates or of the examples
_NEAR_DISTANCE, _NEAR_STEP = 1.15, 10  # over a match's distance under the general kernel
_NEAR_SHORTFALL, _SHORTFALL_STEP = 0.2, 15  # below a match's similarity under the learned kernel
_CROWDED, _CROWDED_POWER = 15, 4  # the general term's weight if all are near, and how fast it falls
_FURTHER_SHARE = 0.6  # of the prior
_GENERAL_LEVEL = 0.6  # a usual one, for vectors that have no built-in background
_BEST = 10  # shapes, whose mean similarity corrects the usual level
_LEVEL_RANGE = (0.08, 0.95)


@dataclass(frozen=True, eq=False)
class Ball:
    """Slim MK-SVDD around a query. With unit diagonals, nearer its centre means more similar."""

    conditionings: tuple[Conditioning, ...]  # on the pool, and general; none without geometry
    examples: np.ndarray  # (k, embedding) under the learned kernel, with the counter-examples
    signs: np.ndarray
    weights: np.ndarray  # learned by SimpleMKL: geometry's kernels, and then the further one
    alpha: np.ndarray  # (k,)
    held_out: np.ndarray  # (3, k) by term
    towards: tuple[np.ndarray, ...]  # the centre, pulled back through each conditioning
    further: np.ndarray  # the centre's part in the further kernel; empty without one

    @classmethod
    def fit(
        cls,
        conditionings: tuple[Conditioning, ...],
        rows: Rows | np.ndarray,
        signs: np.ndarray,
        svdd: Svdd,
        spread: np.ndarray,
        further: np.ndarray | None = None,
    ) -> "Ball":
        """On descriptions (k, size). `spread` (k, k) is the spreading kernel among them.

        `further` (k, d) holds unit vectors of one more kernel: the vision model's, or the user's.
        """
        values = rows[:] if conditionings else np.empty(0)
        embeddings = [conditioning.embed(values)[0] for conditioning in conditionings]
        kernels = geometry = conditionings[0].dictionary if conditionings else NO_KERNELS
        examples, width = embeddings[0] if embeddings else np.empty((len(signs), 0), "f4"), 0
        if further is not None:
            examples, width = np.c_[examples, further], further.shape[1]
            kernels = geometry.beside("further", width, _FURTHER_SHARE)
        weights = svdd.weights(partial(_grams, examples, kernels.widths), signs, kernels.prior)
        scale, split = kernels.by_feature(weights), examples.shape[1] - width
        learned = general = _gram(examples, scale)
        gram = learned + spread
        alpha = svdd.centre((gram + gram.T) / (2 * gram.diagonal().mean()), signs)
        centre, towards = scale * (alpha.astype(np.float32) @ examples), []
        if conditionings:
            prior = geometry.by_feature(geometry.prior)
            general = _gram(embeddings[1], prior)
            centres = centre[:split], prior * (alpha.astype(np.float32) @ embeddings[1])
            towards = list(map(Conditioning.pull_back, conditionings, centres))
        held = np.array([held_out(term, alpha, signs) for term in (learned, spread, general)])
        return cls(
            conditionings,
            examples,
            signs,
            weights,
            alpha,
            held,
            (*towards,),
            centre[split:],
        )

    def terms(
        self,
        rows: Rows | np.ndarray,
        lengths: np.ndarray | None = None,
        further: np.ndarray | None = None,
    ) -> np.ndarray:
        """(3, n), with nothing from spreading. Known `lengths` (n, 2, kernels) spare whitening.

        Shapes with no `further` vectors (n, d) count as unrelated under that kernel.
        """
        terms = np.zeros((3, len(rows)))
        if further is not None:  # Without geometry, it stands in for the general kernel too.
            terms[0 if self.conditionings else [0, 2]] = np.vecdot(further, self.further)
        values = rows[:] if self.conditionings else np.empty(0)
        for at, conditioning in enumerate(self.conditionings):
            known = conditioning.embed(values)[1] if lengths is None else lengths[:, at]
            terms[2 * at] += conditioning.parts(values, known, self.towards[at]).sum(1)
        return terms

    def explain(self, row: np.ndarray) -> Explanation:
        """By geometry: the nearest example, and each kernel group's part in the learned term."""
        conditioning, kernels = self.conditionings[0], self.conditionings[0].dictionary
        (embedding,), lengths = conditioning.embed(row[None])
        weighted = embedding * kernels.by_feature(self.weights[: len(kernels.names)])
        similarities = self.examples[:, : len(embedding)] @ weighted
        parts = dict.fromkeys(kernels.groups, 0.0)
        by_kernel = conditioning.parts(row[None], lengths, self.towards[0])[0]
        for group, part in zip(kernels.groups, by_kernel.tolist(), strict=True):
            parts[group] += part
        return Explanation(
            int(np.where(self.signs > 0, similarities, -np.inf).argmax()),
            dict(sorted(parts.items(), key=lambda item: -item[1])),
        )


def weigh(
    ball: Ball,
    terms: np.ndarray,
    spreading: float,
    frozen: bool,
    lengths: np.ndarray | None = None,
    counts: np.ndarray | None = None,
) -> tuple[np.ndarray, Evidence]:
    """The weights (3,) that turn terms into ratios, and the evidence about the class's edge.

    `terms` (3, n) are those of the unjudged candidates, and `spreading` that term's diagonal.
    `lengths` are those of the built-in background, if they are known. A candidate may stand for
    several, by its `counts`.
    """
    counts = np.ones(terms.shape[1]) if counts is None else counts
    like, diagonals = ball.signs > 0, np.array([1, spreading, 1])
    count = int(like.sum())
    held = ball.held_out[:, like] if count > 1 else ball.held_out[:, :0]
    levels = _levels(held, terms, diagonals)
    near = _nearness(terms, levels, count) @ counts / max(counts.sum(), 1)
    mix = np.array([1, 1, _CROWDED * near**_CROWDED_POWER])
    mix /= mix @ diagonals
    level = mix @ levels
    if terms.size and not frozen:
        level += (np.sort(mix @ terms)[-_BEST:].mean() - level) / (2 * count)
    level = np.clip(level, *_LEVEL_RANGE)
    mix /= level
    return mix, Evidence(
        examples=count,
        level=level,
        general_level=levels[2] if ball.conditionings else _GENERAL_LEVEL,
        mixing=max(_median(terms[1], counts), 0) / spreading if spreading and terms.size else None,
        held_out=mix @ held,
        counter=mix @ ball.held_out[:, ~like],
        background=mix @ ball.terms(built_in(), lengths),
        ratios=mix @ terms,
        general=terms[2] - levels[2],
        frozen=frozen,
        counts=counts,
    )


def _levels(held: np.ndarray, terms: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    """(3,) what to expect of a match, from the examples' `held` out terms and the usual levels.

    In a narrow domain, all shapes are alike under the general kernel, so its usual level rises.
    """
    usual, count = USUAL_LEVELS * diagonals, max(held.shape[1], 1)
    for alike in (np.sort(terms[2])[-3:], held[2]):
        if len(alike):
            usual[2] = max(usual[2], 1 - _USUAL_DISTANCE * (1 - alike.mean()))
    levels = (held.sum(1) * (count - 1) / count + usual) / count
    levels[2] = np.clip(levels[2], *_LEVEL_RANGE)
    return levels


def _nearness(terms: np.ndarray, levels: np.ndarray, examples: int) -> np.ndarray:
    """(n,) from 0 to 1: whether each is about as near the examples as a match, by both kernels."""
    near = logistic(_NEAR_STEP * (_NEAR_DISTANCE - (1 - terms[2]) / (1 - levels[2])))
    if examples > 1:
        near *= logistic(_SHORTFALL_STEP * (terms[0] - levels[0] + _NEAR_SHORTFALL))
    return near


def _median(values: np.ndarray, counts: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=counts, method="inverted_cdf"))


def _gram(embeddings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = embeddings * np.sqrt(weights)
    return (scaled @ scaled.T).astype(float)


def _grams(embeddings: np.ndarray, widths: np.ndarray, some: np.ndarray) -> np.ndarray:
    """(kernels, m, m) among `some` of the embeddings."""
    parts = np.split(embeddings[some], widths.cumsum()[:-1], axis=1)
    grams = np.empty((len(parts), len(some), len(some)))
    for gram, part in zip(grams, parts, strict=True):
        gram[:] = part @ part.T
    return grams

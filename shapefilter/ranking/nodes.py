"""The shapes that a query scores in full."""

from functools import cached_property

import numpy as np

from shapefilter.collection.describing import Shapes
from shapefilter.collection.pool import Pool, joined
from shapefilter.collection.space import unit
from shapefilter.ranking.cues import Probe
from shapefilter.ranking.query import Query
from shapefilter.ranking.working import most_promising, shortlisted, worth_a_look


class Nodes:
    """The `working` set, and then the query's shapes from outside the pool.

    `judged` has the node of each example and counter-example, and `promising` the pool's shapes
    that came next in line.
    """

    probe: Probe | None = None
    views: np.ndarray | None = None
    further: np.ndarray | None = None  # unit vectors of the vision model's kernel, or the user's

    def __init__(self, pool: Pool, query: Query, size: int) -> None:
        places = pool.places_of(query.fingerprints)
        self.inside, outside = places[places >= 0], np.flatnonzero(places < 0)
        strangers = query.shapes.take(outside)
        own, further = pool.vectors_of(strangers)
        if query.cues.vision:
            views = self._look(pool, query, strangers, own, places)
        else:
            like = query.signs > 0
            examples = np.r_[pool.vectors[places[like & (places >= 0)]], own[like[outside]]]
            self.promising = most_promising(pool.vectors, examples.mean(0), size)
            self.working = shortlisted(self.promising, size)
        self.working = working = np.union1d(self.working, self.inside)
        self.judged = working.searchsorted(places)
        self.judged[outside] = len(working) + np.arange(len(outside))
        self.vectors_in_pool = pool.vectors[working]
        self.rows = pool.distinct.rows[working] if pool.space else np.empty((len(working), 0))
        self._pool, self._strangers, self._own = pool, strangers, own
        if query.cues.vision:
            self.views = np.r_[pool.sight.views(working), views]
            self.further = pool.sight.usual.whitening.of(self.views)
        elif pool.given and further is not None:
            self.further = np.r_[pool.given.vectors[working], further]
        self.key = working.tobytes(), strangers.fingerprints.tobytes(), query.cues.vision

    def __len__(self) -> int:
        return len(self.working) + len(self._strangers)

    @cached_property
    def vectors(self) -> np.ndarray:
        """(nodes, d) unit rows, whose products say which nodes are neighbours.

        A large pool's search vectors were fitted on a sample, which may hold few of the query's
        kin. So there the kernels are whitened again on the working set.
        """
        pool, vectors = self._pool, np.r_[self.vectors_in_pool, self._own]
        if pool.space and not pool.given and pool.space.is_from_a_sample:
            vectors = pool.space.among(np.r_[self.rows, self._strangers.rows[:]])
        return unit(vectors if self.views is None else joined(vectors, self.further))

    def _look(
        self, pool: Pool, query: Query, strangers: Shapes, own: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """Choose the shapes to look at. Returns the strangers' views; `own` are their vectors."""
        sight, like, outside = pool.sight, query.signs > 0, places < 0
        self.probe = Probe.of(query.cues, sight.eyes, sight.usual)
        views = np.empty((len(places), sight.usual.views.shape[1]), np.float32)
        views[~outside], views[outside] = sight.views(self.inside), sight.eyes.views(strangers)
        direction = sight.usual.whitening.towards(views[like].mean(0)) if like.any() else None

        def scores(some: np.ndarray) -> np.ndarray:
            parts = [self.probe.scores(some)[0]] if self.probe else []
            if direction is not None:
                parts.append(sight.usual.standardised(some, direction[None])[:, 0])
            return np.mean(parts, axis=0)

        first, known = np.union1d(np.arange(sight.sample), self.inside), scores(views[outside])
        self.working, self.promising = worth_a_look(
            pool.vectors, first, lambda at: scores(sight.views(at)), (own, known)
        )
        return views[outside]

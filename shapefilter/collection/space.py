"""What is fitted on a pool before any query: its conditioning, and a search vector for each shape.

The search vectors factor the pool's Gram matrix: the conditioned kernels at their prior weights,
cut to its main components. Then the directions in which near neighbours differ are shrunk, since
neighbours are mostly of one class. None of this is in the paper.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from shapefilter.collection import background, packed
from shapefilter.collection import conditioning as conditioning_module
from shapefilter.collection.background import built_in
from shapefilter.collection.conditioning import Conditioning, general_conditioning
from shapefilter.collection.describing import Shapes
from shapefilter.collection.packed import Packed, pack
from shapefilter.collection.prepared import Prepared
from shapefilter.features.dictionary import EXPLICIT, PATH_KERNELS, WHOLE_SHAPE_SIZES, Dictionary
from shapefilter.progress import progress_bar
from shapefilter.storage.cache import Cache, digest
from shapefilter.storage.files import file_hash
from shapefilter.threads import in_threads, one_thread

WIDTH = 256  # of a search vector, at most
SAMPLE = 2048  # shapes that the fit sees
_NEIGHBOURS = 5
_NEIGHBOUR_RIDGE = 1.5  # over the mean variance between neighbours
_WORTH_CACHING = 400  # shapes; a smaller fit takes little longer than reading it back
_BATCH = 128

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Space:
    """The arrays follow the pool's distinct shapes."""

    conditionings: tuple[Conditioning, Conditioning]  # on the pool, and on the built-in background
    lengths: np.ndarray  # (n, 2, whole-shape kernels) under each, as `Conditioning.embed` has them
    built_in_lengths: np.ndarray  # the same for the built-in background, with every kernel
    axes: np.ndarray  # (embedding, width)
    vectors: Packed

    @classmethod
    def fit(
        cls, shapes: Shapes, distinct: Shapes, dictionary: Dictionary, conditioned: bool
    ) -> "Space":
        """The index keeps the usual fit of a large collection. joblib caches other large ones."""
        inputs = {"shapes": distinct, "dictionary": dictionary, "conditioned": conditioned}
        with one_thread():
            if shapes.prepared and conditioned and dictionary == EXPLICIT:
                arrays = _brought_up_to_date(shapes.prepared, distinct)
                shapes.prepared.keep(shapes, _code(), arrays)
            elif len(distinct) < _WORTH_CACHING or shapes.work.cache_dir is False:
                arrays = _fit("", distinct, dictionary, conditioned)
            else:
                from shapefilter.storage.memory import remembered

                key = digest(_code(), shapes.features.id, dictionary, conditioned, distinct.digest)
                arrays = remembered(Cache(shapes.work.cache_dir), _fit, key, **inputs)
            both = _conditionings(arrays, dictionary, conditioned)
            general = np.stack([conditioning.embed(built_in())[1] for conditioning in both], 1)
        vectors = Packed(arrays["vectors"], shapes.work.workers)
        return cls(both, arrays["lengths"], general, arrays["axes"].astype("f4"), vectors)

    def lengths_of(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(n, 2, kernels) for some shapes. The path kernels' are many and quick, so not kept."""
        paths = np.stack([each.first_lengths(rows) for each in self.conditionings], 1)
        return np.concatenate([paths, self.lengths[places]], axis=2)

    @property
    def is_from_a_sample(self) -> bool:
        """Whether the pool was whitened on only some of its shapes."""
        return len(self.vectors) > SAMPLE and self.conditionings[0] is not self.conditionings[1]

    def among(self, rows: np.ndarray) -> np.ndarray:
        """Unit rows whose products are the kernel, at its prior weights, whitened on these alone.

        The centre stays the pool's, since most of these may be what is sought.
        """
        own, kernels = self.conditionings[0], self.conditionings[0].dictionary
        embeddings = replace(Conditioning.fit(kernels, rows), centre=own.centre).embed(rows)[0]
        embeddings *= np.sqrt(kernels.by_feature(kernels.prior))
        return embeddings

    def vectors_of(self, rows: np.ndarray) -> np.ndarray:
        """Of shapes from outside the pool, given their descriptions."""
        return unit(self.conditionings[0].embed(rows)[0] @ self.axes)


def unit(rows: np.ndarray) -> np.ndarray:
    """Each row at length one."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-12))


@cache
def _code() -> str:
    """A fit that other code made is not used."""
    modules = __file__, conditioning_module.__file__, packed.__file__, background.FILE
    return digest([file_hash(Path(name)) for name in modules])


def _conditionings(
    fit: Arrays, dictionary: Dictionary, conditioned: bool
) -> tuple[Conditioning, Conditioning]:
    factors = tuple(fit[f"factor {at}"] for at in range(len(dictionary.blocks)))
    own = Conditioning(dictionary, fit["centre"], factors)
    return own, general_conditioning(dictionary) if conditioned else own


def _brought_up_to_date(prepared: Prepared, shapes: Shapes) -> Arrays:
    """While the sample stays the same, so does the fit, and only new shapes need a vector."""
    known, fit = prepared.fit(_code()) or (None, {})
    if known is not None and prepared.current:
        return fit
    if known is None or not np.array_equal(known[:SAMPLE], shapes.fingerprints[:SAMPLE]):
        return _fit("", shapes, EXPLICIT, True)
    places = known.searchsorted(shapes.fingerprints).clip(max=len(known) - 1)
    new = np.flatnonzero(known[places] != shapes.fingerprints)
    for name, values in _placed(shapes.take(new), fit, EXPLICIT, True).items():
        fit[name] = fit[name][places]
        fit[name][new] = values
    return fit


def _fit(key: str, shapes: Shapes, dictionary: Dictionary, conditioned: bool) -> Arrays:
    sample, workers = shapes.rows[:SAMPLE], shapes.work.workers
    own = Conditioning.fit(dictionary, sample) if conditioned else Conditioning.none(dictionary)
    sample = np.r_[sample, built_in()]
    seen = np.empty((len(sample), dictionary.widths.sum()), np.float32)

    def see(part: slice) -> None:
        seen[part] = own.embed(sample[part])[0]

    in_threads(see, _batches(len(sample)), workers)
    axes = _axes(seen, dictionary.by_feature(dictionary.prior), workers).astype(np.float16)
    factors = {f"factor {at}": factor for at, factor in enumerate(own.factors)}
    fit = {"centre": own.centre, **factors, "axes": axes}
    return fit | _placed(shapes, fit, dictionary, conditioned)


def _placed(shapes: Shapes, fit: Arrays, dictionary: Dictionary, conditioned: bool) -> Arrays:
    """The shapes' lengths and vectors. All batches are equally large, so that they round alike."""
    own, general = _conditionings(fit, dictionary, conditioned)
    count, axes, work = len(shapes), fit["axes"].astype(np.float32), shapes.work
    lengths = np.empty((count, 2, len(WHOLE_SHAPE_SIZES)), np.float16)
    vectors = np.empty((count, axes.shape[1]), np.int8)

    def place(part: slice) -> None:
        rows = shapes.rows[part]
        size, rows = len(rows), np.resize(rows, (_BATCH, rows.shape[1]))
        embeddings, found = own.embed(rows)
        lengths[part] = np.stack([found, general.embed(rows)[1]], 1)[:size, :, len(PATH_KERNELS) :]
        vectors[part] = pack(unit(embeddings @ axes))[:size]
        advance(size)

    with progress_bar(
        "Conditioning", count, count > SAMPLE and work.progress, quiet=True
    ) as advance:
        in_threads(place, _batches(count), work.workers)
    return {"lengths": lengths, "vectors": vectors}


def _batches(count: int, size: int = _BATCH) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def _axes(embeddings: np.ndarray, weights: np.ndarray, workers: int | None) -> np.ndarray:
    """(embedding, width) the map to search vectors, up to their length."""
    count = len(embeddings)
    gram = np.zeros((count, count), np.float32)

    def fill(part: slice) -> None:
        gram[part, : part.stop] = (embeddings[part] * weights) @ embeddings[: part.stop].T

    in_threads(fill, _batches(count, 2 * _BATCH)[::-1], workers)
    values, components = eigh(gram, overwrite_a=True, check_finite=False, driver="evd")
    kept = np.flatnonzero(values > 1e-5 * values[-1])[-WIDTH:]
    spreads, components = np.sqrt(values[kept]), components[:, kept]
    dual = (components / spreads) @ _shrinking(unit(components * spreads))
    axes = (embeddings.T @ dual) * weights[:, None]
    return axes / np.abs(axes).max()


def _shrinking(vectors: np.ndarray) -> np.ndarray:
    """(width, width) whitening by the differences between each vector and its nearest."""
    similarities = vectors @ vectors.T
    np.fill_diagonal(similarities, -np.inf)
    nearest = np.argpartition(similarities, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
    steps = (vectors[:, None] - vectors[nearest]).reshape(-1, vectors.shape[1])
    variances, directions = np.linalg.eigh(steps.T @ steps)
    return directions / np.sqrt(variances + _NEIGHBOUR_RIDGE * variances.mean())

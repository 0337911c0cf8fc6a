"""Exact Gram matrices, cached in blocks. A block is one shape's entries with all its partners."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from shapefilter.kernels.dictionary import ALGORITHM, PATH_KERNELS
from shapefilter.kernels.exact import raw_entries
from shapefilter.kernels.paths import Bag
from shapefilter.progress import progress_bar
from shapefilter.storage.cache import Cache, digest

WHOLE_SQUARE = 400  # Up to this many shapes, every pair is cached, ready for any other split.


def gram_rows(
    keys: Sequence[str],
    bags: Sequence[Sequence[Bag]],
    rows: Sequence[int],
    cache: Cache,
    progress: bool | None = False,
    workers: int | None = None,
) -> np.ndarray:
    """(216, rows, shapes) kernels with a unit diagonal. `keys` name the shapes' contents."""
    whole = cache.enabled and len(keys) <= WHOLE_SQUARE
    owners = range(len(keys)) if whole else rows
    blocks = {key: _load(cache, key) for key in keys}
    sizes = {key: len(block) for key, block in blocks.items()}
    pairs = {
        (i, j) if keys[i] <= keys[j] else (j, i)  # one order, so one rounding
        for i, j in [(i, j) for i in owners for j in range(len(keys))]
        + [(i, i) for i in range(len(keys))]
        if keys[j] not in blocks[keys[i]] and keys[i] not in blocks[keys[j]]
    }
    owned = set(owners)
    with progress_bar("Comparing graphs", len(pairs), progress) as advance:
        for (i, j), entries in zip(pairs, _computed(list(pairs), bags, workers), strict=True):
            owner, partner = (i, j) if i in owned else (j, i)
            blocks[keys[owner]][keys[partner]] = entries
            advance(1)
    for key, block in blocks.items():
        if len(block) > sizes[key]:
            cache.put(_address(key), (list(block), np.array(list(block.values()))))

    norms = np.sqrt(np.array([blocks[key][key] for key in keys], np.float64))
    gram = np.empty((len(PATH_KERNELS), len(rows), len(keys)))
    for row, i in enumerate(rows):
        mine = blocks[keys[i]]
        raw = [mine[key] if key in mine else blocks[key][keys[i]] for key in keys]
        gram[:, row] = (np.array(raw) / (norms * norms[i])).T
    return gram


def _address(key: str) -> str:
    return digest("gram block", ALGORITHM, key)


def _load(cache: Cache, key: str) -> dict[str, np.ndarray]:
    return dict(zip(*(cache.get(_address(key)) or ((), ())), strict=True))


def _computed(
    pairs: list[tuple[int, int]], bags: Sequence[Sequence[Bag]], workers: int | None
) -> Iterator[np.ndarray]:
    """Each pair's raw entries. The compiled loop releases the GIL, so the `workers` are threads."""
    from joblib import Parallel, delayed

    def chunk(start: int) -> list[np.ndarray]:
        return [raw_entries(bags[i], bags[j]) for i, j in pairs[start : start + 256]]

    parallel = Parallel(workers or -1, backend="threading", return_as="generator")
    return chain.from_iterable(parallel(map(delayed(chunk), range(0, len(pairs), 256))))

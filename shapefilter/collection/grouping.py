"""Groups of similar shapes, which show what an unknown collection holds."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from shapefilter.collection.packed import SearchVectors
from shapefilter.collection.space import SAMPLE, unit
from shapefilter.threads import one_thread

MOST_GROUPS = 120
_APART = 0.7  # one less the mean cosine between two groups that stay apart
_SMOOTHED_OVER = 5  # each shape and its nearest
_AT_ONCE = 16_384


def similar_groups(vectors: SearchVectors) -> list[np.ndarray]:
    """The places in each group of (n, d) search vectors: largest first, and typical members first.

    Average linkage groups the first vectors, which are a fair sample, and every shape then joins
    the nearest group.
    """
    if len(vectors) < 2:
        return [np.arange(1)] * len(vectors)
    with one_thread():
        centres = _centres(unit(vectors[:SAMPLE]))
        labels, typicality = np.empty(len(vectors), int), np.empty(len(vectors))
        for start in range(0, len(vectors), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            cosines = vectors[part] @ centres.T
            labels[part], typicality[part] = cosines.argmax(1), cosines.max(1)
    groups = np.split(np.lexsort((-typicality, labels)), np.bincount(labels).cumsum()[:-1])
    return sorted(filter(len, groups), key=len, reverse=True)


def _centres(sample: np.ndarray) -> np.ndarray:
    count = min(_SMOOTHED_OVER, 1 + len(sample) // 16)
    smooth = unit(sample[np.argpartition(sample @ sample.T, -count, axis=1)[:, -count:]].mean(1))
    tree = linkage(squareform((1 - smooth @ smooth.T).clip(0), checks=False), "average")
    labels = fcluster(tree, _APART, "distance")
    if labels.max() > MOST_GROUPS:
        labels = fcluster(tree, MOST_GROUPS, "maxclust")
    return unit(np.array([sample[labels == label].mean(0) for label in np.unique(labels)]))

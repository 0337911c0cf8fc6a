"""The bag-of-paths kernels as explicit features, so that cost is linear in the number of shapes.

With a = 1 / sigma_d^2, the kernel between two paths is exp(-a (1 - p)) = sum_j Poisson(j; a) p^j,
and p^j is a Gaussian kernel on the paths' labels laid end to end. So random Fourier features
(Rahimi and Recht 2007) whose frequencies are scaled by sqrt(j) have that kernel as their mean
product. The term j = 0 is the constant exp(-a), which conditioning would remove, and is left out.
"""

from collections.abc import Sequence
from functools import cache
from math import factorial

import numpy as np

from shapefilter.features.dictionary import BANDWIDTHS, FREQUENCIES, LONGEST
from shapefilter.features.paths import Bag
from shapefilter.reeb.graphs import LABELS


def path_features(bags: Sequence[Bag], frequencies: int = FREQUENCIES) -> np.ndarray:
    """(bags, bandwidths, lengths, 2, frequencies) weighted means of cosines and sines."""
    features = np.empty((len(bags), len(BANDWIDTHS), LONGEST, 2, frequencies), np.float32)
    for size in range(1, LONGEST + 1):
        runs = [slice(bag.starts[size - 1], bag.starts[size]) for bag in bags]
        pairs = list(zip(bags, runs, strict=True))
        labels = np.concatenate([bag.labels[bag.paths[run, :size]] for bag, run in pairs])
        steps = np.concatenate([bag.steps[run, : size - 1] for bag, run in pairs])
        owner = np.repeat(np.arange(len(bags)), [run.stop - run.start for run in runs])
        weights = np.zeros((len(bags), len(owner)), np.float32)
        weights[owner, np.arange(len(owner))] = np.concatenate([b.weights[r] for b, r in pairs])

        on_labels, on_steps = _frequencies(size, frequencies)
        labels = np.stack([labels, labels[:, ::-1]]).reshape(2, len(owner), size * LABELS)
        phases = labels @ on_labels + np.stack([steps, steps[:, ::-1]]) @ on_steps
        for part, wave in enumerate((np.cos, np.sin)):
            means = (weights @ wave(phases)).mean(0)
            features[:, :, size - 1, part] = means.reshape(len(bags), len(BANDWIDTHS), frequencies)
    return features


@cache
def _frequencies(size: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.RandomState(size)  # NumPy promises never to change this stream
    powers = np.arange(1, 16)
    on_labels, on_steps = [], []
    for vertex, edge, path in BANDWIDTHS:
        odds = np.cumsum([path ** -int(j) / factorial(j) for j in powers])
        power = powers[np.searchsorted(odds / odds[-1], (np.arange(count) + 0.5) / count)]
        on_labels.append(random.normal(size=(size * LABELS, count)) * np.sqrt(power / vertex))
        on_steps.append(random.normal(size=(size - 1, count)) * np.sqrt(power / edge))
    return np.hstack(on_labels).astype(np.float32), np.hstack(on_steps).astype(np.float32)

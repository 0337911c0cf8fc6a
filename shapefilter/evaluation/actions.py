"""Cross-validate a classifier of skeleton sequences, choosing settings inside the training folds.

A candidate is scored for fold k by holding out k and each other fold j in turn, and testing on j.
The model without k and j also serves fold j, so five folds need ten such fits, not twenty.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import ParameterGrid, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.progress import Progress, progress_bar
from shapefilter.skeleton.normalise import mirrored
from shapefilter.skeleton.sets import SequenceSet

MAX_CANDIDATES = 1000
_SELECTION_ROWS = 3000

Candidate = Mapping[str, Any]
"""Settings to try: "mirror", and keys such as "describe.chunks" for the pipeline's stages."""
FitMany = Callable[[Sequence[Any], Iterable[tuple[np.ndarray, np.ndarray]]], None]


@dataclass(frozen=True)
class Outcome:
    """What each model said of the rows that it was not trained on."""

    labels: np.ndarray
    folds: np.ndarray
    predictions: np.ndarray
    """(seeds, rows)"""
    chosen: Sequence[Candidate] = ()
    """The candidate used for each fold."""
    best: Candidate = field(default_factory=dict)
    """The candidate to train on everything."""

    @property
    def classes(self) -> np.ndarray:
        return np.unique(self.labels)

    @property
    def fold_accuracies(self) -> np.ndarray:
        """(seeds, folds)"""
        right = self.predictions == self.labels
        return np.stack([right[:, self.folds == k].mean(1) for k in np.unique(self.folds)], 1)

    @property
    def confusion(self) -> np.ndarray:
        """(true class, predicted class) counts, summed over the seeds."""
        truth = np.tile(self.labels, len(self.predictions))
        return confusion_matrix(truth, self.predictions.ravel(), labels=self.classes)

    @property
    def class_accuracies(self) -> np.ndarray:
        counts = self.confusion
        return counts.diagonal() / counts.sum(1)


def make_folds(labels: np.ndarray, subjects: np.ndarray | None, count: int) -> np.ndarray:
    """Each row's fold, with classes spread evenly and each subject kept in one fold."""
    classes, sizes = np.unique(labels, return_counts=True)
    if count < 3:
        raise ShapefilterError(f"folds must be at least 3, not {count}")
    if len(classes) < 2:
        raise ShapefilterError(f"Training needs two classes, but all are {str(classes[0])!r}.")
    if sizes.min() < 3:
        raise ShapefilterError(
            f"The class {str(classes[sizes.argmin()])!r} has {sizes.min()} example(s), and "
            "cross-validation needs 3. Add some, remove it, or check its spelling."
        )
    count = min(count, sizes.min(), len(labels if subjects is None else set(subjects)))
    if count < 3:
        raise ShapefilterError(
            "Cross-validation by subject needs 3 subjects. To split by sequence instead, put the "
            "files directly in their class's folder."
        )
    splitter = StratifiedKFold if subjects is None else StratifiedGroupKFold
    folds = np.empty(len(labels), int)
    splits = splitter(count, shuffle=True, random_state=0).split(labels, labels, subjects)
    for fold, (_, rows) in enumerate(splits):
        folds[rows] = fold
    return np.unique(folds, return_inverse=True)[1]


def candidates(grid: Mapping[str, Sequence[Any]], pipeline: Pipeline) -> list[Candidate]:
    """Every combination of the values in `grid`. In a near tie the earlier values win."""
    valid = ["mirror", *(key.replace("__", ".") for key in pipeline.get_params() if "__" in key)]
    for key, values in grid.items():
        if key not in valid:
            raise unknown_choice("setting to select", key, valid)
        if not isinstance(values, list | tuple) or not values:
            raise ShapefilterError(f"select.{key} must be a list of values, not {values!r}")
    if len(ParameterGrid(dict(grid))) > MAX_CANDIDATES:
        raise ShapefilterError(f"select makes more than {MAX_CANDIDATES} combinations")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def first_as_good(right: np.ndarray) -> int:
    """The first candidate within a standard error of the best, from (candidates, rows) hits.

    A few hundred rows tell near candidates apart no better than chance, so their order decides.
    """
    behind = right[right.sum(1).argmax()].astype(int) - right
    return int(np.argmax(behind.sum(1) <= np.linalg.norm(behind, axis=1)))


@dataclass(frozen=True)
class Trial:
    """One model to train: its settings, the folds held out, and its seed."""

    candidate: Candidate
    held_out: tuple[int, ...]
    seed: int | None = None


@dataclass(frozen=True)
class Experiment:
    """A set, its folds, and a pipeline of `Normalise`, `Describe` and a classifier."""

    data: SequenceSet
    folds: np.ndarray
    pipeline: Pipeline
    fit_many: FitMany
    """Fits each classifier on its own (X, y), as `shapefilter.tvsvm.fit_together` does."""
    progress: Progress = False

    def cross_validate(self, options: Sequence[Candidate], seeds: Sequence[int] = (0,)) -> Outcome:
        """Nested cross-validation. Candidates are compared under the first seed."""
        folds, labels = range(self.folds.max() + 1), self.data.labels
        right = self._sampled()._inner_scores(options, seeds[0])
        chosen = [options[first_as_good(right[:, fold])] for fold in folds]

        finals = list(itertools.product(range(len(seeds)), folds))
        trained = self.run([Trial(chosen[fold], (fold,), seeds[seed]) for seed, fold in finals])
        predictions = np.empty((len(seeds), len(labels)), labels.dtype)
        for (seed, fold), (_, said) in zip(finals, trained, strict=True):
            predictions[seed, self.folds == fold] = said
        return Outcome(
            labels, self.folds, predictions, chosen, options[first_as_good(right.sum(1))]
        )

    def _sampled(self) -> "Experiment":
        """A large set chooses its settings on a random part of each fold."""
        if len(self.folds) <= _SELECTION_ROWS:
            return self
        random = np.random.default_rng(0)
        members = [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]
        rows = np.hstack(
            [random.permutation(m)[: _SELECTION_ROWS // len(members)] for m in members]
        )
        data = SequenceSet(
            [self.data.names[row] for row in rows],
            [self.data.sequences[row] for row in rows],
            self.data.labels[rows],
        )
        return replace(self, data=data, folds=self.folds[rows])

    def _inner_scores(self, options: Sequence[Candidate], seed: int) -> np.ndarray:
        """Whether a row was labelled rightly, by (candidate, outer fold, row of another fold)."""
        count = self.folds.max() + 1
        right = np.zeros((len(options), count, len(self.folds)), bool)
        if len(options) == 1:
            return right
        cases = list(
            itertools.product(range(len(options)), itertools.combinations(range(count), 2))
        )
        trained = self.run([Trial(options[index], pair, seed) for index, pair in cases])
        for (index, pair), (_, said) in zip(cases, trained, strict=True):
            rows = np.isin(self.folds, pair)
            hits, fold = said == self.data.labels[rows], self.folds[rows]
            for outer, inner in (pair, pair[::-1]):
                right[index, outer, self.folds == inner] = hits[fold == inner]
        return right

    def run(self, trials: Sequence[Trial]) -> list[tuple[Pipeline, np.ndarray]]:
        """Each trial's fitted pipeline, and its predictions for the rows held out.

        Sequences are measured once for each description, features are shared between the trials
        that differ only in their classifier, and all the classifiers are fitted in one call.
        """
        stages = [self._configured(trial) for trial in trials]
        alike = defaultdict(list)
        for index, (normalise, describe, _) in enumerate(stages):
            alike[repr((normalise.get_params(), describe.get_params()))].append(index)
        splits: dict[int, _Split] = {}
        for members in alike.values():
            normalise, describe, _ = stages[members[0]]
            found = self._splits(normalise, describe, [trials[index] for index in members])
            splits.update(zip(members, found, strict=True))

        ordered = [splits[index] for index in range(len(trials))]
        classifiers = [classifier for *_, classifier in stages]
        self.fit_many(classifiers, [(split.train, split.labels) for split in ordered])
        names = list(self.pipeline.named_steps)
        return [
            (
                Pipeline(list(zip(names, [*split.stages, classifier], strict=True))),
                classifier.predict(split.test) if len(split.test) else self.data.labels[:0],
            )
            for split, classifier in zip(ordered, classifiers, strict=True)
        ]

    def _configured(self, trial: Trial) -> list[Any]:
        changes = {k.replace(".", "__"): v for k, v in trial.candidate.items() if k != "mirror"}
        normalise, describe, classifier = clone(self.pipeline).set_params(**changes)
        if trial.seed is not None:
            classifier.set_params(random_state=trial.seed)
        return [normalise, describe, classifier]

    def _splits(self, normalise: Any, describe: Any, trials: Sequence[Trial]) -> list["_Split"]:
        """Mirrored copies follow the originals, and join only their original's training sets."""
        sequences, count = self.data.sequences, len(self.data.labels)
        normalise.fit(sequences)
        keys = [(bool(trial.candidate.get("mirror")), trial.held_out) for trial in trials]
        keys_once, copies = dict.fromkeys(keys), 1 + any(mirror for mirror, _ in keys)

        def normalised(advance: Callable[[int], None]) -> Iterator[np.ndarray]:
            for copy in range(copies):
                for points, name in zip(sequences, self.data.names, strict=True):
                    yield normalise.apply(
                        mirrored(points, normalise.pairs_) if copy else points, name
                    )
                    advance(1)

        with progress_bar("Measuring sequences", copies * count, self.progress) as advance:
            measured = describe.measure(normalised(advance))
        splits = {}
        with progress_bar("Describing folds", len(keys_once), self.progress) as advance:
            for mirror, held_out in keys_once:
                tested = np.isin(self.folds, held_out)
                rows = np.flatnonzero(np.tile(~tested, 1 + mirror))
                fitted = clone(describe).fit_measured(measured, rows)
                both = np.append(rows, np.flatnonzero(tested))
                train, test = np.split(fitted.transform_measured(measured, both), [len(rows)])
                labels = self.data.labels[rows % count]
                splits[mirror, held_out] = _Split((normalise, fitted), train, labels, test)
                advance(1)
        return [splits[key] for key in keys]


@dataclass(frozen=True)
class _Split:
    stages: tuple[BaseEstimator, BaseEstimator]
    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray

"""What the TV-SVM jobs share: their data, their seeds, and the report of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.pipeline import Pipeline

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.actions import Experiment, Outcome, make_folds
from shapefilter.pipeline.results import Output
from shapefilter.report.action_plots import confusion_figure
from shapefilter.skeleton.describe import Describe
from shapefilter.skeleton.normalise import Normalise
from shapefilter.skeleton.sets import SequenceSet, read_set
from shapefilter.synthetic.skeletons import JOINT_PAIRS, make_sequences
from shapefilter.text import Table
from shapefilter.tvsvm import TVSVM, fit_together

SKELETON_STAGES = {"normalise": Normalise, "describe": Describe, "tvsvm": TVSVM}
MAX_SEEDS = 100


@dataclass(frozen=True)
class SkeletonData:
    folder: Path | None = None
    """Labelled sequences. Without a folder, generated ones are used."""
    people: int = 1
    """How many people share a row of a CSV file."""


@dataclass(frozen=True)
class Evaluate:
    folds: int = 5
    seeds: int = 1

    def seed_list(self, model: TVSVM) -> list[int]:
        """Consecutive seeds, from the model's own."""
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise ShapefilterError(f"evaluate.seeds must be 1 to {MAX_SEEDS}, not {self.seeds}")
        first = model.random_state if isinstance(model.random_state, int) else 0
        return list(range(first, first + self.seeds))


def skeleton_experiment(data: SkeletonData, folds: int, pipeline: Pipeline) -> Experiment:
    """Read or generate the sequences, and split them. Published folds come before `folds`."""
    if data.folder is None:
        sequences, labels, subjects = make_sequences()
        names = [f"generated/{label}/{who}" for label, who in zip(labels, subjects, strict=True)]
        found = SequenceSet(names, sequences, labels, subjects, pairs=JOINT_PAIRS)
    else:
        found = read_set(data.folder, people=data.people, progress=True)
    normalise = pipeline["normalise"]
    if not normalise.pairs:
        normalise.set_params(pairs=found.pairs or normalise.fit(found.sequences).pairs_)
    split = make_folds(found.labels, found.subjects, folds) if found.folds is None else found.folds
    return Experiment(found, split, pipeline, partial(fit_together, progress=True), progress=True)


def report(outcome: Outcome, names: Sequence[object], output: Output) -> list[Table]:
    """Write the confusion matrix and every held-out prediction; return the accuracy tables."""
    accuracies, sizes = 100 * outcome.fold_accuracies.mean(0), np.bincount(outcome.folds).tolist()
    columns = ["Fold", "Tested", "Accuracy (%)"]
    rows: list[list[object]] = [[k + 1, size, accuracies[k]] for k, size in enumerate(sizes)]
    rows.append(["Mean", None, accuracies.mean()])
    if any(outcome.chosen):
        columns.append("Settings")
        for row, chosen in zip(rows, [*outcome.chosen, {}], strict=True):
            row.append(", ".join(f"{key}={value}" for key, value in chosen.items()))
    folds = Table("Accuracy by fold", columns, rows, digits=1)

    shares = 100 * outcome.class_accuracies
    rows = [*map(list, zip(outcome.classes.tolist(), shares, strict=True))]
    rows.append(["Mean per class", shares.mean()])
    classes = Table("Accuracy by class", ["Class", "Accuracy (%)"], rows, digits=1)

    seeds = [f"predicted {run + 1}" for run in range(len(outcome.predictions))]
    held_out = zip(names, outcome.folds + 1, outcome.labels, *outcome.predictions, strict=True)
    output.table("folds.csv", folds)
    output.table("classes.csv", classes)
    output.table("held-out.csv", Table("", ["name", "fold", "label", *seeds], list(held_out)))
    output.figure("confusion.png", confusion_figure(outcome.confusion, outcome.classes.tolist()))
    return [folds, classes]


def label_table(names: Sequence[object], scores: np.ndarray, classes: np.ndarray) -> Table:
    """Each item's class, and its margin: how far that class's score is above the runner-up's."""
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    margins = np.diff(np.sort(scores)[:, -2:])[:, 0]
    rows = zip(map(str, names), classes[scores.argmax(1)].tolist(), margins, strict=True)
    return Table("Labels", ["name", "label", "margin"], list(rows), digits=2)


def show_labels(table: Table, output: Output, shown: int = 20) -> list[str | Table]:
    """Write all the labels, and return the first few to print."""
    output.table("labels.csv", table)
    head = Table(table.title, table.columns, table.rows[:shown], table.digits)
    more = len(table.rows) - shown
    return [head, f"{more} more are in {output.files[-1]}."] if more > 0 else [head]

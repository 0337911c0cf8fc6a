"""Train a TV-SVM on a CSV table of vectors, evaluate it, save it, and label another table."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.pipeline import Pipeline

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.actions import Outcome, make_folds
from shapefilter.pipeline.jobs import _classification as shared
from shapefilter.pipeline.results import Output, Result
from shapefilter.skeleton import tables
from shapefilter.text import Table
from shapefilter.tvsvm import TVSVM, fit_together

STAGES = {"tvsvm": TVSVM}


@dataclass(frozen=True)
class Data:
    table: Path | None = None
    """Labelled rows. Without a table, generated ones are used."""
    label: int | str = "auto"
    ignore: list[int | str] = field(default_factory=list)
    header: bool | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Label:
    table: Path | None = None
    model: Path | None = None


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/vectors")


@dataclass(frozen=True)
class Settings:
    data: Data
    evaluate: shared.Evaluate
    label: Label
    output: Destination


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """With `label.model`, only label; otherwise train first."""
    model, new = pipeline["tvsvm"], settings.label.table
    if settings.label.model is not None:
        if new is None:
            raise ShapefilterError("label.model needs label.table: the rows to label.")
        model, known = TVSVM.load(settings.label.model, device=model.device), None
    elif new is not None and settings.data.table is None:
        raise ShapefilterError("label.table needs data.table to train on, or a label.model.")
    else:
        known = _labelled(settings.data)
        model.columns_ = list(known.columns)
    width = model.n_features_in_ if known is None else known.features.shape[1]
    columns = getattr(model, "columns_", None) or getattr(model, "feature_names_in_", ())
    unknown = new and _unlabelled(new, settings.data, list(columns), width)
    output = Output(settings.output.folder)

    blocks: list[str | Table] = []
    values: dict[str, object] = {"model": model}
    if known is not None:
        values["outcome"] = outcome = _train(model, known, settings.evaluate)
        with output.file("model.npz") as path:
            model.save(path)
        source = settings.data.table or "the generator"
        blocks.append(f"{len(known.labels)} rows of {width} features, from {source}.")
        if known.identifiers:
            blocks.append(f"Left out as identifiers: {', '.join(map(repr, known.identifiers))}.")
        blocks += shared.report(outcome, [f"line {line}" for line in known.lines], output)
    if unknown:
        names, scores = (
            [f"line {n}" for n in unknown.lines],
            model.decision_function(unknown.features),
        )
        blocks += shared.show_labels(shared.label_table(names, scores, model.classes_), output)
    return Result(blocks, output.files, values)


def _labelled(data: Data) -> tables.Table:
    if data.table is None:
        x, y = make_classification(400, 8, n_informative=5, n_classes=3, random_state=0)
        return tables.Table(x, y.astype(str), (), np.arange(len(y)) + 1)
    return tables.read_table(
        data.table, label=data.label, ignore=data.ignore, header=data.header, decimal=data.decimal
    )


def _unlabelled(path: Path, data: Data, columns: list[str], width: int) -> tables.Table:
    """Columns are matched by name where both tables have a header."""
    table = tables.read_table(
        path, label=None, columns=columns, header=data.header, decimal=data.decimal
    )
    if table.features.shape[1] != width:
        raise ShapefilterError(
            f"{path}: {table.features.shape[1]} columns, where the model has {width} features"
        )
    return table


def _train(model: TVSVM, table: tables.Table, evaluate: shared.Evaluate) -> Outcome:
    """Fit `model` on every row, and a copy of it for each fold and seed."""
    x, y = table.features, table.labels
    folds, seeds = make_folds(y, None, evaluate.folds), evaluate.seed_list(model)
    splits = [(x[folds != fold], y[folds != fold]) for fold in range(folds.max() + 1)]
    copies = [clone(model).set_params(random_state=seed) for seed in seeds for _ in splits]
    fit_together([model, *copies], [(x, y), *splits * len(seeds)], progress=True)
    predictions = np.empty((len(seeds), len(y)), y.dtype)
    for index, copy in enumerate(copies):
        seed, fold = divmod(index, len(splits))
        predictions[seed, folds == fold] = copy.predict(x[folds == fold])
    return Outcome(y, folds, predictions)

"""Train a TV-SVM on skeleton sequences, evaluate it, save it, and label new sequences."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn.pipeline import Pipeline

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.actions import Experiment, Trial, candidates
from shapefilter.pipeline.jobs import _classification as shared
from shapefilter.pipeline.results import Output, Result
from shapefilter.skeleton.sets import find_sequences, read_sequences
from shapefilter.synthetic.skeletons import make_sequences
from shapefilter.text import Table
from shapefilter.tvsvm import load_action_model, save_action_model

STAGES = shared.SKELETON_STAGES
ORDER = REQUIRED = tuple(STAGES)


@dataclass(frozen=True)
class Label:
    inputs: list[Path] = field(default_factory=list)
    """Files or folders of sequences to label."""
    model: Path | None = None
    """A saved model to label them with. Nothing is trained then."""


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/skeleton")


@dataclass(frozen=True)
class Settings:
    data: shared.SkeletonData
    evaluate: shared.Evaluate
    label: Label
    output: Destination
    mirror: bool | Literal["auto"] = "auto"
    select: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Further values to choose between inside the training folds, by stage and key."""


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """With `label.model`, only label; otherwise evaluate, train on everything, save and label."""
    if settings.label.model is not None:
        return _label_only(settings, settings.label.model, pipeline)
    if settings.label.inputs and settings.data.folder is None:
        raise ShapefilterError(
            "label.inputs needs data.folder to train on, or a saved model as label.model."
        )
    seeds = settings.evaluate.seed_list(pipeline["tvsvm"])
    experiment = shared.skeleton_experiment(settings.data, settings.evaluate.folds, pipeline)
    data = experiment.data
    options = candidates(search_grid(settings, experiment), pipeline)
    new = _new_sequences(settings, data.sequences[0].shape[2])
    output = Output(settings.output.folder)

    outcome = experiment.cross_validate(options, seeds)
    ((model, _),) = experiment.run([Trial(outcome.best, ())])
    with output.file("model.npz") as path:
        save_action_model(model, path)
    source = settings.data.folder or "the generator"
    blocks: list[str | Table] = [
        f"{len(data.labels)} sequences of {len(outcome.classes)} classes, from {source}.",
        f"Left and right joints: {[*map(list, model['normalise'].pairs_)] or 'none found'}.",
        *shared.report(outcome, data.names, output),
    ]
    if settings.data.folder is None:
        unseen, truth, _ = make_sequences(subjects=1, seed=1)
        new = {f"a new generated {name}": s for name, s in zip(truth, unseen, strict=True)}
    if new:
        blocks += _label(model, new, output)
    return Result(blocks, output.files, {"outcome": outcome, "model": model})


def search_grid(settings: Settings, experiment: Experiment) -> dict[str, list[Any]]:
    """The values to choose between.

    Mirroring covers left-handed people whom the training set lacks, so it stays on unless the
    training folds show harm, as where classes differ by side. Turning stays off unless they show a
    gain, since it adds the tracker's noise to a view that may be steady already.
    """
    normalise = experiment.pipeline["normalise"]
    if settings.mirror is True and not normalise.pairs:
        raise ShapefilterError(
            "mirror needs left and right joints, and none were found. Set normalise.pairs."
        )
    grid: dict[str, list[Any]] = {}
    if normalise.pairs:
        grid["mirror"] = [True, False] if settings.mirror == "auto" else [settings.mirror]
    several = any(sequence.shape[1] > 1 for sequence in experiment.data.sequences)
    if normalise.turn == "auto" and (several or normalise.pairs):
        grid["normalise.turn"] = [False, True]
    for stage, keys in settings.select.items():
        grid |= {f"{stage}.{key}": values for key, values in keys.items()}
    return grid


def _label_only(settings: Settings, path: Path, pipeline: Pipeline) -> Result:
    if not settings.label.inputs:
        raise ShapefilterError("label.model needs label.inputs: the files or folders to label.")
    model = load_action_model(path, device=pipeline["tvsvm"].device)
    new = _new_sequences(settings, model["normalise"].joints_)
    output = Output(settings.output.folder)
    return Result(_label(model, new, output), output.files, {"model": model})


def _new_sequences(settings: Settings, joints: int) -> dict[str, np.ndarray]:
    files = find_sequences(settings.label.inputs)
    found = read_sequences(files, people=settings.data.people, progress=True)
    for path, sequence in found.items():
        if sequence.shape[2] != joints:
            raise ShapefilterError(
                f"{path}: {sequence.shape[2]} joints a person, where the model has {joints}. "
                "If a CSV row holds several people, set data.people."
            )
    return {str(path): sequence for path, sequence in found.items()}


def _label(model: Pipeline, sequences: dict[str, np.ndarray], output: Output) -> list[str | Table]:
    scores = model.decision_function(list(sequences.values()))
    return shared.show_labels(shared.label_table(list(sequences), scores, model.classes_), output)

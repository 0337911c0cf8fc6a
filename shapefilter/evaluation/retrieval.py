"""Evaluate ranking on a labelled set of meshes."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from shapefilter.collection.describing import Describer
from shapefilter.collection.sources import name_of
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.labels import LabelledSet, read_set, some_of
from shapefilter.evaluation.measures import estimates, weighted_estimates
from shapefilter.evaluation.mistakes import confusions, typical_query
from shapefilter.evaluation.protocol import PAPER_GRID, Protocol
from shapefilter.evaluation.queries import ShapeClass, distinct_shapes, draw_queries, shape_classes
from shapefilter.evaluation.results import Choice, Evaluation, GridPoint, Summary
from shapefilter.evaluation.standard import comparison_notes, every_query, mean_curve
from shapefilter.evaluation.trials import Trial, run_trials
from shapefilter.ranking.stages import Stages
from shapefilter.storage.cache import CacheDir
from shapefilter.text import counted

_PAPER_NOTES = (
    "With up to five examples the paper's grids change nothing: every C in them is at most "
    "1/examples, so the centre is the examples' mean and lambda cannot act.",
    "The kernels have a unit diagonal, so SVDD and the one-class SVM solve the same problem. They "
    "differ only in where the descent stops.",
)


def evaluate(
    folder: str | os.PathLike,
    classes: str | os.PathLike | Sequence[str | os.PathLike] | None = None,
    *,
    protocol: str = "default",
    examples: int | Iterable[int] | None = None,
    draws: int | None = None,
    seed: int = 0,
    distractors: bool = True,
    method: str = "default",
    vectors: str | os.PathLike | None = None,
    with_geometry: bool = False,
    up: str = "auto",
    strict: bool = False,
    cache_dir: CacheDir = None,
    workers: int | None = None,
    progress: bool | None = None,
    scheduler: str | None = None,
) -> Evaluation:
    """Draw examples from each class under `folder`, rank the other shapes, and measure the result.

    Classes come from subfolders, or from `classes`: one or more .cla or CSV files. Shapes without
    a class are distractors. `protocol="paper"` always uses the paper's method.
    `protocol="standard"` takes each shape once as the only example, as published tables do.
    `vectors` is an NPZ file with an embedding of your own, as for `rank`.
    """
    sizes = (examples,) if isinstance(examples, int | Integral) else examples
    plan = Protocol(protocol, None if sizes is None else tuple(map(int, sizes)), draws, seed)
    work = Work(cache_dir, workers, progress, scheduler)
    describer = Describer.of(work, method=method, up=up, strict=strict)
    stages = Stages.of(describer, None, vectors, with_geometry)
    files = [classes] if isinstance(classes, str | os.PathLike) else classes or ()
    return evaluate_set(read_set(folder, files, distractors), plan, stages)


def evaluate_set(labelled: LabelledSet, plan: Protocol, stages: Stages) -> Evaluation:
    """The part of `evaluate` that follows finding the classes."""
    listed = dict(enumerate(labelled.lineages.values()))
    _usable(shape_classes(listed, [], not plan.standard), plan, [])  # Fail early.
    describer = (
        replace(stages.describe, method="paper") if plan.protocol == "paper" else stages.describe
    )
    variants, notes = plan.variants(stages.rank, describer.method), list(labelled.notes)
    if stages.kernels.vectors:
        beside = "beside" if stages.kernels.with_geometry else "in place of"
        notes.append(f"Your vectors rank {beside} the shape kernels, whitened and spread.")
    flat = [variant for group in variants.values() for variant in group]
    shapes = describer.transform(list(labelled.lineages))
    by_name = {name_of(file): lineage for file, lineage in labelled.lineages.items()}
    names = [name_of(source) for source in shapes.sources]
    keys, lineages = shapes.fingerprints.tolist(), [by_name[name] for name in names]
    kept = (
        dict(enumerate(lineages))
        if plan.standard
        else distinct_shapes(keys, names, lineages, notes)
    )
    classes = shape_classes(kept, notes, not plan.standard)
    usable, sizes = _usable(classes, plan, notes)
    if plan.standard:
        draws, queries = None, every_query(usable, len(kept), plan.seed)
        notes += comparison_notes(usable, keys, names, describer.method)
    else:
        draws = plan.draws_for(len(usable))
        queries = [one for size in sizes for one in draw_queries(usable, size, draws, plan.seed)]
        queries.sort(key=lambda query: query.of.name)  # A group's queries share their pool.
    trials: dict[int, dict[ShapeClass, list[Trial]]] = {size: defaultdict(list) for size in sizes}
    done = run_trials(queries, shapes, stages, flat, plan.standard)
    for query, trial in zip(queries, done, strict=True):
        trials[len(query.examples)][query.of].append(trial)

    summaries: list[Summary] = []
    grid, choices = [], []
    for method, group in variants.items():
        first = flat.index(group[0])
        for size, by_class in trials.items():
            figures = {of: np.array([one.figures for one in row]) for of, row in by_class.items()}
            fixed_figures = {of: rows[:, first] for of, rows in figures.items()}
            summaries += _summaries(method, size, fixed_figures, plan.standard)
            if plan.protocol == "paper":
                aucs = np.array([*figures.values()])[:, :, first : first + len(group), 0, 0].mean(1)
                points = zip(PAPER_GRID, aucs[:, 1:].mean(0).tolist(), strict=True)
                grid += [GridPoint(method, size, *point, auc) for point, auc in points]
                choices.append(Choice(method, size, *choose(aucs[:, 0], aucs[:, 1:])))
    if plan.protocol == "paper":
        svdd = flat[0].svdd(paper=True)
        fixed = f"C = {svdd.C:g} and lambda = {svdd.slim:g} were fixed in advance."
        notes += [fixed, *_PAPER_NOTES]
    headline = min(summaries, key=lambda summary: abs(summary.examples - 5))
    class_names = {place: found.name for found in classes for place in found.members.tolist()}
    class_curves = [mean_curve([one.curve for one in row]) for row in trials[sizes[0]].values()]
    return Evaluation(
        folder=labelled.folder,
        protocol=plan.protocol,
        up=shapes.up,
        draws=draws,
        seed=plan.seed,
        sizes={found.name: len(found.members) for found in classes},
        unlabelled=len(kept) - len(class_names),
        headline=headline,
        summaries=summaries,
        curves={
            size: mean_curve([trial.curve for row in by_class.values() for trial in row])
            for size, by_class in trials.items()
        },
        macro_curve=mean_curve(class_curves) if plan.standard else None,
        typical={
            found.name: typical_query(found, row, shapes.sources, class_names)
            for found, row in trials[headline.examples].items()
        },
        confusions={
            found.name: confusions(found, row, class_names)
            for found, row in trials[headline.examples].items()
        },
        grid=grid,
        choices=choices,
        notes=notes,
        skipped=shapes.skipped,
    )


def choose(fixed: np.ndarray, aucs: np.ndarray) -> tuple[float, float | None, float]:
    """The AUCs of a `Choice`, from `fixed` (classes,) and the grid's `aucs` (classes, points)."""
    picks = (aucs.sum(0) - aucs).round(9).argmax(1)
    held_out = float(aucs[np.arange(len(aucs)), picks].mean()) if len(aucs) > 1 else None
    return float(fixed.mean()), held_out, float(aucs.mean(0).max())


def _usable(
    classes: list[ShapeClass], plan: Protocol, notes: list[str]
) -> tuple[list[ShapeClass], list[int]]:
    """The classes that can be queried, and the numbers of examples that leave some a match."""
    if not classes:
        raise ShapefilterError("No mesh with a class is left to evaluate.")
    if not len(classes[0].rivals):
        raise ShapefilterError(
            f"Every mesh is in the class {classes[0].name!r}. Evaluating needs a second class or "
            "unlabelled meshes: give the folder that holds the class folders, or a class file."
        )
    largest = max(len(found.members) for found in classes)
    sizes = [size for size in plan.sizes if size < largest]
    if not sizes:
        fix = f"Set examples to {largest - 1} or less." if largest > 1 else "Are the classes right?"
        raise ShapefilterError(
            f"The largest class has {counted(largest, 'shape')}, which leaves no match to find "
            f"after {counted(plan.sizes[0], 'example')}. {fix}"
        )
    if sizes != plan.sizes:
        notes.append(f"No class is large enough for more than {counted(largest - 1, 'example')}.")
    if len(sizes) > 1:
        notes.append("More examples leave fewer matches to find, so compare them by AUC alone.")
    if small := [found.name for found in classes if len(found.members) <= sizes[-1]]:
        notes.append(
            f"Too small for {counted(sizes[-1], 'example')} and a match, so only distractors "
            f"there: {some_of(small)}."
        )
    return [found for found in classes if len(found.members) > sizes[0]], sizes


def _summaries(
    method: str, examples: int, figures: dict[ShapeClass, np.ndarray], by_query: bool
) -> Iterator[Summary]:
    """From each class's `figures` (queries, levels, measures). A main class needs outsiders."""
    outsiders = [of for of, rows in figures.items() if not np.isnan(rows[0, 1, 0])]
    two_levels = any(len(of.relatives) for of in outsiders)
    for at, level in enumerate(("class", "main class")[: 1 + two_levels]):
        samples = {of.name: figures[of][:, at] for of in (outsiders if at else figures)}
        means = np.array([rows.mean(0) for rows in samples.values()])
        by_class = {name: estimates(rows) for name, rows in samples.items()}
        if by_query:
            micro = weighted_estimates(means, np.array([*map(len, samples.values())]))
            yield Summary(method, examples, level, micro, by_class, estimates(means))
        else:
            yield Summary(method, examples, level, estimates(means), by_class)

"""The slim MK-SVDD paper's experiments on vectors, beside scikit-learn's detectors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.parallel import Parallel, delayed

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation import outliers as trials
from shapefilter.evaluation.outliers_data import OutlierSet, read_outlier_sets, stand_in_set
from shapefilter.evaluation.outliers_methods import Grid
from shapefilter.oneclass.estimators import SlimMKSVDD
from shapefilter.pipeline.results import Output, Result
from shapefilter.progress import progress_bar
from shapefilter.report import outlier_plots as plots
from shapefilter.text import Table

STAGES = {"scale": StandardScaler, "minmax": MinMaxScaler, "svdd": SlimMKSVDD}
ORDER = ("scale", "minmax", "svdd")
REQUIRED = ("svdd",)

Experiment = Literal["boundaries", "planar", "unsupervised", "sizes"]
Blocks = Iterator[str | Table]


@dataclass(frozen=True)
class Data:
    folder: Path | None = None
    outlier_label: str = "o"


@dataclass(frozen=True)
class Experiments:
    run: tuple[Experiment, ...] = get_args(Experiment)
    seed: int = 0
    workers: int | None = None
    slims: tuple[float, ...] = (0.0, 0.001, 0.01, 0.1, 1.0)
    boundary_slims: tuple[float, ...] = (0.0, 0.003, 0.005, 0.01, 1.0)
    planar_classes: int = 25
    planar_examples: int = 100
    planar_C: tuple[float, ...] = tuple(step / 20 for step in range(1, 11))
    set_C: tuple[float, ...] = (0.002, 0.005, 0.01, 0.05, 0.1, 0.2, 0.5)
    sizes: tuple[int, ...] = (3, 5, 10, 20, 50, 100, 200)
    repeats: int = 10

    def __post_init__(self) -> None:
        if not self.run:
            raise ShapefilterError(f"experiments.run needs one of {get_args(Experiment)}.")
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is not None and (value == () or np.min(value) < least):
                raise ShapefilterError(
                    f"experiments.{name} needs values of {least:g} or more, not {value}."
                )


_LEAST = {
    **dict.fromkeys(["seed", "slims", "boundary_slims"], 0),
    **dict.fromkeys(["planar_C", "set_C"], 1e-12),
    **dict.fromkeys(["workers", "planar_classes", "repeats"], 1),
    **dict.fromkeys(["planar_examples", "sizes"], 2),
}


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/outliers")


@dataclass(frozen=True)
class Settings:
    data: Data
    experiments: Experiments
    output: Destination


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """Run the chosen experiments. Each writes a CSV table and a plot."""
    plan, data = settings.experiments, settings.data
    if pipeline[-1].kernels == "precomputed":
        raise ShapefilterError("svdd.kernels cannot be 'precomputed': this job runs on vectors.")
    for name, scaler in pipeline.steps[:-1]:
        try:  # scikit-learn checks settings only as it fits.
            clone(scaler).fit(np.eye(2))
        except (TypeError, ValueError, IndexError) as error:
            raise ShapefilterError(f"{name}: bad settings ({error}).") from error
    blocks: list[str | Table] = []
    sets = []
    if data.folder is not None:
        sets = read_outlier_sets(data.folder, data.outlier_label)
    elif {"unsupervised", "sizes"} & set(plan.run):
        sets = [stand_in_set(plan.seed)]
        blocks.append(
            "No data.folder is set, so a generated stand-in takes the place of the paper's breast "
            "cancer and pen digits sets. For those, pass --set data.folder=FOLDER."
        )
    output = Output(settings.output.folder)
    if "boundaries" in plan.run:
        blocks += _boundaries(plan, pipeline, output)
    if "planar" in plan.run:
        blocks += _planar(plan, pipeline, output)
    if "unsupervised" in plan.run:
        blocks += _unsupervised(plan, pipeline, output, sets)
    if "sizes" in plan.run:
        for labelled in sets:
            blocks += _sizes(plan, pipeline, output, labelled)
    output.text("summary.md", f"{Result(blocks)}\n")
    return Result(blocks, output.files)


def _boundaries(plan: Experiments, pipeline: Pipeline, output: Output) -> Blocks:
    drawn, rows = trials.lambda_boundaries(
        pipeline, plan.boundary_slims, plan.planar_examples, plan.seed
    )
    table = Table(
        "Boundaries of one generated 2D class",
        ["lambda", "Support vectors", "Class accepted", "Rest accepted"],
        rows,
    )
    output.table("boundaries.csv", table)
    output.figure("boundaries.png", plots.boundaries_figure(drawn))
    yield table


def _planar(plan: Experiments, pipeline: Pipeline, output: Output) -> Blocks:
    grid = Grid(plan.planar_C, plan.slims)
    cases = [
        (pipeline, grid, plan.planar_examples, 3 - number % 3, (plan.seed, number), number == 0)
        for number in range(plan.planar_classes)
    ]
    found = _run_all(trials.planar_trial, cases, plan, "2D classes")
    rows = []
    for method in found[0][0]:
        accuracy, auc = np.transpose([measures[method] for measures, _ in found])
        rows.append([method, accuracy.mean(), accuracy.std(), auc.mean()])
    table = Table(
        f"Mean over {len(found)} generated 2D classes, with settings chosen on validation examples",
        ["Method", "Accuracy", "Its deviation", "AUC"],
        rows,
    )
    output.table("planar.csv", table)
    output.figure("planar.png", plots.boundaries_figure(found[0][1], columns=3))
    yield table


def _unsupervised(
    plan: Experiments, pipeline: Pipeline, output: Output, sets: Sequence[OutlierSet]
) -> Blocks:
    cases = [(pipeline, Grid(plan.set_C, plan.slims), data, plan.seed) for data in sets]
    found = _run_all(trials.unsupervised_trial, cases, plan, "Unsupervised outliers")
    yield (
        "AUC is for settings chosen on one half of the labels and scored on the other. Starred "
        "columns follow the paper: the setting with the best AUC on all the labels, which is "
        "optimistic. Found first counts the outliers before any false alarm."
    )
    for data, detections in zip(sets, found, strict=True):
        table = Table(
            f"Unsupervised: {data.name}, {data.is_outlier.sum()} outliers in {len(data.vectors)}",
            ["Method", "AUC", "AUC*", "Average precision*", "Found first*", "Setting*"],
            [
                [m, d.auc, d.best_auc, d.best_average_precision, d.best_found_first, d.best_setting]
                for m, d in detections.items()
            ],
        )
        figure = plots.precision_recall_figure(data.name, detections)
        output.table(f"unsupervised-{data.name}.csv", table)
        output.figure(f"unsupervised-{data.name}.png", figure)
        yield table


def _sizes(plan: Experiments, pipeline: Pipeline, output: Output, data: OutlierSet) -> Blocks:
    most = np.count_nonzero(~data.is_outlier) - 2  # Each half of the test set needs a normal row.
    sizes = sorted({size for size in plan.sizes if size <= most})
    if max(plan.sizes) > most:
        yield f"{data.name} has too few normal rows to train on more than {most}."
    if not sizes:
        return
    cases = [
        (pipeline, Grid(plan.set_C, plan.slims), data, size, (plan.seed, repeat))
        for size in sizes
        for repeat in range(plan.repeats)
    ]
    found = _run_all(trials.training_size_trial, cases, plan, "Training sizes")
    means = {
        method: np.reshape([trial[method] for trial in found], (len(sizes), -1)).mean(axis=1)
        for method in found[0]
    }
    table = Table(
        f"AUC against training size: {data.name}, mean of {plan.repeats} repeats, with settings "
        "chosen on one half of the other rows and scored on the other",
        ["Method", *map(str, sizes)],
        [[method, *row] for method, row in means.items()],
    )
    output.table(f"sizes-{data.name}.csv", table)
    output.figure(f"sizes-{data.name}.png", plots.training_size_figure(data.name, sizes, means))
    yield table


def _run_all(trial: Callable, cases: Sequence[tuple], plan: Experiments, title: str) -> list[Any]:
    parallel = Parallel(n_jobs=plan.workers or -1, return_as="generator")
    results = []
    with progress_bar(title, len(cases), None) as advance:
        for result in parallel(delayed(trial)(*case) for case in cases):
            results.append(result)
            advance(1)
    return results

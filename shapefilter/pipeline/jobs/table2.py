"""Table II of the TV-SVM paper: 15 kernels, with fixed vectors and with 10 to 250 learned ones."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.pipeline import Pipeline

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.evaluation.actions import Trial
from shapefilter.evaluation.actions_paper import TABLE_II, VECTOR_COUNTS
from shapefilter.pipeline.jobs import _classification as shared
from shapefilter.pipeline.results import Output, Result
from shapefilter.text import Table
from shapefilter.tvsvm.settings import MAX_VECTORS

STAGES = shared.SKELETON_STAGES
ORDER = REQUIRED = tuple(STAGES)


@dataclass(frozen=True)
class Destination:
    folder: Path = Path("results/table2")


@dataclass(frozen=True)
class Settings:
    data: shared.SkeletonData
    evaluate: shared.Evaluate
    output: Destination
    test_fold: int = 5
    kernels: list[str] = field(default_factory=lambda: list(TABLE_II))
    vectors: list[int] = field(default_factory=lambda: list(VECTOR_COUNTS))


def run(settings: Settings, pipeline: Pipeline) -> Result:
    """Train on all folds but one. The paper's figures are shown only for SBU's fifth fold."""
    for name in settings.kernels:
        if name not in TABLE_II:
            raise unknown_choice("row of Table II", name, TABLE_II)
    seeds = settings.evaluate.seed_list(pipeline["tvsvm"])
    experiment = shared.skeleton_experiment(settings.data, settings.evaluate.folds, pipeline)
    truth = experiment.data.labels[experiment.folds == settings.test_fold - 1]
    if not len(truth):
        raise ShapefilterError(
            f"test_fold must be 1 to {experiment.folds.max() + 1}, not {settings.test_fold}"
        )
    comparable = experiment.data.folds is not None and settings.test_fold == 5
    output = Output(settings.output.folder)

    counts: list[int | None] = [None, *settings.vectors]
    cells = [(name, count) for name in settings.kernels for count in counts]
    trials = [Trial(_setup(*cell), (settings.test_fold - 1,), s) for cell in cells for s in seeds]
    right = [np.mean(said == truth) for _, said in experiment.run(trials)]
    measured = 100 * np.reshape(right, (len(settings.kernels), len(counts), len(seeds))).mean(2)

    shown, records = [], []
    for name, row in zip(settings.kernels, measured, strict=True):
        paper = dict(zip([None, *VECTOR_COUNTS], TABLE_II[name], strict=True)) if comparable else {}
        texts = [
            f"{value:.1f} ({paper[count]:.1f})" if count in paper else f"{value:.1f}"
            for count, value in zip(counts, row, strict=True)
        ]
        shown.append([name, *texts])
        records += [[name, c or "fixed", v, paper.get(c)] for c, v in zip(counts, row, strict=True)]
    output.table("table2.csv", Table("", ["kernel", "vectors", "accuracy", "paper"], records))

    source = settings.data.folder or "generated sequences"
    title = f"Accuracy (%) on fold {settings.test_fold} of {source}, {len(seeds)} seed(s)"
    title += ". The paper's figures are in brackets." if comparable else "."
    table = Table(title, ["Kernel", "Fixed", *map(str, settings.vectors)], shown)
    return Result([table], output.files, {"accuracy": measured})


def _setup(name: str, count: int | None) -> dict[str, object]:
    """A standard SVM (`count` is None) holds every training row as a fixed vector."""
    layers = name.removeprefix("mkl")
    return {
        "tvsvm.kernel": "all" if layers.isdigit() else name,
        "tvsvm.layers": int(layers) if layers.isdigit() else 1,
        "tvsvm.n_vectors": MAX_VECTORS if count is None else count,
        "tvsvm.learn_vectors": count is not None,
    }

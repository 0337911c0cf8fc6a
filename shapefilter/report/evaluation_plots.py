"""Plots of an evaluation on a labelled set."""

import numpy as np
from matplotlib.figure import Figure

from shapefilter.evaluation.measures import CONFIDENCE, RECALLS, Estimate
from shapefilter.evaluation.protocol import PAPER_GRID
from shapefilter.evaluation.results import Evaluation
from shapefilter.report.captions import captions
from shapefilter.report.figures import new_figure
from shapefilter.text import counted

_MOST_CLASSES = 40
_LONGEST_NAME = 32
_PANEL = (6.0, 4.4)


def evaluation_figures(evaluation: Evaluation) -> dict[str, Figure]:
    """The plots that apply, by a name fit for a file."""
    figures = {"auc-by-class": _by_class(evaluation), "precision-recall": _precision(evaluation)}
    if len(evaluation.curves) > 1:
        figures["auc-by-examples"] = _by_examples(evaluation)
    if evaluation.grid:
        figures["auc-by-setting"] = _by_setting(evaluation)
    return figures


def _spans(found: list[Estimate]) -> np.ndarray:
    """(3, n) means, lows and highs. Without an interval, all three are the mean."""
    return np.array([[one.mean if v is None else v for v in one] for one in found]).T


def _by_class(evaluation: Evaluation) -> Figure:
    classes = evaluation.classes
    names = sorted(classes, key=lambda name: classes[name]["auc"].mean)[:_MOST_CLASSES]
    means, lows, highs = _spans([classes[name]["auc"] for name in names])
    labels = captions(classes, _LONGEST_NAME)
    width = max(_PANEL[0], 4.4 + 0.075 * max(len(labels[name]) for name in names))
    figure, ((panel,),) = new_figure(panel=(width, max(_PANEL[1], 1.1 + 0.165 * len(names))))
    panel.hlines(range(len(names)), lows, highs, alpha=0.5, linewidth=2)
    panel.plot(means, range(len(names)), "o", markersize=5)
    overall = evaluation.overall["auc"].mean
    panel.axvline(overall, color="0.3", linestyle="dashed", linewidth=1)
    panel.set_yticks(range(len(names)), [labels[name] for name in names], fontsize=9)
    margin = max(0.08 * (1 - lows.min()), 0.002)
    which = "class" if len(names) == len(classes) else f"class: the {len(names)} hardest"
    panel.set(
        title=f"AUC by {which}, {counted(evaluation.headline.examples, 'example')}",
        xlabel=f"AUC with its {CONFIDENCE:.0%} interval. Dashed: overall, {overall:.4f}",
        xlim=(lows.min() - margin, 1 + margin / 4),
        ylim=(len(names) - 0.3, -0.7),
    )
    panel.ticklabel_format(axis="x", useOffset=False)
    panel.grid(alpha=0.3)
    return figure


def _precision(evaluation: Evaluation) -> Figure:
    figure, ((panel,),) = new_figure(panel=_PANEL)
    sizes = list(evaluation.curves)
    if evaluation.macro_curve is not None:
        panel.plot(RECALLS, evaluation.curves[1], ".-", label="over the queries (micro)")
        panel.plot(RECALLS, evaluation.macro_curve, "x--", label="over the classes (macro)")
    else:
        for size in sizes if len(sizes) <= 4 else sorted({sizes[0], evaluation.headline.examples}):
            panel.plot(RECALLS, evaluation.curves[size], ".-", label=counted(size, "example"))
    panel.set(xlabel="Recall", ylabel="Mean interpolated precision", xlim=(0, 1.02), ylim=(0, 1.03))
    panel.set_title(f"Precision and recall, {evaluation.headline.method} method")
    panel.legend()
    panel.grid(alpha=0.3)
    return figure


def _by_examples(evaluation: Evaluation) -> Figure:
    figure, ((panel,),) = new_figure(panel=_PANEL)
    sizes = list(evaluation.curves)
    summaries = [summary for summary in evaluation.summaries if summary.level == "class"]
    for at, method in enumerate(dict.fromkeys(summary.method for summary in summaries)):
        means, lows, highs = _spans([s.overall["auc"] for s in summaries if s.method == method])
        panel.plot(sizes, means, ("o-", "x--")[at], label=method)  # They often coincide.
        panel.fill_between(sizes, lows, highs, alpha=0.12)
    panel.set(xlabel="Examples", ylabel=f"AUC with its {CONFIDENCE:.0%} interval", xticks=sizes)
    panel.set_title("AUC by number of examples")
    panel.legend()
    panel.grid(alpha=0.3)
    return figure


def _by_setting(evaluation: Evaluation) -> Figure:
    """The grid with the most examples, which is where it can matter most."""
    method, examples = evaluation.headline.method, max(evaluation.curves)
    bounds, slims = (sorted(set(values)) for values in zip(*PAPER_GRID, strict=True))
    aucs = np.reshape(
        [point.auc for point in evaluation.grid if point[:2] == (method, examples)],
        (len(bounds), len(slims)),
    )
    figure, ((panel,),) = new_figure(panel=_PANEL)
    middle, reach = aucs.mean(), max(2 * np.ptp(aucs), 0.05)
    panel.imshow(aucs, cmap="Blues", vmin=middle - reach, vmax=middle + 2 * reach, aspect="auto")
    for (row, column), auc in np.ndenumerate(aucs):
        panel.text(column, row, f"{auc:.4f}", ha="center", va="center")
    panel.set_xticks(range(len(slims)), [f"{slim:g}" for slim in slims])
    panel.set_yticks(range(len(bounds)), [f"{bound:g}" for bound in bounds])
    panel.set(xlabel="lambda", ylabel="C")
    panel.set_title(f"Test AUC over the grid: {method}, {counted(examples, 'example')}")
    return figure

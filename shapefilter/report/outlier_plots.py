"""Plots of the one-class experiments on vectors."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shapefilter.evaluation.outliers import Boundaries, Detection, square_points
from shapefilter.report.figures import new_figure
from shapefilter.synthetic.planar import EXTENT

_MAX_COLUMNS = 5
_MARGIN = 0.8
_COLOURS = {
    "SVDD": "tab:blue",
    "OCSVM": "tab:orange",
    "OneClassSVM": "tab:green",
    "k-NN distance": "black",
    "Untuned: SlimMKSVDD()": "tab:purple",
}
_WIDTHS = {"SVDD": 3.5, "OCSVM": 2.2}  # Curves often coincide, so earlier ones are wider.
_DASHES = {"Slim-MK-": "solid", "MK-": "dashed", "": "dotted"}
_STYLES = {
    prefix + name: {"color": colour, "linestyle": dashes, "linewidth": _WIDTHS.get(name, 1.2)}
    for name, colour in _COLOURS.items()
    for prefix, dashes in _DASHES.items()
}


def boundaries_figure(boundaries: Boundaries, columns: int = _MAX_COLUMNS) -> Figure:
    """One panel for each boundary, over the true class and the examples."""
    columns = min(columns, len(boundaries.decisions))
    low = np.maximum(boundaries.train.min(axis=0) - _MARGIN, -EXTENT)
    high = np.minimum(boundaries.train.max(axis=0) + _MARGIN, EXTENT)
    width, height = 3.0 * (high - low) / (high - low).max()
    rows = -(-len(boundaries.decisions) // columns)
    figure, axes = new_figure(rows, columns, panel=(max(width, 2.6), height + 0.7))
    points = square_points()
    x, y = points[..., 0], points[..., 1]
    truth = boundaries.target.contains(points.reshape(-1, 2)).reshape(x.shape)
    for panel, (title, values) in zip(axes.flat, boundaries.decisions.items(), strict=False):
        panel.contourf(x, y, truth, levels=[0.5, 1.5], colors="0.85")
        if values.min() < 0 < values.max():
            panel.contourf(x, y, values, levels=[0, values.max()], colors="tab:blue", alpha=0.2)
            panel.contour(x, y, values, levels=[0], colors="tab:blue")
        panel.scatter(*boundaries.train.T, s=4, color="black")
        panel.set(
            aspect="equal", xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[]
        )
        panel.set_title(title, fontsize=10)
    for panel in axes.flat[len(boundaries.decisions) :]:
        panel.set_axis_off()
    figure.supxlabel("Grey: the class. Dots: examples. Blue: accepted.", fontsize=10)
    return figure


def precision_recall_figure(name: str, detections: Mapping[str, Detection]) -> Figure:
    """Each method's curve on the set `name`, at the setting with the best ROC AUC."""
    curves = {method: (d.best_recall, d.best_precision) for method, d in detections.items()}
    figure, panel = _curves(curves, drawstyle="steps-post")
    panel.set(xlabel="Recall of outliers", ylabel="Precision", ylim=(0, 1.03))
    panel.set_title(f"{name}\nsettings chosen on these labels, so optimistic")
    return figure


def training_size_figure(
    name: str, sizes: Sequence[int], aucs: Mapping[str, Sequence[float]]
) -> Figure:
    """Each method's mean AUC on the set `name`, against the number of training examples."""
    figure, panel = _curves({method: (sizes, row) for method, row in aucs.items()}, marker=".")
    panel.set(xscale="log", xlabel="Training examples", ylabel="Mean ROC AUC", title=name)
    panel.set_xticks(sizes, [str(size) for size in sizes])
    panel.minorticks_off()
    return figure


def _curves(curves: Mapping[str, tuple], **style: str) -> tuple[Figure, Axes]:
    """Colour tells the family and dashes the form. The tables hold the methods left out here."""
    figure, axes = new_figure(panel=(8.5, 4.8))
    panel = axes[0, 0]
    for method, (x, y) in curves.items():
        if method in _STYLES:
            panel.plot(x, y, label=method, **_STYLES[method], **style)
    panel.grid(alpha=0.3)
    figure.legend(loc="outside right center", handlelength=4)
    return figure, panel

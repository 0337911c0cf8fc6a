"""The confusion matrix of a classifier."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from shapefilter.report.figures import new_figure

_MAX_ANNOTATED, _MAX_NAMED, _MAX_NAME_LENGTH = 20, 130, 30


def confusion_figure(counts: np.ndarray, classes: Sequence[object]) -> Figure:
    """`counts` is (true class, predicted class). Each row is drawn as percentages of that class."""
    size = len(classes)
    side = min(3.5 + 0.3 * size, 20)
    figure, ((axes,),) = new_figure(panel=(side + 1, side))
    percent = 100 * counts / counts.sum(1, keepdims=True)
    image = axes.imshow(percent, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    figure.colorbar(image, ax=axes, label="% of the true class", shrink=0.8)
    axes.set(xlabel="Predicted class", ylabel="True class")
    if size <= _MAX_NAMED:
        names = [str(name)[:_MAX_NAME_LENGTH] for name in classes]
        axes.set_xticks(range(size), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(size), names)
        axes.tick_params(labelsize=10 if size <= 60 else 7)
    if size <= _MAX_ANNOTATED:
        for row, column in np.argwhere(counts):
            value = percent[row, column]
            colour = "white" if value > 50 else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour)
    return figure

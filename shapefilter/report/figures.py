"""Make and save Matplotlib figures, without pyplot, a display or global state."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, ScalarFormatter

from shapefilter.errors import unknown_choice
from shapefilter.storage.atomic import atomic_write
from shapefilter.text import printable

FORMATS = ("pdf", "png", "svg")
_DPI = 130


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    panel: tuple[float, float] = (4.5, 3.5),
    projection: str | None = None,
) -> tuple[Figure, np.ndarray]:
    """A figure and its axes, always of shape (rows, columns), each `panel` inches in size."""
    figure = Figure(figsize=(panel[0] * columns, panel[1] * rows), dpi=_DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(
        rows, columns, squeeze=False, subplot_kw={"projection": projection}
    )


def save_figure(
    figure: Figure, path: str | os.PathLike, metadata: dict[str, str] | None = None
) -> None:
    """Write a PNG, SVG or PDF file atomically. The suffix picks the format."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise unknown_choice(f"figure format for {path}:", kind, FORMATS)
    with atomic_write(path) as file:
        file.write(figure_bytes(figure, kind, metadata))


def figure_bytes(
    figure: Figure, kind: str = "png", metadata: dict[str, str] | None = None
) -> bytes:
    """The content of a file in one of `FORMATS`.

    Titles and labels are drawn literally, never as mathtext or TeX, so they may hold users' text.
    """
    _keep_text_literal(figure)
    file = io.BytesIO()
    with rc_context({"text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        figure.savefig(file, format=kind, metadata=metadata)
    return file.getvalue()


def _keep_text_literal(figure: Figure) -> None:
    """Only the numbers that Matplotlib itself puts along an axis may be mathtext."""
    numbers = {
        text
        for axis in figure.findobj(Axis)
        if isinstance(axis.get_major_formatter(), ScalarFormatter | LogFormatter)
        for text in axis.findobj(Text)
        if text is not axis.label
    }
    for text in figure.findobj(Text):
        text.set(usetex=False, parse_math=text in numbers)
        text.set_text("\n".join(map(printable, text.get_text().split("\n"))))

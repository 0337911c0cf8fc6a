"""One shape's six functions and Reeb graphs, as a picture and as GraphML."""

import os

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from scipy.spatial import KDTree

from shapefilter.drawing.render import render, visible_points
from shapefilter.drawing.view import View
from shapefilter.mesh import Mesh
from shapefilter.reeb.export import to_networkx
from shapefilter.reeb.graphs import Analysis
from shapefilter.report.document import check_output_path
from shapefilter.report.figures import new_figure, save_figure
from shapefilter.report.legend import FUNCTION_TITLES, KIND_COLOURS
from shapefilter.storage.atomic import atomic_write

_CREATOR = "shapefilter inspect"
_SIZE = 440
_INK = "#1a1e26"
_CELLS_BLENDED = 6
_PALENESS = 0.3  # the share of white in the surface's colours, so that the graph stands out


def check_picture_path(path: str | os.PathLike) -> None:
    """Refuse to replace anything but an earlier picture of this kind."""
    check_output_path(path, "picture", (".png",), _CREATOR.encode())


def check_graphml_path(path: str | os.PathLike) -> None:
    """Refuse to replace anything but an earlier export."""
    check_output_path(path, "GraphML file", (".graphml",), b'<key id="shapefilter"')


def write_graphml(path: str | os.PathLike, graphs: dict[str, nx.Graph]) -> None:
    """One graph with a component for each function, as most programs read only one to a file.

    Nodes are named like `height-0`, and have a `function` beside their other attributes.
    """
    check_graphml_path(path)
    whole = nx.union_all(graphs.values(), rename=[f"{name}-" for name in graphs])
    whole.graph = {"shapefilter": "Extended Reeb graphs"}
    for node, attributes in whole.nodes.items():
        attributes["function"] = node.partition("-")[0]
    with atomic_write(path) as file:
        nx.write_graphml_xml(whole, file, named_key_ids=True)


def write_picture(
    path: str | os.PathLike, mesh: Mesh, shape: Analysis, title: str, up: str = "auto"
) -> None:
    """Six panels: the surface coloured by each function, under that function's graph."""
    check_picture_path(path)
    view = View.of(mesh, _SIZE, up=up)
    clay = render(mesh, view, face_colours=(1, 1, 1)) / 255
    mask, points = visible_points(mesh, view)
    gaps, cells = KDTree(shape.surface.points).query(
        shape.surface.samples.frame.apply(points), range(1, _CELLS_BLENDED + 1)
    )
    weights = 1 / gaps.clip(1e-6) - 0.99 / gaps[:, -1:].clip(1e-6)
    weights[cells == len(shape.surface.points)] = 0  # A tiny surface has too few cells.
    weights /= weights.sum(1, keepdims=True)

    graphs = to_networkx(shape)
    figure, panels = new_figure(2, 3, panel=(3.3, 3.6))
    for axes, values, (name, graph) in zip(
        panels.flat, shape.functions, graphs.items(), strict=True
    ):
        shares = (values - values.min()) / max(np.ptp(values), 0.1)
        colours = colormaps["viridis"]((shares.take(cells, mode="clip") * weights).sum(1))
        image = clay.copy()
        image[mask] *= _PALENESS + (1 - _PALENESS) * colours
        axes.imshow(image, extent=(0, _SIZE, _SIZE, 0))
        _draw_graph(axes, graph, view)
        axes.set_title(FUNCTION_TITLES[name], fontsize=11, color=_INK)
        axes.set(xlim=(0, _SIZE), ylim=(_SIZE, 0))
        axes.set_axis_off()
    keys = [
        Line2D([], [], ls="", marker="o", mfc=colour, mec=_INK, label=kind)
        for kind, colour in KIND_COLOURS.items()
    ]
    keys += [
        Line2D([], [], lw=7, label=label, c=_PALENESS + (1 - _PALENESS) * np.array(colour))
        for label, colour in zip(("low", "high"), colormaps["viridis"]([0.0, 1.0]), strict=True)
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.suptitle(title, fontweight="bold", color=_INK)
    save_figure(figure, path, {"Software": _CREATOR})


def _draw_graph(axes: Axes, graph: nx.Graph, view: View) -> None:
    seen = view.project([[node[axis] for axis in "xyz"] for node in graph.nodes.values()])
    lines = [seen[list(edge), :2] for edge in graph.edges]
    halo = withStroke(linewidth=2.6, foreground="white", alpha=0.7)
    axes.add_collection(LineCollection(lines, colors=_INK, linewidths=1.2, path_effects=[halo]))
    order = np.argsort(-seen[:, 2])
    kinds = [graph.nodes[node]["kind"] for node in order]
    axes.scatter(
        seen[order, 0],
        seen[order, 1],
        s=[16 if kind == "regular" else 42 for kind in kinds],
        c=[KIND_COLOURS[kind] for kind in kinds],
        edgecolors=_INK,
        linewidths=0.9,
        zorder=3,
    )

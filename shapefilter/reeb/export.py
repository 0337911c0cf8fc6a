"""Extended Reeb graphs as networkx graphs."""

import os
from typing import Any

import networkx as nx
import numpy as np

from shapefilter.mesh import as_shape, load_shape
from shapefilter.mesh.sample import Frame
from shapefilter.mesh.subject import subject_of
from shapefilter.reeb import UNSIGNED
from shapefilter.reeb.graphs import Analysis, ReebGraph, analyse


def reeb_graphs(mesh: Any, up: str = "y") -> dict[str, nx.Graph]:
    """The six graphs of a file or of a mesh in memory, by the name of their function."""
    is_path = isinstance(mesh, str | os.PathLike)
    whole = load_shape(mesh) if is_path else as_shape(mesh)
    return to_networkx(analyse(subject_of(whole, up).mesh, up))


def to_networkx(shape: Analysis) -> dict[str, nx.Graph]:
    """Nodes have `kind`, `area` (a share), `level`, and `x`, `y`, `z`. Edges have `length`.

    Positions and lengths are in the file's units.
    """
    return {graph.function: _convert(graph, shape.surface.samples.frame) for graph in shape.graphs}


def _convert(graph: ReebGraph, frame: Frame) -> nx.Graph:
    result = nx.Graph(function=graph.function)
    for node, (x, y, z) in enumerate(frame.undo(graph.centroids).tolist()):
        area, level = float(graph.areas[node]), float(graph.levels[node])
        result.add_node(node, kind=_kind(graph, node), area=area, level=level, x=x, y=y, z=z)
    lengths = graph.edge_labels
    for first, second in np.argwhere(np.triu(graph.adjacent)).tolist():
        result.add_edge(first, second, length=float(lengths[first, second]) * frame.scale)
    return result


def _kind(graph: ReebGraph, node: int) -> str:
    around = graph.levels[graph.adjacent[node]]
    above = int((around > graph.levels[node]).sum())
    below = len(around) - above
    if above and below:
        return "regular" if above == below == 1 else "saddle"
    if graph.function in UNSIGNED or above == below:
        return "extremum"
    return "minimum" if above else "maximum"

"""Labelled Extended Reeb graphs of a shape."""

from dataclasses import dataclass

import numpy as np

from shapefilter.mesh import Mesh
from shapefilter.reeb import FUNCTIONS, UNSIGNED
from shapefilter.reeb.bands import band_numbers, band_pieces
from shapefilter.reeb.functions import scalar_functions
from shapefilter.reeb.intrinsic import Intrinsic, intrinsic_geometry
from shapefilter.reeb.local import covariances, neighbourhoods, spreads
from shapefilter.reeb.surface import EXPOSURE, NORMAL_SQUARES, POSITION, Surface, surface_graph

LABELS = 32
_LOCAL_WEIGHT = 0.4  # the 21 neighbourhood labels say much the same, and would drown the rest


@dataclass(frozen=True)
class ReebGraph:
    """One function's graph. Labels are scaled by constants, so they depend on this shape alone."""

    function: str
    node_of: np.ndarray  # (cells,)
    adjacent: np.ndarray  # (nodes, nodes) bool
    areas: np.ndarray  # (nodes,) shares that sum to one
    centroids: np.ndarray  # (nodes, 3) in the principal frame
    levels: np.ndarray  # (nodes,) the function's mean
    labels: np.ndarray  # (nodes, LABELS)

    @property
    def edge_labels(self) -> np.ndarray:
        """(nodes, nodes) distances between centroids."""
        return np.linalg.norm(self.centroids[:, None] - self.centroids, axis=2)


@dataclass(frozen=True)
class Analysis:
    """Everything that is measured on one shape."""

    surface: Surface
    intrinsic: Intrinsic
    neighbourhoods: np.ndarray  # (probes, radii, 7)
    functions: np.ndarray  # (6, cells)
    graphs: tuple[ReebGraph, ...]


def analyse(mesh: Mesh, up: str = "auto") -> Analysis:
    """From a mesh to its six graphs."""
    surface = surface_graph(mesh, up)
    intrinsic = intrinsic_geometry(surface)
    local = neighbourhoods(surface, intrinsic)
    functions = scalar_functions(surface, intrinsic)
    around = (local * _LOCAL_WEIGHT).reshape(len(local), -1)[intrinsic.probe_of]
    graphs = tuple(_graph(name, functions, surface, around) for name in FUNCTIONS)
    return Analysis(surface, intrinsic, local, functions, graphs)


def _graph(name: str, functions: np.ndarray, surface: Surface, around: np.ndarray) -> ReebGraph:
    bands = band_numbers(functions[FUNCTIONS.index(name)], surface.areas)
    node_of, adjacent = band_pieces(bands, surface.areas, surface.edges)
    members = np.zeros((len(adjacent), len(node_of)), np.float32)
    members[node_of, np.arange(len(node_of))] = surface.areas
    areas = members.sum(1)
    members /= areas[:, None]
    moments = members @ surface.moments
    mean = dict(zip(FUNCTIONS, functions @ members.T, strict=True))
    normal_spreads = spreads(np.ascontiguousarray(moments[:, NORMAL_SQUARES]))
    # Each label is divided by roughly its spread over many kinds of shape.
    labels = np.column_stack(
        [
            np.sqrt(areas) / 0.2,
            spreads(covariances(moments)) / (0.2, 0.1, 0.06),
            normal_spreads[:, 1:] / 0.16,
            (np.abs(mean[name]) if name in UNSIGNED else mean[name]) / 0.5,
            mean["radius"] / 0.35,
            mean["geodesic"] / 0.4,
            np.minimum(adjacent.sum(1), 3),
            moments[:, EXPOSURE] / 0.12,
            members @ around,
        ]
    ).astype(np.float32)
    return ReebGraph(name, node_of, adjacent, areas, moments[:, POSITION], mean[name], labels)

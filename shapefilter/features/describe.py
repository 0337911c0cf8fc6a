"""From a mesh to what the kernels need of it."""

import numpy as np

from shapefilter.features.dictionary import WHOLE_SHAPE_SIZES
from shapefilter.features.path_features import path_features
from shapefilter.features.paths import Bag, bag_of_paths
from shapefilter.features.whole_shape import whole_shape_features
from shapefilter.mesh import Mesh
from shapefilter.reeb.graphs import analyse

_RMS_LEVEL = 20  # of the 127 that a byte has; rounding is far below the sampling noise


def describe(mesh: Mesh, up: str = "auto") -> np.ndarray:
    """The (SIZE,) int8 features of every kernel in the dictionary."""
    shape = analyse(mesh, up)
    parts = [127 * path_features([bag_of_paths(graph) for graph in shape.graphs]).ravel()]
    whole = whole_shape_features(shape)
    for name, size in WHOLE_SHAPE_SIZES.items():
        parts.append(whole[name] * (_RMS_LEVEL / (whole[name] @ whole[name] / size) ** 0.5))
    return np.clip(np.rint(np.concatenate(parts)), -127, 127).astype(np.int8)


def bags_of(mesh: Mesh, up: str = "auto") -> tuple[Bag, ...]:
    """The six bags of paths, for the exact kernels."""
    return tuple(bag_of_paths(graph) for graph in analyse(mesh, up).graphs)

"""The six scalar functions. The paper does not list its six, so these are this project's choice."""

import numpy as np

from shapefilter.reeb.intrinsic import Intrinsic
from shapefilter.reeb.surface import Surface


def scalar_functions(surface: Surface, intrinsic: Intrinsic) -> np.ndarray:
    """(6, cells) values in the order of FUNCTIONS, on the shape scaled to unit RMS radius.

    With no up axis, height runs along the shortest principal axis.
    """
    points, up = surface.points, surface.samples.up
    return np.stack(
        [
            points[:, 2] if up is None else points @ up,
            np.linalg.norm(points, axis=1),
            points[:, 0],
            np.linalg.norm(points[:, 1:], axis=1),
            intrinsic.distances @ intrinsic.landmark_areas,
            intrinsic.eigenfunctions[:, 0],
        ]
    )

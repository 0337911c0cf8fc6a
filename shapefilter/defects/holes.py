"""Visible openings in what is otherwise one closed skin.

Artists leave parts open where others cover them, and draw sheets and cups with tidy rims. So an
opening counts only if its rim is irregular and, unless the mesh is even, torn into the surface.
"""

import numpy as np

from shapefilter.defects.fabric import Fabric, balls_around, norms
from shapefilter.defects.findings import Amount
from shapefilter.mesh.sets import connected_parts

_SMALLEST = 1e-5  # of the area; cleaning leaves slits where it drops a flat face
_SWERVE = 0.12  # the change from one side of a rim to the next, over their two lengths
_IRREGULAR, _TORN = 0.25, 0.3  # of a rim's sides: those that swerve, and those that zigzag
_ONE_SKIN = 0.9  # of the visible area, in one connected part
_FAIRLY_EVEN = 5  # as `Fabric.is_even`, for faces of any size


def holes(fabric: Fabric, grounded: np.ndarray) -> Amount:
    """A rim through `grounded` vertices is where the object met its floor."""
    (small, large), rim = fabric.grain, fabric.edges[0]
    one_skin = fabric.part_shares.max() > _ONE_SKIN and large < _FAIRLY_EVEN * small
    rim = rim[~grounded[fabric.sides[rim]].all(1)]
    if not len(rim) or not (fabric.is_even or one_skin):
        return Amount()
    ends, lengths = fabric.sides[rim], fabric.lengths[rim]
    joined = connected_parts(np.ascontiguousarray(ends[:, [0, 1, 1]]), len(fabric.vertices))[0]
    loop = np.unique(joined[ends[:, 0]], return_inverse=True)[1]
    corners = fabric.vertices[ends]
    spots = balls_around(corners.reshape(-1, 3), loop.repeat(2))
    spans = np.cross(corners[:, 0] - spots[loop, :3], fabric.steps[rim]) / 2
    if fabric.is_even:
        areas, least = norms(spans), _IRREGULAR
        uneven = norms(_pulls(ends, fabric.steps[rim])[:, 0]) > 2 * _SWERVE * lengths
    else:
        # This is positive where the faces lie outside the rim. A crack's two sides cancel.
        normals = fabric.area_vectors[rim // 3] / fabric.areas[rim // 3, None].clip(1e-300)
        areas, least = -np.einsum("ij,ij->i", spans, normals), _TORN
        pulls = _pulls(ends, fabric.steps[rim] / lengths[:, None])
        uneven = np.einsum("ij,ij->i", pulls[:, 0], pulls[:, 1]) < -0.1
    seen = np.bincount(loop, fabric.seen(corners.mean(1))) / np.bincount(loop)
    shares = seen * np.bincount(loop, areas) / fabric.areas.sum()
    counts = (np.bincount(loop, uneven) > least * np.bincount(loop)) & (shares > _SMALLEST)
    return Amount.of(shares[counts], fabric.in_file(spots[counts]))


def _pulls(ends: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(k, 2, 3) at both ends of each side, the sum of the steps that lead away along the rim."""
    pull = np.zeros((ends.max() + 1, 3))
    np.add.at(pull, ends[:, 0], steps)
    np.add.at(pull, ends[:, 1], -steps)
    return pull[ends]

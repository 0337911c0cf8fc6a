import numpy as np
import pytest
from trimesh.triangles import closest_point

from shapefilter.features.nearest import TriangleTree


@pytest.mark.parametrize("count", [1, 4, 5, 37, 300])
def test_the_tree_agrees_with_trying_every_triangle(count):
    random = np.random.default_rng(count)
    corners = random.random((count, 1, 3)) + 0.1 * random.normal(size=(count, 3, 3))
    points = random.random((50, 3))
    offsets = np.array([p - closest_point(corners, np.tile(p, (count, 1))) for p in points])
    nearest = offsets[np.arange(50), np.linalg.norm(offsets, axis=2).argmin(1)]
    gaps, directions = TriangleTree(corners).gaps(points, far=10)
    assert gaps[:, None] * directions == pytest.approx(nearest, abs=1e-9)


def test_triangles_that_are_a_point_and_a_line_and_a_point_too_far_off():
    corners = np.array([[(0, 0, 0)] * 3, [(5, 0, 0), (7, 0, 0), (6, 0, 0)]], float)
    points = np.array([(0, 0, 0.5), (6.5, 0.25, 0), (3, 0, 0)])
    gaps, directions = TriangleTree(corners).gaps(points, far=1)
    assert gaps.tolist() == [0.5, 0.25, 1]
    assert directions.tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]

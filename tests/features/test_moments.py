import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapefilter.features.moments import surface_moments
from shapefilter.mesh import as_mesh
from shapefilter.synthetic.parts import subdivide
from shapefilter.synthetic.shapes import generate


def test_a_cube_has_the_moments_of_the_closed_formulas():
    """On the face z = 1 of the cube of side 2, x^2 has the mean 1/3 and x^4 the mean 1/5."""
    square, fourth = 1 + 2 / 3, 1 + 2 / 5 + 2 * (2 / 3 + 1 / 9)
    trace = fourth / square**2
    expected = [np.log(24 / square), 3**-0.5, 3**-0.5, 0, np.log(trace), np.log(trace / 3**0.5)]
    assert surface_moments(as_mesh(trimesh.creation.box())) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_place_size_and_triangles_change_nothing(scale):
    mesh = generate("chair.low")
    moved = scale * (Rotation.from_rotvec([1, 2, 0.5]).apply(mesh.vertices) + 100)
    copy = as_mesh(subdivide(moved, mesh.faces))
    assert surface_moments(copy) == pytest.approx(surface_moments(mesh), abs=1e-5)

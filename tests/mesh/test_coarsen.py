import numpy as np
import pytest
import trimesh

from shapefilter.mesh import as_mesh
from shapefilter.mesh.coarsen import coarsen


@pytest.fixture(scope="module")
def sphere():
    return as_mesh(trimesh.creation.icosphere(5))


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("most", [500, 5000])
def test_a_sphere_stays_a_sphere(sphere, scale, most):
    coarse = coarsen(as_mesh(((sphere.vertices + 3) * scale, sphere.faces)), most)
    assert 0.7 * most <= len(coarse.faces) <= most
    points = coarse.vertices / scale - 3
    assert np.linalg.norm(points, axis=1) == pytest.approx(1, abs=0.02)
    assert trimesh.Trimesh(points, coarse.faces).area == pytest.approx(4 * np.pi, rel=0.05)


def test_a_small_mesh_is_returned_as_it_is(sphere):
    assert coarsen(sphere, len(sphere.faces)) is sphere


def test_a_far_speck_does_not_set_the_grid(sphere):
    speck = 1000 + 0.01 * np.eye(3)
    faces = np.vstack([sphere.faces, len(sphere.vertices) + np.arange(3)])
    assert len(coarsen(as_mesh((np.vstack([sphere.vertices, speck]), faces)), 2000).faces) > 1400


@pytest.mark.parametrize("most", [1, 50])
def test_dust_still_leaves_faces(most):
    rng = np.random.default_rng(0)
    corners = rng.random((400, 1, 3)) + 1e-7 * rng.random((400, 3, 3))
    dust = as_mesh((corners.reshape(-1, 3), np.arange(1200).reshape(-1, 3)))
    assert 1 <= len(coarsen(dust, most).faces) <= most

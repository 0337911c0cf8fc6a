from itertools import groupby

import numpy as np
import pytest
import trimesh

from shapefilter.errors import ShapefilterError
from shapefilter.synthetic import solids


def surface(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def peaks(mesh, values):
    """How many vertices are higher than all their neighbours."""
    neighbours = surface(mesh).vertex_neighbors
    return sum(values[vertex] > values[near].max() for vertex, near in enumerate(neighbours))


@pytest.mark.parametrize(
    ("make", "genus"),
    [
        (solids.sphere, 0),
        (solids.box, 0),
        (solids.star, 0),
        (solids.torus, 1),
        (solids.double_torus, 2),
    ],
)
def test_solids_are_single_closed_surfaces_of_the_right_genus(make, genus):
    solid = surface(make())
    assert solid.is_volume
    assert solid.body_count == 1
    assert solid.euler_number == 2 - 2 * genus
    assert solid.area_faces.min() > 1e-8


def test_sizes_match_the_closed_formulas():
    # Flat faces cut inside a curved surface, by about 1% at these resolutions.
    assert surface(solids.sphere()).volume == pytest.approx(4 * np.pi / 3, rel=0.01)
    assert surface(solids.torus()).volume == pytest.approx(2 * np.pi**2 * 0.3**2, rel=0.02)
    assert surface(solids.box()).volume == pytest.approx(6)
    assert len(solids.box().faces) == 12
    assert surface(solids.plate()).area == pytest.approx(2)
    assert np.ptp(solids.plate().vertices[:, 1]) == 0


@pytest.mark.parametrize(
    ("make", "pieces"), [(solids.torus, [1, 2, 1]), (solids.double_torus, [1, 2, 1, 2, 1])]
)
def test_level_cuts_split_once_for_each_hole(make, pieces):
    solid = surface(make())
    levels = np.linspace(*solid.bounds[:, 1], 42)[1:-1]
    counts = [len(solid.section([0, 1, 0], [0, y, 0]).discrete) for y in levels]
    assert [count for count, _ in groupby(counts)] == pieces


@pytest.mark.parametrize("arms", [2, 3, 5, 8])
def test_a_star_has_one_tip_for_each_arm(arms):
    star = solids.star(arms)
    assert peaks(star, np.linalg.norm(star.vertices, axis=1)) == arms


def test_a_star_needs_arms():
    with pytest.raises(ShapefilterError, match="at least 2 arms"):
        solids.star(0)

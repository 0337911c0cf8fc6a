import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import ortho_group

from shapefilter.features.alignment import Surface, moved, refined
from shapefilter.features.hull import hull_of, turns
from shapefilter.features.matching import HULL_LIMIT, may_match, same_surface
from shapefilter.mesh import Mesh
from shapefilter.synthetic.shapes import generate

CHAIR = generate("chair.tall", 0)


def test_the_hull_of_an_ellipsoid():
    ball = np.random.default_rng(0).normal(size=(20_000, 3))
    ball /= np.linalg.norm(ball, axis=1, keepdims=True)
    frame = hull_of(ball * [1, 3, 2] + 7).frame
    assert frame.centre == pytest.approx([7] * 3, abs=0.01)
    assert frame.scale == pytest.approx(6, rel=0.01)
    assert np.abs(frame.axes) == pytest.approx(np.eye(3)[:, [1, 2, 0]], abs=0.01)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_one_of_the_turns_lays_a_copy_on_its_original(scale):
    copy = Mesh(scale * (CHAIR.vertices @ ortho_group.rvs(3, random_state=1) + 9), CHAIR.faces)
    fixed, moving = hull_of(CHAIR.vertices), hull_of(copy.vertices)
    assert may_match(fixed.profile, moving.profile, 1)
    placed = moving.frame.apply(copy.vertices) @ turns(fixed, moving, HULL_LIMIT)
    assert np.abs(placed - fixed.frame.apply(CHAIR.vertices)).max((1, 2)).min() < 0.02
    assert same_surface(Surface(CHAIR), Surface(copy), tolerance=0)


def test_a_stretched_copy_has_another_profile():
    profiles = (hull_of(CHAIR.vertices * [1, tall, 1]).profile for tall in (1, 1.1))
    assert not may_match(*profiles, 1)


def test_refining_undoes_a_small_turn_growth_and_shift():
    surface = Surface(CHAIR)
    start = np.vstack([1.01 * Rotation.from_rotvec([0.02, -0.01, 0.01]).as_matrix(), [0.004] * 3])
    points = surface.some(50)
    assert moved(points, refined(surface, surface, start, 0.03)) == pytest.approx(points, abs=1e-5)

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapefilter.skeleton.normalise import Normalise
from shapefilter.synthetic.skeletons import JOINT_PAIRS, make_sequences

SEQUENCES = make_sequences(subjects=6)[0]


def assert_are_the_true_pairs(found):
    assert sorted(map(tuple, found)) in (list(JOINT_PAIRS), [pair[::-1] for pair in JOINT_PAIRS])


@pytest.mark.parametrize("seed", range(4))
def test_pairs_are_found_in_any_order_units_and_axes_with_lost_joints(seed):
    random = np.random.default_rng(seed)
    order, axes = random.permutation(15), Rotation.random(random_state=seed).as_matrix()
    changed = [1000 * points[:, :, order] @ axes for points in SEQUENCES]
    for points in changed:
        points[random.random(points.shape[:3]) < 0.05] = 0
    assert_are_the_true_pairs(order[np.array(Normalise().fit(changed).pairs_)])


def test_pairs_are_found_where_everyone_uses_one_arm():
    changed = [points.copy() for points in SEQUENCES]
    for points in changed:
        points[3:-3, :, 7:9, 1] += [0.4, 1.0]
    assert_are_the_true_pairs(Normalise().fit(changed).pairs_)


def test_a_body_without_symmetry_has_no_pairs():
    random = np.random.default_rng(0)
    sequences = random.normal(size=(20, 3)) + random.normal(0, 0.05, (10, 8, 20, 3))
    assert Normalise().fit(sequences).pairs_ == ()


def test_given_pairs_are_used_as_they_are():
    assert Normalise(pairs=[(0, 1)]).fit(SEQUENCES).pairs_ == [(0, 1)]

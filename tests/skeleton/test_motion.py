import numpy as np
import pytest

from shapefilter.skeleton.measures import even_pace, motion_measures

BODY = np.random.default_rng(0).normal(0, 0.6, (6, 3))
TIME = np.linspace(0, 1, 60)
CIRCLE = np.column_stack([np.cos(2 * np.pi * TIME), np.sin(2 * np.pi * TIME), 0 * TIME])


def drawing(path):
    """A still body whose first joint follows `path`."""
    points = np.tile(BODY, (len(path), 1, 1, 1))
    points[:, 0, 0] += path
    return points


@pytest.mark.parametrize("frames", [20, 60, 900])
def test_a_steady_line_stays_one_at_any_frame_rate(frames):
    found = even_pace(drawing(np.outer(np.linspace(0, 1, frames), [1, 0, 0])))
    np.testing.assert_allclose(
        found[:, 0, 0, 0] - BODY[0, 0], (np.arange(32) + 0.5) / 32, atol=0.01
    )


def test_a_wait_of_half_the_frames_takes_a_quarter_of_the_time():
    found = even_pace(drawing(np.outer(np.maximum(2 * TIME - 1, 0), [1, 0, 0])))
    assert np.sum(found[:, 0, 0, 0] - BODY[0, 0] < 0.01) == 8


def test_a_glitch_of_one_frame_is_removed():
    points = drawing(0 * CIRCLE)
    points[20, 0, 3] += 5
    np.testing.assert_allclose(even_pace(points), drawing(np.zeros((32, 3))), atol=1e-12)


def test_places_peak_where_a_joint_stays():
    places, *_ = motion_measures(np.array([[[[1.5, 0, -1], [-1.5, 0, 1]]]]), 1)
    assert np.linspace(-2, 2, 9)[places[0, 0].argmax(2)].tolist() == [[1.5, 0, -1], [-1.5, 0, 1]]


def test_headings_count_a_wave_whose_mean_velocity_is_zero():
    _, headings, _ = motion_measures(drawing(np.outer(np.sin(6 * np.pi * TIME), [0, 1, 0])), 1)
    along_axes = headings[0, 0, 0, :6]
    assert along_axes[[1, 4]].min() > 0.3
    np.testing.assert_allclose(along_axes[[0, 2, 3, 5]], 0, atol=1e-4)
    np.testing.assert_allclose(headings[0, 0, 1:], 0, atol=1e-4)


def test_vigour_does_not_change_the_headings():
    small, large = (motion_measures(drawing(size * CIRCLE), 4)[1] for size in (0.3, 1))
    np.testing.assert_allclose(small, large, atol=2e-3)


@pytest.mark.parametrize("way", [1, -1])
def test_the_path_shape_tells_which_way_a_loop_runs(way):
    shape = np.zeros((7, 7))
    shape[np.triu_indices(7)] = motion_measures(drawing(CIRCLE[::way]), 4)[2][0, 0]
    x_with_y_velocity, y_with_x_velocity = shape[0, 4], shape[1, 3]
    assert way * x_with_y_velocity > 0.2 and way * y_with_x_velocity < -0.2


def test_two_people_add_their_closest_approach():
    points = np.zeros((20, 2, 1, 3))
    points[:, 1, 0, 0] = np.maximum(np.linspace(3, 0, 20), 1)
    assert np.exp(motion_measures(points, 4)[-1]) - 0.3 == pytest.approx([1])

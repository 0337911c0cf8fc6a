import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.decomposition import PCA

from shapefilter.errors import ShapefilterError
from shapefilter.skeleton.describe import Describe
from shapefilter.skeleton.measures import chunk_means, full_measures, paper_measures
from shapefilter.skeleton.normalise import Normalise, fill_gaps, mirrored
from shapefilter.synthetic.skeletons import JOINT_PAIRS, make_sequences

SEQUENCES = make_sequences(subjects=2)[0]
TAKE = SEQUENCES[4]


def normalised(points, **settings):
    return Normalise(**settings).fit_transform([points])[0]


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 7, 12])
@pytest.mark.parametrize("chunks", [1, 4, 5])
def test_chunks_are_plain_means_once_every_frame_is_repeated(frames, chunks):
    values = np.random.default_rng(frames).normal(size=(frames, 2))
    expected = values.repeat(chunks, 0).reshape(chunks, frames, 2).mean(1)
    np.testing.assert_allclose(chunk_means(values, chunks), expected, atol=1e-12)


def test_the_papers_description_runs_through_one_trajectory_after_another():
    points = np.arange(24.0).reshape(4, 1, 2, 3)
    assert paper_measures(points, 2)[0].ravel().tolist() == [
        3,
        4,
        5,
        15,
        16,
        17,
        6,
        7,
        8,
        18,
        19,
        20,
    ]


def test_distances_within_and_between_bodies():
    points = np.array([[[[0, 0, 0], [3, 4, 0]], [[0, 0, 1], [0, 0, 3]]]], float)
    *_, limbs, contact, _, _, _ = full_measures(points, 1)
    np.testing.assert_allclose(limbs, [[5, 2]])
    np.testing.assert_allclose(np.exp(contact) - 0.3, [[1, 3, 26**0.5, 34**0.5]])


def test_units_place_and_the_order_of_people_do_not_matter():
    np.testing.assert_allclose(normalised(TAKE[:, ::-1] * 1000 + 77), normalised(TAKE), atol=1e-9)


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize("up", ["y", "z"])
def test_turning_removes_the_view(people, up):
    take = TAKE[:, :people][..., [0, 1, 2] if up == "y" else [0, 2, 1]]
    seen = take @ Rotation.from_euler(up, 0.5).as_matrix()
    a, b = (normalised(points, turn=True, up=up, pairs=JOINT_PAIRS) for points in (take, seen))
    np.testing.assert_allclose(a, b, atol=1e-9)


def test_a_mirror_image_kicks_with_the_other_foot():
    image = mirrored(TAKE, JOINT_PAIRS)
    np.testing.assert_array_equal(image[:, :, 11], TAKE[:, :, 14] * [-1, 1, 1])
    np.testing.assert_array_equal(mirrored(image, JOINT_PAIRS), TAKE)


@pytest.mark.parametrize("lost", [np.nan, 0])
def test_padding_is_dropped_and_gaps_are_bridged(lost):
    line = 1 + np.arange(5.0)[:, None, None, None] * np.ones((1, 1, 2, 3))
    padded = np.pad(line, [(1, 3), (0, 1), (0, 0), (0, 0)], constant_values=lost)
    padded[2, 0, 1] = padded[4] = lost
    np.testing.assert_allclose(fill_gaps(padded), line)


def test_the_root_of_root_centred_data_stays():
    centred = TAKE - TAKE[:, :, 2:3]
    np.testing.assert_array_equal(fill_gaps(centred.copy()), centred)


def test_a_joint_that_is_zero_throughout_and_far_from_its_body_is_lost():
    points = TAKE.copy()
    points[:, 0, 14] = 0
    np.testing.assert_allclose(fill_gaps(points)[:, 0, 14], TAKE[:, 0, :14].mean(1))


def test_sequences_get_the_training_sets_number_of_people():
    assert not Normalise().fit([TAKE]).transform([TAKE[:, :1]])[0][:, 1].any()
    with_chair = np.concatenate([np.ones_like(TAKE[:, :1]), TAKE[:, :1]], 1)
    (kept,) = Normalise().fit([TAKE[:, :1]]).transform([with_chair])
    np.testing.assert_allclose(kept, normalised(TAKE[:, :1]))


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 4), (700, 1, 133)])
@pytest.mark.parametrize("measures", ["motion", "full"])
def test_any_length_people_and_joints(shape, measures):
    sequences = np.random.default_rng(0).normal(size=(3, *shape, 3))
    features = Describe(measures=measures).fit_transform(Normalise().fit_transform(sequences))
    assert len(features) == 3
    assert np.isfinite(features).all()


def test_components_are_the_principal_ones():
    sequences = Normalise().fit_transform(SEQUENCES)
    whole = Describe(components=None).fit_transform(sequences)
    assert whole.var(0).sum() == pytest.approx(5)  # one for each kind of measure
    expected = PCA(3, svd_solver="full").fit_transform(whole)
    found = Describe(components=3).fit_transform(sequences)
    np.testing.assert_allclose(abs(found), abs(expected), atol=1e-3)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (Normalise(pairs=[(1, 15)]), "distinct joints from 0 to 14"),
        (Normalise(up="x"), "Unknown up axis"),
        (Describe(chunks=0), "chunks must be"),
        (Describe(components=0), "components must be"),
        (Describe(measures="all"), "Unknown measures"),
    ],
)
def test_bad_settings_are_named(stage, message):
    with pytest.raises(ShapefilterError, match=message):
        stage.fit([TAKE])

"""Thinning, and clouds in memory."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from shapefilter.collection.sources import Held, content_key, gather, listed, mesh_of
from shapefilter.mesh import Cloud, MeshError, as_mesh, as_shape
from shapefilter.mesh.cloud import usable_points
from shapefilter.mesh.skin import MOST_POINTS
from tests.mesh.clouds import on_box

POINTS, NORMALS = on_box(300)
OTHER = on_box(300, seed=1)[0]
BALL = trimesh.creation.icosphere(2)


@pytest.mark.parametrize("count", [100, MOST_POINTS])
def test_a_small_cloud_loses_only_holes_and_repeats(count):
    points = on_box(count)[0]
    points[0] = 0
    untidy = np.r_[[[np.nan, 0, 0]], points, [[0, 0, np.inf], [-0.0, 0, 0]], points[::2]]
    assert np.array_equal(usable_points(untidy), points)


@pytest.mark.parametrize("count", [MOST_POINTS + 1, 500_000])
@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_thinning_covers_the_surface_with_given_points(count, scale):
    points = scale * (on_box(count)[0] + 1e4)
    kept = usable_points(points)
    assert 0.9 * MOST_POINTS < len(kept) <= MOST_POINTS
    assert np.isin(kept[:, 0], points[:, 0]).all()
    spacing = scale * np.sqrt(22 / MOST_POINTS)
    assert KDTree(kept).query(points[::50])[0].max() < 2.5 * spacing
    assert np.array_equal(usable_points(np.insert(points, [0, 99], np.nan, axis=0)), kept)


def test_uneven_density_is_evened_out():
    points = on_box(600_000)[0]
    points = points[(points[:, 2] > 0) | (np.arange(len(points)) % 5 == 0)]
    # A sixth of the points lie on the lower half.
    assert 0.4 < np.mean(usable_points(points)[:, 2] < 0) < 0.5


@pytest.mark.parametrize("reach", [100, 1e30])
def test_far_outliers_take_no_room(reach):
    strays = np.random.default_rng(0).uniform(-reach, reach, (8000, 3))
    kept = usable_points(np.r_[strays, on_box(200_000)[0]])
    assert np.sum(np.abs(kept).max(axis=1) <= 1.5) > 0.9 * MOST_POINTS


def test_every_kind_of_cloud_in_memory():
    expected = as_shape(POINTS)
    assert isinstance(expected, Cloud) and as_shape(expected) is expected
    assert not np.shares_memory(expected.points, POINTS)
    moved = trimesh.Scene()
    shift = trimesh.transformations.translation_matrix([8, 0, 0])
    moved.add_geometry(trimesh.PointCloud(POINTS - [8, 0, 0]), transform=shift)
    for cloud in (
        *(POINTS.astype(np.float32), POINTS.T, POINTS[None], POINTS.tolist(), expected),
        *(np.c_[POINTS, NORMALS], (POINTS, NORMALS), trimesh.PointCloud(POINTS), moved),
    ):
        (source,) = gather(cloud)
        np.testing.assert_allclose(mesh_of(source).points, expected.points, atol=1e-14)
        with pytest.raises(MeshError, match=r"no faces.*as_shape"):
            as_mesh(cloud)


def test_tensors():
    torch = pytest.importorskip("torch")
    batch = torch.tensor(np.stack([POINTS, OTHER]), requires_grad=True)
    expected = [as_shape(points).points for points in (POINTS, OTHER)]
    for given in (batch, list(batch), iter([batch])):
        for source, points in zip(gather(given), expected, strict=True):
            assert np.array_equal(mesh_of(source).points, points)
    assert isinstance(mesh_of(*gather(batch[0].bfloat16())), Cloud)


@pytest.mark.parametrize(
    ("inputs", "count"),
    [
        ([POINTS, OTHER], 2),
        ((POINTS, OTHER), 2),
        ((POINTS, OTHER, POINTS), 3),
        ([np.round(99 * POINTS), np.round(99 * OTHER)], 2),
        ([2 * BALL.vertices, BALL.vertices], 2),
        ([Held(at, BALL) for at in range(3)], 3),
        ([POINTS, "a.obj"], 2),
        ([POINTS, BALL], 2),
        ([POINTS, (BALL.vertices, BALL.faces)], 2),
        ([trimesh.PointCloud(POINTS), trimesh.PointCloud(OTHER)], 2),
        (np.stack([POINTS] * 2), 2),
        ([np.stack([POINTS] * 3), POINTS], 4),
        (np.array(["a.obj", "b.obj", "c.obj"]), 3),
        ([BALL.vertices, BALL.faces], 1),
        ((BALL.vertices, BALL.faces.astype(float)), 1),
    ],
)
def test_how_many_shapes_an_input_is(inputs, count):
    assert len(listed(inputs)) == count


@pytest.mark.parametrize(
    ("obj", "cause"),
    [
        ((BALL.vertices, []), "no faces"),
        (trimesh.Trimesh(BALL.vertices), "no faces"),
        ((BALL.vertices, np.r_[[[0, 1, -9]], BALL.faces]), "index -9"),
        ((BALL.faces, BALL.vertices), "index"),
        ((BALL.vertices, BALL.faces, BALL.vertices), "expected a Mesh"),
        (POINTS[:, :2], r"shape is \(300, 2\)"),
    ],
)
def test_a_broken_mesh_is_no_cloud(obj, cause):
    with pytest.raises(MeshError, match=cause):
        mesh_of(*gather(obj))


def test_a_generator_may_reuse_its_array():
    def generate(buffer):
        for points in (POINTS, OTHER):
            buffer[:] = points
            yield buffer

    first, _ = gather(generate(np.empty_like(POINTS)))
    assert np.array_equal(mesh_of(first).points, as_shape(POINTS).points)


def test_a_key_follows_the_positions_alone():
    plain, full, other = (content_key(Held(0, p)) for p in (POINTS, np.c_[POINTS, NORMALS], OTHER))
    assert plain == full != other

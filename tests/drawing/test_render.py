import io

import numpy as np
import pytest
from PIL import Image

from shapefilter.drawing.render import render, thumbnail
from shapefilter.drawing.view import View
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import Mesh
from shapefilter.synthetic import solids
from shapefilter.synthetic.parts import rotation
from shapefilter.synthetic.shapes import generate


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def test_a_sphere_is_an_antialiased_disc_lit_from_above():
    sphere = solids.sphere()
    view = View.of(sphere, 128)
    image = render(sphere, view)
    radius = np.linalg.norm(view.matrix[0])
    assert image[..., 3].sum() / 255 == pytest.approx(np.pi * radius**2, rel=0.01)
    assert set(np.unique(image[..., 3])) == {0, 63, 127, 191, 255}
    assert not image[[0, -1]].any()
    assert image[30, 64, 0] > image[98, 64, 0] + 30


@pytest.mark.parametrize("seed", range(3))
def test_each_pixel_shows_the_face_that_a_ray_hits_first(seed):
    corners = np.random.default_rng(seed).normal(size=(3, 3, 3))
    mesh = Mesh(corners.reshape(-1, 3), np.arange(9).reshape(3, 3))
    view = View.of(mesh, 48)
    image = render(mesh, view, face_colours=np.eye(3))

    y, x = (np.mgrid[:96, :96] + 0.5) / 2
    depths = []
    for triangle in view.project(corners):
        weights = np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(
            np.c_[triangle[:, :2], [1] * 3]
        )
        depths.append(np.where((weights >= 0).all(-1), weights @ triangle[:, 2], np.inf))
    hits = np.isfinite(depths) & (depths == np.min(depths, axis=0))
    samples = hits.reshape(3, 48, 2, 48, 2).sum(axis=(2, 4)).transpose(1, 2, 0)
    assert np.array_equal(image[..., :3] > 0, samples > 0)
    assert np.array_equal(image[..., 3], 255 * samples.sum(-1) // 4)


def test_flipped_faces_units_and_position_change_nothing():
    mesh = generate("chair.office", 0)
    expected = render(mesh, 96)
    flip = np.random.default_rng(0).random((len(mesh.faces), 1)) < 0.5
    for changed in (
        Mesh(mesh.vertices, np.where(flip, mesh.faces[:, ::-1], mesh.faces)),
        Mesh(mesh.vertices * 1e8, mesh.faces),
        Mesh(mesh.vertices * 1e-8, mesh.faces),
        Mesh(mesh.vertices + 1e6, mesh.faces),
    ):
        assert difference(render(changed, 96), expected) < 0.05


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_the_up_axis_points_up_and_nothing_is_mirrored(up):
    view = View.of(solids.box(), 64, up=up)
    direction = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)
    low, high = view.project([-direction, direction])
    assert high[0] == pytest.approx(low[0])
    assert high[1] < low[1]
    assert np.linalg.det(view.matrix) > 0


@pytest.mark.parametrize("kind", ["chair.tall", "humanoid.standing"])
def test_the_default_view_does_not_depend_on_the_heading(kind):
    mesh = generate(kind, 1)
    turned = Mesh(mesh.vertices @ rotation(yaw=130).T, mesh.faces)
    assert difference(render(turned, 64), render(mesh, 64)) < 1


def test_a_view_made_for_a_smaller_mesh_crops():
    box = solids.box()
    image = render(Mesh(box.vertices * 1e20, box.faces), View.of(box, 32))
    assert (image[..., 3] == 255).all()


def test_a_thumbnail_is_the_picture_in_webp():
    plate = solids.plate()
    picture = Image.open(io.BytesIO(thumbnail(plate, 80)))
    assert (picture.format, picture.mode, picture.size) == ("WEBP", "RGBA", (80, 80))
    alpha = np.asarray(picture)[..., 3]
    assert alpha.any()
    assert np.array_equal(alpha, render(plate, 80)[..., 3])


def test_bad_settings_are_named():
    box = solids.box()
    with pytest.raises(ShapefilterError, match="Unknown up axis 'w'"):
        thumbnail(box, up="w")
    with pytest.raises(ShapefilterError, match="image size"):
        render(box, 0)
    with pytest.raises(ShapefilterError, match="face colours"):
        render(box, face_colours=(255, 0, 0))

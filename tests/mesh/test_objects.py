"""Meshes in memory, cleaning and saving."""

import numpy as np
import pytest
import trimesh

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshError, as_mesh, load_mesh, save_mesh
from tests.mesh.writers import area, area_vectors, box, is_closed, prism


def test_cleaning_agrees_with_sets():
    rng = np.random.default_rng(0)
    for _ in range(30):
        vertices = rng.integers(-1, 2, (40, 3)) * rng.choice([-1.0, 1.0], (40, 3))
        faces = rng.integers(40, size=(900, 3))
        mesh = as_mesh((vertices, faces))
        expected = dict.fromkeys(frozenset(map(tuple, vertices[face])) for face in faces)
        expected = [face for face in expected if len(face) == 3]
        assert [frozenset(map(tuple, mesh.vertices[face])) for face in mesh.faces] == expected
        assert len(mesh.vertices) == len(frozenset().union(*expected))


def test_a_clean_mesh_keeps_its_order_and_shares_no_memory():
    sphere = trimesh.creation.icosphere(2)
    mesh = as_mesh(sphere)
    again = as_mesh(mesh)
    assert np.array_equal(again.vertices, sphere.vertices)
    assert np.array_equal(again.faces, sphere.faces)
    assert type(mesh.vertices) is np.ndarray and type(mesh.faces) is np.ndarray
    assert not np.shares_memory(mesh.faces, again.faces)
    assert not np.shares_memory(mesh.vertices, again.vertices)


def test_seams_left_by_rounding_are_welded():
    soup = trimesh.creation.box().triangles.reshape(-1, 3)
    soup = soup + np.random.default_rng(0).normal(size=soup.shape) * 1e-15
    assert is_closed(as_mesh((soup, np.arange(36).reshape(-1, 3))))


def test_polygons_in_any_plane():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        vertices, faces, true_area, _ = prism(rng)
        turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        mesh = as_mesh((vertices @ turn, [np.roll(face, seed) for face in faces]))
        assert area(mesh) == pytest.approx(true_area) and is_closed(mesh)


def test_a_face_with_a_hole_joined_to_its_rim():
    square = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
    mesh = as_mesh((np.vstack([2 * square, square]), [[0, 1, 2, 3, 0, 4, 7, 6, 5, 4]]))
    assert area(mesh) == area_vectors(mesh)[:, 2].sum() == 12


def test_concave_faces_are_limited_and_convex_ones_are_not():
    angles = np.linspace(0, 2 * np.pi, 30_000, endpoint=False)
    ring, face = np.c_[np.cos(angles), np.sin(angles), 0 * angles], [np.arange(len(angles))]
    assert area(as_mesh((ring, face))) == pytest.approx(np.pi)
    ring[::2] /= 2
    with pytest.raises(MeshError, match="corners in one concave face"):
        as_mesh((ring, face))


def test_scene():
    scene = trimesh.Scene([trimesh.PointCloud([[99, 99, 99]])])
    scene.add_geometry(trimesh.creation.box(), geom_name="box")
    moved = trimesh.transformations.translation_matrix([5, 0, 0])
    scene.graph.update("copy", geometry="box", matrix=moved)
    mesh = as_mesh(scene)
    assert area(mesh) == 12 and box(mesh)[:, 0].tolist() == [-0.5, 5.5]


def test_tensors():
    torch = pytest.importorskip("torch")
    vertices = torch.eye(3, dtype=torch.bfloat16, requires_grad=True)
    assert np.array_equal(as_mesh((vertices, torch.tensor([[0, 1, 2]]))).vertices, np.eye(3))


@pytest.mark.parametrize(
    ("obj", "cause"),
    [
        (42, "expected a Mesh"),
        ((np.eye(4), [[0, 1, 2]]), r"shape \(n, 3\)"),
        ((np.eye(3), [[0, 1]]), r"shape \(m, 3\)"),
        ((np.eye(3), [0, 1, 2]), "tables of numbers"),
        (("a.obj", "b.obj"), "tables of numbers"),
        ((np.eye(3), [[0, 1, -1]]), "index -1"),
        ((np.eye(3), [[0, 1, 2**32 + 2]]), "index 4294967298"),
        ((np.eye(3), [[0, 1, 1.5]]), "whole number"),
        ((np.eye(3), [[0, 1, 1]]), "no area"),
        (trimesh.PointCloud(np.eye(3)), "no faces"),
        (trimesh.Scene(), "no faces"),
    ],
)
def test_refusal(obj, cause):
    with pytest.raises(MeshError, match=cause):
        as_mesh(obj)


@pytest.mark.parametrize("name", ["a.obj", "new/A.OFF"])
def test_save(tmp_path, name):
    sphere = trimesh.creation.icosphere(1)
    save_mesh(tmp_path / name, sphere.vertices, sphere.faces)
    for mesh in (load_mesh(tmp_path / name), trimesh.load_mesh(tmp_path / name, process=False)):
        np.testing.assert_allclose(mesh.vertices, sphere.vertices, rtol=1e-15)
        assert np.array_equal(mesh.faces, sphere.faces)
    with pytest.raises(ShapefilterError, match=r"'\.ply'"):
        save_mesh(tmp_path / "a.ply", sphere.vertices, sphere.faces)

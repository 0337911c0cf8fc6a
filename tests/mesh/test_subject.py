import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapefilter.mesh import Cloud, Mesh, as_mesh, as_shape
from shapefilter.mesh.crowding import crowding
from shapefilter.mesh.sample import draw
from shapefilter.mesh.subject import subject_of
from shapefilter.synthetic import solids
from shapefilter.synthetic.shapes import KINDS, generate

THINGS = ["humanoid.standing", "quadruped.tall", "chair.tall", "lamp.floor", "table.round"]


def block(centre, sides):
    box = solids.box()
    unit = (box.vertices - box.vertices.mean(0)) / np.ptp(box.vertices, axis=0)
    return Mesh(np.asarray(centre) + unit * sides, box.faces)


def together(*meshes):
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return as_mesh((np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces)))


def thing(kind, seed=0):
    """It stands at the origin, and its longest side is one."""
    mesh = generate(kind, seed)
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    foot = (low + high) / 2 * [1, 0, 1] + low * [0, 1, 0]
    return as_mesh(((mesh.vertices - foot) / (high - low).max(), mesh.faces))


def floor(width=2.2):
    return block([0.1, -0.015, 0], [width, 0.03, width])


def specks(count=12):
    ways = np.random.default_rng(0).normal(size=(count, 3))
    places = [0, 0.5, 0] + 1.1 * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    return [block(at, [0.03] * 3) for at in places]


def z_up(mesh):
    return Mesh(np.ascontiguousarray(mesh.vertices[:, [0, 2, 1]] * [1, -1, 1]), mesh.faces)


def same(found, mesh):
    return np.allclose(found.vertices[found.faces], mesh.vertices[mesh.faces])


@pytest.mark.parametrize("kind", THINGS)
@pytest.mark.parametrize("turn", [lambda mesh: mesh, z_up])
def test_a_floor_and_specks_are_left_out(kind, turn):
    mesh = thing(kind)
    found = subject_of(turn(together(mesh, floor(), *specks())))
    assert same(found.mesh, turn(mesh))
    assert found.floor.sum() == len(floor().faces)
    assert len(set(found.speck) - {0}) >= 10


@pytest.mark.parametrize("degrees", [10, 30, 45, 70])
def test_the_floor_may_be_turned(degrees):
    mesh, turn = thing("chair.tall"), Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    assert same(subject_of(together(mesh, Mesh(floor().vertices @ turn, floor().faces))).mesh, mesh)


def test_a_backdrop_goes_with_its_floor():
    mesh, wall = thing("chair.tall"), block([0.1, 0.8, -1.1], [2.2, 1.6, 0.03])
    assert same(subject_of(together(mesh, floor(), wall)).mesh, mesh)


def test_a_floor_that_shares_its_vertices_with_the_shape():
    u, v = np.meshgrid(*[np.linspace(-1, 1, 61)] * 2)
    height = 0.7 * np.sqrt(np.maximum(1 - (u**2 + v**2) / 0.3**2, 0))
    first = (np.arange(60)[:, None] * 61 + np.arange(60)).ravel()
    hill = as_mesh((np.c_[u.ravel(), height.ravel(), v.ravel()], first[:, None] + [0, 1, 62, 61]))
    assert np.ptp(subject_of(hill).mesh.vertices, axis=0) == pytest.approx([0.6, 0.7, 0.6], abs=0.1)


def test_a_cloud_loses_its_floor():
    scene = together(thing("quadruped.stocky"), block([0, 0, 0], [1.6, 1e-3, 1.6]))
    found = subject_of(as_shape(draw(scene.vertices, scene.faces, 8000)[0])).mesh
    assert isinstance(found, Cloud) and np.ptp(found.points, axis=0).max() < 1.1


@pytest.mark.parametrize("kind", KINDS)
def test_no_generated_shape_has_a_floor_however_it_lies(kind):
    """But a pedestal table on its top is just like a thing on a round floor."""
    mesh = generate(kind, 1)
    for angle in (0, -90) if kind == "table.round" else (0, -90, 90, 180):
        turn = Rotation.from_euler("x", angle, degrees=True).as_matrix()
        assert not subject_of(Mesh(mesh.vertices @ turn, mesh.faces)).floor.any()


@pytest.mark.parametrize(
    "parts",
    [
        [block([0, 0, 0], [2, 0.01, 1.4])],
        [block([0, 0, 0], [2, 0.05, 1]), block([0, 0.03, 0], [1.2, 0.01, 0.4])],
        [block([0, 0, 0], [2, 0.1, 2]), block([0, 0.3, 0], [0.6, 0.5, 0.6])],
    ],
    ids=["rug", "sign", "plinth"],
)
def test_a_flat_thing_stays_whole(parts):
    mesh = together(*parts)
    assert subject_of(mesh).mesh is mesh


def test_a_named_axis_tells_where_a_floor_can_be():
    mesh = thing("quadruped.stocky")
    scene = together(mesh, floor(1.4))
    sideways = Mesh(np.ascontiguousarray(scene.vertices[:, [1, 0, 2]]), scene.faces)
    assert subject_of(sideways, "x").floor.any() and not subject_of(sideways, "y").floor.any()


def test_a_doubled_sheet_is_twice_as_crowded():
    u, v = np.random.default_rng(0).random((2, 60_000), np.float32)
    columns, weights = np.stack([u, v, 0 * u]), np.where(u < 0.5, 1, 2).astype(np.float32)
    density, inner = crowding(columns, weights), abs(v - 0.5) < 0.3
    single, double = (density[inner & (abs(u - at) < 0.1)] for at in (0.25, 0.75))
    assert double.mean() / single.mean() == pytest.approx(2, rel=0.03)
    assert single.std() < 0.1 * single.mean()

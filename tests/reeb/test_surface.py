import numpy as np
import pytest
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from shapefilter.features.describe import describe
from shapefilter.features.dictionary import SIZE
from shapefilter.mesh import as_mesh
from shapefilter.mesh.sample import sample_surface
from shapefilter.mesh.subject import subject_of
from shapefilter.reeb.intrinsic import LANDMARKS, intrinsic_geometry
from shapefilter.reeb.local import spreads
from shapefilter.reeb.surface import surface_graph
from shapefilter.synthetic import solids
from shapefilter.synthetic.shapes import generate


def joined(*parts):
    offsets = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    faces = [np.asarray(f) + offset for (_, f), offset in zip(parts, offsets, strict=False)]
    return as_mesh((np.vstack([vertices for vertices, _ in parts]), np.vstack(faces)))


def placed(mesh, scale=1.0, shift=0.0):
    return mesh.vertices * scale + shift, mesh.faces


def adjacency(surface):
    return coo_array((surface.lengths, surface.edges.T), shape=[len(surface.areas)] * 2).tocsr()


def awkward_meshes():
    random = np.random.default_rng(0)
    box, sphere = solids.box(), solids.sphere()
    specks = random.normal(size=(2000, 1, 3)) + 1e-3 * random.normal(size=(2000, 3, 3))
    pages = [(0, 0, 0), (0, 1, 0), (1, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 0, -1)]
    return {
        "box": box,
        "flat": solids.plate(),
        "one triangle": as_mesh((np.eye(3), [[0, 1, 2]])),
        "needle": as_mesh(placed(box, (1, 1e-4, 1e-4))),
        "open": as_mesh((sphere.vertices, sphere.faces[::2])),
        "non-manifold": as_mesh((pages, [[0, 1, k] for k in range(2, 6)])),
        "dust": as_mesh((specks.reshape(-1, 3), np.arange(6000).reshape(-1, 3))),
        "tangle": as_mesh((random.normal(size=(500, 3)), random.integers(0, 500, (3000, 3)))),
        "two far boxes": joined(placed(box), placed(box, shift=1e5)),
        "many parts": joined(*[placed(box, shift=4 * random.normal(size=3)) for _ in range(60)]),
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", awkward_meshes())
def test_any_mesh_gives_a_small_connected_graph_and_a_description(name):
    mesh = awkward_meshes()[name]
    surface = surface_graph(mesh)
    assert len(surface.areas) < 4000
    assert connected_components(adjacency(surface), directed=False)[0] == 1
    assert surface.areas.sum() == pytest.approx(1, abs=1e-4)
    description = describe(mesh)
    assert description.shape == (SIZE,)
    assert description.std() > 5


def test_samples_are_centred_and_scaled_whatever_the_units():
    for scale in (1e-8, 1, 1e8):
        samples = sample_surface(as_mesh(placed(solids.sphere(), scale, 100 * scale)))
        assert np.linalg.norm(samples.points, axis=1) == pytest.approx(1, abs=0.02)


def test_hidden_inner_surfaces_hardly_count():
    sphere = solids.sphere()
    samples = sample_surface(joined(placed(sphere), placed(sphere, 0.6)))
    inner = np.linalg.norm(samples.points, axis=1) < 0.8
    assert inner.mean() == pytest.approx(0.36 / 1.36, abs=0.01)
    assert samples.weights[inner].sum() < 0.06


def test_a_far_floater_does_not_set_the_scale():
    person = generate("humanoid.standing")
    littered = joined(placed(person), placed(solids.box(), 0.02, 500))
    expected = sample_surface(person).frame.scale
    assert sample_surface(subject_of(littered).mesh).frame.scale == pytest.approx(
        expected, rel=0.01
    )


def test_geodesics_agree_with_dijkstra():
    surface = surface_graph(generate("humanoid.sitting"))
    found = intrinsic_geometry(surface)
    expected = dijkstra(adjacency(surface), directed=False, indices=found.probes[:LANDMARKS]).T
    # Relaxation stops at gains far below a cell.
    assert np.abs(found.distances - expected).max() < surface.cell_size


def test_a_spheres_spectrum_is_l_times_l_plus_one():
    eigenvalues = intrinsic_geometry(surface_graph(solids.sphere())).eigenvalues
    expected = np.repeat([2, 6, 12], [3, 5, 7])
    # The graph fixes the spectrum up to a factor, and 64 basis functions stiffen the higher modes.
    assert 2 * eigenvalues[:15] / eigenvalues[:3].mean() == pytest.approx(expected, rel=0.15)


def test_a_narrow_gap_in_a_closed_surface_is_not_crossed():
    turn = np.linspace(0, 2 * np.pi - 0.02, 120)
    outline = np.array([[1.0, -0.1], [1.1, -0.1], [1.1, 0.1], [1.0, 0.1], [1.0, -0.1]])
    ring = trimesh.creation.revolve(outline, angle=turn[-1], sections=len(turn))
    ends = [np.flatnonzero(np.isclose(np.arctan2(*ring.vertices.T[[1, 0]]), a)) for a in (0, -0.02)]
    caps = [ring.vertices[end] for end in ends]
    caps = [cap[np.argsort(np.arctan2(cap[:, 2], np.hypot(*cap.T[:2]) - 1.05))] for cap in caps]
    mesh = joined((ring.vertices, ring.faces), *[(cap, [[0, 1, 2], [0, 2, 3]]) for cap in caps])
    # From end to end the way leads round the ring (2 pi), where a closed ring's longest is pi.
    assert intrinsic_geometry(surface_graph(mesh)).distances.max() > 5.5


def test_spreads_are_roots_of_eigenvalues():
    factors = np.random.default_rng(0).normal(size=(50, 3, 3))
    matrices = np.r_[factors @ factors.swapaxes(1, 2), [np.eye(3)], [np.zeros((3, 3))]]
    packed = np.ascontiguousarray(matrices[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]], np.float32)
    assert spreads(packed) ** 2 == pytest.approx(np.linalg.eigvalsh(matrices)[:, ::-1], abs=1e-4)

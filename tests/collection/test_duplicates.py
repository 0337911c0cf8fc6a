import shutil

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapefilter import ShapefilterError, find_duplicates, rank
from shapefilter.collection import surfaces
from shapefilter.collection.describing import Describer
from shapefilter.collection.duplicates import all_groups
from shapefilter.mesh import as_mesh
from shapefilter.mesh.sample import draw
from shapefilter.mesh.subject import subject_of
from shapefilter.synthetic.machined import drilled_plate, gear, plaque
from shapefilter.synthetic.parts import subdivide
from shapefilter.synthetic.shapes import generate

TURN = Rotation.from_rotvec([1, 0.3, 2])


def places(shapes, **options):
    found = find_duplicates(shapes, workers=1, **options)
    return [[int(name.strip("<mesh >")) for name in group] for group in found]


def disturbed(points, jitter=0.002, seed=0):
    """Jittered by a share of the box's diagonal, and then turned, scaled and moved."""
    noise = np.random.default_rng(seed).normal(size=points.shape)
    return 40 * TURN.apply(points + jitter * np.linalg.norm(np.ptp(points, axis=0)) * noise) + 500


def copy_of(mesh, jitter=0.002, seed=0):
    return disturbed(mesh.vertices, jitter, seed), mesh.faces[::-1]


def with_boxes(mesh, *boxes):
    """Each is a centre and sides, in units of the mesh's size and from the middle of its base."""
    vertices = mesh.vertices - mesh.vertices.mean(0)
    vertices = (vertices - [0, vertices[:, 1].min(), 0]) / np.ptp(vertices, axis=0).max()
    parts = [trimesh.creation.box(sides).apply_translation(centre) for centre, sides in boxes]
    return as_mesh(trimesh.util.concatenate([trimesh.Trimesh(vertices, mesh.faces), *parts]))


def on_a_floor(mesh, width=2.5):
    return with_boxes(mesh, ((0, -0.01, 0), (width, 0.02, width)))


@pytest.fixture(scope="module")
def meshes():
    """Four people, three chairs, and from place 7 on, four copies of the first person."""
    people = [generate("humanoid.standing", seed) for seed in range(4)]
    chairs = [generate("chair.low", seed) for seed in range(3)]
    vertices, faces = people[0].vertices, people[0].faces
    mirrored = disturbed(vertices * [-1, 1, 1], 0), faces
    copies = [(vertices, faces), mirrored, subdivide(vertices, faces), copy_of(people[0])]
    return [*people, *chairs, *copies]


def test_copies_are_grouped_and_others_of_the_kind_are_not(meshes):
    assert places(meshes) == [[0, 7, 8, 9, 10]]


def test_copies_of_shapes_that_have_no_one_principal_frame():
    make = trimesh.creation
    solids = [make.box(), make.icosahedron(), make.cone(1, 2, 5), make.box((1, 1, 1.4))]
    copies = [subdivide(*copy_of(as_mesh(solid), 0)) for solid in solids]
    assert places(solids + copies) == [[i, i + 4] for i in range(4)]


@pytest.mark.parametrize(
    "parts",
    [
        [gear(24), gear(36), gear(47), gear(48), gear(48, keyway=True)],
        [plaque("E"), plaque("H"), plaque("F")],
    ],
    ids=["gears", "plaques"],
)
def test_parts_that_differ_in_a_detail_each_find_their_own_jittered_copy(parts):
    copies = [copy_of(part, 0.001, seed) for seed, part in enumerate(parts)]
    assert places(parts + copies) == [[i, i + len(parts)] for i in range(len(parts))]


def test_a_faint_letter_a_small_hole_and_fine_teeth_tell_parts_apart():
    plates = [drilled_plate([]), drilled_plate([(0.3, 0.1)]), drilled_plate([(0.2, 0.1)])]
    assert places([plaque("E", 0.004), plaque("H", 0.004), *plates, gear(96), gear(100)]) == []


def test_a_decimated_copy():
    fine, coarse = (trimesh.creation.icosphere(n).apply_scale([1, 0.7, 0.4]) for n in (5, 3))
    assert places([fine, copy_of(as_mesh(coarse), 0)]) == [[0, 1]]


def test_floors_and_specks_do_not_count(meshes):
    person, chair = meshes[0], meshes[4]
    specks = with_boxes(person, *(((x, 1.3, 0.6), (0.02,) * 3) for x in (-0.7, 0.1, 0.8)))
    scenes = [on_a_floor(person), on_a_floor(chair), on_a_floor(person, 1.8), specks]
    assert places([person, chair, *scenes]) == [[0, 2, 4, 5], [1, 3]]


def test_a_wide_floor_does_not_hide_a_difference(meshes):
    stretched = as_mesh((meshes[4].vertices * [1, 1.03, 1], meshes[4].faces))
    assert places([on_a_floor(meshes[4], 40), on_a_floor(stretched, 40)]) == []


def test_a_copy_whose_floor_is_not_found_once_it_is_turned(meshes):
    scene = on_a_floor(meshes[4], 1.5)
    turned = as_mesh(copy_of(scene, 0))
    assert subject_of(scene).floor.any() and not subject_of(turned).floor.any()
    assert places([scene, turned]) == [[0, 1]]


@pytest.mark.parametrize("count", [1024, 12_000, 60_000])
def test_clouds(meshes, count):
    clouds = [draw(mesh.vertices, mesh.faces, count)[0] for mesh in meshes[4:7]]
    copy = np.random.default_rng(0).permutation(disturbed(clouds[1]))
    assert places([*clouds, copy]) == [[1, 3]]


def test_the_tolerance(meshes):
    shapes = [meshes[0], meshes[7], meshes[10], copy_of(meshes[0], 0.006)]
    assert places(shapes, tolerance=0) == [[0, 1]]
    assert places(shapes) == [[0, 1, 2]]
    assert places(shapes, tolerance=4) == [[0, 1, 2, 3]]


def test_a_distinct_ranking_keeps_the_best_copy_and_changes_no_score(meshes):
    full = [(row.position, row.score) for row in rank(meshes[1], meshes)]
    worse_copies = [row for row in full if row[0] in (0, 7, 8, 9, 10)][1:]
    expected = [row for row in full if row not in worse_copies]
    for top in (None, 5):
        distinct = rank(meshes[1], meshes, distinct=True, top=top)
        assert [(row.position, row.score) for row in distinct] == expected[:top]


def test_a_smooth_range_of_shapes_is_not_one_group():
    found = places([trimesh.creation.box((1, 0.6, 0.3 + step / 500)) for step in range(40)])
    assert 3 < len(found) < 20
    assert max(group[-1] - group[0] for group in found) < 12


@pytest.mark.parametrize("copies", [True, False])
def test_the_comparisons_do_not_grow_with_the_square(monkeypatch, meshes, copies):
    compared, count = [], 150
    monkeypatch.setattr(surfaces, "same_surface", lambda *_: compared.append(1) or copies)
    found = places([copy_of(meshes[4], 1e-5, seed) for seed in range(count)])
    assert found == ([list(range(count))] if copies else [])
    assert len(compared) == count - 1 if copies else count < len(compared) < 30 * count


def test_little_memory_changes_nothing(monkeypatch, meshes):
    monkeypatch.setattr(surfaces, "MEMORY", 0)
    assert places(meshes) == [[0, 7, 8, 9, 10]]


def test_a_file_that_has_changed_or_gone_since_it_was_described_stays_alone(shapes, tmp_path):
    first, other = sorted(shapes.glob("chair.low/*"))[:2]
    for name in "abcde":
        shutil.copy(other if name == "e" else first, tmp_path / f"{name}.obj")
    described = Describer(workers=1).transform(tmp_path)
    shutil.copy(other, tmp_path / "b.obj")
    (tmp_path / "c.obj").unlink()
    shutil.copy(first, tmp_path / "e.obj")
    assert all_groups(described) == [[0, 3], [1], [2], [4]]


def test_one_shape_or_none(meshes):
    assert find_duplicates(meshes[0]) == find_duplicates([]) == []


@pytest.mark.parametrize("tolerance", [-1, float("nan"), float("inf")])
def test_a_bad_tolerance(meshes, tolerance):
    with pytest.raises(ShapefilterError, match="tolerance must be"):
        find_duplicates(meshes, tolerance=tolerance)


def test_the_papers_method_has_no_distinct_ranking(meshes):
    with pytest.raises(ShapefilterError, match="default method"):
        rank(meshes[0], meshes, method="paper", distinct=True)

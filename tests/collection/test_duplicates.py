from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from shapefilter import ShapefilterError, find_duplicates, rank
from shapefilter.collection.background import built_in
from shapefilter.collection.duplicates import RADIUS, features, groups
from shapefilter.synthetic.parts import subdivide
from shapefilter.synthetic.shapes import generate


@pytest.fixture(scope="module")
def meshes():
    """Four people, three chairs, and from place 7 on, four copies of the first person."""
    random = np.random.default_rng(0)
    people = [generate("humanoid.standing", seed) for seed in range(4)]
    chairs = [generate("chair.low", seed) for seed in range(3)]
    vertices, faces = people[0].vertices, people[0].faces
    noise = 3e-4 * np.ptp(vertices) * random.normal(size=vertices.shape)
    turned = 40 * Rotation.from_rotvec([1, 0.3, 2]).apply(vertices) + 500
    copies = [(vertices, faces), (turned, faces), subdivide(vertices, faces)]
    return [*people, *chairs, *copies, (vertices + noise, random.permutation(faces))]


def pool_of(values):
    moments = np.arange(6.0 * len(values)).reshape(-1, 6)
    return SimpleNamespace(fingerprints=range(len(values)), rows=values, moments=moments)


def test_copies_are_grouped_and_others_of_the_kind_are_not(meshes):
    assert find_duplicates(meshes) == [[f"<mesh {i}>" for i in (0, 7, 8, 9, 10)]]


def test_copies_of_shapes_that_have_no_one_principal_frame():
    make, turn = trimesh.creation, Rotation.from_rotvec([0.4, 1, 2])
    solids = [make.box(), make.icosahedron(), make.cone(1, 2, 5), make.box((1, 1, 1.4))]
    copies = [subdivide(3 * turn.apply(np.array(s.vertices)) + 9, s.faces[::-1]) for s in solids]
    assert find_duplicates(solids + copies) == [
        [f"<mesh {i}>", f"<mesh {i + 4}>"] for i in range(4)
    ]


def test_no_tolerance_finds_only_identical_shapes(meshes):
    assert find_duplicates([meshes[0], meshes[7], meshes[10]], tolerance=0) == [
        ["<mesh 0>", "<mesh 1>"]
    ]


def test_a_distinct_ranking_keeps_the_best_copy_and_changes_no_score(meshes):
    full = [(row.position, row.score) for row in rank(meshes[1], meshes)]
    worse_copies = [row for row in full if row[0] in (0, 7, 8, 9, 10)][1:]
    expected = [row for row in full if row not in worse_copies]
    for top in (None, 5):
        distinct = rank(meshes[1], meshes, distinct=True, top=top)
        assert [(row.position, row.score) for row in distinct] == expected[:top]


def test_the_search_agrees_with_comparing_every_pair():
    random = np.random.default_rng(0)
    originals = random.permutation(np.r_[random.integers(100, size=300), np.full(300, 7)])
    noise = random.integers(-1, 2, (600, built_in().shape[1]), np.int8)
    values = np.clip(built_in()[originals], -126, 126) + noise
    order = random.permutation(600)
    close, free, expected = cdist(*[features(values)] * 2) < RADIUS, np.ones(600, bool), []
    for i in order:
        if free[i]:
            free[i] = False
            expected.append([i, *np.flatnonzero(close[i] & free)])
            free &= ~close[i]
    assert max(map(len, expected)) >= 300
    assert list(groups(pool_of(values), order)) == expected


def test_a_smooth_range_of_shapes_is_not_one_group():
    shares = np.linspace(0, 1, 200)[:, None]
    values = np.rint(shares * built_in()[0] + (1 - shares) * built_in()[30]).astype(np.int8)
    found, vectors = list(groups(pool_of(values), np.arange(200))), features(values)
    assert 3 < len(found) < 50
    for first, *rest in found:
        assert (np.linalg.norm(vectors[rest] - vectors[first], axis=1) < 1.001 * RADIUS).all()


def test_one_shape_or_none(meshes):
    assert find_duplicates(meshes[0]) == find_duplicates([]) == []


@pytest.mark.parametrize("tolerance", [-1, float("nan"), float("inf")])
def test_a_bad_tolerance(meshes, tolerance):
    with pytest.raises(ShapefilterError, match="tolerance must be"):
        find_duplicates(meshes, tolerance=tolerance)


def test_the_papers_method_has_no_distinct_ranking(meshes):
    with pytest.raises(ShapefilterError, match="default method"):
        rank(meshes[0], meshes, method="paper", distinct=True)

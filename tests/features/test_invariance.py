"""A changed copy stays closer to its original than to any shape of another pose or class."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import shapefilter
from shapefilter.features.describe import bags_of
from shapefilter.features.gram import ExactGrams
from shapefilter.features.pooling import histogram, mirror_proof
from shapefilter.mesh import as_mesh
from shapefilter.storage.cache import Cache
from shapefilter.synthetic.shapes import KINDS, generate

FAMILY = [kind for kind in KINDS if kind.startswith(("humanoid.", "chair."))]


def reordered(vertices, faces, random):
    order = random.permutation(len(vertices))
    return vertices[order], np.roll(np.argsort(order)[random.permutation(faces)], 1, axis=1)


CHANGES = {
    "moved": lambda v, f, random: (v + 1e3 * random.normal(size=3), f),
    "shrunk": lambda v, f, random: (v * 1e-8, f),
    "grown": lambda v, f, random: (v * 1e8, f),
    "reordered": reordered,
    "subdivided": lambda v, f, random: trimesh.remesh.subdivide(v, f),
    "rotated": lambda v, f, random: (Rotation.random(None, random).apply(v.copy()), f),
}


@pytest.fixture(scope="module")
def originals():
    return [generate(kind, 1) for kind in FAMILY]


@pytest.fixture(scope="module")
def original_bags(originals):
    return [bags_of(mesh) for mesh in originals]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", ["humanoid.standing", "humanoid.sitting", "chair.low"])
def test_a_changed_copy_is_nearest_to_its_original(kind, change, originals, original_bags):
    at = FAMILY.index(kind)
    mesh = originals[at]
    copy = as_mesh(CHANGES[change](mesh.vertices, mesh.faces, np.random.default_rng(at)))
    assert shapefilter.rank(copy, originals)[0].position == at

    bags = [*original_bags, bags_of(copy)]
    row = ExactGrams("", bags, Cache(False)).row(len(bags) - 1).T[:, None]
    by_function = row[:, 0, :-1].reshape(6, 36, -1).mean(1)
    assert by_function[change == "rotated" :].mean(0).argmax() == at


def test_a_histogram_keeps_mass_and_mean():
    random = np.random.default_rng(0)
    x, y, z = random.random((3, 500))
    weights = random.random((500, 2))
    sums = histogram([(x, 0, 1, 5), (y, 0, 1, 4), (z, 0, 1, 3)], weights)
    assert sums.sum((0, 1, 2)) == pytest.approx(weights.sum(0), rel=1e-5)
    assert np.linspace(0, 1, 4) @ sums.sum((0, 2)) == pytest.approx(y @ weights, rel=1e-3)


def test_mirror_proof_ignores_only_the_named_flips():
    grid = np.random.default_rng(0).random((4, 6, 2))
    assert mirror_proof(grid[::-1, ::-1], (0, 1)) == pytest.approx(mirror_proof(grid, (0, 1)))
    assert mirror_proof(grid[::-1], (1,)) != pytest.approx(mirror_proof(grid, (1,)))

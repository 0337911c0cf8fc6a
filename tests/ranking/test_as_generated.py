"""Candidates as generators and other tools leave them, against clean examples."""

import numpy as np
import pytest
import trimesh

import shapefilter
from shapefilter.collection.sources import Held, standing
from shapefilter.features.describe import describe
from shapefilter.filters.scorers import FilterSet
from shapefilter.mesh import MeshFile, as_shape
from shapefilter.mesh.sample import draw
from tests.mesh.test_subject import floor, specks, thing, together, z_up

KINDS = ["humanoid.standing", "chair.tall", "quadruped.tall", "lamp.floor", "vessel.vase"]


def points(mesh):
    dense = draw(mesh.vertices, mesh.faces, 40_000)[0]
    return np.random.default_rng(0).choice(dense, 2048, replace=False)


DAMAGE = {
    "floor": lambda mesh: together(mesh, floor()),
    "specks": lambda mesh: together(mesh, *specks()),
    "Z-up": z_up,
    "points": points,
}


@pytest.fixture(scope="module")
def examples():
    return [thing(KINDS[0], seed) for seed in range(10, 15)]


@pytest.fixture(scope="module")
def pool():
    return [thing(kind, seed) for kind in KINDS for seed in range(5)]


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_matches_and_only_those_are_accepted(damage, examples, pool):
    damaged = [DAMAGE[damage](mesh) if at % 2 else mesh for at, mesh in enumerate(pool)]
    ranking = shapefilter.rank(examples, damaged, workers=1)
    assert sorted(row.position for row in ranking.accepted) == list(range(5))


def test_clouds_serve_as_examples(examples, pool):
    ranking = shapefilter.rank(list(map(points, examples)), pool, workers=1)
    assert sorted(row.position for row in ranking.accepted) == list(range(5))


def test_a_cloud_is_described_like_its_mesh(pool):
    rows = np.array([describe(mesh) for mesh in pool[::5]], float)
    for at, mesh in enumerate(pool[::5]):
        assert np.linalg.norm(rows - describe(as_shape(points(mesh))), axis=1).argmin() == at


def test_a_filter_takes_z_up_files_unless_it_was_told_the_axis(examples, pool, tmp_path):
    for at, mesh in enumerate(pool[:5]):
        trimesh.Trimesh(z_up(mesh).vertices, mesh.faces).export(tmp_path / f"{at}.stl")
    free = shapefilter.learn("free", examples, save=False)
    upright = shapefilter.learn("upright", examples, up="y", save=False)
    scores = free.apply(tmp_path).all_scores
    assert (scores >= free.threshold).all()
    assert (upright.apply(tmp_path).all_scores < upright.apply(tmp_path, up="z").all_scores).all()

    beside = FilterSet([free, upright]).apply(tmp_path, up="z")
    assert beside["free"].all_scores.tolist() == scores.tolist()
    assert free.then(upright).up == "y"
    with pytest.raises(shapefilter.ShapefilterError, match="learn it again without --up"):
        upright.apply(tmp_path, up="auto")


def test_pictures_go_by_the_named_axis_then_the_format_and_then_a_guess():
    chair = thing("chair.tall")

    def axis(name, mesh, up="auto"):
        return standing(MeshFile(name, "."), mesh, up)

    assert axis("a.glb", chair, "-x") == "-x"
    assert (axis("a.glb", z_up(chair)), axis("a.3mf", chair)) == ("y", "z")
    assert (axis("a.stl", chair), axis("a.stl", z_up(chair))) == ("y", "z")
    assert standing(Held(0, chair), chair, "auto") == "y"

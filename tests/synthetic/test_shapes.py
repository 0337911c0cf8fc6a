import numpy as np
import pytest
import trimesh

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import load_mesh
from shapefilter.synthetic.shapes import KINDS, generate, write_collection


def height_over_width(mesh):
    """Height over the extent along the longest level axis, whatever the heading."""
    level = mesh.vertices[:, [0, 2]] - mesh.vertices[:, [0, 2]].mean(axis=0)
    longest = np.linalg.eigh(level.T @ level)[1][:, -1]
    return np.ptp(mesh.vertices[:, 1]) / np.ptp(level @ longest)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_closed_outward_facing_grounded_and_varied(kind):
    compactness = set()
    for seed in range(5):
        mesh = generate(kind, seed)
        solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        assert 1_000 <= len(mesh.faces) <= 10_000
        assert np.isfinite(mesh.vertices).all()
        assert mesh.vertices[:, 1].min() == 0
        assert np.bincount(solid.edges_unique_inverse).min() >= 2
        assert solid.volume > 0
        compactness.add(round(solid.volume**2 / solid.area**3, 12))
    assert len(compactness) == 5


def test_a_seed_fixes_the_shape_and_other_seeds_change_the_triangulation():
    first, again = generate("humanoid.standing", 7), generate("humanoid.standing", 7)
    assert np.array_equal(first.vertices, again.vertices)
    assert np.array_equal(first.faces, again.faces)
    assert len({len(generate("humanoid.standing", seed).faces) for seed in range(10)}) >= 5


@pytest.mark.parametrize(
    ("slender", "squat"),
    [
        ("humanoid.standing", "humanoid.arms_out"),
        ("humanoid.standing", "humanoid.crouching"),
        ("chair.tall", "chair.low"),
    ],
)
def test_variants_have_the_proportions_that_their_names_promise(slender, squat):
    ratios = {
        kind: [height_over_width(generate(kind, seed)) for seed in range(20)]
        for kind in (slender, squat)
    }
    assert min(ratios[slender]) > max(ratios[squat])


def test_a_collection_has_a_folder_for_each_kind(tmp_path):
    paths = write_collection(tmp_path, ["chair.low", "vessel.cup"], 2, seed=3)
    assert [path.parent.name for path in paths] == ["chair.low"] * 2 + ["vessel.cup"] * 2
    assert sorted(tmp_path.glob("*/*")) == paths
    read, made = load_mesh(paths[-1]), generate("vessel.cup", 4)
    assert np.allclose(np.ptp(read.vertices, axis=0), np.ptp(made.vertices, axis=0), atol=1e-4)


def test_a_mistyped_kind_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(ShapefilterError, match=r"Did you mean 'chair\.low'"):
        write_collection(tmp_path, ["chair.tall", "chair.lo"], 1)
    assert not list(tmp_path.iterdir())


def test_a_negative_seed_is_refused():
    with pytest.raises(ShapefilterError, match="seed"):
        generate("chair.low", -1)

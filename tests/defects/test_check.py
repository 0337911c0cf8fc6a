"""Each defect is found in a shape that was given it, and not in its look-alikes."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import shapefilter
from shapefilter.defects import examine
from shapefilter.defects.build import branch_lengths, build_of
from shapefilter.defects.parts import Anatomy
from shapefilter.errors import SkippedWarning
from shapefilter.mesh import Mesh, as_mesh, save_mesh
from shapefilter.mesh.sample import draw
from shapefilter.synthetic import solids
from shapefilter.synthetic.shapes import KINDS, generate
from tests.defects import made
from tests.defects.made import ball, beast, joined, pierced, placed

BEASTS = [beast(seed) for seed in range(3)]
PIERCED_AT = np.array([[0.6, 0.8, 0], [0, -0.6, 0.8]])


def checked(mesh, like=()):
    return shapefilter.check([mesh], like, workers=1)[0]


def cloud_of(mesh):
    points = draw(mesh.vertices, mesh.faces, 20_000)[0]
    return np.random.default_rng(0).permutation(points)[:2048]


def noisy(mesh, sigma):
    return placed(mesh, at=np.random.default_rng(0).normal(0, sigma, mesh.vertices.shape))


def cube_ball():
    return made.of_cubes(np.linalg.norm(np.indices((40, 40, 40)) - 19.5, axis=0) < 20)


def farthest_miss(spots, places):
    return np.linalg.norm(spots[:, None, :3] - places, axis=2).min(0).max()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: made.on_a_floor(BEASTS[0]), "a floor or backdrop"),
        (lambda: made.with_specks(BEASTS[0]), "3 loose pieces"),
        (lambda: joined(ball(), placed(ball(), 0.9, [1.92, 0, 0])), "1 loose piece"),
        (lambda: pierced(ball(), PIERCED_AT, 0.15), "2 holes"),
        (lambda: as_mesh((ball().vertices, ball().faces[40:])), "1 hole"),
        (lambda: pierced(placed(solids.sphere(), [1, 2, 1]), [[0.6, 1.6, 0]], 0.4), "1 hole"),
        (lambda: noisy(ball(), 0.008), "a rough surface"),
        (cube_ball, "a terraced surface"),
        (lambda: cloud_of(made.on_a_floor(placed(ball(), [0.5, 1, 0.5]))), "a floor or backdrop"),
    ],
)
def test_a_defect_is_named_and_no_other(make, words):
    row = checked(make())
    assert (row.words, row.intact) == (words, False)
    assert row.grade >= 0.5 > sorted(row.grades.values())[-2]


def tube():
    turn, height = np.meshgrid(np.arange(160) * np.pi / 80, np.arange(50) * 0.04)
    at = np.arange(turn.size).reshape(turn.shape)
    on = np.roll(at, -1, axis=1)
    quads = np.stack([at[:-1], on[:-1], on[1:], at[1:]], -1).reshape(-1, 4)
    return as_mesh((np.stack([np.cos(turn), height, np.sin(turn)], -1).reshape(-1, 3), quads))


@pytest.mark.parametrize(
    "make",
    [
        ball,
        tube,
        solids.plate,
        solids.box,
        lambda: made.of_cubes(np.ones((30, 20, 40), bool)),
        lambda: joined(ball(), placed(ball(), 0.9, [1.2, 0.1, 0])),  # They overlap.
        lambda: joined(ball(), placed(ball(), 0.8)),  # One is hidden.
        lambda: joined(ball(), pierced(placed(ball(), 0.8), 0.8 * PIERCED_AT, 0.15)),
        lambda: pierced(BEASTS[0], [[0, 1.2, 0.65]], 0.3),  # a soup with open parts
        lambda: cloud_of(BEASTS[0]),
    ],
)
def test_what_is_by_design_or_unseen_is_no_defect(make):
    assert checked(make()).words == ""


def test_modelled_soups_pass():
    checks = shapefilter.check([generate(kind) for kind in list(KINDS)[::4]], workers=1)
    assert [row.words for row in checks if not row.intact] == []


def test_a_table_top_is_graded_between_a_floor_and_nothing():
    cells = np.zeros((30, 20, 24), bool)
    cells[:, -1], cells[::29, :, ::23] = True, True
    shapes = BEASTS[0], made.of_cubes(cells), made.on_a_floor(BEASTS[0])
    none, top, floor = (checked(shape).grades["floor"] for shape in shapes)
    assert none < top < 0.5 < floor


def test_grades_rise_with_the_damage():
    holes = [checked(pierced(ball(), PIERCED_AT, r)).grades["holes"] for r in (0, 0.06, 0.3)]
    rough = [checked(noisy(ball(), sigma)).grades["rough"] for sigma in (0, 0.002, 0.008)]
    assert holes[0] == 0 < holes[1] < holes[2] < 1
    assert rough[0] < rough[1] < 0.5 < rough[2] < 1


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_spots_lie_on_the_defects_in_the_files_units(scale):
    whole = pierced(ball(), PIERCED_AT, 0.15)
    defects = checked(placed(made.with_specks(whole), scale, 7 * scale)).defects
    holes, specks = (
        defects[kind].spots / scale - [7, 7, 7, 0] for kind in ("holes", "loose_pieces")
    )
    assert farthest_miss(holes, PIERCED_AT) < 0.04
    assert holes[:, 3] == pytest.approx(0.17, abs=0.04)
    assert farthest_miss(specks, made.speck_places(whole)) < 0.01


def test_where_a_fused_floor_was_cut_off_is_no_hole_and_parts_nothing():
    x, y, z = np.indices((90, 30, 90))
    tower = np.hypot(x - 45, z - 40) < 12
    stub = (np.hypot(x - 45, z - 62) < 7) & (y < 20)
    row = checked(made.of_cubes((y < 2) | tower | stub))
    assert "floor" in row.defects
    assert row.grades["holes"] == row.grades["loose_pieces"] == 0


@pytest.mark.parametrize("examples", [1, 3])
def test_a_missing_and_an_extra_part_are_found_however_the_shape_is_turned(examples):
    turn = Rotation.random(random_state=1).as_matrix()
    shapes = beast(5), beast(5, legs=3), beast(5, mast=True)
    turned = [Mesh(3 * shape.vertices @ turn, shape.faces) for shape in shapes]
    whole, lame, masted = shapefilter.check(turned, BEASTS[:examples], workers=1)
    assert (whole.words, lame.words, masted.words) == ("", "a missing part", "an extra part")
    assert farthest_miss(lame.defects["missing_part"].spots, 3 * made.LEGS[3:] @ turn) < 3 * 0.3
    tip = np.add(made.MAST, [[0, 0.7, 0]])
    assert farthest_miss(masted.defects["extra_part"].spots, 3 * tip @ turn) < 3 * 0.3


def test_a_short_stump_tells_by_its_asymmetry():
    stump = placed(solids.sphere(), [0.08, 0.4, 0.08], np.add(made.LEGS[3], [0, 0.7, 0]))
    anatomy = Anatomy([build_of(example, "auto") for example in BEASTS])
    shapes = BEASTS[0], joined(beast(0, legs=3), stump)
    whole, lame = (anatomy.evidence(build_of(shape, "auto"))[0].cues for shape in shapes)
    assert whole[3] < 0.1 < 0.4 < lame[3]
    assert whole[0] == 0 < lame[0]


def test_parts_are_judged_only_against_examples():
    lame = beast(5, legs=3)
    assert list(checked(lame).grades) == ["floor", "loose_pieces", "holes", "rough"]
    assert checked(lame).intact
    assert checked(lame, [beast(seed, legs=3) for seed in range(3)]).intact


def test_a_cloud_is_held_to_meshes_and_a_mesh_to_clouds():
    assert checked(cloud_of(beast(5)), BEASTS).intact
    assert "missing_part" in checked(cloud_of(beast(5, legs=3)), BEASTS).defects
    assert (
        checked(made.with_specks(beast(5)), list(map(cloud_of, BEASTS))).words == "3 loose pieces"
    )


def test_what_the_examples_have_is_by_design():
    assert checked(cube_ball(), [cube_ball()]).intact
    pair = joined(solids.box(), placed(solids.box(), 0.8, [3, 0, 0]))
    assert checked(pair).intact
    assert checked(pair, [pair]).intact
    assert "loose_pieces" in checked(pair, [solids.box()]).defects


def test_branches_of_a_path_are_its_peaks_over_their_saddles():
    values = np.array([5.0, 1, 3, 2, 4, 0])
    edges = np.int32([[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]])
    assert branch_lengths(values, edges).tolist() == [5, 0, 1, 0, 3, 0]


def test_a_shape_is_examined_once_and_never_for_ranking(tmp_path, monkeypatch):
    seen, real = [], examine.examine
    monkeypatch.setattr(examine, "examine", lambda *given: seen.append(1) or real(*given))
    shapes = [made.with_specks(BEASTS[0]), BEASTS[1]]
    shapefilter.rank(shapes[:1], shapes, tmp_path, workers=1)
    assert not seen
    first, second = (shapefilter.check(shapes, (), tmp_path, workers=1) for _ in range(2))
    assert len(seen) == 2
    assert first.records() == second.records()


def test_an_unreadable_candidate_is_skipped_but_not_an_example(tmp_path):
    save_mesh(tmp_path / "good.obj", BEASTS[0].vertices, BEASTS[0].faces)
    (tmp_path / "bad.obj").write_text("v 0 0 0\n")
    with pytest.warns(SkippedWarning):
        checks = shapefilter.check(tmp_path, workers=1)
    assert (len(checks), len(checks.skipped)) == (1, 1)
    with pytest.raises(shapefilter.ShapefilterError, match=r"bad\.obj"):
        shapefilter.check(tmp_path, strict=True, workers=1)
    with pytest.raises(shapefilter.MeshError):
        shapefilter.check(BEASTS, tmp_path / "bad.obj", workers=1)

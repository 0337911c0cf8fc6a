import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from shapefilter import MeshError, ShapefilterError, compare, rank
from shapefilter.cli import build_app
from shapefilter.defects.findings import FINDINGS
from shapefilter.errors import SkippedWarning
from shapefilter.mesh.sample import draw
from shapefilter.synthetic.shapes import generate


def some(kind, *seeds):
    return [generate(kind, seed) for seed in range(*seeds)]


def turned(mesh, seed):
    return Rotation.random(random_state=seed).apply(mesh.vertices) * (1 + seed), mesh.faces


def on_a_floor(mesh):
    width = 2.5 * np.ptp(mesh.vertices, axis=0).max()
    floor = trimesh.creation.box((width, width / 100, width))
    floor.apply_translation([0, mesh.vertices[:, 1].min() - width / 200, 0])
    return trimesh.Trimesh(mesh.vertices, mesh.faces) + floor


@pytest.fixture(scope="module")
def like():
    return some("humanoid.standing", 100, 110)


@pytest.fixture(scope="module")
def people():
    return some("humanoid.standing", 20)


@pytest.fixture(scope="module")
def chairs():
    return some("chair.low", 12)


def test_each_batch_gets_its_share_by_one_ranking_of_them_all(like, people, chairs):
    batches = {"all": people[:8], "half": people[8:12] + chairs[:4], "none": chairs[4:]}
    found = compare(batches, like, workers=1)
    assert [batch.name for batch in found] == list(batches)
    assert [batch.match.value for batch in found] == pytest.approx([1, 0.5, 0], abs=0.13)
    together = rank(like, [mesh for batch in batches.values() for mesh in batch], workers=1)
    scores = np.concatenate([batch.ranking.all_scores for batch in found])
    assert scores == pytest.approx(together.all_scores)
    assert {batch.ranking.threshold for batch in found} == {together.threshold}
    assert found[2].covered == 0 and found[0].spread.high < found[1].spread.low
    assert {row.position for row in found[1].ranking[:4]} == {0, 1, 2, 3}
    assert found[1].ranking.explain(0).nearest == found[1].nearest[found[1].ranking.order[0]]


def test_batches_that_all_match_and_batches_in_which_none_does(like, people, chairs):
    assert min(batch.match.value for batch in compare([people[:10], people[10:]], like)) >= 0.8
    assert [batch.match.value for batch in compare([chairs[:6], chairs[6:]], like)] == [0, 0]


def test_the_order_of_batches_and_of_files_plays_no_part(like, people, chairs):
    one, other = people[:5] + chairs[:2], [turned(people[0], 1), *chairs[2:5]]
    forth, back = compare({"a": one, "b": other}, like), compare({"b": other, "a": one[::-1]}, like)
    assert forth.records() == back.records()[::-1]


def test_copies_are_one_shape_and_narrow_no_interval(like, people, chairs):
    once = people[:3] + chairs[:1]
    thrice = [turned(mesh, seed) for mesh in once for seed in range(3)]
    ten = [turned(people[3], seed) for seed in range(10)]
    found = compare([once, thrice, ten], like, workers=1)
    assert [(len(batch), batch.distinct) for batch in found] == [(4, 4), (12, 4), (10, 1)]
    assert found[1].match == pytest.approx(found[0].match) and found[0].match.value == 0.75
    assert found[1].spread == found[0].spread and found[2].spread.value == 0
    assert found[2].match.low < 0.21 and found[2].covered == 1


def test_coverage_and_copies_of_the_examples(chairs):
    like = [generate(kind, 100) for kind in ("chair.low", "humanoid.standing", "humanoid.sitting")]
    copies = [turned(mesh, 2) for mesh in like]
    found = compare([copies, chairs[:6]], like, threshold=1e-9)
    assert [batch.covered for batch in found] == [3, 1]
    assert found.examples[found[1].covering.argmax()].position == 0
    assert [batch.copied.sum() for batch in found] == [3, 0]
    assert found[0].ranking.scores.tolist() == [1, 1, 1]
    assert "Covered by 3" in str(found) and "under 10 examples" in found.notes()[0]


def test_a_floor_is_a_defect_of_a_shape_that_still_matches(like, people):
    (batch,) = compare([[*like[:2], on_a_floor(like[2]), on_a_floor(like[0])]], like)
    assert batch.defects["floor"].value == batch.intact.value == batch.usable.value == 0.5
    assert batch.defects["holes"].value == 0
    assert (batch.match.value, batch.distinct, batch.borderline) == (1, 3, 0)


def test_counter_examples_and_a_threshold(like, people, chairs):
    batches = [[turned(people[0], 1)], chairs[:3]]
    found = compare(batches, like, unlike=people[0], threshold=0)
    assert [batch.match.value for batch in found] == [0, 1]
    assert not found[0].copied.any()


def test_batches_of_clouds_in_arrays(people, chairs):
    clouds = np.array([draw(m.vertices, m.faces, 1024)[0] for m in people[:9] + chairs[:4]])
    found = compare([clouds[5:9], clouds[9:]], clouds[:5], workers=1)
    assert [batch.name for batch in found] == ["batch 1", "batch 2"]
    assert found[0].match.value > found[1].match.value == 0


@pytest.fixture
def folders(shapes, tmp_path, monkeypatch):
    """`like` and `=one` have four people each, and `two` three chairs and an empty file."""
    monkeypatch.chdir(tmp_path)
    people, chairs = (sorted((shapes / k).iterdir()) for k in ("humanoid.standing", "chair.low"))
    for folder, files in {"like": people[:4], "=one": people[4:], "two": chairs[:3]}.items():
        Path(folder).mkdir()
        for file in files:
            shutil.copy(file, folder)
    Path("two/empty.obj").touch()


def run(*words):
    result = CliRunner().invoke(build_app(), ["compare", *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.mark.filterwarnings("ignore:Skipped")
def test_the_commands_formats_agree_with_python(folders):
    words, found = ("=one", "two/*", "--like", "like"), compare(["=one", "two/*"], "like")
    rows = json.loads(run(*words, "--format", "json").stdout)
    assert rows == [dict(zip(found.COLUMNS, row, strict=True)) for row in found.records()]
    assert rows == found.to_dataframe().to_dict("records")
    assert [(row["shapes"], row["skipped"]) for row in rows] == [(4, 0), (3, 1)]
    assert (rows[1]["match"], rows[1]["match_high"]) == (0, pytest.approx(0.56, abs=0.01))
    sheet = list(csv.DictReader(run(*words, "--format", "csv").stdout.splitlines()))
    assert sheet[0]["batch"] == "'=one"
    assert sheet[1] == {name: str(value) for name, value in rows[1].items()}
    table = run(*words, "--report", "page.html")
    assert table.stdout == f"{found}\n" and "0.00 [0.00, 0.56]" in table.stdout
    assert "Skipped files count in no share" in table.stderr and Path("page.html").exists()


def test_a_glob_that_the_shell_has_expanded_gets_a_hint(folders):
    assert "in quotes" in run(*map(str, Path("=one").iterdir()), "--like", "like").stderr


def test_a_shape_that_cannot_be_checked_is_skipped(like, people, monkeypatch):
    def failing(mesh, up):
        if len(mesh.faces) == 12:
            raise ValueError("no findings")
        return FINDINGS.row(mesh, up)

    monkeypatch.setattr("shapefilter.defects.checking.FINDINGS", replace(FINDINGS, row=failing))
    with pytest.warns(SkippedWarning, match="no findings"):
        (batch,) = compare([[trimesh.creation.box(), people[0]]], like[:2], False, workers=1)
    assert (len(batch), batch.skipped[0].path, batch.checks[0].name) == (1, "<mesh 0>", "<mesh 1>")


def test_what_cannot_be_compared(folders):
    with pytest.raises(ShapefilterError, match="at least one batch"):
        compare([], "like")
    with pytest.raises(ShapefilterError, match="at least one example"):
        compare("=one", [])
    with pytest.raises(MeshError, match=r"empty\.obj"):
        compare("=one", "two")
    with pytest.raises(ShapefilterError, match="Could not use 1 shape"):
        compare(["=one", "two"], "like", strict=True)
    with pytest.warns(SkippedWarning), pytest.raises(ShapefilterError, match="'early' has no"):
        compare({"late": "=one", "early": "two/empty.obj"}, "like")
    with pytest.raises(ShapefilterError, match=r"must end in \.html"):
        run("=one", "--like", "like", "--report", "page.txt")

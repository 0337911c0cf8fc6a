import json
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
import trimesh

import shapefilter
from shapefilter.collection import space
from shapefilter.collection.conditioning import Conditioning
from shapefilter.errors import SkippedWarning
from shapefilter.synthetic.shapes import generate


def split(shapes, kind, count=3):
    files = sorted(shapes.rglob("*.obj"))
    like = [file for file in files if file.parent.name == kind][:count]
    return like, [file for file in files if file not in like]


def table(ranking):
    return [(row.path, row.score, row.accepted) for row in ranking]


@pytest.mark.parametrize("kind", ["humanoid.standing", "humanoid.sitting", "chair.low"])
@pytest.mark.parametrize("count", [1, 3, 5])
def test_matches_come_first(shapes, kind, count):
    ranking = shapefilter.rank(*split(shapes, kind, count))
    assert [row.path.parent.name for row in ranking[: 8 - count]] == [kind] * (8 - count)
    assert (np.diff(ranking.scores) <= 0).all()
    assert ranking[0].accepted
    assert not ranking[-1].accepted


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_ranking_does_not_depend_on_cache_workers_or_order(shapes, tmp_path, method):
    like, rest = split(shapes, "chair.low")
    rest = rest[::2]
    cold = table(shapefilter.rank(like, rest, tmp_path, method=method, workers=1))
    assert table(shapefilter.rank(like, rest, tmp_path, method=method)) == cold
    assert table(shapefilter.rank(like[::-1], rest[::-1], False, method=method, workers=2)) == cold
    meshes = [shapefilter.load_mesh(file) for file in rest[::-1]]
    held = shapefilter.rank(like, meshes, False, method=method)
    assert [rest[::-1][row.position] for row in held] == [path for path, *_ in cold]
    assert held.scores.tolist() == [score for _, score, _ in cold]


def test_the_papers_method_tells_chairs_from_people(shapes):
    ranking = shapefilter.rank(*split(shapes, "humanoid.standing", 5), method="paper")
    assert all(row.path.parent.name.startswith("humanoid") for row in ranking[:10])


def test_shapes_in_memory_score_as_their_files_do(shapes):
    like, rest = split(shapes, "chair.tall", 1)
    mesh, others = shapefilter.load_mesh(like[0]), [shapefilter.load_mesh(f) for f in rest[:2]]
    expected = shapefilter.rank(like, rest[:2]).scores
    pair = (mesh.vertices, mesh.faces)
    for example in (pair, [pair], [part.tolist() for part in pair], trimesh.Trimesh(*pair)):
        ranking = shapefilter.rank(example, ((m.vertices, m.faces) for m in others))
        assert ranking.scores == pytest.approx(expected, abs=0.01)
        assert ranking[0].path is None


def test_copies_count_once_and_an_example_may_be_a_candidate(shapes, tmp_path):
    like, rest = split(shapes, "humanoid.arms_up")
    twins = [shutil.copy(file, tmp_path / f"{i}.obj") for i, file in enumerate([like[0], rest[0]])]
    plain = {row.path: row.score for row in shapefilter.rank(like, rest)}
    ranking = shapefilter.rank([*like, like[0], twins[0]], [*rest, rest[0], *twins])
    scores = {row.path: row.score for row in ranking}
    assert len(ranking) == len(rest) + 2
    assert (ranking[0].path, ranking[0].accepted) == (twins[0], True)
    assert scores[twins[1]] == scores[rest[0]]
    assert scores[twins[0]] == 1
    assert [scores[path] for path in rest] == pytest.approx([plain[p] for p in rest], abs=0.15)


def test_top_and_threshold_need_no_new_fit(shapes):
    ranking = shapefilter.rank(*split(shapes, "chair.low"))
    assert table(shapefilter.rank(*split(shapes, "chair.low"), top=4)) == table(ranking[:4])
    moved = ranking.with_threshold(ranking[9].score)
    assert len(moved.accepted) == 10
    assert np.array_equal(moved.scores, ranking.scores)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_an_example_is_always_accepted_and_a_counter_example_never(shapes, method):
    *like, twin = sorted((shapes / "chair.low").iterdir())
    like.append(min((shapes / "humanoid.sitting").iterdir()))
    ranking = shapefilter.rank(like, shapes, unlike=shapefilter.load_mesh(twin), method=method)
    assert {row.path for row in ranking[:8]} == set(like)
    assert ranking[-1].path == twin
    for moved in (ranking, ranking.with_threshold(-9), ranking.with_threshold(9)):
        assert all(row.accepted for row in moved[:8])
        assert not moved[-1].accepted
    assert [len(ranking.with_threshold(least).accepted) for least in (-9, 9)] == [39, 8]


def test_no_counter_examples_may_be_given_as_none(shapes):
    like, rest = split(shapes, "chair.low")
    assert table(shapefilter.rank(like, rest, unlike=None)) == table(shapefilter.rank(like, rest))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_collection_answers_as_rank_does_whatever_it_was_asked_before(shapes, method):
    inside, rest = sorted((shapes / "chair.tall").iterdir())[:2], split(shapes, "chair.low")[1]
    outside = split(shapes, "chair.low")[0]
    collection = shapefilter.Collection(rest, method=method)
    for like, unlike in ((inside, ()), (outside, ()), (outside[:1], inside), (inside, ())):
        expected = shapefilter.rank(like, rest, unlike=unlike, method=method, top=30)
        assert table(collection.rank(like, unlike, top=30)) == table(expected)


def test_a_collection_has_a_unit_vector_for_each_name(shapes, tmp_path):
    twin = shutil.copy(shapes / "chair.low/chair.low_000.obj", tmp_path / "twin.obj")
    collection = shapefilter.Collection([shapes, twin])
    names, vectors = collection.names, collection.vectors
    assert len(collection) == len(names) == len(vectors) == 41
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    nearest = (vectors @ vectors.T - 2 * np.eye(41)).argmax(1)
    assert names[nearest[names.index(str(twin))]].endswith("chair.low_000.obj")
    kinds = np.array([name.split("/")[-2] for name in names])
    assert (kinds[nearest] == kinds).sum() == 39


def test_what_is_fitted_on_the_pool_is_reused(shapes, tmp_path, monkeypatch):
    fits, fit = [], Conditioning.fit
    monkeypatch.setattr(Conditioning, "fit", lambda k, rows: fits.append(len(rows)) or fit(k, rows))
    monkeypatch.setattr(space, "_WORTH_CACHING", 0)
    like, rest = split(shapes, "chair.low")
    collection = shapefilter.Collection(rest, tmp_path)
    first = [table(collection.rank(like[:count])) for count in (1, 2)]
    assert [table(shapefilter.rank(like[:count], rest, tmp_path)) for count in (1, 2)] == first
    shapefilter.rank(like, rest[1:], tmp_path)
    assert [count for count in fits if count] == [37, 36]


def test_an_unreadable_candidate_is_skipped_and_an_unreadable_example_is_an_error(shapes, tmp_path):
    like, rest = split(shapes, "chair.low")
    broken = tmp_path / "broken.obj"
    broken.touch()
    with pytest.warns(SkippedWarning, match=r"broken\.obj: the file is empty"):
        ranking = shapefilter.rank(like, [*rest, broken])
    assert len(ranking) == len(rest)
    assert [skip.path for skip in ranking.skipped] == [str(broken)]
    with pytest.raises(shapefilter.ShapefilterError, match=r"broken\.obj"):
        shapefilter.rank(like, [*rest, broken], strict=True)
    with pytest.raises(shapefilter.MeshError, match=r"broken\.obj.*empty"):
        shapefilter.rank([broken], rest)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"up": "w"}, "up axis 'w'"),
        ({"method": "papr"}, "Did you mean 'paper'"),
        ({"examples": [generate("chair.low")] * 1001}, "more than the limit of 1000"),
        ({"top": 0}, "top must be"),
        ({"examples": []}, "at least one example"),
        ({"unlike": generate("chair.low")}, "an example and a counter-example"),
    ],
)
def test_bad_settings_are_named(change, message):
    arguments = {"examples": generate("chair.low"), "candidates": generate("chair.tall")}
    with pytest.raises(shapefilter.ShapefilterError, match=message):
        shapefilter.rank(**arguments | change)


def test_the_command_prints_json_and_needs_no_heavy_library(shapes):
    like, _ = split(shapes, "chair.low", 1)
    program = (
        "import atexit, sys; from shapefilter.cli import main\n"
        "heavy = {'torch', 'sklearn', 'trimesh', 'matplotlib', 'networkx'}\n"
        "atexit.register(lambda: print('loaded', heavy & set(sys.modules), file=sys.stderr))\n"
        "main()"
    )
    words = ["rank", shapes, "--like", like[0], "--format", "json"]
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    expected = shapefilter.rank(like, shapes)
    assert json.loads(done.stdout) == [
        {"path": row.name, "score": row.score, "accepted": row.accepted} for row in expected
    ]
    assert "loaded set()" in done.stderr


def test_one_worker_keeps_the_exact_kernels_on_the_calling_thread(shapes, monkeypatch):
    from shapefilter.features import gram

    threads, entries = set(), gram.raw_entries
    monkeypatch.setattr(
        gram, "raw_entries", lambda *pair: threads.add(threading.get_ident()) or entries(*pair)
    )
    files = sorted((shapes / "chair.low").iterdir())
    shapefilter.rank(files[:2], files[2:4], False, method="paper", workers=1)
    assert threads == {threading.get_ident()}


def test_a_generator_may_reuse_its_arrays():
    chair = generate("chair.low")

    def stretched():
        vertices = chair.vertices.copy()
        for _ in range(3):
            yield vertices, chair.faces
            vertices[:, 1] *= 1.5

    assert (np.diff(shapefilter.rank(chair, stretched()).all_scores) < 0).all()


def test_an_unusable_cache_is_named_and_changes_nothing(shapes, tmp_path):
    like, rest = split(shapes, "chair.low", 1)
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="Nothing more can be cached"):
        ranking = shapefilter.rank(like, rest[:3], tmp_path / "file")
    assert table(ranking) == table(shapefilter.rank(like, rest[:3], False))

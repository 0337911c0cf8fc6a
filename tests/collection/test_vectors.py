"""A user's own vectors in, and the search vectors out."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from typer.testing import CliRunner

import shapefilter
from shapefilter import Collection, ShapefilterError
from shapefilter.cli import build_app
from shapefilter.collection.pool import Kernels
from shapefilter.collection.vectors import Vectors
from shapefilter.pipeline import run_pipeline


def run(*words):
    return CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False).stdout


def clusters(count, kinds, noise=0.8, loud=6):
    """One loud direction says nothing of the kind, as in real embeddings."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % kinds
    vectors = random.normal(size=(kinds, 48))[labels] + noise * random.normal(size=(count, 48))
    return 100 + vectors + loud * random.normal(size=(count, 1)), labels


@pytest.mark.parametrize("count", [300, 3000])
def test_names_rank_by_their_vectors_with_no_file(count):
    vectors, labels = clusters(count, 20)
    names = [f"item {at}" for at in range(count)]
    collection = Collection.from_vectors(vectors, names)
    ranking = collection.rank(names[:60:20], unlike=names[1])
    assert collection.names == names
    assert np.linalg.norm(collection.vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert average_precision_score(labels == 0, ranking.all_scores) > 0.99
    accepted = {row.name for row in ranking.accepted}
    assert len(accepted ^ set(names[::20])) < 0.1 * count / 20 + 1
    assert ranking[-1].name == names[1]
    scaled = Collection.from_vectors(1e-6 * vectors, names).rank(names[:60:20], unlike=names[1])
    # Rounding may swap a shape at the end of the shortlist.
    assert np.sort(abs(scaled.all_scores - ranking.all_scores))[-4] < 0.03


@pytest.fixture
def odd(shapes, tmp_path):
    """Vectors that know only whether a file's number is odd, saved with relative paths."""
    paths = sorted(shapes.rglob("*.obj"))
    names = [os.path.relpath(path, tmp_path) for path in paths]
    np.savez(tmp_path / "odd.npz", paths=names, vectors=clusters(40, 2, 0.3, 0)[0])
    return tmp_path / "odd.npz", paths


def test_they_rank_alone_or_beside_geometry(odd, shapes):
    file, paths = odd
    like = paths[0], paths[2]
    words = "rank", shapes, "--vectors", file, "--format", "json", "--like", *like
    alone, beside = (json.loads(run(*words, *more)) for more in ((), ["--with-geometry"]))
    assert {row["path"] for row in alone[:20]} == set(map(str, paths[::2]))
    assert {row["path"] for row in beside[:3]} <= set(map(str, paths[:8:2]))
    assert {row["path"] for row in beside[:5]} <= set(map(str, paths[:8]))
    collection = Collection.from_vectors(np.load(file)["vectors"], paths, with_geometry=True)
    assert [row.name for row in collection.rank(like)] == [row["path"] for row in beside]
    settings = [f"data.candidates={shapes}", f"data.like=[{like[0]}, {like[1]}]"]
    settings += f"kernels.vectors={file}", f"output.folder={file.parent}", "describe.cache_dir=none"
    by_file = run_pipeline(Path(__file__).parents[2] / "pipelines" / "rank.toml", settings)
    assert [row.name for row in by_file.values["ranking"]] == [row["path"] for row in alone]
    outside = shapefilter.rank(like, paths[10:], vectors=file)
    assert {row.path for row in outside[:15]} == set(paths[10::2])


def test_evaluate_and_the_app_take_them(odd, shapes, serve):
    file, paths = odd
    ours, theirs = (
        shapefilter.evaluate(shapes, protocol="standard", **more)
        for more in ({}, {"vectors": file})
    )
    assert theirs.overall["auc"].mean < 0.7 < 0.9 < ours.overall["auc"].mean
    app = serve(shapes, kernels=Kernels(vectors=Vectors.read(file)))
    cards = app.cards("unjudged", query=app.post("start", shape=app.ids()[0]))
    assert {card["name"] for card in cards[:19]} == set(map(str, paths[2::2]))


def test_the_command_writes_the_collections_vectors_over_nothing_else(odd, shapes, tmp_path):
    for _ in range(2):
        run("vectors", shapes, "--out", tmp_path / "ours.npz")
    written, collection = np.load(tmp_path / "ours.npz"), Collection(shapes)
    assert written["paths"].tolist() == collection.names
    assert (written["vectors"] == collection.vectors).all()
    with pytest.raises(ShapefilterError, match="--replace"):
        run("vectors", shapes, "--out", odd[0])


@pytest.mark.parametrize(
    ("vectors", "names", "message"),
    [
        (np.ones(3), "abc", "shape"),
        (np.ones((3, 5000)), ["a", "b", "c"], "4,096"),
        ([["1", "x"]], ["a"], "numbers"),
        (np.ones((3, 2)), ["a", "b"], "2 names"),
        ([[1, 2], [np.nan, 1]], ["a", "b"], "of b holds NaN"),
        (np.eye(2), ["a", "a"], "more than one"),
    ],
)
def test_bad_vectors_are_named(vectors, names, message):
    with pytest.raises(ShapefilterError, match=message):
        Collection.from_vectors(vectors, names)


def test_bad_queries_and_files_are_named(odd, shapes, tmp_path):
    collection = Collection.from_vectors(np.eye(3), np.arange(3))
    assert collection.rank(2)[0].name == "2"
    for query, message in (({"like": "d"}, "d has no vector"), ({"text": "a"}, "cannot join")):
        with pytest.raises(ShapefilterError, match=message):
            collection.rank(**query)
    np.savez(tmp_path / "few.npz", names=[str(odd[1][0])], vectors=np.ones((1, 2)))
    np.savez(tmp_path / "bare.npz", np.ones((1, 2)))
    np.savez(tmp_path / "pickled.npz", paths=odd[1], vectors=np.ones((40, 2)))
    for name, message in (("few", "has no vector"), ("bare", "`paths`"), ("pickled", "pickle")):
        with pytest.raises(ShapefilterError, match=message):
            shapefilter.rank(odd[1][0], shapes, vectors=tmp_path / f"{name}.npz")

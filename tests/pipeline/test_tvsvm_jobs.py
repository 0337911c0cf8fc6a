import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation.actions_paper import TABLE_II
from shapefilter.pipeline import run_pipeline
from shapefilter.skeleton.normalise import mirrored
from shapefilter.skeleton.sets import SBU_FOLDS
from shapefilter.synthetic.skeletons import ACTIONS, JOINT_PAIRS, make_sequences

PIPELINES = Path(__file__).parents[2] / "pipelines"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, *overrides):
    return run_pipeline(PIPELINES / f"{name}.toml", ["tvsvm.epochs=5", *overrides])


def save(name, points):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    np.save(name, points)


def labels_in(folder):
    with Path(folder, "labels.csv").open() as file:
        return [row["label"] for row in csv.DictReader(file)]


def test_the_skeleton_job_runs_on_generated_sequences(capsys):
    result = run("skeleton", "evaluate.folds=3", "evaluate.seeds=2")
    shown = capsys.readouterr().err
    assert shown.startswith("Measuring sequences") and "Training epochs" in shown
    outcome = result.values["outcome"]
    assert outcome.fold_accuracies.shape == (2, 3)
    assert outcome.fold_accuracies.mean() > 0.8
    assert np.mean(np.array(labels_in("results/skeleton")) == ACTIONS) > 0.7
    assert Path("results/skeleton/confusion.png").read_bytes().startswith(b"\x89PNG")
    assert "Mean per class" in str(result)


def one_sided_set():
    """One person raises the left hand or the right: a mirror image has the other label."""
    random = np.random.default_rng(0)
    body = make_sequences(subjects=1)[0][0][0, 0, :, ::-1]
    body = body + mirrored(body, JOINT_PAIRS)
    for index in range(20):
        side, hand = ("left", 5) if index % 2 else ("=right", 8)
        points = body + random.normal(0, 0.02, (2 + index, 15, 3))
        points[:, hand, 1] += np.linspace(0, 1, len(points))
        save(f"known/{side}/{index}.npy" if index > 1 else f"new/{index}.npy", points)


def test_training_then_labelling_with_the_saved_model_and_no_harmful_mirror():
    one_sided_set()
    pairs = f"normalise.pairs={[list(pair) for pair in JOINT_PAIRS]}"
    select = "select={describe = {chunks = [2, 4]}}"
    trained = run("skeleton", "data.folder=known", "label.inputs=new", "evaluate.folds=3", select)
    assert [*map(sorted, trained.values["model"][0].pairs_)] == [*map(list, JOINT_PAIRS)]
    assert trained.values["outcome"].best["mirror"] is False
    assert labels_in("results/skeleton") == ["'=right", "left"]
    forced = run("skeleton", "data.folder=known", pairs, "mirror=true", "output.folder=forced")
    assert forced.values["outcome"].fold_accuracies.mean() < 0.85
    saved = "label.model=results/skeleton/model.npz"
    run("skeleton", saved, "label.inputs=new", "output.folder=again")
    assert Path("again/labels.csv").read_text() == Path("results/skeleton/labels.csv").read_text()
    save("odd.npy", np.ones((3, 20, 3)))
    with pytest.raises(ShapefilterError, match=r"odd\.npy: 20 joints a person, where the model"):
        run("skeleton", saved, "label.inputs=odd.npy")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data.folder=missing"], "missing: not a folder"),
        (["label.inputs=known"], "needs data.folder"),
        (["label.model=model.npz"], "needs label.inputs"),
        (["data.folder=pairless", "mirror=true"], "mirror needs"),
        (["select={tvsvm = {gama = [1]}}"], "Did you mean 'tvsvm.gamma'"),
        (["select={tvsvm = {gamma = 1}}"], "must be a list"),
        (["evaluate.seeds=0"], "evaluate.seeds must be"),
    ],
)
def test_mistakes_are_named(overrides, message):
    for index in range(6):
        save(f"pairless/{index % 2}/{index}.npy", np.arange(6.0).reshape(1, 2, 3) + index)
    with pytest.raises(ShapefilterError, match=message):
        run("skeleton", *overrides)


def test_table_two_is_whole_and_shows_the_paper_only_beside_sbu():
    sequences, _, subjects = make_sequences(subjects=5)
    for index, (points, subject) in enumerate(zip(sequences, subjects, strict=True)):
        path = Path("sbu", SBU_FOLDS[subject][:6], f"0{index % 7 + 1}/001/skeleton_pos.txt")
        path.parent.mkdir(parents=True)
        np.savetxt(path, np.insert(points.reshape(-1, 90)[::4], 0, 0, 1), "%.4f", ",")
    result = run("table2", "data.folder=sbu", "tvsvm.epochs=1", "describe.chunks=1")
    assert result.values["accuracy"].shape == (15, 7)
    assert result.blocks[0].rows[13][5].endswith("(96.9)")
    assert "(" not in run("table2", "kernels=gaussian", "vectors=10").blocks[0].rows[0][1]


def test_the_published_figures_are_counts_out_of_65():
    counts = np.array(list(TABLE_II.values())) * 0.65
    np.testing.assert_allclose(counts, counts.round(), atol=0.004)


def test_the_vectors_job_matches_new_columns_by_name():
    x, y = load_iris(return_X_y=True)
    rows = [f"{label};" + ";".join(map(str, row)) for label, row in zip(y, x, strict=True)]
    Path("known.csv").write_text("\n".join(["class;a;b;c;d", *rows]).replace(".", ","))
    Path("new.csv").write_text("note,d,c,b,a\nfirst,0.2,1.4,3.5,5.1\nsecond,2.5,6.0,3.3,6.3\n")
    result = run("vectors", "data.table=known.csv", "label.table=new.csv")
    assert result.values["outcome"].fold_accuracies.mean() > 0.93
    run(
        "vectors", "label.model=results/vectors/model.npz", "label.table=new.csv", "output.folder=b"
    )
    assert labels_in("results/vectors") == labels_in("b") == ["0", "2"]
    assert "400 rows" in str(run("vectors"))


def test_noise_beside_an_identifier_scores_as_noise():
    noise = np.random.default_rng(0).normal(size=(120, 2))
    rows = [f"{u},{row},{v},{row // 60}" for row, (u, v) in enumerate(noise)]
    Path("known.csv").write_text("\n".join(["u,id,v,class", *rows]))
    result = run("vectors", "data.table=known.csv")
    assert result.values["outcome"].fold_accuracies.mean() < 0.7
    assert "Left out as identifiers: 'id'." in str(result)

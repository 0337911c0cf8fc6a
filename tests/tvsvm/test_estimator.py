import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import load_wine, make_blobs, make_circles, make_classification
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import shapefilter
from benchmarks import tvsvm_literal as literal
from shapefilter.errors import ShapefilterError
from shapefilter.storage.files import load_archive, save_archive
from shapefilter.tvsvm import TVSVM, fit_together, settings, training
from shapefilter.tvsvm.kernels import FORMULAS
from shapefilter.tvsvm.training import Trainer
from shapefilter.tvsvm.tuning import leave_one_out

X, Y = make_classification(120, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)
QUICK = TVSVM(n_vectors=10, epochs=30, device="cpu")


def quick(**changes):
    return clone(QUICK).set_params(**changes)


def scaled(model, x):
    return torch.tensor((x - model.center_) * model.scale_)


@parametrize_with_checks([TVSVM(epochs=5)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_top_level_name():
    assert shapefilter.TVSVM is TVSVM


def test_without_torch_the_message_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; import shapefilter; shapefilter.TVSVM"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[torch]"' in result.stderr


@pytest.mark.parametrize(
    "changes",
    [{"kernel": name} for name in FORMULAS]
    + [{"kernel": "all", "layers": layers} for layers in (1, 2, 3)],
    ids=str,
)
def test_every_row_of_table_two_learns(changes):
    model = quick(**changes).fit(X, Y)
    assert model.score(X, Y) > 0.8
    assert model.objective_ <= 1.01 * model.objective_curve_[0]
    assert len(model.kernel_weights_) == changes.get("layers", 0)
    for layer in model.kernel_weights_:
        assert layer.min() > 0
        np.testing.assert_allclose(layer.sum(1), 1, rtol=1e-5)
    if not model._kernels.definite:
        np.testing.assert_allclose(model.dual_coef_.sum(1), 0, atol=1e-3)


@pytest.mark.parametrize("batch_size", [500, 17])
def test_the_fitted_attributes_give_the_objective_and_the_scores(batch_size):
    model = quick(loss="logistic", batch_size=batch_size).fit(X, Y)
    x, z = scaled(model, X), scaled(model, model.support_vectors_)
    alpha, bias = torch.tensor(model.dual_coef_.T), torch.tensor(model.intercept_)
    signs = torch.tensor(np.where(Y[:, None] == model.classes_, 1.0, -1.0))
    expected = literal.objective(x, signs, z, alpha, bias, model.C_).item()
    assert model.objective_ == pytest.approx(expected, rel=1e-3)
    scores = literal.kernel("gaussian", x, z) @ alpha + bias
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-8)


def test_with_every_row_fixed_it_is_libsvms_machine():
    y = Y == 0
    model = quick(n_vectors=1000, learn_vectors=False, loss="hinge", C=1, gamma=1, epochs=1000)
    x = scaled(model.fit(X, y), X).numpy()
    peer = SVC(C=1, gamma=1, tol=1e-6).fit(x, y)
    np.testing.assert_allclose(model.decision_function(X), peer.decision_function(x), atol=0.05)


def test_fixed_vectors_stay_on_training_rows_and_learned_ones_do_better():
    x, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    learned = quick(n_vectors=2, C=10, gamma=1, epochs=300).fit(x, y)
    fixed = clone(learned).set_params(learn_vectors=False).fit(x, y)
    assert np.abs(fixed.support_vectors_[:, None] - x).sum(2).min(1).max() < 1e-5
    assert learned.score(x, y) > 0.99 > fixed.score(x, y)


def test_the_papers_solver_takes_the_steps_of_the_literal_build():
    model = quick(solver="paper", C=1, gamma=1, batch_size=120, learning_rate=0.2).fit(X, Y)
    start = scaled(model, clone(model).set_params(learn_vectors=False).fit(X, Y).support_vectors_)
    signs = torch.tensor(np.where(Y[:, None] == model.classes_, 1.0, -1.0))
    expected = literal.train(scaled(model, X), signs, start, 1, 0.2, epochs=30, batch=120)
    assert model.objective_ == pytest.approx(expected, rel=1e-4)
    plan = settings.plan(TVSVM(solver="paper").get_params(), 200)
    assert (plan.epochs, plan.steps, plan.loss) == (1000, 4, "logistic")


def test_each_epoch_visits_every_row_once_in_a_new_order():
    model = quick(batch_size=50)
    plan = settings.plan(model.get_params(), 110)
    trainer = Trainer([model._pose(X[:110], Y[:110], {})], plan, torch.device("cpu"))
    orders = set()
    for _ in range(5):
        trainer._shuffle()
        visited = trainer.slot_rows[trainer.slot_costs > 0].tolist()
        assert sorted(visited) == list(range(110))
        orders.add(tuple(visited))
    assert len(orders) == 5


def test_a_batch_gives_what_each_model_gives_alone():
    models = [quick(C=1), quick(C=3, random_state=1), quick(C=1), quick(C=1, kernel="cauchy")]
    data = [(X, Y), (X, Y), (X[:100], Y[:100]), (X, Y == 1)]
    fit_together(models, data)
    for model, (x, y) in zip(models, data, strict=True):
        alone = clone(model).fit(x, y)
        np.testing.assert_allclose(
            model.decision_function(x), alone.decision_function(x), atol=0.02
        )


def test_leave_one_out_equals_refitting():
    x, targets = torch.tensor(X[:25] / 4), torch.tensor(np.where(Y[:25, None] == 0, 1.0, -1.0))
    gram, C, scores = literal.kernel("gaussian", x, x), 2.0, []
    for row in range(25):
        rest = np.delete(np.arange(25), row)
        system = np.ones((25, 25))
        system[:24, :24], system[24, 24] = gram[rest][:, rest].numpy() + np.eye(24) / (2 * C), 0
        solution = np.linalg.solve(system, np.append(targets[rest], 0))
        scores.append(np.append(gram[row, rest].numpy(), 1) @ solution)
    np.testing.assert_allclose(leave_one_out(gram, targets, np.array([C])).ravel(), scores)


@pytest.mark.parametrize(
    ("rows", "loss", "count"),
    [(90, 0.3, 90), (2000, 0, 500), (50_000, 0.3, 1024), (50_000, 0, 256)],
)
def test_the_number_of_vectors_follows_size_and_difficulty(rows, loss, count):
    assert settings.vector_count({"n_vectors": "auto"}, rows, 2, loss) == count


def test_defaults_cope_with_features_in_different_units():
    known, unseen, y, truth = train_test_split(*load_wine(return_X_y=True), random_state=0)
    assert TVSVM().fit(known, y).score(unseen, truth) > 0.95


@pytest.mark.parametrize(("factor", "shift"), [(1e-8, 0), (1e8, 0), (1, 1e7)])
def test_scale_and_offset_do_not_matter(factor, shift):
    moved = X * factor + shift
    found = quick().fit(moved, Y).decision_function(moved)
    np.testing.assert_allclose(found, quick().fit(X, Y).decision_function(X), atol=0.05)


def test_constant_features_copies_and_more_vectors_than_rows():
    x, y = make_blobs(8, centers=2, cluster_std=0.3, random_state=0)
    x, y = np.tile(np.column_stack([x, np.full(8, 0.1)]), (2, 1)), np.tile(y, 2)
    model = quick(n_vectors=40).fit(x, y)
    assert model.support_vectors_.shape == (40, 3)
    assert model.score(x, y) == 1
    assert set(quick().fit(np.ones((9, 2)), [0] * 7 + [1] * 2).predict(np.eye(2))) == {0}


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


CALLERS = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "float64": lambda: default_dtype(torch.float64),
    "float16": lambda: default_dtype(torch.float16),
    "autocast": lambda: torch.autocast("cpu"),
    "default device": lambda: torch.device("meta"),
}


@pytest.mark.parametrize("changes", [{}, {"kernel": "all", "solver": "paper"}], ids=str)
@pytest.mark.parametrize("caller", CALLERS)
def test_the_callers_torch_settings_change_nothing(caller, changes):
    expected = quick(epochs=3, **changes).fit(X, Y).decision_function(X)
    with CALLERS[caller]():
        found = quick(epochs=3, **changes).fit(X, Y).decision_function(X)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("ending", [None, RuntimeError("capture invalidated")])
def test_a_capture_is_ended_when_its_step_raises(monkeypatch, ending):
    model = quick()
    plan = settings.plan(model.get_params(), len(X))
    trainer = Trainer([model._pose(X, Y, {})], plan, torch.device("cpu"))
    cuda = MagicMock()
    graph = cuda.CUDAGraph.return_value
    graph.capture_end.side_effect = ending
    monkeypatch.setattr(torch, "cuda", cuda)
    monkeypatch.setattr(training, "_side_stream", MagicMock())
    with pytest.raises(MemoryError), torch.no_grad():
        trainer._record(MagicMock(side_effect=[None, MemoryError]))
    assert [call[0] for call in graph.method_calls] == ["capture_begin", "capture_end"]


def test_progress_counts_each_model_and_then_each_of_its_epochs():
    counts = []
    fit_together([quick(epochs=3), quick(epochs=3, C=1)], [(X, Y)] * 2, progress=counts.append)
    assert counts == [1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kernel": "gausian"}, "Did you mean 'gaussian'"),
        ({"kernel": []}, "Unknown kernel"),
        ({"layers": 4}, "layers must be a whole number from 1 to 3"),
        ({"layers": 2}, "mix several kernels"),
        ({"n_vectors": 10**6}, "n_vectors must be"),
        ({"C": -1}, "C must be a number above zero or 'auto'"),
        ({"gamma": float("nan")}, "gamma must be"),
        ({"solver": "sgd"}, "Unknown solver"),
        ({"learn_vectors": "no"}, "true or false"),
        ({"device": "gpu"}, "Unknown device"),
        ({"solver": "paper", "kernel": "polynomial", "learning_rate": 1e6}, "diverged"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(ShapefilterError, match=message):
        quick(**changes).fit(X, Y)


def test_without_a_card_auto_is_the_cpu_and_cuda_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert settings.device("auto").type == "cpu"
    with pytest.raises(ShapefilterError, match="no CUDA card"):
        quick(device="cuda").fit(X, Y)


@pytest.mark.parametrize("labels", [Y, Y == 1, np.array(["a", "=b", "é"], object)[Y]])
def test_a_saved_model_comes_back_the_same(tmp_path, labels):
    model = quick(kernel=["gaussian", "log"], layers=2, n_vectors=np.int64(6)).fit(X, labels)
    model.save(tmp_path / "model.npz")
    again = TVSVM.load(tmp_path / "model.npz", device="cpu")
    assert again.get_params() == model.get_params()
    np.testing.assert_array_equal(again.decision_function(X), model.decision_function(X))
    np.testing.assert_array_equal(again.predict(X), model.predict(X))


@pytest.mark.parametrize("part", ["dual_coef_", "classes_", "center_"])
def test_a_damaged_or_newer_model_is_refused(tmp_path, part):
    path, kind = tmp_path / "model.npz", "TV-SVM model"
    quick(epochs=1).fit(X, Y).save(path)
    meta, arrays = load_archive(path, kind, 1)
    save_archive(path, kind, 2, meta, arrays)
    with pytest.raises(ShapefilterError, match="newer"):
        TVSVM.load(path)
    save_archive(path, kind, 1, meta, arrays | {f"tvsvm.{part}": arrays[f"tvsvm.{part}"][:-1]})
    with pytest.raises(ShapefilterError, match="a damaged TV-SVM model"):
        TVSVM.load(path)

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import make_classification

from shapefilter.tvsvm import TVSVM, fit_together, settings
from shapefilter.tvsvm.kernels import FORMULAS
from shapefilter.tvsvm.training import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")

X, Y = make_classification(150, 20, n_informative=6, n_classes=3, random_state=0)
SMALL = TVSVM(n_vectors=12, C=1, gamma=0.5, epochs=10, batch_size=40, device="cuda")
VARIANTS = [{"kernel": name} for name in FORMULAS] + [
    {"kernel": "all", "layers": 3},
    {"solver": "paper"},
    {"learn_vectors": False},
    {"batch_size": 1000},
]


def test_auto_takes_the_card():
    assert settings.device("auto").type == "cuda"


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_recorded_training_follows_the_cpu(changes):
    on_card = clone(SMALL).set_params(**changes).fit(X, Y)
    on_cpu = clone(on_card).set_params(device="cpu").fit(X, Y)
    np.testing.assert_allclose(on_card.objective_curve_, on_cpu.objective_curve_, rtol=0.02)
    assert np.mean(on_card.predict(X) == on_cpu.predict(X)) > 0.95


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_no_epoch_waits_for_the_card(changes):
    model = clone(SMALL).set_params(**changes)
    plan = settings.plan(model.get_params(), len(X))
    trainer = Trainer([model._pose(X, Y, {})], plan, torch.device("cuda"))
    epoch = trainer.epoch()
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.run(epoch)
        with pytest.raises(RuntimeError, match="synchroniz"):
            trainer.clock.item()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert trainer.clock.item() == plan.epochs * plan.steps
    assert (trainer.history > 0).all()


def test_folds_and_seeds_train_as_one_batch(monkeypatch):
    sizes, run = [], Trainer.run
    monkeypatch.setattr(Trainer, "run", lambda t, e: (sizes.append(len(t.parameters)), run(t, e)))
    folds = [(X[start:], Y[start:]) for start in range(5)]
    models = [clone(SMALL).set_params(random_state=seed) for seed in range(5) for _ in folds]
    fit_together(models, folds * 5)
    assert sizes == [25]
    assert models[5].objective_ == pytest.approx(clone(models[5]).fit(X, Y).objective_, rel=1e-3)


@pytest.mark.parametrize(("trained", "loaded"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_loads_on_the_other_device(tmp_path, trained, loaded):
    model = clone(SMALL).set_params(kernel="all", layers=2, device=trained).fit(X, Y)
    model.save(tmp_path / "model.npz")
    again = TVSVM.load(tmp_path / "model.npz", device=loaded)
    np.testing.assert_allclose(again.decision_function(X), model.decision_function(X), atol=1e-6)


def test_intersection_never_holds_rows_by_vectors_by_features():
    x = np.random.default_rng(0).random((512, 2000))
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    TVSVM(kernel="intersection", n_vectors=256, epochs=2, device="cuda").fit(x, x[:, 0] > 0.5)
    assert torch.cuda.max_memory_allocated() - before < 512 * 256 * 2000 * 4 / 4


def test_repeated_fits_do_not_pile_up_memory():
    reserved = []
    for _ in range(3):
        for _ in range(40):
            clone(SMALL).set_params(epochs=1).fit(X, Y)
        reserved.append(torch.cuda.memory_reserved())
    assert reserved[2] - reserved[0] < 32 << 20


def test_the_card_still_trains_after_a_step_raised_in_a_capture(monkeypatch):
    step = Trainer._step

    def failing(trainer):
        step(trainer)
        if torch.cuda.is_current_stream_capturing():
            raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(Trainer, "_step", failing)
        clone(SMALL).fit(X, Y)
    assert clone(SMALL).fit(X, Y).score(X, Y) > 0.6

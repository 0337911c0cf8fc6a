import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from shapefilter.kernels.describe import describe
from shapefilter.kernels.dictionary import ALGORITHM, BLOCKS, KERNELS
from shapefilter.retrieval import background
from shapefilter.retrieval.accepting import settle
from shapefilter.retrieval.conditioning import Whitener, embed, per_kernel
from shapefilter.retrieval.diffusion import diffusion_rows
from shapefilter.retrieval.scoring import score_pool
from shapefilter.retrieval.settings import Settings
from shapefilter.storage.files import load_archive
from shapefilter.synthetic.shapes import KINDS, generate

POSES = ["sitting", "arms_up", "arms_out", "walking", "running", "crouching", "kneeling"]


def described(kinds, seeds):
    return np.array([describe(generate(kind, seed)) for seed in seeds for kind in kinds])


@pytest.fixture(scope="module")
def standing():
    return described(["humanoid.standing"], range(10, 215))


@pytest.fixture(scope="module")
def others():
    return described([f"humanoid.{pose}" for pose in POSES], range(25))


def scored(examples, pool, **settings):
    signs = np.ones(len(examples), int)
    scores = score_pool(examples, signs, pool, np.arange(len(pool)), Settings(**settings))
    return scores.values, scores.values >= scores.threshold


@pytest.mark.parametrize(("matches", "rest"), [(15, 175), (60, 175), (100, 100), (200, 30)])
def test_any_share_of_matches_is_ranked_and_cut_well(standing, others, matches, rest):
    scores, accepted = scored(standing[:5], np.r_[standing[5 : 5 + matches], others[:rest]])
    truth = np.arange(len(scores)) < matches
    assert roc_auc_score(truth, scores) > 0.99
    assert f1_score(truth, accepted) > 0.85


def test_failures_come_last_even_if_the_examples_are_unusually_alike(standing, others):
    slim = described(["humanoid.standing"], range(5))
    scores, accepted = scored(slim, np.r_[standing[:200], others[:30]])
    assert roc_auc_score(np.arange(230) < 200, scores) > 0.99
    assert not accepted[200:].any()


@pytest.mark.parametrize("examples", [1, 3, 5])
def test_only_matches_are_nearly_all_accepted_and_none_hardly_at_all(standing, others, examples):
    assert scored(standing[:examples], standing[5:])[1].mean() > 0.9
    assert scored(standing[:examples], others)[1].mean() < 0.06


def test_one_or_two_candidates_get_sensible_answers(standing, others):
    chair = described(["chair.low"], [0])
    assert scored(standing[:5], standing[5:6])[1].tolist() == [True]
    assert scored(standing[:5], others[:1])[1].tolist() == [False]
    assert scored(standing[:1], np.r_[standing[5:6], chair])[1].tolist() == [True, False]
    assert scored(standing[:1], standing[:1])[1].tolist() == [True]
    assert scored(standing[:1], standing[:0])[1].tolist() == []


def test_the_large_collection_path_ranks_like_the_exact_one(standing, others):
    order = np.random.default_rng(0).permutation(195)
    pool, truth = np.r_[standing[5:25], others][order], order < 20
    exact, _ = scored(standing[:5], pool)
    large, accepted = scored(standing[:5], pool, working_set=64)
    assert average_precision_score(truth, large) > average_precision_score(truth, exact) - 0.02
    assert f1_score(truth, accepted) > 0.85
    assert len(set(large)) > 190


def test_conditioning_equals_the_kernel_formula(others):
    """k'(x, y) = k(x, y) - k_x' (K + c I)^-1 k_y on centred kernels, with c = 2 trace(K) / n."""
    pool, unseen = others[:80], others[80:90]
    centred = (unseen - pool.mean(0)).astype(np.float32)
    embedding = embed(Whitener.fit(pool, np.ones(80)).transform(centred))
    fast = per_kernel(embedding[:, None] * embedding)
    assert fast.shape == (10, 10, len(KERNELS))
    assert np.linalg.eigvalsh(fast.T).min() > -1e-5
    for kernel, block, end in ((0, 0, 0), (2, 0, 2), (216, 1, 0), (len(KERNELS) - 1, -1, 0)):
        whole, x = (BLOCKS[block].of(rows - pool.mean(0))[0] for rows in (pool, unseen))
        c = 2 * (whole**2).sum() / 80  # the three path lengths share the longest one's c
        b, x = whole[:, : BLOCKS[block].ends[end]], x[:, : BLOCKS[block].ends[end]]
        slow = x @ x.T - x @ b.T @ np.linalg.solve(b @ b.T + c * np.eye(80), b @ x.T)
        slow /= np.sqrt(np.outer(slow.diagonal(), slow.diagonal()))
        assert fast[:, :, kernel] == pytest.approx(slow, abs=2e-3)


def test_diffusion_stays_within_a_cluster():
    gram = np.kron(np.eye(2), np.full((4, 4), 0.5)) + 0.5 * np.eye(8)
    rows = diffusion_rows(gram, 8, neighbours=3)
    assert rows.diagonal() == pytest.approx(1)
    assert rows[:4, :4].min() > 0.5
    assert rows[:4, 4:] == pytest.approx(0)


def test_the_shipped_background_is_what_the_code_would_make():
    """If this fails, raise ALGORITHM and run `python -m shapefilter.retrieval.background`."""
    assert load_archive(background.FILE, "background", 1)[0] == {"algorithm": ALGORITHM}
    shipped = background.built_in()
    assert len(shipped) == len(KINDS) * len(background.SEEDS)
    fresh = described(KINDS[::4], background.SEEDS[:1])
    # Another processor rounds differently, which can move a cell of a shape's surface graph.
    assert np.median(np.abs(fresh.astype(int) - shipped[: len(KINDS) : 4]).mean(1)) < 0.5


def test_the_cut_moves_into_a_clear_gap_only():
    assert settle(np.array([0.6, 0.5, 0.35, 0.05, 0.0]), 0.38) == pytest.approx(0.2)
    assert settle(np.array([0.6, 0.5, 0.35, 0.25, 0.15]), 0.38) == 0.38
    assert settle(np.array([0.35, 0.05, 0.0]), 0.38) == 0.38
    two_groups = np.r_[np.linspace(0.3, 0.5, 20), np.linspace(-0.1, 0.1, 20)]
    assert settle(two_groups, 0.4) == pytest.approx(0.2)

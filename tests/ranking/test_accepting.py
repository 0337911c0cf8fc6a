"""The chances and the cut."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score

from shapefilter.collection import space
from shapefilter.collection.describing import Describer
from shapefilter.ranking import chances
from shapefilter.ranking.stages import Ranker
from shapefilter.synthetic.shapes import generate


def verdicts(answer):
    return answer.ranking.all_scores >= answer.ranking.threshold


@pytest.fixture(scope="module")
def ask(frames):
    return frames.asker()


@pytest.mark.parametrize(("matches", "others"), [(3, 280), (15, 280), (100, 100), (140, 20)])
def test_any_share_of_matches_is_ranked_and_cut_well(frames, matches, others):
    rivals = np.random.default_rng(0).permutation(np.arange(150, 430))[:others]
    answer = frames.asker(np.r_[5 : 5 + matches, rivals])(range(5))
    truth = np.arange(matches + others) < matches
    assert average_precision_score(truth, answer.ranking.all_scores) > 0.97
    assert f1_score(truth, verdicts(answer)) > 0.8


@pytest.mark.parametrize("examples", [5, 20, 50, 100])
def test_many_examples_find_the_rest_of_a_large_class(frames, ask, examples):
    assert f1_score(frames.labels[examples:] == 0, verdicts(ask(range(examples)))[examples:]) > 0.9


def test_the_least_typical_matches_are_found_from_all_the_others(frames, ask):
    """As after rounds of taking the best rows as examples."""
    order = ask(range(5)).ranking.order
    typical, rest = np.split(order[frames.labels[order] == 0], [125])
    assert verdicts(ask(typical))[rest].mean() > 0.8


@pytest.mark.parametrize("examples", [1, 3, 5])
def test_small_classes_are_found_and_never_flood(frames, ask, examples):
    found = [verdicts(ask(frames.of(kind)[:examples])) for kind in range(1, 15)]
    assert np.mean([f1_score(frames.labels == k, v) for k, v in enumerate(found, 1)]) > 0.85
    assert max(map(np.sum, found)) < 70


@pytest.mark.parametrize("size", [5, 30, 140])
def test_a_pool_of_only_matches_is_accepted(frames, size):
    assert verdicts(frames.asker(np.arange(5, 5 + size))(range(5))).mean() > 0.9


def test_an_absent_class_accepts_next_to_nothing(frames):
    ask = frames.asker(np.arange(270))
    counts = [verdicts(ask(frames.of(kind)[:5])).sum() for kind in range(7, 15)]
    assert np.median(counts) == 0 and max(counts) <= 3


def test_one_or_two_candidates_get_sensible_answers(tools):
    meshes = [tools.frame(0, seed, 0.13) for seed in range(6)] + [generate("chair.low")]
    found = tools.Labelled(Describer(workers=1).transform(meshes), [])

    def accepted(examples, places):
        return verdicts(found.asker(np.array(places, int))(range(examples))).tolist()

    assert accepted(5, [5]) == accepted(1, [0]) == [True]
    assert accepted(5, [6]) == accepted(1, [6]) == [False]
    assert accepted(1, [5, 6]) == [True, False]
    assert accepted(1, []) == []


def test_chances_mean_what_they_say(hard_frames):
    ask, scores, truth = hard_frames.asker(), [], []
    for kind in range(14):
        for like in np.split(hard_frames.of(kind), 4):
            scores += list(np.delete(ask(like).ranking.all_scores, like))
            truth += list(np.delete(hard_frames.labels == kind, like))
    scores, truth = np.array(scores), np.array(truth)
    assert scores.min() > 0 and scores.max() < 1
    # On shapes so unlike those that the model was fitted on, the middle ones run somewhat high.
    for low, high, least in ((0, 0.1, 0), (0.1, 0.5, 0.03), (0.5, 0.95, 0.5)):
        assert least <= truth[(low <= scores) & (scores < high)].mean() <= high


def test_an_unrelated_shape_moves_only_borderline_ones(hard_frames, tools):
    meshes = [tools.frame(kind, at, 0.3) for at, kind in enumerate(hard_frames.labels)]
    shapes = Describer(workers=1).transform([*meshes, generate("vessel.teapot")])
    before, after = hard_frames.asker(), tools.Labelled(shapes, []).asker()
    for kind in range(14):
        old, new = (ask(hard_frames.of(kind)[:5]) for ask in (before, after))
        moved = verdicts(old) != verdicts(new)[:-1]
        assert np.abs(old.ranking.all_scores - new.ranking.all_scores[:-1]).max() < 0.2
        assert (np.abs(old.ranking.all_scores[moved] - old.ranking.threshold) < 0.15).all()


@pytest.mark.parametrize("kind", [0, 1])
def test_a_pool_larger_than_the_working_set_and_the_sample(frames, monkeypatch, kind):
    """The large class does not fit in the shortlist."""
    monkeypatch.setattr(space, "SAMPLE", 256)
    answer = frames.asker(rank=Ranker(working_set=128))(frames.of(kind)[:10])
    assert average_precision_score(frames.labels == kind, answer.ranking.all_scores) > 0.97
    assert f1_score(frames.labels == kind, verdicts(answer)) > 0.85
    assert len(set(answer.ranking.all_scores)) > 415


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_has_the_greatest_expected_f1(seed):
    likely = np.r_[0.99, np.random.default_rng(seed).random(60) ** 3]
    expected = [
        2 * likely[likely >= c].sum() / (likely.sum() + (likely >= c).sum()) for c in likely
    ]
    assert (likely >= chances.cut(likely)).tolist() == (
        likely >= likely[np.argmax(expected)]
    ).tolist()


def test_nothing_is_accepted_where_even_the_best_is_doubtful():
    assert chances.cut(np.array([0.45, 0.4, 0.3])) > 0.45


def test_a_chance_rises_with_the_ratio_without_a_tie():
    edges = np.eye(len(chances.EDGES))[30]
    found = chances.chances_of(np.linspace(-1, 3, 20_000), edges)
    assert (np.diff(found) > 0).all() and found[0] > 0 and found[-1] < 1

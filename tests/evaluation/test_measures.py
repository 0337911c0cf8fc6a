import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from shapefilter.evaluation.measures import MEASURES, RECALLS, estimates, measure, precision_curve
from shapefilter.evaluation.retrieval import choose


def measured(matches, scores=None, threshold=0.0):
    matches = np.array(matches, bool)
    scores = -np.arange(len(matches), dtype=float) if scores is None else scores
    return dict(zip(MEASURES, measure(matches, scores, threshold), strict=True))


def test_a_short_list_worked_by_hand():
    # Matches at ranks 2, 4 and 8 of 10. The first four are accepted.
    assert measured([0, 1, 0, 1, 0, 0, 0, 1, 0, 0], threshold=-3) == pytest.approx(
        {
            "auc": (6 + 5 + 2) / 21,
            "average_precision": (1 / 2 + 2 / 4 + 3 / 8) / 3,
            "first_match": 2,
            "nearest_neighbour": 0,
            "first_tier": 1 / 3,
            "second_tier": 2 / 3,
            "e_measure": 2 / (10 / 3 + 1),
            "dcg": (1 + 1 / 2 + 1 / 3) / (2 + 1 / np.log2(3)),
            "f1": 4 / 7,
        }
    )


def test_the_e_measure_looks_at_32_results():
    found = measured(np.isin(np.arange(1, 101), [1, 32, 33, 64]))
    assert found["e_measure"] == pytest.approx(2 / (32 / 2 + 4 / 2))
    assert found["nearest_neighbour"] == 1


def test_a_perfect_and_a_reversed_list():
    best, worst = measured([1] * 32 + [0] * 70, threshold=-31), measured([0] * 70 + [1] * 32)
    assert best == pytest.approx(dict.fromkeys(MEASURES, 1))
    assert worst["first_match"] == 71
    assert not any(worst[name] for name in ("auc", "second_tier", "e_measure", "f1"))


@pytest.mark.parametrize("seed", range(20))
def test_against_scikit_learn_with_ties(seed):
    rng = np.random.default_rng(seed)
    scores = -np.sort(rng.normal(size=60).round(seed % 3))
    matches = rng.permutation(60) < rng.integers(1, 60)
    found = measured(matches, scores)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(matches, scores))
    assert found["average_precision"] == pytest.approx(
        metrics.average_precision_score(matches, scores)
    )
    assert found["f1"] == pytest.approx(metrics.f1_score(matches, scores >= 0))
    precision, recall, _ = metrics.precision_recall_curve(matches, -np.arange(60))
    expected = [precision[recall >= level - 1e-9].max() for level in RECALLS]
    assert precision_curve(matches) == pytest.approx(expected)


@pytest.mark.parametrize("matches", [[0, 0], [1, 1]])
def test_nothing_is_measured_without_both_kinds(matches):
    assert np.isnan(list(measured(matches).values())).all()


def test_intervals_are_students_and_stay_in_range():
    samples = np.random.default_rng(0).uniform(0.4, 0.6, (7, len(MEASURES)))
    samples[:, 1] = [1, 1, 1, 1, 1, 1, 0.2]
    samples[:, 2] = [1, 1, 1, 1, 1, 1, 90]
    found = estimates(samples)
    expected = stats.t.interval(0.95, 6, samples[:, 0].mean(), stats.sem(samples[:, 0]))
    assert found["auc"][1:] == pytest.approx(expected)
    assert found["average_precision"].high == found["first_match"].low == 1
    assert estimates(samples[:1])["auc"] == (samples[0, 0], None, None)


def test_a_class_has_no_say_in_its_own_setting():
    aucs = np.array([[1.0, 0.5], [0.6, 0.7], [0.6, 0.8]])
    assert choose(aucs[:, 1], aucs) == pytest.approx((2 / 3, 1.7 / 3, 2.2 / 3))
    assert choose(aucs[:1, 1], aucs[:1]) == (0.5, None, 1.0)

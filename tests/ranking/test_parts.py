"""Each part of the method must show in the result, on shapes unlike the built-in background's."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from sklearn.metrics import average_precision_score

from shapefilter.collection.describing import Describer
from shapefilter.collection.pool import Conditioner, Kernels
from shapefilter.collection.rows import FINGERPRINT, Rows, fingerprint
from shapefilter.features.dictionary import EXPLICIT
from shapefilter.ranking.query import Query
from shapefilter.ranking.spreading import Spreading
from shapefilter.ranking.stages import Ranker, Stages
from shapefilter.ranking.svdd import DEFAULT, SOFTNESS, held_out

PRIOR_WEIGHTS = Ranker(uniformity=1e9)
PLAIN_MEAN = Ranker(C=1e-3)  # Every example has one weight, and no counter-example has any.


def precision(found, ask, like, unlike=()):
    judged, scores = [*like, *unlike], ask(like, unlike).ranking.all_scores
    truth = found.labels == found.labels[like[0]]
    return average_precision_score(np.delete(truth, judged), np.delete(scores, judged))


def mean_precision(found, examples, near_misses=0, **changes):
    usual, ask, figures = found.asker(), found.asker(**changes), []
    for kind in np.unique(found.labels):
        like = found.of(kind)[:examples]
        order = usual(like).ranking.order
        figures.append(
            precision(found, ask, like, order[found.labels[order] != kind][:near_misses])
        )
    return np.mean(figures)


def with_rows(tools, shapes, rows, labels):
    fingerprints = np.array(list(map(fingerprint, rows)), FINGERPRINT)
    some = shapes.take(np.zeros(len(rows), int))
    made = replace(some, rows=Rows.of(list(map(bytes, rows))), fingerprints=fingerprints)
    return tools.Labelled(made, labels)


@pytest.mark.parametrize(
    ("examples", "near_misses", "change"),
    [
        (3, 0, {"rank": Ranker(diffusion=False)}),
        (8, 8, {"conditioning": Conditioner(enabled=False)}),
        (3, 0, {"kernels": Kernels(whole_shape=())}),
    ],
    ids=["spreading", "conditioning", "whole shape"],
)
def test_the_ranking_is_worse_without(hard_frames, examples, near_misses, change):
    without = mean_precision(hard_frames, examples, near_misses, **change)
    assert mean_precision(hard_frames, examples, near_misses) > without + 0.02


def test_path_kernels_alone_tell_the_kinds_apart(frames):
    assert mean_precision(frames, 3, kernels=Kernels(whole_shape=())) > 0.9


def test_svdd_gives_a_lone_example_as_much_weight_as_many_alike(frames):
    like = [*frames.of(1)[:9], frames.of(2)[0]]
    answers = [frames.asker(**change)(like) for change in ({}, {"rank": PLAIN_MEAN})]
    assert answers[0].alpha.max() > 0.35
    ours, plain = (answer.ranking.all_scores[frames.of(2)[1:]] for answer in answers)
    assert np.median(ours) > answers[0].ranking.threshold > np.median(plain)


def test_one_counter_example_acts_on_one_example(tools):
    found = tools.Labelled.frames([20] * 2, 0.13)
    ask, (first, second), others = found.asker(), found.of(0)[:2], found.of(0)[2:]
    answer = ask([first], [second])
    assert answer.alpha[1] < -0.02
    assert answer.ranking.all_scores[others].mean() < ask([first]).ranking.all_scores[others].mean()


def test_simplemkl_turns_to_the_height_graph_when_up_is_all_that_differs(tools):
    meshes = [tools.frame(3, at, 0.15) for at in range(60)]
    flipped = [(v * [1, 1 - 2 * (at % 2), 1], f) for at, (v, f) in enumerate(meshes)]
    ask = tools.Labelled(Describer(up="y", workers=1).transform(flipped), []).asker()
    gains = ask(range(0, 24, 2), range(1, 24, 2)).weights / EXPLICIT.prior
    by_graph = gains[:216].reshape(6, 36).mean(1)
    assert by_graph[0] > 3 > 2 > by_graph[1:].max()


@pytest.mark.parametrize("change", [{"rank": PRIOR_WEIGHTS}, {"kernels": Kernels(reeb_graphs=())}])
def test_a_class_that_only_one_graph_sees_needs_its_kernels_and_their_weights(
    frames, hard_frames, tools, change
):
    """The height graph's features come from two kinds, and all else from random shapes."""
    random, labels = np.random.default_rng(0), np.repeat([0, 1], 20)
    found = []
    for kind in range(1, 13, 2):
        rows = hard_frames.shapes.rows[random.choice(280, 40, replace=False)]
        telling = frames.shapes.rows[np.r_[frames.of(kind), frames.of(kind + 1)]]
        rows[:, : EXPLICIT.starts[36]] = telling[:, : EXPLICIT.starts[36]]
        made, query = with_rows(tools, frames.shapes, rows, labels), (range(10), range(20, 30))
        found.append([precision(made, made.asker(**each), *query) for each in ({}, change)])
    ours, without = np.mean(found, axis=0)
    assert ours > without + 0.03


def test_spreading_stays_within_a_cluster():
    random = np.random.default_rng(0)
    vectors = np.repeat(np.eye(2, 40), 30, axis=0) + 0.1 * random.normal(size=(60, 40))
    spreading = Spreading((vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype("f4"))
    rows = spreading.rows(np.arange(60)) / spreading.diagonal
    assert rows.diagonal() == pytest.approx(1)
    assert np.linalg.eigvalsh(rows).min() > 0
    assert rows[:30, :30].min() > 0.2
    assert rows[:30, 30:] == pytest.approx(0)


@pytest.mark.parametrize("seed", range(5))
def test_the_centre_is_the_shortest_that_keeps_the_examples_level(seed):
    """The oracle solves the primal problem, in the vectors themselves."""
    random, signs = np.random.default_rng(seed), np.repeat([1, -1], [4, 6])
    rows = random.normal(size=(10, 12)) + 0.5
    rows /= np.linalg.norm(rows, axis=1)[:, None]
    own = DEFAULT.centre(rows[:4] @ rows[:4].T, signs[:4]) @ rows[:4]
    best = minimize(
        lambda centre: centre @ centre + ((rows[4:] @ centre).clip(0) ** 2).sum() / SOFTNESS,
        own,
        constraints=LinearConstraint(rows[:4], own @ own),
        tol=1e-12,
    )
    assert DEFAULT.centre(rows @ rows.T, signs) @ rows == pytest.approx(best.x, abs=1e-4)


def test_examples_from_the_top_leave_more_matches_than_their_level_suggests(tools):
    found = tools.Labelled.frames([60] * 4, 0.25)
    pool, errors = Stages(Describer()).pool(found.shapes), []
    for kind in range(4):
        like = found.asker()(found.of(kind)[:1]).ranking.order[:13]
        like = like[found.labels[like] == kind]
        query = Query.of(found.shapes.take(like), found.shapes.take(like[:0]))
        answers = (Ranker().answer(pool, replace(query, from_the_top=top)) for top in (False, True))
        errors.append([abs(answer.ranking.all_scores.sum() - 60) for answer in answers])
    plain, told = np.mean(errors, axis=0)
    assert told < 0.8 * plain


def test_held_out_similarities_by_hand():
    gram = np.array([[1, 0.5, 0.3, 0.2], [0.5, 1, 0.4, 0.1], [0.3, 0.4, 1, 0], [0.2, 0.1, 0, 1]])
    found = held_out(gram, np.array([0.5, 0.5, 0.5, -0.5]), np.array([1, 1, 1, -1]))
    assert found == pytest.approx([0.75 * 0.8 - 0.1, 0.75 * 0.9 - 0.05, 0.75 * 0.7, 0.15])


def test_a_thousand_examples_need_far_less_than_a_gram_matrix_for_each_kernel(frames, tools):
    random, rows = np.random.default_rng(0), frames.shapes.rows[:]
    blends = rows[random.integers(150, size=(2, 1000))] // 2
    found = with_rows(tools, frames.shapes, np.r_[rows, blends[0] + blends[1]], [])
    ask = found.asker(np.arange(430))
    tracemalloc.start()
    ranking = ask(range(430, 1430)).ranking
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6
    assert set(ranking.order[:150]) == set(range(150))

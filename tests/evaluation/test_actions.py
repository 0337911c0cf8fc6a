from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from shapefilter.errors import ShapefilterError
from shapefilter.evaluation import actions
from shapefilter.evaluation.actions import Experiment, Outcome, Trial, candidates, make_folds
from shapefilter.skeleton.describe import Describe
from shapefilter.skeleton.normalise import Normalise
from shapefilter.skeleton.sets import SequenceSet
from shapefilter.synthetic.skeletons import JOINT_PAIRS, make_sequences

SEQUENCES, LABELS, SUBJECTS = make_sequences(subjects=4)
DATA = SequenceSet([str(n) for n in range(len(LABELS))], SEQUENCES, LABELS, SUBJECTS)


def fit_each(models, data):
    for model, (x, y) in zip(models, data, strict=True):
        model.fit(x, y)


def experiment(model):
    stages = [("normalise", Normalise(pairs=JOINT_PAIRS)), ("describe", Describe(measures="paper"))]
    return Experiment(DATA, SUBJECTS, Pipeline([*stages, ("model", model)]), fit_each)


def test_nested_selection_equals_scikit_learns_cross_validation_in_each_fold():
    setup, grid = experiment(SVC()), {"describe.chunks": [1, 4], "model.gamma": [30, 0.1]}
    options = candidates(grid, setup.pipeline)
    outcome = setup.cross_validate(options)
    models = [
        clone(setup.pipeline).set_params(**{k.replace(".", "__"): v for k, v in option.items()})
        for option in options
    ]
    for fold in range(4):
        train, test = np.flatnonzero(fold != SUBJECTS), np.flatnonzero(fold == SUBJECTS)
        known = [SEQUENCES[row] for row in train], LABELS[train]
        split = {"groups": SUBJECTS[train], "cv": LeaveOneGroupOut()}
        inner = np.array([cross_val_predict(model, *known, **split) for model in models])
        best = actions.first_as_good(inner == LABELS[train])
        assert best > 0 and outcome.chosen[fold] == options[best]
        said = models[best].fit(*known).predict([SEQUENCES[row] for row in test])
        assert outcome.predictions[0, test].tolist() == said.tolist()


@pytest.mark.parametrize("selection_rows", [3000, 20])
def test_a_folds_own_labels_never_reach_its_predictions(monkeypatch, selection_rows):
    monkeypatch.setattr(actions, "_SELECTION_ROWS", selection_rows)
    setup = experiment(SVC())
    options = candidates({"mirror": [True, False], "model.C": [0.1, 10]}, setup.pipeline)
    wrong = replace(DATA, labels=np.where(SUBJECTS == 0, np.roll(LABELS, 1), LABELS))
    first, second = (s.cross_validate(options) for s in (setup, replace(setup, data=wrong)))
    assert first.chosen[0] == second.chosen[0]
    assert first.predictions[0, :7].tolist() == second.predictions[0, :7].tolist()


@pytest.mark.parametrize(
    ("hits", "chosen"),
    [("1110 1111", 0), ("1100 1111", 1), ("110000 001111", 0), ("0000 1110 1111", 1)],
)
def test_a_later_candidate_must_win_by_more_than_a_standard_error(hits, chosen):
    assert actions.first_as_good(np.array([list(row) for row in hits.split()]) == "1") == chosen


def test_only_training_sequences_are_mirrored():
    ((model, said),) = experiment(KNeighborsClassifier(1)).run([Trial({"mirror": True}, (0,))])
    assert (model["model"].n_samples_fit_, len(said)) == (2 * 21, 7)


def test_accuracies_from_known_predictions():
    labels, folds = np.array(list("aaab")), np.array([0, 0, 1, 1])
    outcome = Outcome(labels, folds, np.array([list("abab"), list("aaaa")]))
    assert outcome.fold_accuracies.tolist() == [[0.5, 1], [1, 0.5]]
    assert outcome.confusion.tolist() == [[5, 1], [1, 1]]
    assert outcome.class_accuracies.tolist() == [5 / 6, 0.5]


def test_folds_keep_subjects_together():
    _, labels, subjects = make_sequences(subjects=7)
    folds = make_folds(labels, subjects, 5)
    assert set(folds) == set(range(5))
    assert len(set(zip(subjects, folds, strict=True))) == 7


@pytest.mark.parametrize(
    ("labels", "subjects", "message"),
    [("aaaa", None, "two classes"), ("aaabb", None, "'b' has 2"), ("aaabbb", "pqppqp", "3 subj")],
)
def test_sets_too_small_to_split_are_refused(labels, subjects, message):
    with pytest.raises(ShapefilterError, match=message):
        make_folds(np.array(list(labels)), subjects and np.array(list(subjects)), 5)

"""Stored action models must give the scores that they gave when written. Never remake them."""

from pathlib import Path

import numpy as np
import pytest

from shapefilter.synthetic.skeletons import make_sequences
from shapefilter.tvsvm import load_action_model

SCORES = {
    1: [
        [-1.0135, -0.9335, -0.9052, -1.0543, 0.8288, -0.9659, -1.123],
        [-0.4489, -0.7519, -1.3154, -0.599, -0.2582, -0.8733, -0.9123],
    ],
    2: [
        [-0.9761, -1.0436, -1.0985, -0.9744, 0.6755, -0.8585, -0.9878],
        [-0.6815, -0.8961, -1.0653, -0.3181, -0.4192, -1.1497, -0.8315],
    ],
}


@pytest.mark.parametrize("version", SCORES)
def test_scores_for_two_people_and_for_one(version):
    model = load_action_model(Path(__file__).with_name(f"actions-{version}.npz"))
    kick = make_sequences(subjects=1, seed=1)[0][4]
    found = model.decision_function([kick, kick[:, :1]])
    np.testing.assert_allclose(found, SCORES[version], atol=1e-3)


def test_a_format_1_model_without_pairs_leaves_one_person_unturned():
    model = load_action_model(Path(__file__).with_name("actions-1.npz"))
    model.set_params(normalise__turn=True)
    kick = make_sequences(subjects=1, seed=1)[0][4]
    np.testing.assert_allclose(model.decision_function([kick[:, :1]])[0], SCORES[1][1], atol=1e-3)

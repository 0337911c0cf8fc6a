"""Files that the first release wrote. They must open for good, so never remake them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import shapefilter
from shapefilter.kernels.dictionary import ALGORITHM
from shapefilter.synthetic.shapes import generate
from shapefilter.synthetic.skeletons import make_sequences
from shapefilter.tvsvm import load_action_model

HERE = Path(__file__).parent


def test_a_format_1_filter():
    low = shapefilter.load_filter(HERE / "format-1.shapefilter")
    assert low.name == "low chair"
    assert list(map(len, (low.examples, low.counter_examples, low.background))) == [3, 1, 2]
    assert low.accepts(generate("chair.low", 0))
    assert not low.accepts(generate("humanoid.walking", 0))


@pytest.mark.filterwarnings("error")
def test_a_format_1_index(tmp_path):
    shutil.copytree(HERE / "index-1", tmp_path / "shapefilter-indexes")
    update = shapefilter.build_index(HERE / "box.obj", cache_dir=tmp_path)
    assert (update.recognised, update.described) == ((1, 0) if ALGORITHM == 2 else (0, 1))
    assert shapefilter.rank(HERE / "box.obj", HERE / "box.obj", tmp_path)[0].accepted


def test_a_format_1_tvsvm():
    model = shapefilter.TVSVM.load(HERE / "tvsvm-1.npz")
    expected = [[1.3689, -1.5653, -1.2605], [-1.1036, 1.3874, -1.3806], [-1.0595, -0.7685, 0.8071]]
    found = model.decision_function(load_iris().data[[0, 75, 149]])
    assert found == pytest.approx(np.array(expected), abs=1e-3)


def test_a_format_1_action_model():
    sequences, labels, _ = make_sequences(subjects=3)
    assert load_action_model(HERE / "actions-1.npz").score(sequences, labels) == 1

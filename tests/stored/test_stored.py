"""Files in each stored format. They must open for good, so never remake them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import shapefilter
from shapefilter.ranking.chances import FROZEN_CUT
from shapefilter.report.app.queries import Queries
from shapefilter.storage.files import load_archive, save_archive
from shapefilter.synthetic.shapes import generate
from shapefilter.synthetic.skeletons import make_sequences
from shapefilter.tvsvm import load_action_model

HERE = Path(__file__).parent


@pytest.mark.filterwarnings("ignore:.*whose meshes it does not hold")
@pytest.mark.parametrize(("version", "threshold", "among"), [(1, FROZEN_CUT, 2), (2, 0.45, 0)])
def test_a_filter(version, threshold, among):
    """The second was exported without its background's meshes."""
    low = shapefilter.load_filter(HERE / f"format-{version}.shapefilter")
    assert low.name == "low chair"
    assert list(map(len, (low.examples, low.counter_examples, low.background))) == [3, 1, among]
    assert (low.threshold, low.up) == (threshold, "y")
    assert low.accepts(generate("chair.low", 0))
    assert not low.accepts(generate("humanoid.walking", 0))


def test_a_threshold_chosen_in_format_1_stays_as_loose_or_as_strict(tmp_path):
    meta, arrays = load_archive(HERE / "format-1.shapefilter", "filter", 1)
    found = []
    for factor in (0.5, 0.97, 1.3):
        chosen = arrays | {"threshold": factor * arrays["threshold"]}
        save_archive(tmp_path / "chosen", "filter", 1, meta, chosen)
        found.append(shapefilter.load_filter(tmp_path / "chosen").threshold)
    assert FROZEN_CUT not in found
    assert found == sorted(found) and found[0] < FROZEN_CUT < found[2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("version", [1, 2])
def test_an_index(tmp_path, version):
    shutil.copytree(HERE / f"index-{version}", tmp_path / "shapefilter-indexes")
    update = shapefilter.build_index(HERE / "box.obj", cache_dir=tmp_path)
    assert (update.recognised, update.described) == (0, 1)
    assert shapefilter.rank(HERE / "box.obj", HERE / "box.obj", tmp_path)[0].accepted


def test_a_filter_with_words_a_picture_and_views(siglip):
    low = shapefilter.load_filter(HERE / "format-3.shapefilter")
    assert (low.cues.text, low.cues.pictures[0].size) == ("a low chair", (64, 64))
    assert list(map(len, (low.examples, low.counter_examples, low.background))) == [1, 1, 1]
    assert low.accepts(generate("chair.low", 0))
    assert not low.accepts(generate("humanoid.walking", 0))


def test_saved_queries(serve, tmp_path):
    shutil.copytree(HERE / "queries-1", tmp_path / "queries")
    app = serve(HERE / "box.obj")
    assert app.get("screen")["queries"] == [{"id": 1, "name": "boxes", "found": 1}]
    assert [card["name"] for card in app.cards("bad", query=1)] == ["pyramid.obj"]
    app.post("undo", query=1, step=app.get("screen", query=1)["review"]["step"])
    assert [card["label"] for card in app.cards("unsure", query=1)] == ["box.obj"]
    store = Queries(tmp_path / "queries")
    assert (store.all()[1].text, len(store.pictures(2))) == ("a box", 1)


def test_a_format_1_tvsvm():
    model = shapefilter.TVSVM.load(HERE / "tvsvm-1.npz")
    expected = [[1.3689, -1.5653, -1.2605], [-1.1036, 1.3874, -1.3806], [-1.0595, -0.7685, 0.8071]]
    found = model.decision_function(load_iris().data[[0, 75, 149]])
    assert found == pytest.approx(np.array(expected), abs=1e-3)


def test_a_format_1_action_model():
    sequences, labels, _ = make_sequences(subjects=3)
    assert load_action_model(HERE / "actions-1.npz").score(sequences, labels) == 1

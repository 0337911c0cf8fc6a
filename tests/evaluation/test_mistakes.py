import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import shapefilter
from shapefilter.evaluation.mistakes import confusions, typical_query
from shapefilter.evaluation.queries import Draw, ShapeClass
from shapefilter.evaluation.trials import _trial
from shapefilter.pipeline import Output
from shapefilter.pipeline.jobs.evaluate import blocks, save

NAMES = dict(enumerate("aaaabbc"))  # Shape 7 has no class, and b is a's sibling.
CLASS = ShapeClass("a", np.arange(4), np.arange(4, 8), np.array([4, 5]))


def trial(order):
    """Shape 0 is the example, and the others are ranked in `order`."""
    draw = Draw(CLASS, np.array([0]), np.array([*map(int, order)]))
    return _trial(draw, -np.arange(7.0), 0)


def test_confusions_count_the_first_tier_of_every_query():
    trials = [trial(order) for order in ("1234567", "4152637", "7412356")]
    assert confusions(CLASS, trials, NAMES) == [("b", 3, 3 / 9), ("", 1, 1 / 9)]
    assert confusions(CLASS, trials[:1], NAMES) == []


def test_the_typical_query_has_errors_if_any_has():
    faultless = [trial("1234567")] * 4
    query = typical_query(CLASS, [*faultless, trial("1472635")], range(8), NAMES)
    assert [(found.rank, found.class_name, found.verdict) for found in query.errors] == [
        (2, "b", "sibling"),
        (3, "", "other"),
        (5, "c", "other"),
    ]
    assert [(found.rank, found.source) for found in query.worst] == [(6, 3), (4, 2)]
    assert (query.flawed, query.matches, query.candidates) == (1, 3, 7)
    query = typical_query(CLASS, faultless, range(8), NAMES)
    assert (query.errors, query.worst, query.flawed) == ([], [], 0)


@pytest.fixture(scope="module")
def muddled(shapes, tmp_path_factory):
    """Chairs dealt at random to two classes and to none, and a class of people."""
    folder = tmp_path_factory.mktemp("muddled")
    shutil.copytree(shapes / "humanoid.standing", folder / "people")
    for number, path in enumerate(sorted(shapes.glob("chair.*/*"))):
        (folder / ("Train", "odd", "")[number % 3]).mkdir(exist_ok=True)
        shutil.copy(path, folder / ("Train", "odd", "")[number % 3] / f"{number}.obj")
    return folder


def test_errors_are_those_of_rank(muddled):
    found = shapefilter.evaluate(muddled, examples=2, draws=1)
    query = found.typical["Train"]
    ranking = shapefilter.rank([source.path for source in query.examples], muddled)[2:]
    classes = ["/".join(row.path.relative_to(muddled).parts[:-1]) for row in ranking]
    tier = Counter(name for name in classes[:4] if name != "Train")
    assert tier and {one.class_name: one.places for one in found.confusions["Train"]} == tier
    for shown in query.errors + query.worst:
        assert Path(shown.source.path) == ranking[shown.rank - 1].path
        assert shown.class_name == classes[shown.rank - 1]
    assert query.errors[0].rank == 1 + [name == "Train" for name in classes].index(False)
    assert query.worst[0].rank == len(classes) - classes[::-1].index("Train")


def test_every_output_has_the_confusions(muddled, tmp_path):
    found = shapefilter.evaluate(muddled, examples=[1, 2], draws=3)
    for name, measures in found.classes.items():
        shares = sum(one.share for one in found.confusions[name])
        assert shares == pytest.approx(1 - measures["first_tier"].mean)
    save(found, Output(tmp_path))
    first = found.confusions["Train"][0]
    stored = json.loads((tmp_path / "evaluation.json").read_text())
    assert stored["confusions"]["Train"][0] == first._asdict()
    rows = list(csv.reader((tmp_path / "confusions.csv").read_text().splitlines()))
    assert rows[:2] == [["class", "confused_with", "places", "share"], ["Train", *map(str, first)]]
    printed = blocks(found)[1].rows[0]
    assert printed[-1].startswith(f"{first.class_name or 'unlabelled'} {first.share:.0%}")

import shutil
from pathlib import Path

import numpy as np
import pytest

import shapefilter
from shapefilter import FilterSet, ShapefilterError
from shapefilter.collection.sources import gather
from shapefilter.filters.sorting import Labelled, Sorting, folder_names


@pytest.fixture(scope="module")
def chairs(shapes):
    return [
        shapefilter.learn(kind, sorted((shapes / kind).iterdir())[:4], save=False)
        for kind in ("chair.low", "chair.tall")
    ]


def labels(filters, candidates):
    return {row.name: row.label for row in FilterSet(filters).sort(candidates)}


def test_a_label_is_an_accepting_filters(chairs, shapes):
    rankings = FilterSet(chairs).apply(shapes)
    scores = {label: {r.name: r.score for r in rows} for label, rows in rankings.items()}
    sorting = FilterSet(chairs).sort(shapes)
    assert len(sorting) == 40
    for row in sorting:
        assert row.label in (Path(row.name).parent.name, None)
        best = max(each[row.name] for each in scores.values())
        assert row.score == (scores[row.label][row.name] if row.label else best)
        assert (row.label is None) == (best < chairs[0].threshold)
    assert sum(row.label is not None for row in sorting) > 8


def test_each_filter_keeps_its_own_threshold(chairs, shapes):
    low, tall = chairs
    found = labels([low.with_threshold(1), tall.with_threshold(0)], shapes)
    assert [name for name in found if found[name] != "chair.tall"] == [
        str(path) for path in sorted((shapes / "chair.low").iterdir())[:4]
    ]


def test_rivals_examples_decide_between_filters(shapes):
    """The oracle is filters that were learned with each other's examples against them."""
    standing = sorted((shapes / "humanoid.standing").iterdir())
    sides = {"a": set(standing[:1]), "b": set(standing[1:3]), "c": set(standing[3:6])}
    every = set().union(*sides.values())
    alone = [shapefilter.learn(name, like, save=False) for name, like in sides.items()]
    rivals = [
        shapefilter.learn(name, like, unlike=every - like, save=False)
        for name, like in sides.items()
    ]
    plain, expected = (
        np.argmax([each.apply(shapes).all_scores for each in some], 0) for some in (alone, rivals)
    )
    assert (plain != expected).any()
    found = labels([each.with_threshold(0) for each in alone], shapes)
    assert [found[name] for name in sorted(found)] == [alone[at].name for at in expected]


def test_a_chain_competes_by_its_last_filter(chairs, shapes):
    low, tall = (each.with_threshold(0) for each in chairs)
    found = labels([low, low.then(tall)], shapes / "chair.tall")
    assert set(found.values()) == {"chair.low, then chair.tall"}


def test_folders_have_plain_names_where_that_is_safe(tmp_path):
    plain = ["low chair", "chaise légère", "椅子", "v1.2", "-x", "console"]
    awkward = ["a/b", "a\\b", "a:b", "..", ".", "../up", "/etc", "Bed", "bed", "CON", "nul.txt"]
    awkward += ["COM¹", "dot.", ".hidden", "x" * 300, "x" * 301, "椅" * 99, "a\x1bb", "\udcff"]
    awkward += [folder_names(["a/b"], tmp_path)["a/b"]]
    names = folder_names(plain + awkward, tmp_path)
    assert [label for label in names if names[label] == label] == plain
    assert len({name.casefold() for name in names.values()}) == len(names)
    for name in names.values():
        (tmp_path / name).mkdir()
    assert len(list(tmp_path.iterdir())) == len(names)
    assert folder_names(["bed"], tmp_path) == {"bed": names["bed"]}
    later = folder_names(["Low Chair", "low chair"], tmp_path)
    assert later["low chair"] == "low chair" != later["Low Chair"].casefold()


@pytest.fixture
def pile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("pile/a.obj", "pile/b.obj", "pile/c.obj", "pile/more/a.obj"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)


def sorted_as(given, inputs="pile"):
    pairs = zip(gather(inputs), given, strict=True)
    rows = [Labelled(source, label.strip("-") or None, 1.0) for source, label in pairs]
    return Sorting(["x", "y"], rows, [], "y")


def held():
    return sorted((p.parent.name, p.read_text()) for p in Path("out").rglob("*.obj"))


@pytest.mark.parametrize("link", [False, True])
def test_a_rerun_leaves_no_shape_under_two_labels(pile, link):
    sorted_as("xxxx").copy_to("out", link=link)
    assert not any(copy.new for copy in sorted_as("xxxx").copy_to("out", link=link))
    Path("out/x/c.obj").unlink()
    Path("out/x/c.obj").write_text("my own edit")
    before = held()
    with pytest.raises(ShapefilterError, match="2 shapes under another label"):
        sorted_as("x-yy").copy_to("out", link=link)
    assert held() == before
    sorted_as("x-yy").copy_to("out", link=link, relabel=True)
    assert held() == [
        ("x", "my own edit"),
        ("x", "pile/a.obj"),
        ("y", "pile/c.obj"),
        ("y", "pile/more/a.obj"),
    ]
    assert len(gather("pile")) == 4


def test_relabelling_deletes_no_original(pile):
    for label in "xy":
        Path("out", label).mkdir(parents=True)
        shutil.copy("pile/a.obj", f"out/{label}")
    sorted_as("--", "out").copy_to("out", relabel=True)
    Path("link").mkdir()
    Path("link/a.obj").symlink_to("../out/x/a.obj")
    sorted_as("y", "link").copy_to("out", relabel=True)
    assert held() == [("x", "pile/a.obj"), ("y", "pile/a.obj")]

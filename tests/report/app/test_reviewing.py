"""The app's calls, without a browser."""

import csv
import io
import shutil
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from shapefilter import Collection, ShapefilterError, load_filter, rank
from shapefilter.features.source import DESCRIPTIONS, METHODS
from shapefilter.report.app import pile, review
from shapefilter.report.app.queries import FILE, Queries, query_dir


def files(folder, kind):
    return sorted((folder / kind).iterdir())


def judged(app, good=3, bad=2):
    low, tall = app.ids("chair.low"), app.ids("chair.tall")
    query = app.post("start", shape=low[0])
    marks = dict.fromkeys(low[1:good], "good") | dict.fromkeys(tall[:bad], "bad")
    app.post("judge", query=query, marks=marks | {tall[-1]: "unsure"})
    return query


def test_the_overview_has_every_shape_once_in_groups_of_one_sort(serve):
    app = serve()
    groups = app.cards("groups")
    members = [app.cards("group", group=group["id"]) for group in groups]
    sizes = [group["size"] for group in groups]
    assert sizes == list(map(len, members)) == sorted(sizes, reverse=True)
    assert sorted(card["id"] for cards in members for card in cards) == sorted(app.ids())
    assert 2 <= len(groups) <= 8
    assert all(len({"chair" in card["label"] for card in cards}) == 1 for cards in members)


def test_the_order_and_the_estimate_are_those_of_rank(serve, folder):
    app = serve()
    screen = app.get("screen", listing="unjudged", query=judged(app))
    like, tall = files(folder, "chair.low")[:3], files(folder, "chair.tall")
    ranking = rank(like, folder, unlike=tall[:2])
    rest = [row for row in ranking if row.path not in [*like, *tall[:2], tall[-1]]]
    assert [(c["name"], c["score"]) for c in screen["cards"]] == [(r.name, r.score) for r in rest]
    assert screen["review"]["unfound"] == pytest.approx(sum(row.score for row in rest))
    assert screen["review"]["counts"] == {"good": 3, "bad": 2, "unsure": 1, "unjudged": 34}


def test_matches_taken_from_the_top_keep_the_order_but_get_a_reviews_chances(serve, folder):
    app = serve()
    query = judged(app, good=6, bad=0)
    cards = app.cards("unjudged", query=query)
    ranking = rank(files(folder, "chair.low")[:6], folder)
    rest = [row for row in ranking[6:] if row.path != files(folder, "chair.tall")[-1]]
    assert [card["name"] for card in cards] == [row.name for row in rest]
    assert cards[0]["score"] != pytest.approx(rest[0].score, abs=0.01)


def test_it_never_says_done_before_a_shape_is_ruled_out(serve):
    app = serve()
    query = app.post("start", shape=app.ids("chair")[0])
    app.post("judge", query=query, marks=dict.fromkeys(app.ids("chair"), "good"))
    tally = app.get("screen", query=query)["review"]
    assert tally["unfound"] < 0.05 * 16 and not tally["done"]
    app.post("judge", query=query, marks=dict.fromkeys(app.ids("sitting"), "bad"))
    assert app.get("screen", query=query)["review"]["done"]


def test_more_judgements_than_a_query_takes_still_rank(serve, monkeypatch):
    monkeypatch.setattr(review, "MAX_EXAMPLES", 4)
    app = serve()
    query = judged(app, good=6, bad=6)
    cards = app.cards("unjudged", query=query)
    assert [card["id"] for card in cards[:2]] in ([*app.ids("low")[6:]], app.ids("low")[:5:-1])
    assert len(cards) == 40 - 13


def test_undo_goes_back_step_by_step(serve):
    app = serve()
    query = judged(app)
    before, first = app.marks(query), app.ids("chair.low")[0]
    app.post("judge", query=query, marks={first: "bad", app.ids("tall")[0]: None})
    assert app.marks(query)[first] == "bad"
    assert len(app.marks(query)) == 5
    for expected in (before, {first: "good"}, {}):
        step = app.get("screen", query=query)["review"]["step"]
        app.post("undo", query=query, step=step)
        app.post("undo", query=query, step=step)  # as from a second tab
        assert app.marks(query) == expected
    assert len(app.cards("unjudged", query=query)) == 40


def test_queries_live_side_by_side_and_stay_with_their_collection(serve, folder):
    app = serve(folder / "chair.low", folder / "chair.tall")
    first, second = judged(app), app.post("start", shape=app.ids()[0])
    app.post("rename", query=first, name=" low  chairs")
    with pytest.raises(ValueError, match="already a query"):
        app.post("rename", query=second, name="low chairs")
    assert [(q["name"], q["found"]) for q in app.get("screen")["queries"]] == [
        ("low chairs", 3),
        ("chair.low_000 2", 1),
    ]
    other = serve(folder / "humanoid.sitting")
    assert other.get("screen")["queries"] == []
    assert other.raw("screen", query=first).status == 404
    app.post("delete", query=second)
    assert len(serve().marks(first)) == 6
    assert app.raw("screen", query=second).status == 404


def test_two_servers_lose_none_of_each_others_judgements(serve):
    apps = serve(), serve()
    first, *rest = apps[0].ids()
    query = apps[0].post("start", shape=first)
    with ThreadPoolExecutor(4) as threads:
        calls = [
            threads.submit(apps[at % 2].post, "judge", query=query, marks={shape: "bad"})
            for at, shape in enumerate(rest)
        ]
    assert [call.exception() for call in calls] == [None] * 39
    assert (
        apps[0].marks(query) == apps[1].marks(query) == {first: "good"} | dict.fromkeys(rest, "bad")
    )


def test_judgements_survive_a_kill_new_names_and_a_cleared_cache(command, folder, tmp_path):
    app = command(folder, "--no-open")
    query = judged(app)
    before = app.marks(query)
    app.post("judge", query=query, marks={(last := app.ids("sitting")[0]): "bad"})
    app.process.kill()
    (tmp_path / "flat").mkdir()
    for number, file in enumerate(sorted(folder.rglob("*.obj"))):
        file.rename(tmp_path / "flat" / f"{number}.OBJ")
    app = command(tmp_path / "flat", "--no-open", "--cache-dir", tmp_path / "new")
    assert app.marks(query) == before | {last: "bad"}
    app.process.send_signal(signal.SIGINT)
    assert app.process.wait(30) == 0


def test_judgements_survive_another_up_axis_and_a_spell_away(serve, folder, tmp_path):
    query, away = judged(serve()), files(folder, "chair.low")[0]
    away.rename(tmp_path / "away.obj")
    assert serve().get("screen", query=query)["review"]["absent"] == 1
    (tmp_path / "away.obj").rename(away)
    assert len(serve(up="z").marks(query)) == 6


def test_a_file_that_is_renamed_meanwhile_is_followed_and_a_changed_one_is_not_judged(
    serve, folder
):
    app, low = serve(), files(folder, "chair.low")
    ids = app.ids("chair.low")
    query = app.post("start", shape=ids[0])
    low[1].rename(folder / "new name.obj")
    app.post("judge", query=query, marks={ids[1]: "good"})
    assert app.cards("good", query=query)[0]["label"] == "new name.obj"
    shutil.copy(low[3], low[2])
    with pytest.raises(ValueError, match="changed"):
        app.post("judge", query=query, marks={ids[4]: "good", ids[2]: "good"})
    assert len(app.marks(query)) == 2


def test_copies_share_a_card_and_are_all_handed_on(serve, folder):
    original = files(folder, "chair.low")[0]
    (folder / "z.obj").write_bytes(b"# a copy\n" + original.read_bytes())
    app = serve()
    query = app.post("start", shape=app.ids("chair.low")[0])
    assert [card["copies"] for card in app.cards("good", query=query)] == [2]
    listed = app.post("listing", query=query, probable=False, csv=False)
    assert listed.splitlines() == [str(original), str(folder / "z.obj")]
    original.unlink()
    assert len(serve().marks(query)) == 1


def test_outside_examples_are_kept_and_the_same_command_resumes(command, folder, tmp_path):
    example = files(folder, "chair.low")[0].rename(tmp_path / "mine.obj")
    words = folder, "--no-open", "--like", example, "--unlike", files(folder, "chair.tall")[0]
    app = command(*words)
    query = int(app.url.rpartition("#query=")[2])
    order = [card["name"] for card in app.cards("unjudged", query=query)]
    assert order == [row.name for row in rank(example, folder, unlike=words[-1])][:-1]
    app.post("judge", query=query, marks={app.ids("tall")[0]: "unsure"})
    marks = app.marks(query)
    assert command(*words).url.endswith(f"#query={query}")
    example.unlink()
    app = command(folder, "--no-open", "--query", "mine")
    assert app.url.endswith(f"#query={query}")
    assert app.marks(query) == marks
    (card,) = app.cards("good", query=query)
    assert app.raw("picture", shape=card["id"], query=query).status == 200
    assert app.post("listing", query=query, probable=True, csv=False).count("chair.low") > 3


def test_lists_copies_links_and_filters_hold_the_matches(serve, folder, tmp_path):
    app, low = serve(), files(folder, "chair.low")
    query = judged(app, good=6, bad=4)
    for name, as_csv in (("list.txt", False), ("list.csv", True)):
        text = app.post("listing", query=query, probable=False, csv=as_csv)
        (tmp_path / name).write_text(text, encoding="utf-8")
        assert Collection(tmp_path / name).names == list(map(str, low[:6]))
    text = app.post("listing", query=query, probable=True, csv=True)
    rows = {Path(row["path"]): row["judgement"] for row in csv.DictReader(io.StringIO(text[1:]))}
    assert rows == dict(zip(low, ["match"] * 6 + [""] * 2, strict=True))
    for link in (False, True):
        target = tmp_path / str(link)
        assert "6 shapes" in app.post(
            "copy", query=query, probable=False, folder=str(target), link=link
        )
        made = [(p.read_bytes(), p.is_symlink()) for p in sorted(target.iterdir())]
        assert made == [(path.read_bytes(), link) for path in low[:6]]
    assert app.post("save_filter", query=query, name="low", replace=False)
    assert not app.post("save_filter", query=judged(app, 2), name="low", replace=False)
    saved = load_filter("low")
    assert (len(saved.examples), len(saved.counter_examples), len(saved.background)) == (6, 4, 30)
    assert {row.path for row in saved.apply(folder).accepted} == set(low)


def test_pictures_and_close_ups_show_the_shape(serve):
    app = serve()
    query, low = judged(app), app.ids("chair.low")
    pictures = [app.raw("picture", shape=shape).content for shape in (low[0], low[0], low[1])]
    assert pictures[0] == pictures[1] != pictures[2]
    assert Image.open(io.BytesIO(pictures[0])).size == (256, 256)
    assert app.get("close_up", shape=low[5], query=query)["why"]["nearest"]["id"] in low[:3]


def test_a_sample_can_be_judged_while_the_rest_is_read(serve, tmp_path, monkeypatch):
    reads, go_on = [], threading.Event()

    def slow(mesh, up):
        reads.append(len(reads) < 8 or go_on.wait(60))
        return DESCRIPTIONS.row(mesh, up)

    monkeypatch.setattr(pile, "_FIRST", 8)
    monkeypatch.setitem(METHODS, "default", replace(DESCRIPTIONS, row=slow))
    app = serve(load=False, cache_dir=tmp_path / "cache")
    assert app.get("screen")["cards"] == []
    (loading := threading.Thread(target=app.pile.load)).start()
    try:
        while not app.cards():
            time.sleep(0.05)
        screen = app.get("screen")
        assert [screen[key] for key in ("complete", "shapes", "read", "files")] == [False, 8, 8, 40]
        query = app.post("start", shape=app.ids()[0])
        with pytest.raises(ValueError, match="still being read"):
            app.post("listing", query=query, probable=True, csv=False)
    finally:
        go_on.set()
        loading.join()
    assert len(app.cards("unjudged", query=query)) == 39
    assert len(reads) == 40


def test_a_newer_or_damaged_file_of_queries_is_refused_and_left_alone(folder):
    path = Queries(query_dir()).folder / FILE
    db = sqlite3.connect(path)
    db.execute("PRAGMA user_version = 99")
    db.close()
    with pytest.raises(ShapefilterError, match="format 99 is newer"):
        Queries(query_dir())
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(ShapefilterError, match="saved queries"):
        Queries(query_dir())
    assert path.read_bytes() == b"not a database" * 100

"""The ranking page in headless Chromium."""

import csv
import io
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from typer.testing import CliRunner

from benchmarks.browser import chromium
from shapefilter import export_filter, learn, load_filter, load_mesh, rank, reeb_graphs
from shapefilter.cli import build_app
from shapefilter.collection.sources import Held, Skipped
from shapefilter.drawing.render import render
from shapefilter.drawing.view import View
from shapefilter.mesh import MeshFile, save_mesh
from shapefilter.ranking.result import Ranking
from shapefilter.report.page import AROUND_THE_CUT, SAMPLE_DRAWN, TOP_DRAWN, write_report
from shapefilter.synthetic.shapes import generate

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

expect.set_options(timeout=15_000)

ODD_NAMES = [
    "<img src=x onerror=alert(1)>.obj",
    'it\'s "$HOME" `id`.obj',
    "two\nlines.obj",
    "-dash.obj",
    "=1+1.obj",
    "椅子, {{ 7 }}.obj",
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def ranking(shapes):
    examples = sorted((shapes / "chair.low").iterdir())[:2]
    return rank(examples, [shapes / "chair.low", shapes / "chair.tall"], workers=1)


@pytest.fixture
def show(browser, tmp_path):
    """Write a report and open it. Any error, alert or request for another file fails the test."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    path = tmp_path / "page.html"
    own = ("data:", "blob:", path.as_uri())
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))

    def show(ranking, **options):
        write_report(path, ranking, cache_dir=None, workers=1, **options)
        page.goto(path.as_uri())
        expect(page.locator("#export")).to_contain_text("CSV")
        return page

    yield show
    page.close()
    assert not faults


def card(page, place, section="candidates"):
    return page.locator(f"#{section} .card").nth(place)


def tick(page, place, mark, section="candidates"):
    card(page, place, section).locator(f"[data-mark={mark}]").click()


def type_threshold(page, text):
    page.click("#threshold", click_count=3, position={"x": 12, "y": 12})
    page.keyboard.type(text)


def choose(page, menu, key):
    page.click(menu)
    page.keyboard.press(key)
    page.keyboard.press("Enter")


def command(page):
    return shlex.split(page.locator("#command").text_content())


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    with Path(download.value.path()).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def canvas(page):
    """The view's pixels, (height, width, 4), once any pending frame is drawn."""
    numbers = page.evaluate(
        """async () => {
            await new Promise(requestAnimationFrame);
            const file = await new Promise((done) => document.getElementById("view").toBlob(done));
            return [...new Uint8Array(await file.arrayBuffer())].join();
        }"""
    )
    return np.array(Image.open(io.BytesIO(bytes(map(int, numbers.split(","))))))


def test_the_threshold_moves_the_count_the_cards_and_the_export(show, ranking):
    page = show(ranking)
    assert page.locator("#candidates b").all_inner_texts() == [f"{s:.3f}" for s in ranking.scores]
    assert page.evaluate("[...document.querySelectorAll('.card img')].every((i) => i.naturalWidth)")
    expect(page.locator("#accepted")).to_have_text(str(len(ranking.accepted)))

    type_threshold(page, str(ranking.scores[3:5].mean()))
    expect(page.locator("#accepted")).to_have_text("4")
    expect(page.locator(".rejected")).to_have_count(len(ranking) - 4)
    tick(page, 2, "bad")
    tick(page, 9, "good")
    rows = [(row["path"], float(row["score"])) for row in exported(page)]
    assert rows == [(ranking[i].name, ranking[i].score) for i in (0, 1, 3, 9)]

    page.press("#slider", "Home")
    expect(page.locator("#accepted")).to_have_text(str(len(ranking)))
    page.press("#slider", "End")
    expect(page.locator("#accepted")).to_have_text("0")
    page.click("#reset")
    expect(page.locator("#accepted")).to_have_text(str(len(ranking.accepted)))


def test_ticks_extend_the_command(show, ranking):
    page = show(ranking, command=["tool", "a b"], good=["--yes"], bad=["--no", "really"])
    expect(page.locator("#next")).to_be_hidden()
    tick(page, 3, "good")
    tick(page, 12, "good")
    tick(page, 12, "bad")
    added = ["--yes", ranking[3].name, "--no", "really", ranking[12].name]
    assert command(page) == ["tool", "a b", *added]
    choose(page, "#shell", "P")
    expect(page.locator("#command")).to_contain_text(f"--yes '{ranking[3].name}'")
    page.click("#clear")
    expect(page.locator("#next")).to_be_hidden()


def test_an_example_ticked_bad_leaves_the_examples(show, ranking):
    """Even if it came from a folder, and even if it is ticked among the candidates."""
    page = show(ranking, command=["rank", "all", "--like", "folder", "--up", "y"])
    (other,) = {example.path for example in ranking.examples} - {ranking[0].name}
    tick(page, 0, "bad")
    words = command(page)
    assert words[:4] == ["rank", "all", "--up", "y"]
    pairs = sorted(zip(words[4::2], words[5::2], strict=True))
    assert pairs == [("--like", other), ("--unlike", ranking[0].name)]
    tick(page, 1, "bad")
    expect(page.locator("#next")).to_be_hidden()
    expect(page.locator("#status")).to_contain_text("at least one good")


def test_odd_names_stay_text_and_the_command_runs(show, shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = sorted((shapes / "chair.low").iterdir())
    for name, file in zip(["example.obj", *ODD_NAMES], files, strict=False):
        shutil.copy(file, name)
    ranking = replace(
        rank("example.obj", ODD_NAMES, workers=1), skipped=[Skipped("<b>x.obj", "</td><i>why")]
    )
    words = [sys.executable, "-m", "shapefilter", "rank", *ODD_NAMES, "--like", "example.obj"]
    page = show(ranking, title="</title><script>alert(1)</script>", command=words)
    expect(page.locator("h1")).to_have_text("</title><script>alert(1)</script>")
    expect(page.locator("#skipped td")).to_have_text(["<b>x.obj", "</td><i>why"])
    shown = [row.name.replace("\n", "\\n") for row in ranking]
    assert page.locator("#candidates .name").all_text_contents() == shown
    for place in range(len(ranking)):
        tick(page, place, "good" if place < 5 else "bad")
    safe = [f"'{name}" if name[0] in "=-" else name for name in shown]
    assert [row["path"] for row in exported(page)] == safe[:5]

    line = page.locator("#command").text_content() + " --report next.html"
    subprocess.run(["sh", "-c", line], check=True, capture_output=True)
    assert "6 examples and 1 counter-example" in Path("next.html").read_text("utf-8")


def test_a_shape_opens_as_its_thumbnail_shows_it_and_turns(show, ranking):
    page, row, why = show(ranking), ranking[4], ranking.explain(4)
    card(page, 4).locator(".open").click()
    expect(page.locator("#hint")).to_contain_text("Drag to turn")
    expect(page.locator("#detail-name")).to_have_text(row.name)
    expect(page.locator("#nearest")).to_have_text(ranking.examples[why.nearest].path)
    strongest = next(iter(why.contributions)).replace("_", " ")
    expect(page.locator("#kernels span").first).to_have_text(strongest)
    kinds = {node["kind"] for node in reeb_graphs(row.path)["height"].nodes.values()}
    assert set(page.locator("#legend span:visible").all_inner_texts()) == kinds

    with_graph = canvas(page)
    choose(page, "#function", "End")
    plain = canvas(page)
    red = (224, 54, 44, 255)
    assert (with_graph == red).all(2).any()
    assert not (plain == red).all(2).any()

    def outline(pixels):
        alpha = Image.fromarray(pixels[..., 3])
        return np.array(alpha.crop(alpha.getbbox()).resize((96, 96))) > 127

    ours, theirs = outline(plain), outline(render(row.mesh(), View.of(row.mesh(), 512)))
    assert (ours & theirs).sum() > 0.9 * (ours | theirs).sum()

    page.mouse.move(400, 400)
    page.mouse.down()
    page.mouse.move(520, 420)
    page.mouse.up()
    assert (outline(canvas(page)) != ours).mean() > 0.1
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()


def test_meshes_in_memory_and_vanished_files_without_explanations(show):
    sources = [Held(0, generate("chair.low")), MeshFile("gone.obj", ".")]
    examples = [Held(0, generate("chair.tall"))]
    page = show(
        Ranking.of(sources, np.array([2e-5, 1e-5]), np.inf, examples=examples), command=["x"]
    )
    expect(page.locator("#candidates b")).to_have_text(["0.0000200", "0.0000100"])
    expect(card(page, 1)).to_contain_text("Not drawn")
    tick(page, 0, "bad")
    tick(page, 1, "good")
    assert command(page) == ["x", "--like", "gone.obj"]
    expect(card(page, 0, "examples")).to_have_attribute("data-ticked", "good")
    card(page, 0).locator(".open").click()
    expect(page.locator("#hint")).to_contain_text("Drag to turn")
    expect(page.locator("#why")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#hint")).to_contain_text("Not drawn")


def test_the_keys_go_on_after_the_menu_and_the_nearest_example(show, ranking):
    page = show(ranking)
    card(page, 4).locator(".open").click()
    choose(page, "#function", "ArrowDown")
    expect(page.locator("#function")).to_have_value("radius")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#detail-name")).to_have_text(ranking[5].name)
    expect(page.locator("#function")).to_have_value("radius")
    page.click("#nearest")
    expect(page.locator("#detail-title")).to_have_text("Example")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#detail-name")).to_have_text(ranking[6].name)
    page.click("#detail-name", click_count=3)
    assert page.evaluate("getSelection().toString()").strip() == ranking[6].name


def test_back_closes_the_shape_and_ticks_outlive_the_page(show, ranking):
    page = show(ranking, command=["tool"])
    tick(page, 5, "bad")
    card(page, 4).locator(".open").click()
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    card(page, 4).locator(".open").click()
    page.keyboard.press("Escape")
    page.wait_for_function("() => !history.state")
    page.go_back()
    assert page.url == "about:blank"
    page.go_forward()
    expect(card(page, 5)).to_have_attribute("data-ticked", "bad")
    assert command(page) == ["tool", "--unlike", ranking[5].name]


@pytest.mark.parametrize("accepted", [0, 123, 224, 900, 2460, 2470])
def test_the_cards_run_unbroken_across_the_cut(show, accepted):
    gone = [MeshFile(f"{i}.obj", ".") for i in range(2470)]
    page = show(Ranking.of(gone, -np.arange(2470.0), 0.5 - accepted))
    ranks = [int(text.replace(",", "")) for text in page.locator(".rank").all_inner_texts()]
    assert ranks == sorted(set(ranks))
    near = range(max(1, accepted - 23) if accepted > 224 else 1, min(accepted + 24, 2470) + 1)
    assert {*near, *range(1, 101), 2470} <= set(ranks)


def test_typing_a_cards_score_accepts_that_card(show):
    gone = [MeshFile(f"{i}.obj", ".") for i in range(4)]
    ranking = Ranking.of(gone, np.array([0.9, 0.5996, 0.3004, 0.1]), 0.7)
    page = show(ranking, command=["tool", "--cut", "0.7", "x"], cut=["--cut"])
    tick(page, 3, "good")
    assert command(page) == ["tool", "x", "--like", "3.obj", "--cut", "0.7"]
    for accepted, shown in enumerate(page.locator("#candidates b").all_inner_texts(), 1):
        type_threshold(page, shown)
        expect(page.locator("#accepted")).to_have_text(str(accepted))
    page.keyboard.press("ArrowUp")
    expect(page.locator("#threshold")).to_have_value("0.101")
    assert command(page)[-2:] == ["--cut", "0.101"]


def test_a_bad_tick_holds_for_candidates_that_have_no_card(show, shapes, tmp_path):
    files = [shutil.copy(file, tmp_path) for file in sorted((shapes / "chair.low").iterdir())]
    mesh = load_mesh(files[0])
    save_mesh(moved := tmp_path / "moved.off", mesh.vertices[:, [2, 1, 0]] * [1, 1, -1], mesh.faces)
    pool = [*files, shutil.copy(files[0], tmp_path / "copy.obj"), moved]
    for options, also in (({"top": 1}, set()), ({"distinct": True}, {str(moved)})):
        page = show(rank(files[:3], pool, threshold=0, workers=1, **options), command=["tool"])
        assert len(exported(page)) == len(pool)
        tick(page, 0, "bad", "examples")
        tick(page, 2, "bad", "examples")
        left = {row["path"] for row in exported(page)}
        assert set(map(str, pool)) - left == {files[0], files[2], str(pool[-2])} | also


def test_the_next_command_keeps_the_threshold_and_a_filters_counter_examples(
    show, shapes, tmp_path
):
    low, tall = (sorted(map(str, (shapes / f"chair.{kind}").iterdir())) for kind in ("low", "tall"))
    name, page = str(tmp_path / "low.shapefilter"), show(Ranking.of([], np.zeros(0), 0.5))
    export_filter(learn("low", low[:3], save=False), name)
    for start in (["rank", *low[3:6], "--like", low[0]], ["filter", name, *low[3:6]]):
        rest = ["--unlike", tall[0], "--threshold", "0.25", "--report", str(tmp_path / "page.html")]
        CliRunner().invoke(build_app(), [*start, *rest, "--workers", "1"], catch_exceptions=False)
        page.reload()
        tick(page, 0, "good")
        pairs = set(pairwise(command(page)))
        assert {("--unlike", tall[0]), ("--threshold", "0.25")} <= pairs
    CliRunner().invoke(build_app(), command(page)[1:], catch_exceptions=False)
    saved = load_filter(name)
    assert (len(saved.examples), len(saved.counter_examples), saved.threshold) == (4, 1, 0.25)


def test_no_candidates(show):
    page = show(Ranking.of([], np.zeros(0), 0.5))
    assert exported(page) == []


def test_20000_candidates_are_all_counted_and_few_are_drawn(show, ranking, tmp_path):
    gone = [MeshFile(f"assets/batch_{i % 50}/model_{i}.glb", "assets") for i in range(19_984)]
    scores = np.r_[ranking.all_scores + 2, np.random.default_rng(0).random(len(gone))]
    large = Ranking.of([*ranking.sources, *gone], scores, 0.9)
    page = show(large)
    expect(page.locator("#candidates .card")).to_have_count(
        TOP_DRAWN + 2 * AROUND_THE_CUT + SAMPLE_DRAWN
    )
    expect(page.locator(".rank").last).to_have_text("20,000")
    assert (tmp_path / "page.html").stat().st_size < 2e6
    assert [row["path"] for row in exported(page)] == [row.name for row in large.accepted]

    page = show(large[:3])
    expect(page.locator("#candidates .card")).to_have_count(3)
    expect(page.locator("#accepted")).to_have_text(f"{len(large.accepted):,}")


def test_nothing_overflows_a_phone(show, ranking):
    skipped = [Skipped("x" * 300, "it is empty")]
    page = show(replace(ranking, skipped=skipped), title="y" * 200, command=["z" * 300])
    page.set_viewport_size({"width": 340, "height": 700})
    tick(page, 5, "bad")
    assert page.evaluate("document.documentElement.scrollWidth") == 340

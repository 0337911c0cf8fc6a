"""The ranking page in headless Chromium."""

import csv
import io
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import chromium
from shapefilter import rank, reeb_graphs
from shapefilter.collection.sources import Held, Skipped
from shapefilter.mesh import MeshFile
from shapefilter.ranking.result import Ranking
from shapefilter.report.page import SAMPLE_DRAWN, TOP_DRAWN, write_report
from shapefilter.report.render import render
from shapefilter.report.view import View
from shapefilter.synthetic.shapes import generate

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

expect.set_options(timeout=30_000)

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

    page.fill("#threshold", str(ranking.scores[3:5].mean()))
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
    page.select_option("#shell", "powershell")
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
    page.select_option("#function", "")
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


def test_no_candidates(show):
    page = show(Ranking.of([], np.zeros(0), 0.5))
    assert exported(page) == []


def test_20000_candidates_are_all_counted_and_few_are_drawn(show, ranking, tmp_path):
    gone = [MeshFile(f"assets/batch_{i % 50}/model_{i}.glb", "assets") for i in range(19_984)]
    scores = np.r_[ranking.all_scores + 2, np.random.default_rng(0).random(len(gone))]
    large = Ranking.of([*ranking.sources, *gone], scores, 0.9)
    page = show(large)
    expect(page.locator("#candidates .card")).to_have_count(TOP_DRAWN + SAMPLE_DRAWN)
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

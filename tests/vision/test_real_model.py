"""SigLIP itself, on 18 generated shapes."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from typer.testing import CliRunner

import shapefilter
from benchmarks.browser import chromium
from shapefilter.cli import build_app
from shapefilter.pipeline import run_pipeline
from shapefilter.storage.files import load_meta
from shapefilter.synthetic.shapes import generate, write_collection
from shapefilter.vision import references

PIPELINE = Path(__file__).parents[2] / "pipelines" / "rank.toml"
KINDS = {
    "chair.tall": "a chair",
    "humanoid.standing": "a standing person",
    "plant.conifer": "a fir",
}


@pytest.fixture(scope="module")
def pile(siglip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pile")
    write_collection(folder, list(KINDS), 6)
    return folder


@pytest.fixture(scope="module")
def collection(pile):
    return shapefilter.Collection(pile)


def kinds(rows):
    return [row.path.parent.name for row in rows]


def sketch(mesh):
    """Another renderer: painted back to front, in orange, in perspective."""
    points = (mesh.vertices - mesh.vertices.mean(0)) / np.ptp(mesh.vertices, axis=0).max()
    turn = np.array([[0.5, 0, -0.87], [-0.3, 0.94, -0.17], [0.81, 0.34, 0.47]])
    corners = (points @ turn.T)[mesh.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lights = abs(normals @ [0.3, 0.7, 0.65]) / (np.linalg.norm(normals, axis=1) + 1e-12)
    pixels = [200, 150] + [660, -660] * corners[..., :2] / (3 - corners[..., 2:])
    picture = Image.new("RGB", (400, 300), "lightblue")
    for at in np.argsort(corners[..., 2].mean(1)):
        colour = (np.array([250, 150, 60]) * (0.4 + 0.6 * lights[at])).astype(int)
        ImageDraw.Draw(picture).polygon(pixels[at].ravel().tolist(), tuple(colour.tolist()))
    return picture


def test_the_shipped_references_are_this_models(siglip):
    assert load_meta(references.FILE, "vision references", 1)["key"] == references.key_of(siglip)
    shipped = references.references(siglip, False, False)
    assert siglip.of_texts(["an accordion"])[0] @ shipped.things[1] > 0.999
    from shapefilter.synthetic.shapes import KINDS as every

    row = np.frombuffer(siglip.row(generate(next(iter(every)), 1_000_000), "y"), np.float16)
    assert row @ shipped.shapes[0] > 0.998


@pytest.mark.parametrize("kind", KINDS)
def test_words_accept_their_kind_and_nothing_else(collection, kind):
    assert kinds(collection.rank(text=KINDS[kind]).accepted) == [kind] * 6


@pytest.mark.parametrize("words", ["a pineapple", "a motorcycle", "a teapot"])
def test_words_for_something_absent_accept_nothing(collection, words):
    assert not collection.rank(text=words).accepted


def test_words_accept_a_pool_of_only_matches(pile):
    assert len(shapefilter.rank([], pile / "chair.tall", text="a chair").accepted) == 6


@pytest.mark.parametrize("kind", KINDS)
def test_a_picture_of_a_stranger_finds_its_kind(collection, kind):
    assert kinds(collection.rank(image=sketch(generate(kind, 99)))[:6]) == [kind] * 6


def test_a_counter_example_turns_words_away_from_its_like(collection, pile):
    chair, *others = sorted((pile / "chair.tall").iterdir())
    words = "a chair"
    plain, against = collection.rank(text=words), collection.rank(text=words, unlike=chair)
    chances = [np.mean([r.score for r in each if r.path in others]) for each in (plain, against)]
    assert chances[1] < chances[0] - 0.003


def test_words_and_an_example_both_count(collection, pile):
    chair = next((pile / "chair.tall").iterdir())
    for kind in ("plant.conifer", "humanoid.standing"):
        assert set(kinds(collection.rank(chair, text=KINDS[kind])[:12])) == {"chair.tall", kind}


def test_the_command_and_a_pipeline_file_give_pythons_ranking(collection, pile, tmp_path):
    sketch(generate("chair.tall", 99)).save(picture := tmp_path / "chair.png")
    expected = [list(row) for row in collection.rank(text="a chair", image=picture).records()]
    words = ["rank", str(pile), "--text", "a chair", "--image", str(picture), "--format", "json"]
    words += ["--report", str(tmp_path / "page.html")]
    printed = json.loads(CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout)
    assert [list(row.values()) for row in printed] == expected
    assert "<h1>a chair</h1>" in (tmp_path / "page.html").read_text("utf-8")
    settings = {"data.candidates": pile, "data.like": "[]", "data.text": "a chair"}
    settings |= {"data.image": picture, "output.folder": tmp_path, "describe.cache_dir": "none"}
    result = run_pipeline(PIPELINE, [f"{key}={value}" for key, value in settings.items()])
    assert [list(row) for row in result.values["ranking"].records()] == expected


def test_a_filter_from_words_and_sorting_by_words(pile):
    app = build_app()
    CliRunner().invoke(app, ["learn", "seat", "--text", "a chair"], catch_exceptions=False)
    seat = shapefilter.load_filter("seat")
    assert kinds(seat.apply(pile).accepted) == ["chair.tall"] * 6
    assert seat.accepts(generate("chair.tall", 99))
    words = ["sort", str(pile), "--filter", "seat", "--format", "json"]
    words += ["--text", "a standing person", "--text", "a teapot"]
    rows = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    labels = {(row["path"].split("/")[-2], row["label"]) for row in rows}
    expected = "seat", "a standing person", None
    assert labels == set(zip(KINDS, expected, strict=True))
    shapefilter.remove_filter("seat")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_apps_search_box_takes_words_and_a_picture(serve, pile, tmp_path):
    app = serve(pile)
    sketch(generate("plant.conifer", 99)).save(picture := tmp_path / "fir.jpg")
    with chromium() as browser:
        page = browser.new_page()
        page.goto(app.url)
        expect(page.locator(".group").first).to_be_visible()
        for words in ("a person", "a chair"):
            page.keyboard.press("/")
            page.keyboard.type(f"{words}\n")
            expect(page.locator("#queries span")).to_have_text([words], timeout=60_000)
        expect(page.locator("#unfound")).to_contain_text("0 found, and", timeout=90_000)
        expect(page.locator("#grid .name").first).to_contain_text("chair")
        page.keyboard.press("y")
        expect(page.locator("#unfound")).to_contain_text("1 found", timeout=30_000)
        with page.expect_file_chooser() as chooser:
            page.click("#by-picture")
        chooser.value.set_files(picture)
        expect(page.locator("#queries span")).to_have_text(["a chair", "picture"], timeout=30_000)
        expect(page.locator("#grid b").first).to_contain_text("%", timeout=30_000)
        expect(page.locator("#grid .name").first).to_contain_text("conifer")
        page.wait_for_function("() => document.querySelector('#pictures img').naturalWidth === 400")
        page.click("#show-refining")
        page.keyboard.type("a tree\n")
        expect(page.locator("#cues")).to_contain_text("With the words “a tree”", timeout=30_000)


def test_cuda_sees_what_the_cpu_saw(siglip):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no CUDA device")
    from shapefilter.vision import encoders

    assert encoders.load(siglip.folder, siglip.kind, "vision").device.type == "cuda"
    test_the_shipped_references_are_this_models(siglip)

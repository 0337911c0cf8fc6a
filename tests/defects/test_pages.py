"""Defects in the report and in the app, in headless Chromium."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import chromium
from shapefilter import rank
from shapefilter.report.page import write_report

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    with chromium() as browser:
        page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
        page.on("pageerror", lambda error: faults.append(error))
        yield page
        assert not faults


def card(page, name):
    return page.locator(".card", has=page.locator(f".name[title*='{name}']"))


def close_up(page, name, words):
    """The places of the pixels of rings, of a floor and specks, and of the object."""
    card(page, name).locator(".open").click()
    expect(page.locator("#hint")).to_contain_text("Drag")
    expect(page.locator("#detail-defects")).to_have_text(words and f"It has {words}.")
    page.select_option("#function", "")
    page.evaluate("new Promise(requestAnimationFrame)")
    picture = Image.open(io.BytesIO(page.locator("#view").screenshot())).convert("RGB")
    picture = picture.crop((16, 16, picture.width - 16, picture.height - 16))  # of round corners
    page.click("#close")
    red, green, blue = np.moveaxis(np.array(picture, int), 2, 0)
    rings = (red > 200) & (green < 60)
    return map(np.argwhere, (rings, (red > blue + 30) & (blue > 0.5 * red), blue > red + 25))


def test_the_report_names_defects_and_marks_them_on_the_shape(page, herd, tmp_path):
    ranking = rank(herd / "like", herd / "pool", intact=True, workers=1)
    write_report(tmp_path / "page.html", ranking, cache_dir=None, workers=1)
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#accepted")).to_have_text("4")
    expect(page.locator("#candidates .rank")).to_have_text([str(n) for n in range(1, 12)])
    expect(card(page, "specks<b>").locator(".defects")).to_have_text("3 loose pieces")
    expect(card(page, "whole3").locator(".defects")).to_be_hidden()

    rings, floor, alone = close_up(page, "whole3", "")
    assert len(rings) == len(floor) == 0
    rings, floor, standing = close_up(page, "floor", "a floor or backdrop")
    assert len(floor) > len(standing)
    assert np.ptp(standing, axis=0) == pytest.approx(np.ptp(alone, axis=0), abs=5)
    rings, _, body = close_up(page, "lame", "a missing part")
    assert rings[:, 0].mean() > np.quantile(body[:, 0], 0.8)  # down among the feet
    rings, specks, _ = close_up(page, "specks", "3 loose pieces")
    assert np.linalg.norm(rings[:, None] - specks, axis=2).min(1).max() < 25


def test_a_plain_report_names_no_parts_of_shapes_of_another_kind(page, herd, tmp_path):
    write_report(tmp_path / "page.html", rank(herd / "like", herd / "pool", workers=1), workers=1)
    page.goto((tmp_path / "page.html").as_uri())
    expect(card(page, "floor").locator(".defects")).to_have_text("a floor or backdrop")
    expect(card(page, "ball1").locator(".defects")).to_be_hidden()


def test_the_app_names_them_on_cards_and_compares_parts_in_a_close_up(page, herd, serve):
    app = serve(herd)
    query = app.post("start", shape=app.ids("like")[0])
    app.post("judge", query=query, marks=dict.fromkeys(app.ids("like"), "good"))
    app.post("judge", query=query, marks=dict.fromkeys(app.ids("ball"), "bad"))
    page.goto(f"{app.url}#query={query}")
    expect(card(page, "specks<b>").locator(".defects")).to_have_text("3 loose pieces")
    assert len(next(close_up(page, "specks", "3 loose pieces")))
    assert len(next(close_up(page, "lame", "a missing part")))

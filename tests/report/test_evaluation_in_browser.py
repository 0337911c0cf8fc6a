"""The evaluation page in headless Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

import shapefilter
from benchmarks.browser import chromium
from shapefilter.collection.sources import Skipped
from shapefilter.report.evaluation_page import write_evaluation_report
from shapefilter.report.evaluation_plots import evaluation_figures

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

LONG = "museum_scan_2024_high_resolution_cleaned"
EVEN, ODD = (f"{LONG}_{word}_{LONG}" for word in ("even", "odd"))
PEOPLE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def evaluation(shapes, tmp_path_factory):
    """Two classes of 10 and 6 chairs that cannot be told apart, and one of 8 people."""
    folder = tmp_path_factory.mktemp("set")
    shutil.copytree(shapes / "humanoid.standing", folder / PEOPLE)
    for number, path in enumerate(sorted(shapes.glob("chair.*/*"))):
        home = folder / (ODD if number % 2 and number < 12 else EVEN)
        home.mkdir(exist_ok=True)
        shutil.copy(path, home / f"{LONG}_n{number}_{LONG}.obj")
    found = shapefilter.evaluate(folder, examples=2, draws=3, workers=1)
    return replace(found, skipped=[Skipped(f"{n}.obj", "empty") for n in range(1001, 0, -1)])


@pytest.fixture(scope="module")
def opened(evaluation, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "page.html"
    write_evaluation_report(path, evaluation, workers=1)
    with chromium() as browser:
        yield browser, path.as_uri()


@pytest.fixture
def page(opened):
    """Any error, alert or request for another file fails the test."""
    browser, address = opened
    page, faults = browser.new_page(viewport={"width": 1280, "height": 600}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(("data:", address)) or faults.append(sent))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def column(page, number, section="by-class"):
    return page.locator(f"#{section} td:nth-child({number})").all_text_contents()


def title(page, name):
    return page.locator("#by-class").get_by_role("button", name=name, exact=True)


def test_a_click_sorts_numbers_as_numbers(page, evaluation):
    title(page, "Shapes").click()
    assert column(page, 2) == ["6", "8", "10"] and column(page, 1) == [ODD, PEOPLE, EVEN]
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Shapes")
    title(page, "Shapes").click()
    assert column(page, 2) == ["10", "8", "6"]
    expect(page.locator("[aria-sort=descending]")).to_have_text("Shapes")
    title(page, "AUC").click()
    classes = evaluation.classes
    assert column(page, 1) == sorted(classes, key=lambda name: classes[name]["auc"].mean)
    expect(page.locator("[aria-sort]")).to_have_text("AUC")


def test_keys_sort_and_the_focus_stays(page):
    title(page, "Class").click()
    for key, expected in [("Tab", ["8", "10", "6"]), ("Enter", ["6", "8", "10"])]:
        page.keyboard.press(key)
        assert column(page, 2) == expected
    page.keyboard.press("Space")
    assert column(page, 2) == ["10", "8", "6"]
    expect(title(page, "Shapes")).to_be_focused()


def test_empty_cells_and_a_closing_row_stay_last(page):
    for _ in range(2):
        title(page, "Confused with").click()
        assert column(page, 1)[-1] == PEOPLE
    page.locator("#skipped").get_by_role("button", name="File").click()
    files = column(page, 1, "skipped")
    assert files[:2] + files[-2:] == ["2.obj", "3.obj", "1001.obj", "and 1 more"]


def test_a_class_leads_to_its_errors_and_on_to_the_class_it_is_confused_with(page, evaluation):
    page.locator("#by-class a", has_text="odd").click()
    shown, query = page.locator(".class:target"), evaluation.typical[ODD]
    expect(shown).to_be_in_viewport()
    expect(shown.locator("h3")).to_contain_text(ODD)
    for kind, results in [("errors", query.errors[:6]), ("worst", query.worst[:3])]:
        cards = shown.locator(f".{kind} .card").all()
        assert len(cards) == len(results) > 0
        for card, found in zip(cards, results, strict=True):
            assert card.locator(".rank").inner_text() == f"#{found.rank}"
            assert Path(found.source.path).name.split("_")[6] in card.locator(".file").inner_text()
            picture = card.locator(".picture").evaluate("e => getComputedStyle(e).backgroundImage")
            assert "data:image/webp" in picture
    expect(shown.locator(".errors .verdict").first).to_contain_text("even")
    expect(shown.locator(".chip").first).to_contain_text(
        f"{evaluation.confusions[ODD][0].share:.0%}"
    )
    shown.locator(".chip").first.click()
    expect(shown.locator("h3")).to_contain_text(EVEN)
    expect(page.locator("#faultless h3")).to_contain_text(PEOPLE)


@pytest.mark.parametrize("width", [360, 800, 1280])
def test_no_label_is_cut_and_the_page_fits(page, width):
    page.set_viewport_size({"width": width, "height": 600})
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
    assert page.locator("html, .class, figcaption > *").evaluate_all(too_wide) == 0


def test_the_plot_names_each_class_by_what_differs(evaluation):
    panel = evaluation_figures(evaluation)["auc-by-class"].axes[0]
    labels = [label.get_text() for label in panel.get_yticklabels()]
    assert [sum(word in label for label in labels) for word in ("even", "odd")] == [1, 1]
    assert max(map(len, labels)) <= 32

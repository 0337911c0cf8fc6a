"""The page of a comparison in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

import shapefilter
from benchmarks.browser import chromium
from shapefilter.report.comparison_page import write_comparison_report

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

MARKUP = '"><img src=x onerror=alert(1)>'


@pytest.fixture(scope="module")
def opened(shapes, tmp_path_factory):
    """Batches of three copies of an example, of two chairs, and of an example and a chair."""
    folder = tmp_path_factory.mktemp("batches")
    people, chairs = (sorted((shapes / k).iterdir()) for k in ("humanoid.standing", "chair.low"))
    for number in range(3):
        shutil.copy(people[0], folder / f"{MARKUP}{number}.obj")
    in_memory = [shapefilter.load_mesh(path) for path in (people[1], chairs[2])]
    batches = {MARKUP: folder, "chairs": chairs[:2], "long_name" * 12: in_memory}
    comparison = shapefilter.compare(batches, people[:4], workers=1)
    write_comparison_report(folder / "page.html", comparison, workers=1)
    with chromium() as browser:
        yield browser, (folder / "page.html").as_uri()


@pytest.fixture
def page(opened):
    """Any error, alert or request for another file fails the test."""
    browser, address = opened
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(("data:", address)) or faults.append(sent))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def test_a_click_on_a_title_sorts_the_batches(page):
    table = page.locator("table").first
    shares = table.locator("td:nth-child(3)")
    expect(shares).to_contain_text(["1.00 [0.21, 1.00]", "0.00 [0.00, 0.66]", "0.50 [0.09, 0.91]"])
    table.get_by_role("button", name="Match", exact=True).click()
    expect(table.locator("td:first-child")).to_have_text(["chairs", "long_name" * 12, MARKUP])


def test_a_click_shows_one_view_of_every_batch(page):
    counts, cards = page.locator(".view:visible h3 small"), page.locator(".view .card:visible")
    expect(counts).to_have_text(["3 of 3", "2 of 2", "2 of 2"])
    page.get_by_role("button", name="Others").click()
    expect(counts).to_have_text(["0 of 3", "2 of 2", "1 of 2"])
    expect(cards).to_contain_text(["No match"] * 3)
    page.get_by_role("button", name="Repeated").click()
    expect(page.locator("[aria-pressed=true]")).to_have_text("Repeated")
    expect(cards.locator(".copies")).to_have_text("\N{MULTIPLICATION SIGN} 3")
    expect(cards.locator(".name")).to_have_text(f"{MARKUP}0.obj")


def test_a_match_stands_under_the_example_that_it_covers(page):
    examples, copies, chairs, _ = page.locator("#coverage .line").all()
    expect(chairs.locator(".uncovered")).to_have_count(4)
    example = examples.locator(".card", has_text="_000.obj")
    assert copies.locator(".card").bounding_box()["x"] == example.bounding_box()["x"]


def test_every_card_has_a_picture_and_a_phone_needs_no_sideways_scrolling(page):
    styles = "all => all.map(one => getComputedStyle(one).backgroundImage.slice(0, 15))"
    assert set(page.locator(".picture").evaluate_all(styles)) == {'url("data:image'}
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360

"""The app in headless Chromium, by mouse and keyboard alone."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium
from shapefilter import Collection, load_filter, rank

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Any script error, alert or request to another address fails the test."""
    context, faults = browser.new_context(viewport={"width": 1000, "height": 720}), []

    def visit(app, place=""):
        page, own = context.new_page(), ("data:", "blob:", f"http://{app.host}/")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(app.url + place)
        return settled(page)

    yield visit
    context.close()
    assert not faults


def settled(page):
    expect(page.locator("#grid .card").first).to_be_visible()
    expect(page.locator(".saving, #grid img[data-source]")).to_have_count(0)
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    return page


def review(serve, visit):
    app = serve()
    query = app.post("start", shape=app.ids("chair.low")[0])
    return app, query, visit(app, f"#query={query}")


def card(page, place):
    return page.locator("#grid .card").nth(place)


def names(page, which=".card"):
    titles = f"#grid {which} .name"
    return page.eval_on_selector_all(titles, "(all) => all.map((each) => each.title)")


def expect_counts(page, good, unsure, bad):
    expect(page.locator("#tabs small")).to_have_text(
        list(map(str, [40 - good - unsure - bad, good, unsure, bad]))
    )
    settled(page)


def marked(app, query, mark):
    return {each["name"] for each in app.cards(mark, query=query)}


def test_from_the_overview_to_a_ranking_that_follows_each_click(serve, visit, folder):
    page = visit(serve())
    assert page.evaluate("document.querySelector('.cover img').naturalWidth") == 256
    card(page, 0).click()
    expect(page.locator("#about")).to_contain_text("most typical")
    first = names(settled(page))[1]
    card(page, 1).get_by_text("Find similar").click()
    expect(page.locator("h1")).to_have_text(Path(first).stem)
    expect_counts(page, 1, 0, 0)
    like, unlike = [first, names(page)[2]], []
    card(page, 2).get_by_label("Match", exact=True).dblclick()
    expect_counts(page, 2, 0, 0)
    unlike.append(names(page)[0])
    card(page, 0).get_by_label("Not a match").click()
    expect_counts(page, 2, 0, 1)
    ranking = rank(like, folder, unlike=unlike)
    assert names(page)[:8] == [row.name for row in ranking[2:10]]
    expect(page.locator("#unfound")).to_contain_text(f"about {ranking.scores[2:].sum():.0f} more")
    page.click("#undo")
    expect_counts(page, 2, 0, 0)
    page.go_back()
    expect(page.locator("#about")).to_contain_text("most typical")


def test_the_keyboard_judges_selects_and_undoes(serve, visit):
    app, query, page = review(serve, visit)
    for key in ("ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    shown = names(page)
    page.keyboard.press("u")
    expect_counts(page, 1, 1, 0)
    assert marked(app, query, "unsure") == {shown[5]}
    shown = names(page)
    for key in ("Space", "ArrowLeft", "Space", "n"):
        page.keyboard.press(key)
    expect_counts(page, 1, 1, 2)
    assert marked(app, query, "bad") == set(shown[4:6])
    for key in "yyy":  # faster than the answers come
        page.keyboard.press(key)
    expect_counts(page, 4, 1, 2)
    for key in ("z", "Control+z", "z", "z"):
        page.keyboard.press(key)
    expect_counts(page, 1, 1, 0)


def test_a_screenful_is_what_is_seen_and_a_selection_is_its_exception(serve, visit):
    app, query, page = review(serve, visit)
    shown = names(page)
    assert len(shown) > 8
    expect(page.locator("#for-screen")).to_contain_text("All 8 on screen")
    card(page, 1).get_by_label("Select").click()
    card(page, 3).locator(".open").click(modifiers=["Shift"])
    page.get_by_text("All but these match").click()
    expect_counts(page, 6, 0, 3)
    assert marked(app, query, "bad") == set(shown[1:4])
    shown = names(page)
    page.keyboard.press("Shift+U")
    expect_counts(page, 6, 8, 3)
    assert marked(app, query, "unsure") == set(shown[:8])
    page.click("#tabs [data-list=bad]")
    expect(page.locator("#grid [data-ticked=bad]")).to_have_count(3)
    card(page, 0).get_by_label("Not a match").click()
    expect_counts(page, 6, 8, 2)


def test_it_says_when_to_stop(serve, visit):
    app, query, page = review(serve, visit)
    expect(page.locator("#unfound")).not_to_contain_text("you can stop")
    app.post("judge", query=query, marks=dict.fromkeys(app.ids("chair.low"), "good"))
    app.post("judge", query=query, marks=dict.fromkeys(app.ids("chair.tall"), "bad"))
    expect(page.locator("#unfound")).to_contain_text("8 found, and probably no more. Under 5%")


def test_the_wheel_reaches_every_shape_and_only_near_ones_are_drawn(serve, visit, folder):
    page = visit(serve(), "#list=all")
    page.set_viewport_size({"width": 340, "height": 600})
    page.wait_for_function("() => document.querySelectorAll('#grid .card').length < 20")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert sum("/picture" in address for address in loaded) < 40
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.mouse.move(170, 400)
    seen = set()
    for _ in range(16):
        seen |= set(names(settled(page), ".on-screen"))
        page.mouse.wheel(0, 300)
        page.wait_for_timeout(150)
    assert seen == set(map(str, folder.rglob("*.obj")))


def test_the_close_up_steps_judges_and_closes_on_back(serve, visit):
    app, query, page = review(serve, visit)
    shown = names(page)
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("Drag to turn")
    page.click("#nearest")
    expect(page.locator("#detail-name")).to_contain_text("chair.low_000")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#detail-name")).to_have_text(shown[1])
    page.keyboard.press("u")
    expect(page.locator("#detail-name")).to_have_text(shown[2])
    page.locator("#detail").get_by_label("Not a match").click()
    expect_counts(page, 1, 1, 1)
    assert marked(app, query, "bad") == {shown[2]}
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    card(page, 0).locator(".open").click()
    page.keyboard.press("f")
    expect_counts(page, 1, 0, 0)
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator("#queries a")).to_have_count(2)


def test_a_reload_and_a_second_tab_agree_and_a_dead_server_confirms_nothing(command, visit, folder):
    app = command(folder, "--no-open", "--like", next((folder / "chair.low").iterdir()))
    first, second = visit(app), visit(app)
    first.keyboard.press("y")
    expect(first.locator("#status")).to_have_text("Saved 1 as match.")
    first.reload()
    expect_counts(first, 2, 0, 0)
    expect_counts(second, 2, 0, 0)
    app.process.kill()
    app.process.wait()
    second.keyboard.press("n")
    expect(second.locator("#problem")).to_contain_text("Not saved")
    expect(second.locator("#grid [data-ticked=bad]")).to_have_count(0)


def test_handing_on_renaming_and_deleting(serve, visit, folder, tmp_path):
    app, query, page = review(serve, visit)
    page.keyboard.press("y")
    expect_counts(page, 2, 0, 0)
    page.click("#show-naming")
    page.keyboard.type("funny chairs\n")
    expect(page.locator("#queries a span")).to_have_text(["funny chairs"])
    page.click("#show-handing")
    page.click("#probable")
    with page.expect_download() as download:
        page.click("#as-csv")
    download.value.save_as(listed := tmp_path / download.value.suggested_filename)
    assert set(Collection(listed).names) == marked(app, query, "good")
    page.click("#folder")
    page.keyboard.type(f"{tmp_path / 'kept'}\n")
    expect(page.locator("#handing .outcome")).to_contain_text("Copied 2 shapes")
    assert len(list((tmp_path / "kept").iterdir())) == 2
    for outcome in ("Saved the filter", "already a filter", "Saved the filter"):
        page.click("#save")
        expect(page.locator("#handing .outcome")).to_contain_text(outcome)
    assert len(load_filter("funny chairs").examples) == 2
    page.keyboard.press("Escape")
    expect_counts(page, 2, 0, 0)
    page.click("#show-deleting")
    page.click("#delete")
    expect(page.locator("h1")).to_have_text("Overview")
    expect(page.locator("#queries a")).to_have_count(0)


@pytest.mark.filterwarnings("ignore:Skipped")
def test_names_stay_text(serve, visit, folder):
    odd = folder / "<img src=x onerror=alert(1)>"
    odd.mkdir()
    given = ["<img src=x onerror=alert(2)>.obj", "two\nlines {{ 7 }}.obj", "\udcff椅子.obj"]
    for name, file in zip(given, sorted((folder / "chair.low").iterdir()), strict=False):
        file.rename(odd / name)
    (odd / "<b>empty.obj").touch()
    page = visit(serve(odd), "#list=all")
    expect(page.locator("#collection")).to_have_text(odd.name)
    shown = {given[0], r"two\nlines {{ 7 }}.obj", r"\udcff椅子.obj"}
    assert set(page.locator("#grid .name").all_text_contents()) == shown
    page.click("#show-skipped")
    expect(page.locator("#skipped td").first).to_have_text(str(odd / "<b>empty.obj"))
    page.keyboard.press("Escape")
    page.locator(".card", has_text="alert(2)").get_by_text("Find similar").click()
    expect(page.locator("h1")).to_have_text(given[0][:-4])
    page.keyboard.press("Shift+Y")
    expect(page.locator("#empty")).to_have_text("Every shape has been judged.")

"""What the page shows, as plain values. Every name in them is printable."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Literal

import numpy as np

from shapefilter.collection.sources import Source
from shapefilter.collection.workers import cause_of
from shapefilter.mesh import MeshError
from shapefilter.report import portraits
from shapefilter.report.app.browser import Browser
from shapefilter.report.app.pile import Snapshot
from shapefilter.report.app.queries import Mark
from shapefilter.report.app.review import Review
from shapefilter.report.defects import Shown, defects_of
from shapefilter.storage.cache import Cache, digest
from shapefilter.text import printable

MOST_CARDS = 600  # in one answer
_SKIPPED_LISTED = 1000
_COVER = (0, 0.15, 0.35, 0.6)  # the members that stand for a group, from typical to odd

Listing = Literal["groups", "all", "group", "unjudged"] | Mark
Facts = dict[str, Any]


def screen(
    browser: Browser,
    listing: Listing = "groups",
    query: int | None = None,
    group: str = "",
    start: int = 0,
    count: int = 60,
) -> Facts:
    """The whole page, with the cards from `start` on. A `group` goes by any of its members."""
    pile = browser.pile
    facts: Facts = {"complete": pile.complete, "read": pile.read, "files": len(pile.sources)}
    facts |= {"queries": [], "total": 0, "cards": []}
    if pile.snapshot is None:
        return facts
    review = None
    if query is not None:
        review, busy, problem = browser.looking.shown(query, browser.review(query))
        facts |= {"busy": busy, "looked": pile.looked, "problem": printable(problem)}
    snapshot = review.snapshot if review else pile.snapshot
    shelf, start = snapshot.shelf, max(start, 0)
    part = slice(start, start + min(max(count, 0), MOST_CARDS))
    facts |= {
        "shapes": len(shelf.ids),
        "skipped": len(shelf.shapes.skipped),
        "queries": [
            {"id": saved.id, "name": saved.name, "found": len(browser.review_of(saved).found)}
            for saved in browser.queries()
        ],
        "review": review and _tally(review),
    }
    if listing == "groups":
        cards = [_group(snapshot, number) for number in range(len(snapshot.groups))[part]]
        return facts | {"total": len(snapshot.groups), "cards": cards}
    if review and listing in ("good", "bad", "unsure"):
        marked = review.marked(listing)
        total, shapes = len(marked), marked[part]
    else:
        places = review.unjudged if review else snapshot.order
        if listing == "group":
            holding = [shelf.places.get(group, -1) in each for each in snapshot.groups]
            places = snapshot.groups[holding.index(True)] if any(holding) else places[:0]
            facts["title"] = printable(snapshot.group_names[np.argmax(holding)] * any(holding))
        total, shapes = len(places), [shelf.ids[place] for place in places[part]]
    return facts | {"total": total, "cards": [_card(snapshot, review, shape) for shape in shapes]}


def skipped(browser: Browser) -> Sequence[Sequence[str]]:
    """The first files that could not be used, each with its cause."""
    return [[*map(printable, s)] for s in browser.snapshot.shelf.shapes.skipped[:_SKIPPED_LISTED]]


def picture(browser: Browser, shape: str, query: int | None = None) -> bytes:
    """A thumbnail, drawn when it is first asked for and then kept in the cache."""
    describer, shelf = browser.pile.describer, browser.shelf_of(shape, query)
    cache, content = Cache(describer.cache_dir), shelf.shapes.keys[shelf.copies(shape)[0]]
    key = digest("thumbnail", portraits.VERSION, bytes(content))
    if stored := cache.get(key):
        return stored["webp"].tobytes()
    file, *_ = browser.files_of(shape, query).values()
    drawn = portraits.thumbnail_of(file, portraits.THUMBNAIL_SIZE, describer.up)
    cache.put(key, {"webp": np.frombuffer(drawn, np.uint8)})
    return drawn


def query_picture(browser: Browser, query: int, number: int) -> bytes:
    """One that the user gave, as WebP."""
    file = io.BytesIO()
    for given in browser.review(query).cues.pictures[number:][:1]:
        given.save(file, "WEBP")
    return file.getvalue()


def defects(browser: Browser, shape: str, query: int | None = None) -> Shown:
    """Those that need no example, for a card."""
    file, *_ = browser.files_of(shape, query).values()
    return _defects(browser, file, [])


def close_up(browser: Browser, shape: str, query: int | None = None) -> Facts:
    """What detail.js shows."""
    file, *_ = browser.files_of(shape, query).values()
    try:
        drawn = portraits.portrait(file, browser.pile.describer.up, portraits.DETAILED_FACES)
    except MeshError as error:
        return {"problem": printable(cause_of(error))}
    review = None if query is None else browser.looking.shown(query, browser.review(query)).review
    why = review.why(shape) if review else None
    like = review.examples_for(shape) if review else []
    return {
        "model": drawn.model,
        "defects": _defects(browser, file, like),
        "faces": drawn.faces,
        "why": why
        and review
        and {"nearest": _card(review.snapshot, review, why[0]), "kernels": list(why[1].items())},
    }


def _defects(browser: Browser, file: Source, like: Sequence[Source]) -> Shown:
    describer = replace(browser.pile.describer.here(), workers=1, progress=False)
    return defects_of([file], [True], like, describer)[0]


def _tally(review: Review) -> Facts:
    marks: tuple[Mark, ...] = "good", "bad", "unsure"
    return {
        "counts": {mark: len(review.marked(mark)) for mark in marks}
        | {"unjudged": len(review.unjudged)},
        "found": len(review.found),
        "probable": len(review.probable),
        "unfound": review.unfound,
        "done": review.is_done,
        "text": printable(review.cues.text or ""),
        "vision": review.cues.vision,
        "pictures": len(review.cues.pictures),
        "absent": review.absent,
        "step": review.last_step,
    }


def _group(snapshot: Snapshot, number: int) -> Facts:
    members = snapshot.groups[number]
    cover = np.maximum(np.multiply(_COVER, len(members)).astype(int), range(len(_COVER)))
    shapes = [snapshot.shelf.ids[place] for place in members[cover[: len(members)]]]
    name = printable(snapshot.group_names[number])
    return {"id": shapes[0], "cover": shapes, "size": len(members), "name": name}


def _card(snapshot: Snapshot, review: Review | None, shape: str) -> Facts:
    place = snapshot.shelf.places.get(shape)
    shelf = review.outside if review and place is None else snapshot.shelf
    copies = shelf.copies(shape)
    path = shelf.files[copies[0]].path
    if place is None:
        path = PurePath(path).name
    card: Facts = {"id": shape, "name": printable(path), "copies": len(copies)}
    card["label"] = printable(shelf.labels.get(path, path))
    if review:
        card["mark"] = mark = review.marks.get(shape)
        if review.ranking is not None and mark in (None, "unsure") and place is not None:
            card["score"] = float(review.scores[place])
    return card

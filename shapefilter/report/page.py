"""The page of a ranking: pictures, a threshold to move, and ticks that give the next command."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer
from shapefilter.collection.sources import Held, Skipped, Source, content_key, name_of
from shapefilter.collection.work import Work
from shapefilter.collection.workers import map_shapes
from shapefilter.mesh import MeshFile
from shapefilter.progress import progress_bar
from shapefilter.ranking.result import Explanation, Ranking
from shapefilter.report.document import check_report_path, write_page
from shapefilter.report.legend import FUNCTION_TITLES, KIND_COLOURS
from shapefilter.report.shells import as_argument, posix_line, powershell_line, without_options
from shapefilter.storage.cache import Cache, CacheDir, digest
from shapefilter.text import csv_text, printable

__all__ = ["check_report_path", "write_report"]

TITLE = "Shapes like your examples"
TOP_DRAWN = 100
AROUND_THE_CUT = 24  # drawn on each side of it
_GAP_DRAWN = 100  # at most so many more join the two runs into one
SAMPLE_DRAWN = 20  # from further down, so that a low threshold can be judged by eye too
EXAMPLES_DRAWN = 12  # and as many counter-examples
_DETAILED = 24  # the first cards, whose models have more faces
_FACES = 3_500


@dataclass(eq=False)
class _Card:
    """An example or a candidate. It has a portrait once it is drawn, or else maybe a `problem`."""

    source: Source
    drawn: bool = True
    mark: str | None = None  # "good" for an example and "bad" for a counter-example
    rank: int | None = None  # from 0, among all the candidates
    score: float | None = None
    why: Explanation | None = None
    portrait: Any = None
    problem: str = ""
    defects: list[dict[str, Any]] = field(default_factory=list)
    heading: str = ""  # of the run of cards that it starts

    @property
    def name(self) -> str:
        if self.mark and isinstance(self.source, Held):
            return f"example {self.source.position + 1}"
        return name_of(self.source)

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, MeshFile)

    @cached_property
    def content(self) -> str | None:
        return content_key(self.source)

    @property
    def key(self) -> str:
        """Copies share it, and so they share one tick."""
        return self.content or self.name


def write_report(
    path: str | os.PathLike,
    ranking: Ranking,
    *,
    title: str = TITLE,
    command: Sequence[str] | None = None,
    good: Sequence[str] = ("--like",),
    bad: Sequence[str] = ("--unlike",),
    cut: Sequence[str] = (),
    cache_dir: CacheDir = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> None:
    """Write one self-contained HTML file. It may replace an earlier report, but no other file.

    The page's next command is `command`, then `good` or `bad` and the path of each ticked shape.
    If it has a `cut` option, that follows the page's threshold.
    With a `cache_dir` (None is the user's), later pages reuse the pictures.
    """
    check_report_path(path)
    from shapefilter.report.portraits import packed, short_names

    places = np.full(len(ranking.sources), len(ranking))
    if ranking.checks:  # Defective shapes all score 0, and only the rows know their order.
        places[ranking.order] = np.arange(len(ranking))
    order = np.lexsort((places, -ranking.all_scores))
    scores = ranking.all_scores[order]
    examples = [
        _Card(source, place < EXAMPLES_DRAWN, mark)
        for mark, sources in (("good", ranking.examples), ("bad", ranking.counter_examples))
        for place, source in enumerate(sources)
    ]
    candidates = _candidates(ranking, order)
    cards = examples + candidates
    drawn, work = [card for card in cards if card.drawn], Work(cache_dir, workers, progress)
    _draw(drawn, ranking.up, work)
    _check([card for card in drawn if card.portrait], ranking, order, work)

    low, high = (scores[-1], scores[0]) if len(scores) else (0, 1)
    digits = max(3, 2 - int(np.floor(np.log10(high - low or 1))))
    rows = zip((name_of(ranking.sources[i]) for i in order), scores.tolist(), strict=True)
    data = {
        "scores": scores.tolist(),
        "rows": csv_text(rows).split("\n")[:-1],
        "threshold": float(np.nan_to_num(ranking.threshold, posinf=high + 1, neginf=low - 1)),
        "digits": digits,
        "shapes": [_facts(card, good, bad) for card in cards],
        "ticked": _ticked(ranking, order, cards),
        "command": _command(ranking, command, good, bad, cut) if command else None,
        "colours": KIND_COLOURS,
    }
    data["id"] = digest(data)
    write_page(
        path,
        "ranking.html",
        scripts=("viewer.js", "detail.js", "ranking.js"),
        title=title,
        ranking=ranking,
        skipped=ranking.skipped,
        examples=examples,
        has_command=bool(command),
        candidates=candidates,
        sampled=len(candidates) < len(ranking),
        labels=short_names([card.name for card in cards if card.drawn]),
        digits=digits,
        functions=FUNCTION_TITLES,
        colours=KIND_COLOURS,
        windows=os.name == "nt",
        data=packed(data),
    )


def _candidates(ranking: Ranking, order: np.ndarray) -> list[_Card]:
    """The rows to draw: the top ones, those around the cut, and ever fewer of the rest."""
    accepted, count = len(ranking.accepted), len(ranking)
    start, end = accepted - AROUND_THE_CUT, max(accepted + AROUND_THE_CUT, TOP_DRAWN)
    start = start if start > TOP_DRAWN + _GAP_DRAWN else 0
    sample = np.arange(end, count)
    if len(sample) > SAMPLE_DRAWN:
        steps = np.geomspace(TOP_DRAWN, TOP_DRAWN + len(sample), SAMPLE_DRAWN + 1)[1:]
        sample = sample[steps.round().astype(int) - TOP_DRAWN - 1]
    places = np.unique(np.r_[:TOP_DRAWN, start:end, sample])
    places = places[places < count]
    headings = {start: f"{start - TOP_DRAWN:,} more are accepted, and then these"} if start else {}
    if end + len(sample) < count:
        headings[sample[0]] = "A sample of the rest"
    ranks, picked = np.argsort(order), replace(ranking, order=ranking.order[places])
    return [
        _Card(
            row.source,
            rank=int(ranks[picked.order[at]]),
            score=row.score,
            why=picked.explain(at),
            heading=headings.get(places[at], ""),
        )
        for at, row in enumerate(picked)
    ]


def _ticked(ranking: Ranking, order: np.ndarray, cards: list[_Card]) -> list[tuple[int, str]]:
    """The rank of each candidate that a card's tick holds for, drawn or not, with the card's key.

    A copy scores as its card does, and a copy of an example scores highest or lowest. Last come
    the near-duplicates that a card stands for.
    """
    scores, keys = ranking.all_scores[order], {card.key for card in cards}
    known = {card.rank: card.key for card in cards if card.rank is not None}
    ends = [*scores[:1], *scores[-1:]] if ranking.examples else []
    for rank in np.flatnonzero(np.isin(scores, [*scores[list(known)], *ends])).tolist():
        known[rank] = known.get(rank) or _Card(ranking.sources[order[rank]]).key
    ticked, ranks = [(rank, key) for rank, key in known.items() if key in keys], np.argsort(order)
    return ticked + [
        (int(ranks[hidden]), key)
        for rank, key in ticked
        for hidden in ranking.stand_for.get(order[rank], ())
    ]


def _draw(cards: list[_Card], up: str, work: Work) -> None:
    """Give each card its portrait, from the cache if it is there, or else its problem."""
    from shapefilter.report.portraits import DETAILED_FACES, VERSION, Portrait, portrait

    cache = Cache(work.cache_dir)
    with progress_bar("Drawing the report", len(cards), work.progress) as advance:
        for group, faces in ((cards[:_DETAILED], DETAILED_FACES), (cards[_DETAILED:], _FACES)):
            missing = []
            for card in group:
                key = digest("portrait", VERSION, up, faces, card.content)
                if card.content and (stored := cache.get(key)):
                    card.portrait = Portrait.of(stored)
                    advance(1)
                else:
                    missing.append((card, key))
            task = partial(portrait, up=up, max_faces=faces)
            for at, result in map_shapes(task, [card.source for card, _ in missing], work.workers):
                card, key = missing[at]
                if isinstance(result, Skipped):
                    card.problem = result.cause
                else:
                    card.portrait = result
                    if card.content and card.content == content_key(card.source):
                        cache.put(key, result.arrays())
                advance(1)


def _check(cards: list[_Card], ranking: Ranking, order: np.ndarray, work: Work) -> None:
    """Give each card its defects. Where the ranking has rejected it for some, they are those."""
    from shapefilter.report.defects import defects_of, shown

    for card in cards:
        if card.rank is not None:
            card.defects = shown(ranking.checks.get(order[card.rank]))
    cards = [card for card in cards if not card.defects]
    matching = [card.score is not None and card.score >= ranking.threshold for card in cards]
    sources, describer = [card.source for card in cards], Describer.of(work, up=ranking.up)
    found = defects_of(sources, matching, ranking.examples, describer)
    for card, defects in zip(cards, found, strict=True):
        card.defects = defects


def _facts(card: _Card, good: Sequence[str], bad: Sequence[str]) -> dict[str, Any]:
    """What ranking.js knows of a card."""
    path = as_argument(card.name)
    words = {"good": _lines([*good, path]), "bad": _lines([*bad, path])}
    return {
        "name": printable(card.name),
        "key": card.key,
        "mark": card.mark,
        "rank": card.rank,
        "nearest": card.why and card.why.nearest,
        "kernels": card.why and [(k, round(v, 5)) for k, v in card.why.contributions.items()],
        "faces": card.portrait and card.portrait.faces,
        "defects": card.defects,
        "problem": printable(card.problem),
        "words": words if card.is_file else None,
    }


def _command(
    ranking: Ranking,
    command: Sequence[str],
    good: Sequence[str],
    bad: Sequence[str],
    cut: Sequence[str],
) -> dict[str, Any]:
    """The command as given and, if it names the examples, without them, for when they change."""
    files = (source for source in ranking.sources if isinstance(source, MeshFile))
    paths = {path for file in files for path in file}
    words = [as_argument(word) if word in paths else word for word in map(os.fspath, command)]
    given = without_options(words, cut)
    bare = without_options(given, good, bad)
    return {
        "given": _lines(given),
        "bare": _lines(bare) if bare != given else None,
        "needsExample": bool(ranking.examples) and not {"--text", "--image"} & set(words),
        "cut": _lines(cut) if cut else None,
        "chosenCut": repr(ranking.threshold) if given != words else None,
    }


def _lines(words: Sequence[str]) -> dict[str, str]:
    return {"posix": posix_line(words), "powershell": powershell_line(words)}

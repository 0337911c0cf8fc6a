import random

import pytest

from shapefilter.report.captions import captions, words_of

LONG = "museum_scan_2024_high_resolution_cleaned"


@pytest.mark.parametrize(
    "pattern",
    [
        "{1}_{0}",
        "{0}_{1}",
        "{1}_{0}_{1}",
        "Museum{0}ScanHighResolutionCleanedFinal",
        "{1}/{0}/m.obj",
    ],
)
def test_the_word_that_differs_is_kept(pattern):
    names = {word: pattern.format(word, LONG) for word in ("Chair", "Chairs", "Table")}
    short = captions([*names.values(), "cup"], 24)
    assert short["cup"] == "cup"
    for word, name in names.items():
        assert word in short[name] and len(short[name]) <= 24


def test_names_that_differ_in_two_places():
    names = [f"{kind}_{LONG}_v{n}_{LONG}.obj" for kind in ("chair", "table") for n in (1, 2)]
    for name, caption in captions(names, 24).items():
        assert name[:5] in caption and name.split("_")[7] in caption and len(caption) <= 24


def test_captions_always_differ():
    rng = random.Random(0)
    pieces = ["a", "B", "_", "…", "椅", "7", "\n", "x" * 13]
    for _ in range(200):
        names = {"".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(20)}
        assert all("".join(words_of(name)) == name for name in names)
        assert len(set(captions(names, 8).values())) == len(names)

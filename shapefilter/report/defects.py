"""What a page says of a shape's defects."""

from collections.abc import Sequence
from typing import Any

from shapefilter.collection.describing import Describer
from shapefilter.collection.sources import Source
from shapefilter.defects.checking import Checker
from shapefilter.defects.result import Check

Shown = list[dict[str, Any]]


def shown(check: Check | None) -> Shown:
    """Each defect's `words`, and the `spots` that viewer.js rings."""
    defects = check.defects.values() if check else ()
    return [{"words": defect.words, "spots": defect.spots.tolist()} for defect in defects]


def defects_of(
    sources: Sequence[Source],
    matching: Sequence[bool],
    like: Sequence[Source],
    describer: Describer,
) -> list[Shown]:
    """Parts are named only for the `matching` shapes, since those of another kind all differ.

    An example whose file has gone is left out.
    """
    checks = Checker(describer, like, lenient=True).check(sources, matching)
    return list(map(shown, checks.of(sources)))

"""Names that differ only as typing makes them differ."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence

from shapefilter.text import folded, printable

_CODE_LENGTH = 2


def word_key(word: str) -> str:
    """The same whatever the case, the spacing or a final stop, and for 1 and 1.0."""
    return re.sub(r"^([+-]?\d+)[.,]0{1,2}$", r"\1", folded(word)).rstrip(".")


def one_spelling(labels: Sequence[str], source: object) -> list[str]:
    """Each label in its commonest spelling, with a warning if any had several.

    Where all the labels are short codes, such as the letters A and a, case tells them apart.
    """
    counts = Counter(labels)
    codes = all(len(label) <= _CODE_LENGTH and label.isalpha() for label in counts)
    commonest: dict[str, str] = {}
    usual = {
        label: commonest.setdefault(word_key(label), label) for label, _ in counts.most_common()
    }
    if odd := [label for label in usual if usual[label] != label]:
        note = (
            "differ in case. If they mean the same, spell them alike"
            if codes
            else "are read as one"
        )
        pairs = ", ".join(f"{label!r} and {usual[label]!r}" for label in odd[:3])
        warnings.warn(printable(f"{source}: {pairs} {note}."), stacklevel=2)
    return list(labels) if codes else [usual[label] for label in labels]

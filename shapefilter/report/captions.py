"""Shorten names for cards and plots, and keep the words in which they differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby

_WORD = re.compile(r"(?=.)[A-Z]{0,12}[^\W_A-Z]{0,12}[\W_]?", re.DOTALL)


def words_of(name: str) -> tuple[str, ...]:
    """The pieces between which a name may be cut or wrapped. Joined, they are the name."""
    return tuple(_WORD.findall(name))


def captions(names: Iterable[str], width: int) -> dict[str, str]:
    """A different caption for each name, over `width` letters only where it must be to differ."""
    words = {name: words_of(name) for name in names}
    following = defaultdict(set)
    for own in words.values():
        for at in range(len(own) + 1):
            following[own[:at]].add(own[at : at + 1])
    short = {}
    for name, own in words.items():
        forks = [at for at in range(len(own) + 1) if len(following[own[:at]]) > 1]
        telling = {min(at, len(own) - 1) for at in forks} or {0}
        short[name] = name if len(name) <= width else _around(own, telling, width)
    uses = Counter(short.values())
    return {name: caption if uses[caption] == 1 else name for name, caption in short.items()}


def _around(words: tuple[str, ...], telling: set[int], width: int) -> str:
    """The `telling` words, and as many of the words nearest to them as fit."""

    def joined(kept: set[int]) -> str:
        runs = groupby(range(len(words)), kept.__contains__)
        return "".join("".join(words[at] for at in run) if keep else "…" for keep, run in runs)

    kept = set(telling)
    for at in sorted(range(len(words)), key=lambda at: (min(abs(at - t) for t in telling), -at)):
        if kept & {at - 1, at + 1} and len(joined(kept | {at})) <= width:
            kept.add(at)
    return joined(kept)

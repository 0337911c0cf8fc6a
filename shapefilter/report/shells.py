"""Write commands that POSIX shells and PowerShell read back as the same words."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import groupby

from shapefilter.text import printable

_BARE_IN_POWERSHELL = re.compile(r"--?[a-z][a-z-]*|[a-z_][\w./\\:-]*", re.ASCII | re.IGNORECASE)
_POWERSHELL_QUOTES = "'\u2018\u2019\u201a\u201b"


def posix_line(words: Iterable[str]) -> str:
    """For sh, bash and zsh. The only control character that the line can hold is a newline."""
    return " ".join(map(_posix_word, words))


def powershell_line(words: Iterable[str]) -> str:
    """For PowerShell. The line holds no control character."""
    return " ".join(map(_powershell_word, words))


def native_line(words: Iterable[str]) -> str:
    """For the usual shell of this system."""
    return (powershell_line if os.name == "nt" else posix_line)(words)


def as_argument(path: str) -> str:
    """The same path, spelled so that a command cannot take it for an option."""
    return f"./{path}" if path.startswith("-") else path


def without_options(words: Sequence[str], *flags: Sequence[str]) -> list[str]:
    """The words, less each run of flag words and the one value that follows it."""
    kept, at = [], 0
    while at < len(words):
        found = next((f for f in flags if f and list(words[at : at + len(f)]) == list(f)), None)
        if found is None:
            kept.append(words[at])
        at += len(found or ()) + 1
    return kept


def _posix_word(word: str) -> str:
    parts = []
    # A newline stays as it is, as "$(...)" would drop it.
    for plain, letters in groupby(word, lambda c: c == "\n" or printable(c) == c):
        text = "".join(letters)
        if plain:
            parts.append(shlex.quote(text))
        else:
            octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(text))
            parts.append(f"\"$(printf '{octal}')\"")
    return re.sub("^=", "'='", "".join(parts)) or "''"  # zsh expands =name to a program's path.


def _powershell_word(word: str) -> str:
    if _BARE_IN_POWERSHELL.fullmatch(word):
        return word
    if printable(word) == word:
        return "'" + re.sub(f"[{_POWERSHELL_QUOTES}]", r"\g<0>\g<0>", word) + "'"
    escaped = re.sub('[`$"\u201c\u201d\u201e]', r"`\g<0>", word)
    return '"' + "".join(c if printable(c) == c else f"$([char]{ord(c)})" for c in escaped) + '"'

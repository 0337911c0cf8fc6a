"""VRML text as words, strings, brackets and whole runs of numbers."""

import re

import numpy as np

from shapefilter.jit import compiled, uncounted
from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.readers.scan import (
    COMMA,
    HASH,
    LOWER_CASE,
    MARK_SIZE,
    NINE,
    SPACE,
    ZERO,
    byte,
    line_end,
    number,
    terminated,
    unexpected,
)

WORD, STRING, NUMBERS, END = "word", "string", "numbers", "end"

_GAP = rb"(?:[\x01- ,]++|\#[^\r\n]*+)*+"
_NAME = rb"""[^\0- ,#"{}\[\]]++"""
_TOKEN = re.compile(
    _GAP
    + rb"(?:(?P<bracket>[{}\[\]])|(?P<numbers>[-+.0-9]|(?i:nan|inf)\b)"
    + rb"""|(?P<word>\([\w\s|]*+\)|%s)|(?P<string>"(?:[^"\\]++|\\.)*+")|(?P<end>\0?\s*+\Z)|)"""
    % _NAME,
    re.DOTALL,
)
_NEXT_NAME = re.compile(_GAP + rb"(%s)?" % _NAME)
_ROUTE = re.compile(
    rb"~N~\.~N~TO~N~\.~N(?!\.)".replace(b"N", rb"""[^\0- ,#"{}\[\].]++""").replace(b"~", _GAP)
)
_OPENS_NODE = re.compile(_GAP + rb"\{")
_A, _F, _X = b"afx"
_ENDS_NUMBER = np.array([code <= SPACE or code in b',#"[]{}' for code in range(256)])


class Tokens:
    """A cursor. The current token has a `kind` (a bracket is its own), a `value` and a `start`."""

    def __init__(self, data: bytearray) -> None:
        self.data = data
        self._values = np.empty(min(len(data) // 2, limits.NUMBERS.most) + 1)
        self._text = terminated(data)
        self._used = self.start = self.end = 0
        self.kind = END
        self.value: str | np.ndarray = ""
        self.advance()

    def advance(self) -> None:
        """Move to the next token."""
        match = _TOKEN.match(self.data, self.end)
        assert match  # the last alternative is empty
        kind = match.lastgroup
        if kind is None:
            if self.data[match.end()] == ord('"'):
                raise RefusalError("it is truncated or damaged: a string is never closed")
            raise unexpected(self.data, match.end(), "text")
        self.start, self.end = match.span(kind)
        if kind == NUMBERS:
            used, end = _scan(self._text, self.start, self._values, self._used)
            limits.NUMBERS.check(used)
            if used > self._used:
                self.kind, self.value = NUMBERS, self._values[self._used : used]
                self._used, self.end = used, end
                return
            self._word_at(self.start)
        elif kind == STRING:
            text = match[kind][1:-1].decode(errors="replace")
            self.kind, self.value = STRING, re.sub(r'\\(["\\])', r"\1", text)
        else:
            self.value = match[kind].decode("latin-1")
            self.kind = self.value if kind == "bracket" else kind

    def _word_at(self, at: int) -> None:
        match = _NEXT_NAME.match(self.data, at)
        assert match  # the name is optional
        if not match[1]:
            raise unexpected(self.data, match.end(), "a name")
        self.kind, self.value = WORD, match[1].decode("latin-1")
        self.start, self.end = match.span(1)

    def take(self, kind: str, wanted: str = "") -> str:
        """The text of the current token, which must be of this `kind`. Moves on."""
        if self.kind != kind:
            at = len(self.data) if self.kind == END else self.start
            raise unexpected(self.data, at, wanted or repr(kind))
        value = str(self.value)
        self.advance()
        return value

    def take_name(self) -> str:
        """Pass a keyword and return the name after it. Exporters start names with anything."""
        self._word_at(self.end)
        return self.take(WORD)

    def pass_route(self) -> None:
        """Pass the keyword ROUTE and its two ends."""
        if route := _ROUTE.match(self.data, self.end):  # Blanks may stand around the dots.
            self.end = route.end()
            self.advance()
            return
        self.take_name()  # Exporters put dots in names, too.
        while not self.is_word("TO"):
            self.take(WORD, "TO")
        self.take_name()

    def is_word(self, *words: str) -> bool:
        """Whether the current token is one of `words`."""
        return self.kind == WORD and self.value in words

    def at_node(self) -> bool:
        """Whether a node starts here."""
        return self.kind == WORD and (
            self.value in ("DEF", "USE") or bool(_OPENS_NODE.match(self.data, self.end))
        )


@compiled
def _hexadecimal(text: np.ndarray, start: int) -> tuple[float, int]:
    value, at = 0.0, start + 2
    while True:
        letter = byte(text, at)
        if ZERO <= letter <= NINE:
            value = 16 * value + letter - ZERO
        elif _A <= letter | LOWER_CASE <= _F:
            value = 16 * value + 10 + (letter | LOWER_CASE) - _A
        else:
            return value, at
        at += 1


@compiled
def _scan(text: np.ndarray, at: int, values: np.ndarray, used: int) -> tuple[int, int]:
    """Append numbers to `values[:used]` up to the next other token. Returns both new ends."""
    while at < len(text) - MARK_SIZE and used < len(values):
        letter = byte(text, at)
        if (0 < letter <= SPACE) | (letter == COMMA):
            at += 1
        elif letter == HASH:
            at = line_end(text, at)
        else:
            if letter == ZERO and byte(text, at + 1) | LOWER_CASE == _X:
                value, end = _hexadecimal(text, at)
            else:
                value, end = number(uncounted(text), at, False)
            # Of the words that start with "nan" or "inf", most are the names of fields.
            if end == at or not _ENDS_NUMBER[byte(text, end)] or (letter > NINE and end > at + 3):
                break
            values[used] = value
            used += 1
            at = end
    return used, at

"""Compiled scanning of numbers in text.

Every loop here stops at a line break and looks at most two bytes past it. `terminated` ends the
text with three, which keeps the loops inside it without a test of the position.
"""

import re

import numpy as np

from shapefilter.jit import compiled, uncounted
from shapefilter.mesh.model import RefusalError, quoted

LF, CR, SPACE, HASH, PLUS, COMMA, MINUS, DOT, ZERO, NINE = b"\n\r #+,-.09"
LOWER_CASE = 32  # the bit that makes a letter small
END_MARK = b"\n\n\n"
MARK_SIZE = len(END_MARK)
_D, _E = b"de"
_NAN, _INF = int.from_bytes(b"nan"), int.from_bytes(b"inf")
_IN_WORD = np.array([bool(re.match(rb"[\w#()]", bytes([code]))) for code in range(256)])
_POWERS = np.array([float(f"1e{power}") for power in range(310)])
_FULL = 10**17  # a mantissa past this takes no more digits


def terminated(data: bytearray) -> np.ndarray:
    """Append the end mark to `data`, and view it as an array for the compiled loops."""
    data += END_MARK
    return np.frombuffer(data, np.uint8)


def line_number(data: bytes | bytearray, at: int) -> int:
    """The line that holds position `at`, from 1."""
    return 1 + (data.count(b"\n", 0, at) or data.count(b"\r", 0, at))


def unexpected(data: bytearray, at: int, wanted: str) -> RefusalError:
    """The refusal for finding something else than `wanted` at position `at`."""
    if at >= len(data) - MARK_SIZE:
        return RefusalError(f"it is truncated: it ends where {wanted} should be")
    word = re.split(rb"\s", data[at : at + 100], maxsplit=1)[0]
    found = quoted(word) if word else "nothing"
    return RefusalError(f"line {line_number(data, at)} has {found} where {wanted} should be")


@compiled
def byte(text: np.ndarray, at: int) -> int:
    """`text[at]`, without the cost of allowing for a negative position."""
    return np.int64(text[np.uint64(at)])  # type: ignore[return-value]


@compiled
def initials(text: np.ndarray, at: int) -> int:
    """The three letters at `at`, in lower case, as `int.from_bytes` would pack them."""
    return (byte(text, at) << 16) | (byte(text, at + 1) << 8) | byte(text, at + 2) | 0x202020


@compiled
def ends_line(letter: int) -> bool:
    return (letter == LF) | (letter == CR)


@compiled
def line_end(text: np.ndarray, at: int) -> int:
    while not ends_line(byte(text, at)):
        at += 1
    return at


@compiled
def skip_blanks(text: np.ndarray, at: int) -> int:
    """The first position from `at` that holds a line break or a visible byte."""
    while byte(text, at) <= SPACE and not ends_line(byte(text, at)):
        at += 1
    return at


@compiled
def number(text: np.ndarray, start: int, comma_is_point: bool) -> tuple[float, int]:
    """The number at `start` and the position after it, which is `start` if there is none.

    It is correctly rounded up to 15 digits, and off by at most two units in the last place beyond.
    The spellings of NaN and infinity, such as `-nan(ind)` and `1.#INF`, all give NaN.
    Callers pass `uncounted(text)`, for speed.
    """
    negative = byte(text, start) == MINUS
    at = start + (negative | (byte(text, start) == PLUS))
    first = at
    mantissa = exponent = 0
    while ZERO <= byte(text, at) <= NINE:
        if mantissa < _FULL:
            mantissa = 10 * mantissa + byte(text, at) - ZERO
        else:
            exponent += 1
        at += 1
    if byte(text, at) == DOT or (comma_is_point and byte(text, at) == COMMA):
        at += 1
        first += 1
        while ZERO <= byte(text, at) <= NINE:
            if mantissa < _FULL:
                mantissa = 10 * mantissa + byte(text, at) - ZERO
                exponent -= 1
            at += 1
    if byte(text, at) > SPACE or at == first:
        if at == first and initials(text, at) != _NAN and initials(text, at) != _INF:
            return 0.0, start
        if at == first or (byte(text, at) == HASH and byte(text, at - 1) == DOT):
            while _IN_WORD[byte(text, at)]:
                at += 1
            return np.nan, at
        letter = byte(text, at) | LOWER_CASE
        if (letter == _E) | (letter == _D):
            down = byte(text, at + 1) == MINUS
            at += 1 + (down | (byte(text, at + 1) == PLUS))
            if not ZERO <= byte(text, at) <= NINE:
                return 0.0, start
            power = 0
            while ZERO <= byte(text, at) <= NINE:
                power = 10 * power + byte(text, at) - ZERO if power < 9999 else power
                at += 1
            exponent += -power if down else power
    value = np.float64(mantissa)
    if exponent < 0:
        value /= _POWERS[-exponent if exponent > -309 else 309]
    elif exponent > 0 and mantissa:
        value *= _POWERS[exponent if exponent < 309 else 309]
    return (-value if negative else value), at


@compiled
def field(text: np.ndarray, start: int) -> tuple[float, int]:
    """Like `number`, for one that a blank or a comment ends and that may have a decimal comma."""
    text = uncounted(text)
    value, end = number(text, start, True)
    end += (end > start) & (byte(text, end) == COMMA)
    if byte(text, end) > SPACE and byte(text, end) != HASH:
        end = start
    return value, end

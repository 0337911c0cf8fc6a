"""Check the values of a pipeline file, or of `--set`, against type annotations.

The types are bool, int, float, str, Path, Literal, unions, list, tuple, Sequence, dict and Any.
TOML has no null, so the word "none" stands for None wherever the type allows it.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from shapefilter.errors import ShapefilterError

BACKSLASH_HINT = r"Put a Windows path in single quotes, as in 'C:\data\new'."
_LISTS = (list, tuple, Sequence)
_TABLES = (dict, Mapping)
_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    NoneType: "'none'",
}
# An apostrophe opens a quotation only at the start of an item: `Ann's chair.obj` is bare text.
_LIST_TOKEN = re.compile(r"""\s*"[^"]*"|\s*'[^']*'|\s*\[|\]|,|[^\[\],]+""")


@dataclass(frozen=True)
class Typed:
    """Text from the command line. What it means depends on the type that is wanted."""

    text: str

    def __repr__(self) -> str:
        return repr(self.text)


class _Mismatch(Exception):
    """The value is not of the type that was tried."""


def convert(value: object, wanted: Any, key: str) -> Any:
    """`value` as the type `wanted`, or an error that names `key`."""
    try:
        return _convert(value, wanted)
    except _Mismatch as error:
        message = f"{key} must be {_describe(wanted)}, not {value!r}. {error}"
        raise ShapefilterError(message.strip()) from None


def _convert(value: object, wanted: Any) -> Any:
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if origin in (Union, UnionType):
        return _first_match(value, arguments)
    if origin in _LISTS:
        return _convert_list(value, origin, arguments)
    if origin is Literal:
        for choice in arguments:
            read = _read(value, as_text=isinstance(choice, str))
            if type(read) is type(choice) and read == choice:
                return choice
        raise _Mismatch
    value = _read(value, as_text=wanted in (str, Path, NoneType))
    if wanted is Any:
        return None if value in ("none", "None") else value
    if wanted is NoneType and value in ("none", "None"):
        return None
    if origin in _TABLES and isinstance(value, dict):
        item_type = arguments[1] if arguments else Any
        return {name: _convert(item, item_type) for name, item in value.items()}
    if wanted is Path and isinstance(value, str) and value:
        if min(value) < " ":
            raise _Mismatch(BACKSLASH_HINT)
        return Path(value).expanduser() if value[:2] in ("~", "~/", "~\\") else Path(value)
    if wanted is float and type(value) in (int, float) and value == value and abs(value) < 1e300:
        return float(value)
    if wanted is int and type(value) is float and value.is_integer():
        return int(value)
    if wanted in (bool, int, str) and type(value) is wanted:
        return value
    raise _Mismatch


def _first_match(value: object, options: Sequence[Any]) -> Any:
    """Any typed text can be a string or a path, so those are tried last."""
    hint = ""
    for option in sorted(options, key=lambda kind: (kind is not NoneType, kind in (str, Path))):
        try:
            return _convert(value, option)
        except _Mismatch as error:
            hint = hint or str(error)
    raise _Mismatch(hint)


def _convert_list(value: object, origin: Any, arguments: tuple[Any, ...]) -> Any:
    """A single value counts as a list of one."""
    item_type = arguments[0] if arguments else Any
    items: Sequence[object] = value if isinstance(value, list) else [value]
    if isinstance(value, Typed):
        text = value.text.strip()
        if text.startswith("[") and text.endswith("]"):
            items = _split(text[1:-1])
        elif item_type not in (str, Path):  # A name may hold a comma.
            items = _split(text)
    fixed = origin is tuple and arguments and arguments[-1] is not Ellipsis
    kinds = arguments if fixed else [item_type] * len(items)
    if len(kinds) != len(items):
        raise _Mismatch
    converted = [_convert(item, kind) for item, kind in zip(items, kinds, strict=True)]
    return tuple(converted) if origin is tuple else converted


def _split(text: str) -> list[Typed]:
    """Cut at commas outside quotes and brackets. A backslash is an ordinary character."""
    items, depth = [""], 0
    for token in _LIST_TOKEN.findall(text):
        depth += {"[": 1, "]": -1}.get(token.strip(), 0)
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [Typed(item.strip()) for item in items if item.strip()]


def _read(value: object, *, as_text: bool) -> Any:
    """Typed text as a TOML value or, failing that or if `as_text`, as itself without quotes."""
    if not isinstance(value, Typed):
        return value
    text = value.text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if as_text:
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (int, float, lambda text: tomllib.loads(f"value = {text}")["value"]):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            continue
    return text


def _describe(wanted: Any) -> str:
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Literal:
        return f"one of {', '.join(map(repr, arguments))}"
    if origin is tuple and arguments and arguments[-1] is not Ellipsis:
        return f"[{', '.join(map(_describe, arguments))}]"
    if origin in _LISTS:
        return f"a list (each {_describe(arguments[0])})" if arguments else "a list"
    if origin in _TABLES:
        return "a table"
    return _NAMES.get(wanted, "a value" if wanted is Any else "a Python object")

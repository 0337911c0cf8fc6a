"""Check the values of a pipeline file, or of `--set`, against type annotations, with pydantic.

TOML has no null, so the word "none" stands for None wherever the type allows it.
"""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter

from shapefilter.errors import ShapefilterError

BACKSLASH_HINT = r"Put a Windows path in single quotes, as in 'C:\data\new'."
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)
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


def convert(value: object, wanted: Any, key: str) -> Any:
    """The first reading of `value` that has the type `wanted`, or an error that names `key`."""
    checker = TypeAdapter(wanted, config=_STRICT)
    for reading in _readings(value, wanted):
        # As JSON, a list may stand for a tuple and text for a path, but text for no number.
        with suppress(ValueError, TypeError, NotImplementedError):
            checked = checker.validate_json(json.dumps(reading, allow_nan=False))
            return _with_paths(checked, empty=reading in ("", [""]))
    hint = BACKSLASH_HINT if "\\" in repr(value) and not isinstance(value, Typed) else ""
    raise ShapefilterError(f"{key} must be {_describe(wanted)}, not {value!r}. {hint}".strip())


def _readings(value: object, wanted: Any) -> list[Any]:
    """What a value may mean, likeliest first. A single value counts as a list of one."""
    if not isinstance(value, Typed):
        return [_nulled(value), _whole(value), [value]]
    meant, text = _meant(value.text), _meant(value.text, as_text=True)
    # A name may hold a comma.
    of_names = any(get_args(kind)[:1] in [(str,), (Path,)] for kind in (wanted, *get_args(wanted)))
    listed = [text] if of_names else _meant(f"[{value.text}]")
    return [meant, _whole(meant), text, listed, value.text.strip()]


def _meant(text: str, *, as_text: bool = False) -> Any:
    """Typed text as a list, a TOML value or, failing that or if `as_text`, as itself unquoted."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [_meant(item, as_text=as_text) for item in _split(text[1:-1])]
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if as_text:
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (int, float, lambda text: tomllib.loads(f"value = {text}")["value"]):
        with suppress(ValueError, RecursionError):
            return _nulled(parse(text))
    return _nulled(text)


def _nulled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _nulled(item) for name, item in value.items()}
    return None if value in ("none", "None") else value


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _with_paths(value: Any, empty: bool) -> Any:
    """Expand `~`. A control character in a path is a backslash that TOML took for an escape."""
    if isinstance(value, list | tuple):
        return type(value)(_with_paths(item, empty) for item in value)
    if isinstance(value, Path) and (empty or min(str(value)) < " "):
        raise ValueError("not a path")
    return value.expanduser() if isinstance(value, Path) and value.parts[:1] == ("~",) else value


def _split(text: str) -> list[str]:
    """Cut at commas outside quotes and brackets. A backslash is an ordinary character."""
    items, depth = [""], 0
    for token in _LIST_TOKEN.findall(text):
        depth += {"[": 1, "]": -1}.get(token.strip(), 0)
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item for item in items if item.strip()]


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

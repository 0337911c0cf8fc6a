"""The error that bad input raises, and the wording shared by its messages."""

import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class ShapefilterError(ValueError):
    """Bad input or settings. The message names the file or setting, the value and the fix."""


class MissingExtraError(ShapefilterError, ImportError):
    """An optional dependency is not installed."""


class SkippedWarning(UserWarning):
    """Some candidates could not be used. The message names them."""


class NoUsableShape(SkippedWarning, ShapefilterError):
    """Every candidate was skipped. It is a warning, except within `needing_shapes`."""


def needing_shapes() -> AbstractContextManager:
    """A job that skipped every candidate has failed. Python callers get an empty result instead."""
    return warnings.catch_warnings(action="error", category=NoUsableShape)


def message_of(error: ShapefilterError | OSError) -> str:
    """For the user: the system's own errors name their file."""
    path = getattr(error, "filename", None)
    return f"{path}: {getattr(error, 'strerror', error)}" if path else str(error)


def unknown_choice(what: str, value: object, choices: Iterable[str]) -> ShapefilterError:
    """The error for a mistyped name: it suggests the near ones and lists the valid ones."""
    valid = sorted(choices)
    near = get_close_matches(str(value), valid, n=3)
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    listing = ", ".join(valid) or "none"
    return ShapefilterError(f"Unknown {what} {value!r}.{hint} Valid choices: {listing}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(f"This needs {module}, from {extra_advice(extra)}") from error


def extra_advice(extra: str) -> str:
    """Names an extra, and says how to get it."""
    return f"""the '{extra}' extra. In a clone of shapefilter, run: pip install ".[{extra}]\""""

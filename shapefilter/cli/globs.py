"""Give an option all the words of a glob that the shell has expanded.

Otherwise `--unlike bad/*.obj` would mean one counter-example, and many examples or candidates.
"""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from shapefilter.errors import ShapefilterError

_LISTS = ("--like", "--unlike", "--among")


class ListOptions(TyperCommand):
    """For commands that start with a filter's name: words after a list option belong to it."""

    def belongs(self, word: str, value: str, positionals: int) -> bool:
        """Whether `word` continues the option with this `value`, after so many positionals."""
        # A single folder or pattern before the examples is no expanded glob.
        return positionals > 1 or (positionals == 1 and Path(value).is_file())

    def as_typed(self, args: list[str]) -> list[str]:
        """The words to parse when regrouping would leave no positional."""
        return args

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, positionals = self._regrouped(args)
        return super().parse_args(ctx, words if positionals else self.as_typed(args))

    def _regrouped(self, args: list[str]) -> tuple[list[str], int]:
        flags = {flag for each in self.params if getattr(each, "is_flag", 0) for flag in each.opts}
        words, owner, value, positionals = list[str](), "", "", 0
        remaining = iter(args)
        for word in remaining:
            if word == "--":
                return [*words, word, *remaining], positionals + 1
            if word.startswith("-"):
                words.append(word)
                value = "" if "=" in word or word in flags else next(remaining, "")
                words += [value] if value else []
                owner = word if word in _LISTS else ""
            elif owner and self.belongs(word, value, positionals):
                words += [owner, word]
            else:
                words.append(word)
                owner, positionals = "", positionals + 1
        return words, positionals


class ExampleOptions(ListOptions):
    """For `rank`: the files that follow an example are examples too, if candidates remain."""

    def belongs(self, word: str, value: str, positionals: int) -> bool:
        return Path(value).is_file() and Path(word).is_file()

    def as_typed(self, args: list[str]) -> list[str]:
        for option, (first, *rest) in _runs(args):
            # Only loose files follow, so all but the first are candidates, unless two globs met.
            beside = [Path(word).parent == Path(first).parent for word in rest]
            if any(beside[:1]) and not all(beside) and first not in rest:
                raise ShapefilterError(
                    f"Cannot tell where the files of {option} end and the candidates start. "
                    "Put the candidates first."
                )
        return args


def _runs(args: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each list option with the words that follow it."""
    for at, option in enumerate(args):
        if option in _LISTS and (values := list(takewhile(_is_value, args[at + 1 :]))):
            yield option, values


def _is_value(word: str) -> bool:
    return not word.startswith("-")

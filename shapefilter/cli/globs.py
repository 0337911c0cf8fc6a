"""Give an option all the words of a glob that the shell has expanded.

Otherwise `--unlike bad/*.obj` would mean one counter-example, and many examples or candidates.
The words alone decide, never what is on the disk.
"""

from typing import Any

from typer.core import TyperCommand

from shapefilter.errors import ShapefilterError

_LISTS = ("--like", "--unlike", "--among")


class ListOptions(TyperCommand):
    """The words after a list option belong to it, up to the next option or `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = {flag for each in self.params if getattr(each, "is_flag", 0) for flag in each.opts}
        words, further, positionals, owner = list[str](), list[int](), 0, ""
        remaining = iter(args)
        for word in remaining:
            if word == "--":
                rest = list(remaining)
                words, positionals = [*words, word, *rest], positionals + len(rest)
            elif word.startswith("-"):
                option, joined, _ = word.partition("=")
                value = None if joined or option in flags else next(remaining, None)
                words += [word] if value is None else [word, value]
                owner = option if option in _LISTS else ""
            elif owner:
                further.append(len(words))
                words += [owner, word]
            else:
                words.append(word)
                positionals += 1
        if further:
            self.settle(words, further, positionals)
        return super().parse_args(ctx, words)

    def settle(self, words: list[str], further: list[int], positionals: int) -> None:
        """Refuse lists that took what the command needs.

        `further` has the place in `words` of each option that was repeated for a further word.
        """
        missing = [p for p in self.params if p.param_type_name == "argument" and p.required]
        if missing := missing[positionals:]:
            option, name = words[further[-1]], missing[0].name
            raise ShapefilterError(
                f"Cannot tell where the words of {option} end. Put the {name} first."
            )


class ExampleOptions(ListOptions):
    """`rank --like a.obj folder` has one reading only, since there must be a candidate."""

    def settle(self, words: list[str], further: list[int], positionals: int) -> None:
        if not positionals and len(further) == 1:
            del words[further[0]]
        else:
            super().settle(words, further, positionals)

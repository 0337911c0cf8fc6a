"""Progress on stderr: a bar in a terminal, and a few plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shapefilter.streams import at_terminal

_LOG_SECONDS = 10

Progress = bool | Callable[[int], None] | None


@contextmanager
def progress_bar(
    title: str, total: int, shown: Progress, *, quiet: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each number of finished items.

    `shown=None` shows a bar in a terminal or a notebook, and nothing in a log. A `quiet` step
    gets into a log only if it takes long. A function is told of the other steps instead.
    """
    interactive = at_terminal() or "ipykernel" in sys.modules
    if callable(shown):
        yield (lambda count: None) if quiet else shown
    elif not total or sys.stderr is None or not (interactive if shown is None else shown):
        yield lambda count: None
    elif interactive:
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn(title, markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(title, total=total)
            yield lambda count: bar.advance(task, count)
    else:
        done, reported = 0, time.monotonic() if quiet else -float("inf")

        def advance(count: int) -> None:
            nonlocal done, reported
            done += count
            if time.monotonic() - reported > _LOG_SECONDS:
                reported = time.monotonic()
                print(f"{title}: {done}/{total}", file=sys.stderr, flush=True)

        advance(0)
        yield advance

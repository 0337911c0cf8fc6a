"""The standard streams, which a service or a windowed program may lack."""

import os
import sys


def at_terminal() -> bool:
    """Whether a person sees what is written to stderr."""
    return sys.stderr is not None and sys.stderr.isatty()


def open_missing_streams() -> None:
    """Put the null device in the place of each that is None.

    In this order, each gets its usual descriptor if that is closed, so that workers inherit it.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null = open(os.devnull, mode, errors="replace")  # noqa: PTH123, SIM115
            os.set_inheritable(null.fileno(), True)
            setattr(sys, name, null)

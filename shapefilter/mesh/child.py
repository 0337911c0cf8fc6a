"""The process that `isolation` starts: it answers calls until its parent is gone."""

import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import Any

from shapefilter.mesh.model import RefusalError

_PIPE_BYTES = 1 << 20
_GRACE_SECONDS = 5


def serve() -> None:
    """Calls come on the standard input, and each (result, error) leaves on the standard output."""
    requests, replies, lifeline = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # The libraries print.
        os.dup2(nowhere, stream)
    if sys.platform == "linux":
        import fcntl

        # The kernel ends this process, by SIGIO, as the parent's end of the pipe closes. No thread
        # could do that while native code holds the interpreter's lock.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        with suppress(OSError):
            for pipe in (requests, replies):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    while requests.peek(1):
        pickle.dump(_answer(*pickle.load(requests)), replies, 5)
        replies.flush()
        if sys.platform != "win32":
            signal.alarm(0)


def _answer(
    function: Any, arguments: tuple, seconds: float, memory: int
) -> tuple[Any, Exception | None]:
    if sys.platform != "win32":
        import resource

        signal.alarm(int(seconds) + _GRACE_SECONDS)  # in case the parent cannot
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The user's own limit is lower.
            _, hard = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (memory, hard))
    try:
        return function(*arguments), None
    except RefusalError as error:
        return None, error
    except ImportError as error:
        return None, ImportError(f"its decoder cannot be imported ({error})")
    except Exception as error:  # The libraries raise all kinds, and some cannot be pickled.
        if isinstance(error, MemoryError) or "bad_alloc" in str(error):
            return None, MemoryError()
        return None, RefusalError(f"it is truncated or damaged ({error!s:.200})")

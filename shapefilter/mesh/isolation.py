"""Call native decoders in child processes, so that a crash or a hang costs only its own file.

A child serves one call at a time and is kept for the next. It is a plain subprocess, which a
worker of loky or Dask may start too, and it imports nothing of the user's program.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from shapefilter.mesh import limits

Result = TypeVar("Result")

_IDLE_SECONDS = 60
_WATCH_SECONDS = 0.25
# glibc keeps what one file has freed for the next, which is far quicker than taking new pages.
_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_START = "import sys; sys.path[:] = sys.argv[1:]; from shapefilter.mesh.child import serve; serve()"


def isolated(function: Callable[..., Result], *arguments: Any, work: int) -> Result:
    """`function(*arguments)`, within the time and memory that `work` bytes of input may take.

    A crash raises `ChildProcessError`, and a hang `TimeoutError`.
    """
    seconds = limits.DECODING_SECONDS + work / limits.DECODED_BYTES_A_SECOND
    memory = limits.DECODING_BYTES + work * limits.DECODING_GROWTH
    with _pool.turns:
        if child := _pool.take():
            # An earlier file may have harmed this child, so only a new one's failure counts.
            with suppress(ChildProcessError, MemoryError):
                return child.call(function, arguments, seconds, memory)
        return _Child().call(function, arguments, seconds, memory)


class _Child:
    """A process, and a thread that ends it once it has been at work, or idle, for too long."""

    def __init__(self) -> None:
        places = [*map(str, sys.path), str(Path(__file__).parents[2])]
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *places],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _SETTINGS,
            start_new_session=True,  # Ctrl-C is for the parent.
        )
        self._deadline = time.monotonic() + _IDLE_SECONDS
        _pool.living.add(self)
        threading.Thread(target=self._watch, daemon=True).start()

    def call(self, function: Callable, arguments: tuple, seconds: float, memory: int) -> Any:
        """Afterwards the child is idle, or else it has ended."""
        self._deadline = time.monotonic() + seconds
        try:
            with suppress(BrokenPipeError):
                pickle.dump((function, arguments, seconds, memory), self.process.stdin, 5)
                self.process.stdin.flush()
            result, error = pickle.load(self.process.stdout)
            if isinstance(error, MemoryError | ImportError):
                raise error
        except (EOFError, OSError, pickle.UnpicklingError):
            last_words = self.end().strip().rpartition("\n")[2]
            if time.monotonic() > self._deadline:
                raise TimeoutError(f"its decoder was stopped after {seconds:.0f} seconds") from None
            fault = f"could not start ({last_words})" if last_words else "crashed on it"
            raise ChildProcessError(f"its decoder {fault}") from None
        except BaseException:
            self.end()
            raise
        self._deadline = time.monotonic() + _IDLE_SECONDS
        _pool.idle.append(self)
        if error:
            raise error
        return result

    def end(self) -> str:
        """Returns what it printed before it began to serve."""
        self.process.kill()
        printed = self.process.stderr.read()
        self.close_pipes()
        self.process.wait()
        return printed.decode(errors="replace")

    def close_pipes(self) -> None:
        """Without flushing, and without the buffers' locks, which a fork leaves as they were."""
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            pipe.raw.close()

    def _watch(self) -> None:
        while self.process.poll() is None:
            if time.monotonic() > self._deadline:
                self.process.kill()
            time.sleep(_WATCH_SECONDS)
        _pool.living.discard(self)


class _Pool:
    """This process's children. At most one for each core is at work."""

    def __init__(self) -> None:
        self.living: set[_Child] = set()
        self.idle: list[_Child] = []
        self.turns = threading.Semaphore(os.cpu_count() or 1)

    def take(self) -> _Child | None:
        """The idle child that served last."""
        with suppress(IndexError):
            while (child := self.idle.pop()) not in self.living:
                child.end()
            return child
        return None


def _disown() -> None:
    """A forked process must not talk to its parent's children, nor keep them alive."""
    global _pool
    for child in {*_pool.living, *_pool.idle}:
        child.close_pipes()
        child.process.returncode = 0
    _pool = _Pool()


@atexit.register
def _end_idle_children() -> None:
    while child := _pool.take():
        child.end()


_pool = _Pool()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)

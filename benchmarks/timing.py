"""Time whole commands. This imports little, since a command starts with its parent's memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SHAPEFILTER = (sys.executable, "-m", "shapefilter")
_WRITE = """import sys
from shapefilter.synthetic.shapes import KINDS, write_collection
kinds = KINDS[: int(sys.argv[3]) or None]
for i in range(int(sys.argv[2])):
    write_collection(sys.argv[1], [kinds[i % len(kinds)]], 1, i // len(kinds))"""


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # of the largest process


def run(*command: object, repeats: int = 1) -> Run:
    """The median run, by wall time."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            wall, child.returncode = time.perf_counter() - start, status
            if status:
                errors.seek(0)
                sys.exit(errors.read().decode())
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        runs.append(Run(wall, usage.ru_utime + usage.ru_stime, peak))
    return sorted(runs)[repeats // 2]


def show(what: str, result: Run, remark: str = "") -> Run:
    print(
        f"| {what} | {result.wall:.2f} | {result.cpu:.2f} | {result.megabytes:.0f} | {remark} |",
        flush=True,
    )
    return result


def start_table() -> Run:
    print("| Command | Wall s | CPU s | Peak MB | |\n|---|---|---|---|---|")
    return show("`import sklearn.svm`", run(sys.executable, "-c", "import sklearn.svm", repeats=5))


def meshes_in(folder: Path) -> list[Path]:
    suffixes = {".obj", ".off", ".ply", ".stl", ".glb"}
    return sorted(path for path in folder.rglob("*") if path.suffix in suffixes)


def write_generated(folder: Path, count: int, kinds: int = 0) -> None:
    """`count` meshes, of the first `kinds` generated kinds or of all."""
    run(sys.executable, "-c", _WRITE, folder, count, kinds)

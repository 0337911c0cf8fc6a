"""Time every command on collections of several sizes, and indexing beside DINOv2.

    python benchmarks/commands.py FOLDER... [--dinov2]

On each folder, the commands share a cache that starts empty, and each runs twice. Run it once
before on a small folder, so that the code is compiled.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import SHAPEFILTER, meshes_in, run, start_table

PIPELINE = Path(__file__).resolve().parents[1] / "pipelines" / "rank.toml"
IN_PYTHON = "import sys, shapefilter; shapefilter.rank(sys.argv[2:], sys.argv[1], top=100)"


def commands(folder: Path, scratch: Path) -> dict[str, list]:
    files, halves = meshes_in(folder.resolve()), [scratch / "a.txt", scratch / "b.txt"]
    for at, half in enumerate(halves):
        half.write_text("\n".join(map(str, files[at::2])))
    like = files[:5]
    rank = "rank", folder, "--top", 100, "--like", *like
    settings = f"data.candidates={folder}", f"data.like={like[0]}", f"output.folder={scratch}/out"
    jobs = {
        "index": ["index", folder],
        "rank": rank,
        "rank --intact": [*rank, "--intact"],
        "rank --distinct": [*rank, "--distinct"],
        "rank --report": [*rank, "--report", scratch / "page.html"],
        "run rank.toml": ["run", PIPELINE, *(word for s in settings for word in ("--set", s))],
        "learn --among": ["learn", "it", *like, "--replace", "--among", folder],
        "filter": ["filter", "it", folder],
        "sort": ["sort", folder, "--filter", "it"],
        "vectors": ["vectors", folder, "--out", scratch / "vectors.npz"],
        "evaluate": ["evaluate", folder, "--examples", 3],
        "inspect": ["inspect", like[0], "--picture", scratch / "graphs.png"],
        "duplicates": ["duplicates", folder],
        "check": ["check", folder],
        "compare": ["compare", *halves, "--like", *like],
    }
    in_python = {"shapefilter.rank": [sys.executable, "-c", IN_PYTHON, folder, *like]}
    return {name: [*SHAPEFILTER, *words] for name, words in jobs.items()} | in_python


def wall(command: list, cache: Path) -> float:
    os.environ["SHAPEFILTER_CACHE_DIR"] = str(cache)
    return run(*command).wall


def timed(folder: Path, scratch: Path, skip: list[str]) -> dict[str, str]:
    cells = {}
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    for name, command in commands(folder, scratch).items():
        if name not in skip:
            cells[name] = ", ".join(f"{wall(command, scratch / 'cache'):.1f}" for _ in range(2))
            print(f"{folder.name}, {name}: {cells[name]}", flush=True)
    return cells


def beside_dinov2(folder: Path, scratch: Path) -> None:
    """As a whole command on one core, against the peer's time for a sample of the meshes."""
    files, cache = meshes_in(folder), scratch / "alone"
    run(*SHAPEFILTER, "index", files[0], "--cache-dir", scratch / "compiled")
    ours = run(*SHAPEFILTER, "index", folder, "--cache-dir", cache, "--workers", 1).cpu / len(files)
    size = sum(path.stat().st_size for path in cache.rglob("*")) / len(files)
    from peers import dinov2_seconds_per_mesh

    peer = dinov2_seconds_per_mesh(files, 20)
    print(f"{1000 * ours:.1f} ms of CPU and {size:.0f} bytes a mesh.")
    print(f"DINOv2 takes {1000 * peer:.0f} ms, which is {peer / ours:.0f} times as much.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, help="each with a subfolder for a class")
    parser.add_argument("--dinov2", action="store_true", help="only that, on the first folder")
    parser.add_argument("--skip", nargs="+", default=[], metavar="COMMAND")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, os.environ["SHAPEFILTER_FILTER_DIR"] = Path(name), f"{name}/filters"
        if arguments.dinov2:
            return beside_dinov2(arguments.folders[0], scratch)
        start_table()
        columns = [timed(folder, scratch, arguments.skip) for folder in arguments.folders]
    print("\n| Wall seconds, first and again |", *(f"{f.name} |" for f in arguments.folders))
    for name in columns[0]:
        print(f"| `{name}` |", *(f"{column[name]} |" for column in columns))


if __name__ == "__main__":
    main()

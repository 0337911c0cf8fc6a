"""Time every command on collections of several sizes, and indexing beside DINOv2.

    python benchmarks/commands.py FOLDER... [--dinov2]

Code is compiled beforehand. A cold command has an empty cache, and a warm one has run before, on an
index. Past 5,000 shapes only `index` runs cold: describing is nearly all of any cold command.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from timing import SHAPEFILTER, meshes_in, run, start_table

MOST_COLD = 5000


def commands(folder: Path, scratch: Path) -> dict[str, list]:
    like, parts = meshes_in(folder)[:5], sorted(p for p in folder.iterdir() if p.is_dir())
    halves = [scratch / "a.txt", scratch / "b.txt"]
    for at, half in enumerate(halves):
        half.write_text("\n".join(map(str, meshes_in(folder.resolve())[at::2])))
    return {
        "index": ["index", folder],
        "rank": ["rank", folder, "--top", 100, "--like", *like],
        "rank --intact": ["rank", folder, "--top", 100, "--intact", "--like", *like],
        "rank --distinct": ["rank", folder, "--top", 100, "--distinct", "--like", *like],
        "rank --report": ["rank", folder, "--report", scratch / "page.html", "--like", *like],
        "learn --among": ["learn", "it", *like, "--replace", "--among", folder],
        "filter": ["filter", "it", folder],
        "sort": ["sort", folder, "--filter", "it"],
        "vectors": ["vectors", folder, "--out", scratch / "vectors.npz"],
        "duplicates": ["duplicates", folder],
        "check": ["check", folder],
        "compare": ["compare", *halves, "--like", *like],
        **({"evaluate": ["evaluate", folder, "--examples", 3]} if len(parts) > 1 else {}),
    }


def timed(folder: Path, scratch: Path, cold: bool) -> dict[str, str]:
    cells, warm = {}, ("--cache-dir", scratch / "warm")
    shutil.rmtree(scratch / "warm", ignore_errors=True)
    for name, words in commands(folder, scratch).items():
        first = run(*SHAPEFILTER, *words, *warm)
        if cold and name != "index":
            shutil.rmtree(scratch / "cold", ignore_errors=True)
            first = run(*SHAPEFILTER, *words, "--cache-dir", scratch / "cold")
        cells[name] = f"{first.wall:.1f}, {run(*SHAPEFILTER, *words, *warm).wall:.1f}"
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
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, os.environ["SHAPEFILTER_FILTER_DIR"] = Path(name), f"{name}/filters"
        if arguments.dinov2:
            return beside_dinov2(arguments.folders[0], scratch)
        start_table()
        sizes = {folder: len(meshes_in(folder)) for folder in arguments.folders}
        for words in commands(min(sizes, key=sizes.get), scratch).values():
            run(*SHAPEFILTER, *words, "--cache-dir", scratch / "compiled")
        columns = [timed(folder, scratch, size <= MOST_COLD) for folder, size in sizes.items()]
    print("\n| Wall seconds, cold and warm |", *(f"{size:,} |" for size in sizes.values()))
    for command in columns[-1]:
        print(f"| `{command}` |", *(f"{column.get(command, '')} |" for column in columns))


if __name__ == "__main__":
    main()

"""Time `shapefilter browse` in Chromium, beside a warm `rank` command. Needs chromium on PATH.

    python benchmarks/app.py FOLDER [--cold | --words]

A subfolder stands for a class. `--cold` times the first screen with an empty cache instead,
and `--words` a search, on a folder that has been indexed with --vision.
"""

import argparse
import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from browser import chromium
from timing import SHAPEFILTER, meshes_in, run

# From the key's press to the first frame that has the new order.
_WATCH = """() => {
  addEventListener("keydown", ({ timeStamp }) => {
    const first = document.querySelector("#grid .card");
    window.took = new Promise(function look(done) {
      const moved = !first.isConnected && !document.querySelector(".saving");
      requestAnimationFrame(() => (moved ? done(performance.now() - timeStamp) : look(done)));
    });
  }, true);
}"""
_WATCH_SEARCH = """() => {
  addEventListener("keydown", ({ key, timeStamp, target }) => {
    if (key !== "Enter") return;
    window.took = new Promise(function look(done) {
      const shown = document.querySelector("h1").textContent === target.value;
      const ranked = shown && document.querySelector("#grid b")?.textContent;
      requestAnimationFrame(() => (ranked ? done(performance.now() - timeStamp) : look(done)));
    });
  }, true);
}"""
_THINGS = ["chair", "sword", "car", "fish", "lamp", "guitar", "tree", "bottle"]
_DRAWN = "() => document.querySelector('#grid img')?.naturalWidth"
_STRETCHES = (0, 20), (20, 100), (100, 300)


@contextmanager
def browsing(*words: object) -> Iterator[str]:
    """Yields the address."""
    with tempfile.TemporaryDirectory() as queries:
        line, environment = [*SHAPEFILTER, "browse", "--no-open", *map(str, words)], os.environ
        environment = {**environment, "SHAPEFILTER_QUERY_DIR": queries}
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                yield process.stdout.readline().strip()
            finally:
                process.send_signal(signal.SIGINT)


def first_screen(page, *words: object) -> None:
    start = time.perf_counter()
    with browsing(*words) as address:
        page.goto(address)
        page.wait_for_function(_DRAWN, timeout=600_000)
        reading = page.inner_text("#reading") if page.is_visible("#reading") else "All are read."
        print(f"First picture after {time.perf_counter() - start:.1f} s. {reading}")


def judgements(page, folder: Path) -> None:
    files = meshes_in(folder)
    ((largest, _),) = Counter(file.parent for file in files).most_common(1)
    example = next(file for file in files if file.parent == largest)
    rank = *SHAPEFILTER, "rank", folder, "--like", example, "--top", 100
    run(*rank)
    warm, seconds = run(*rank, repeats=5).wall, []
    first_screen(page, folder)
    with browsing(folder, "--like", example) as address:
        page.goto(address)
        page.wait_for_selector("#reading", state="hidden", timeout=600_000)
        page.wait_for_function(_DRAWN)
        page.evaluate(_WATCH)
        for _ in range(_STRETCHES[-1][1]):
            name = page.get_attribute("#grid .name", "title")
            page.keyboard.press("y" if Path(name).parent == largest else "n")
            seconds.append(page.evaluate("window.took") / 1000)
            page.wait_for_timeout(100)
    print(f"{len(files):,} files. A warm rank takes {warm:.2f} s.")
    for start, end in _STRETCHES:
        usual, worst = median(seconds[start:end]), max(seconds[start:end])
        print(
            f"Judgements {start + 1} to {end}: {usual:.3f} s, or {usual / warm:.2f} of that. "
            f"At worst {worst:.3f} s."
        )


def searches(page, folder: Path) -> None:
    from shapefilter.vision.model import Model

    model, encoding, seconds = Model.named(), [], []
    with browsing(folder) as address:
        page.goto(address)
        page.wait_for_selector("#reading", state="hidden", timeout=600_000)
        page.evaluate(_WATCH_SEARCH)
        for thing in _THINGS * 2:
            words = f"a {thing} {time.time_ns() % 10_000}"  # not in the cache
            start = time.perf_counter()
            model.of_texts([words])
            encoding.append(time.perf_counter() - start)
            page.keyboard.press("/")
            page.keyboard.type(f"{words}\n")
            seconds.append(page.evaluate("window.took") / 1000)
            page.wait_for_timeout(1500)
    alone, whole = median(encoding[1:]), median(seconds[1:])
    print(f"A search takes {whole:.3f} s: {whole / alone:.1f} times the {alone:.3f} s of encoding.")
    print(f"The first, which loads the model, takes {seconds[0]:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--words", action="store_true")
    arguments = parser.parse_args()
    with chromium() as browser, tempfile.TemporaryDirectory() as cache:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        if arguments.cold:
            first_screen(page, arguments.folder, "--cache-dir", cache)
        elif arguments.words:
            searches(page, arguments.folder)
        else:
            judgements(page, arguments.folder)


if __name__ == "__main__":
    main()

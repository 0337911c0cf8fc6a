"""Time and size of a ranking's page: python benchmarks/report.py FOLDER [--candidates N]

The folder's meshes are repeated, with random scores, to make up the number of candidates.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from browser import chromium

from shapefilter.mesh import find_meshes
from shapefilter.ranking.result import Ranking
from shapefilter.report.page import write_report

SLIDE = """() => {
    const slider = document.getElementById("slider"), start = performance.now();
    for (let step = 0; step < 20; step++) {
        slider.value = step / 20;
        slider.oninput();
        document.body.offsetHeight;
    }
    return (performance.now() - start) / 20;
}"""


def cpu_seconds(path, ranking, cache_dir):
    start = time.process_time()
    write_report(path, ranking, cache_dir=cache_dir, workers=1)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--candidates", type=int, default=20_000)
    options = parser.parse_args()
    files = find_meshes(options.folder)
    sources = [files[i % len(files)] for i in range(options.candidates)]
    scores = np.random.default_rng(0).random(len(sources))
    scores[: len(files)] += 1  # The top ones are distinct files.
    ranking = Ranking.of(sources, scores, 0.9, examples=files[:3])
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder, "report.html")
        figures = {
            "Imports and compilation, CPU s": cpu_seconds(path, ranking[:1], False),
            "Writing, empty cache, CPU s": cpu_seconds(path, ranking, folder),
            "Writing, warm cache, CPU s": cpu_seconds(path, ranking, folder),
            "Size, MB": path.stat().st_size / 1e6,
        }
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#histogram div", state="attached")
        figures["Opening in Chromium, s"] = time.perf_counter() - start
        figures["One move of the slider, ms"] = page.evaluate(SLIDE)
    print(f"| {len(sources):,} candidates | |\n|---|---|")
    for name, value in figures.items():
        print(f"| {name} | {value:.2f} |")


if __name__ == "__main__":
    main()

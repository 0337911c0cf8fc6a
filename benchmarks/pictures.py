"""Remake the pictures in docs/ from a run of the demo. Needs chromium on PATH."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from app import browsing
from browser import chromium
from PIL import Image

DOCS = Path(__file__).parents[1] / "docs"
WIDTH = 1340


def shapefilter(folder, *words):
    subprocess.run([sys.executable, "-m", "shapefilter", *words], cwd=folder, check=True)


def screenshot(report):
    """The page down to its second row of candidates."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        page.wait_for_selector("#below")
        box = page.locator("#candidates .card").nth(8).bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + 9}
        return io.BytesIO(page.screenshot(clip=clip))


def review(shapes):
    """The app, part of the way through the tall chairs."""
    example = shapes / "chair.tall" / "chair.tall_000.obj"
    with (
        chromium() as browser,
        browsing(shapes, "--like", example, "--query", "tall chairs") as url,
    ):
        page = browser.new_page(viewport={"width": WIDTH, "height": 720}, device_scale_factor=1.5)
        page.goto(url)
        page.wait_for_selector("#reading", state="hidden", timeout=120_000)
        page.wait_for_timeout(2000)
        for kind, mark in (("tall", "good"), ("tall", "good"), ("low", "bad")):
            card = page.locator(f".card:has([title*='chair.{kind}'])").first
            card.locator(f"[data-mark={mark}]").click()
            page.wait_for_timeout(1500)
        page.mouse.move(0, 0)
        return io.BytesIO(page.screenshot())


def save_small(source, name):
    picture = Image.open(source).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(DOCS / name, optimize=True)
    print(f"docs/{name}: {(DOCS / name).stat().st_size / 1000:.0f} kB")


def main():
    with tempfile.TemporaryDirectory() as folder:
        shapefilter(folder, "demo", ".")
        shapefilter(folder, "inspect", "shapes/humanoid.arms_up/humanoid.arms_up_002.obj")
        save_small(screenshot(Path(folder, "standing-humanoid.html")), "result.png")
        save_small(Path(folder, "humanoid.arms_up_002-reeb.png"), "inspect.png")
        save_small(review(Path(folder, "shapes")), "browse.png")


if __name__ == "__main__":
    main()

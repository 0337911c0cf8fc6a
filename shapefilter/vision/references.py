"""What a model says of common things and of the built-in shapes. Scores are read against both.

Those of the default model ship with the package. After a change to the views or to things.txt,
write them again with `python -m shapefilter.vision.references`. Other models' are cached.
"""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapefilter.progress import Progress, progress_bar
from shapefilter.storage.cache import Cache, CacheDir, digest
from shapefilter.storage.files import load_archive, save_archive
from shapefilter.threads import in_threads
from shapefilter.vision.model import DEFAULT_MODEL, ROW, Model

FILE = Path(__file__).with_suffix(".npz")
_THINGS = Path(__file__).with_name("things.txt")
_SEED = 1_000_000  # as in the built-in background
_KIND = "vision references"


class References(NamedTuple):
    """Unit rows."""

    things: np.ndarray  # of the words in things.txt
    shapes: np.ndarray  # of one generated shape of each kind


def references(model: Model, cache_dir: CacheDir, progress: Progress) -> References:
    """Shipped, cached, or else worked out."""
    key, cache = key_of(model), Cache(cache_dir)
    shipped_key, arrays = _shipped()
    if key != shipped_key and not (arrays := cache.get(key) or {}):
        cache.put(key, arrays := _worked_out(model, progress))
    rows = (arrays[name].astype(np.float32) for name in References._fields)
    return References(*(part / np.linalg.norm(part, axis=1, keepdims=True) for part in rows))


def key_of(model: Model) -> str:
    """It covers all that they are made from."""
    return digest(_KIND, model.source_id, _things())


@lru_cache
def _shipped() -> tuple[str, dict[str, np.ndarray]]:
    meta, arrays = load_archive(FILE, _KIND, 1)
    return meta["key"], arrays


def _things() -> list[str]:
    names = re.findall(r"\w[\w ]*", _THINGS.read_text(encoding="utf-8"))
    return [f"{'an' if name[0] in 'aeiou' else 'a'} {name}" for name in names]


def _worked_out(model: Model, progress: Progress) -> dict[str, np.ndarray]:
    from shapefilter.synthetic.shapes import KINDS, generate

    def row(kind: str) -> np.ndarray:
        advance(1)
        return np.frombuffer(model.row(generate(kind, _SEED), "y"), ROW)

    with progress_bar("Getting to know the model", len(KINDS), progress) as advance, model.ready():
        things, shapes = model.of_texts(_things()), in_threads(row, KINDS, None)
    return {"things": things.astype(ROW), "shapes": np.array(shapes)}


if __name__ == "__main__":
    default = Model.named(DEFAULT_MODEL)
    save_archive(FILE, _KIND, 1, {"key": key_of(default)}, _worked_out(default, True))

import shutil
import time
from types import SimpleNamespace

import pytest

from shapefilter.collection.describing import Describer
from shapefilter.collection.index import build_index
from shapefilter.features import describe as kernels


@pytest.fixture
def computed(monkeypatch):
    """The meshes that were described in this process."""
    meshes, describe = [], kernels.describe
    monkeypatch.setattr(kernels, "describe", lambda m, up: meshes.append(m) or describe(m, up))
    return meshes


@pytest.fixture
def home(tmp_path, shapes):
    """Six meshes that may be changed, in `folder`, two spare ones, and an empty cache."""
    folder, cache = tmp_path / "meshes", tmp_path / "cache"
    originals = sorted(shapes.rglob("*.obj"))[::5]
    files = [folder / part / f"{i}.obj" for i, part in enumerate("aaabbb")]
    for original, file in zip(originals, files, strict=False):
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, file)

    def settle():
        time.sleep(0.06)  # until the files' times tell them from any later change

    def describe(inputs=folder, cache=cache, **settings):
        return Describer(cache_dir=cache, workers=1, **settings).describe(inputs)

    def index(inputs=folder, **options):
        settle()
        return build_index(inputs, cache, **{"workers": 1} | options)

    def agrees(described, inputs=folder, **settings):
        """Whether it is what reading every file now gives."""
        fresh = describe(inputs, False, **settings)
        return (
            described.sources == fresh.sources
            and described.fingerprints.tolist() == fresh.fingerprints.tolist()
            and described.moments.tolist() == fresh.moments.tolist()
            and described.skipped == fresh.skipped
            and described.rows.raw() == fresh.rows.raw()
        )

    return SimpleNamespace(
        folder=folder,
        cache=cache,
        files=files,
        spare=originals[6:],
        describe=describe,
        index=index,
        agrees=agrees,
    )

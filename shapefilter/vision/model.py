"""The vision model as a value. torch is imported only when something has to be encoded."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from shapefilter.errors import import_extra
from shapefilter.features.source import VIEWS
from shapefilter.mesh import Mesh
from shapefilter.storage.cache import Cache, CacheDir, digest
from shapefilter.vision import hub

if TYPE_CHECKING:
    from PIL.Image import Image

DEFAULT_MODEL = "google/siglip-base-patch16-224"
ROW = np.dtype("<f2")
_VIEW_SCALE = 5 / 7  # of the model's own size: four such views cost as two, and show more
_TEXTS_AT_ONCE = 16


@dataclass(frozen=True)
class Model:
    """Its `id` changes with its files."""

    name: str
    folder: Path
    kind: str
    id: str

    @classmethod
    def named(cls, name: str | os.PathLike | None = None) -> "Model":
        """A folder or an id on the hub. By default SHAPEFILTER_MODEL, or else SigLIP."""
        for module in ("torch", "transformers"):
            if not find_spec(module):
                import_extra(module, "vision")
        name = os.fspath(name or os.environ.get("SHAPEFILTER_MODEL") or DEFAULT_MODEL)
        folder = hub.locate(name)
        config = hub.settings(folder / "config.json", name)
        samples = map(_sample, sorted(folder.glob("model*.safetensors")))
        return cls(name, folder, config["model_type"], digest(config, *samples)[:16])

    @property
    def source_id(self) -> str:
        """What its views are stored under."""
        return f"{VIEWS} {self.id}"

    def ready(self) -> AbstractContextManager:
        """To hold while threads make rows. A fault in the model shows here, not in a mesh."""
        _encoders().load(self.folder, self.kind, "vision")
        return _encoders().one_thread()

    def row(self, mesh: Mesh, up: str) -> bytes:
        """The mean of the views' unit vectors, at unit length."""
        from shapefilter.vision.pictures import views

        mean = self._of_pictures(views(mesh, up, self._size(_VIEW_SCALE))).mean(0)
        return (mean / np.linalg.norm(mean)).astype(ROW).tobytes()

    def of_picture(self, picture: "Image") -> np.ndarray:
        """(d,) at unit length."""
        from shapefilter.vision.pictures import squared

        return self._of_pictures(squared(picture, self._size(1))[None])[0]

    def of_text(self, text: str, cache_dir: CacheDir) -> np.ndarray:
        """(d,) from the cache, if it is there."""
        cache, key = Cache(cache_dir), digest("text", self.id, text)
        if not (stored := cache.get(key)):
            cache.put(key, stored := {"vector": self.of_texts([text])[0]})
        return stored["vector"]

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(n, d) at unit length."""
        encoders = _encoders()
        parts = (texts[at : at + _TEXTS_AT_ONCE] for at in range(0, len(texts), _TEXTS_AT_ONCE))
        with encoders.one_thread():
            return np.vstack([encoders.of_texts(self.folder, self.kind, part) for part in parts])

    def _of_pictures(self, pictures: np.ndarray) -> np.ndarray:
        with _encoders().one_thread():
            return _encoders().of_pictures(self.folder, self.kind, pictures)

    def _size(self, scale: float) -> int:
        config = _encoders().load(self.folder, self.kind, "vision").config
        return round(scale * config.image_size / config.patch_size) * config.patch_size


def _encoders() -> ModuleType:
    return import_extra("shapefilter.vision.encoders", "vision")


def _sample(weights: Path) -> str:
    """Bytes from all over a file of weights tell it from any other, without reading it all."""
    size = weights.stat().st_size
    with weights.open("rb", buffering=0) as file:
        return digest(size, [(file.seek(size * at // 512), file.read(64)) for at in range(512)])

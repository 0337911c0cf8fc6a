"""`joblib.Memory` on the cache. joblib's own store would unpickle whatever lay in its folder."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from joblib import Memory, StoreBackendBase

from shapefilter.storage.cache import Cache, digest

Arrays = dict[str, np.ndarray]


def remembered(cache: Cache, function: Callable[..., Arrays], key: str, **inputs: Any) -> Arrays:
    """`function(key, **inputs)`, computed once for each `key`, which must cover the inputs."""
    memory = Memory(_Backend(cache, inspect.getsource(function)), verbose=0)
    return memory.cache(function, ignore=list(inputs))(key, **inputs)


class _Backend(StoreBackendBase):
    """Serves one call. The function's code is part of the key, so nothing else need be kept."""

    def __init__(self, cache: Cache, code: str) -> None:
        self.location, self._cache, self._code = str(cache.root), cache, code
        self._found: Arrays | None = None

    def contains_item(self, call: Sequence[str]) -> bool:
        self._found = self._cache.get(digest(self._code, call[-1]))
        return self._found is not None

    def load_item(self, call: Sequence[str], **_: Any) -> Arrays | None:
        return self._found

    def dump_item(self, call: Sequence[str], item: Arrays, **_: Any) -> None:
        self._cache.put(digest(self._code, call[-1]), item)

    def get_cached_func_code(self, *_: Any) -> str:
        return self._code

    def get_cached_func_info(self, *_: Any) -> dict[str, str]:
        return {"location": self.location}

    def _nothing(self, *_: Any, **__: Any) -> Any:
        return {}

    store_cached_func_code = get_metadata = store_metadata = _nothing
    configure = get_items = create_location = clear_location = clear_path = _nothing
    _open_item = _item_exists = _move_item = _nothing

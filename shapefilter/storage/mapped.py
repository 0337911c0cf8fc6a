"""Large arrays in one file, which is read only where it is used."""

import json
import mmap
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from shapefilter.storage.atomic import atomic_write

_ALIGNED = 64


def save_mapped(path: Path, meta: Any, arrays: Mapping[str, np.ndarray]) -> None:
    """One line of JSON, and then the arrays' bytes."""
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    with atomic_write(path) as file:
        file.write(json.dumps([meta, layout]).encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNED))
            file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def load_mapped(path: Path) -> tuple[Any, dict[str, np.ndarray]]:
    """The arrays are read-only. A file that is cut short or garbled raises `ValueError`."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    meta, layout = json.loads(content.readline())
    arrays, end = {}, content.tell()
    for name, dtype, shape in layout:
        start = end + -end % _ALIGNED
        arrays[name] = np.frombuffer(content, dtype, prod(shape), start).reshape(shape)
        end = start + arrays[name].nbytes
    return meta, arrays

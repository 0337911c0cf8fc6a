"""A glTF file's container, buffers and accessors."""

import base64
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError, quoted
from shapefilter.mesh.source import Source, as_text, read_bytes, read_content

GLB_MAGIC = b"glTF"
_JSON_START = 20
_DECODED = object()  # a key that no file can spell
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
DRACO = "KHR_draco_mesh_compression"
SPLATS = "KHR_gaussian_splatting"
_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_READ_EXTENSIONS = (
    *(DRACO, *_MESHOPT, "KHR_mesh_quantization", "EXT_mesh_gpu_instancing"),
    *("KHR_node_visibility", "MSFT_lod", SPLATS),
)
# Words in the names of extensions that neither hold surfaces nor move them apart.
_NOT_GEOMETRY = (
    *("material", "texture", "light", "technique", "animation", "xmp", "audio", "selectability"),
    *("hoverability", "interactivity", "behavior", "physics", "collision", "collider", "metadata"),
    *("implicit_shapes", "features", "variants", "outline", "manifold", "environment", "camera"),
    *("blend", "shadow", "articulations", "CESIUM_RTC", "MSFT_packing", "OMI_", "VRM"),
)


def _word(data: bytearray, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


def read_without_binary(path: Path) -> bytearray:
    """A file's content, up to the end of the JSON if it is GLB."""
    start = read_bytes(path, _JSON_START)
    if start.startswith(GLB_MAGIC):
        return read_bytes(path, _JSON_START + _word(start, 12))
    return read_content(path)


def natural(value: Any) -> int:
    """A count, an offset or an index. Some exporters write them as 3.0."""
    if not isinstance(value, int | float) or value < 0 or value != int(value):
        raise ValueError(f"{quoted(value)} is not a count or an index")
    return int(value)


class Document:
    """The JSON `tree` of a glTF file, and the arrays that it describes."""

    def __init__(self, data: bytearray, source: Source, *, with_binary: bool = True) -> None:
        self._source = source
        self._binary: memoryview | None = None
        self._buffers: dict[int, memoryview] = {}
        self._files: dict[str, memoryview] = {}
        self._size = len(data)
        self._numbers = limits.Tally(limits.NUMBERS)
        self._unpacked: dict[int, memoryview] = {}
        self._unpacked_bytes = limits.Tally(limits.UNPACKED_BYTES)
        if data.startswith(GLB_MAGIC):
            data = self._split(data, with_binary)
        try:
            self.tree = json.loads(
                as_text(data).decode(errors="replace").rstrip("\0"), strict=False
            )
        except ValueError as error:
            raise RefusalError(f"it is truncated, or is not glTF: bad JSON ({error})") from error
        # glTF 1.0 need not give its version, but it keeps its meshes by name.
        asset = (
            {"version": 1.0} if isinstance(self.tree.get("meshes"), dict) else self.tree["asset"]
        )
        if not (version := str(asset.get("version", 2))).startswith("2"):
            raise RefusalError(f"glTF version {quoted(version)} is not read. Export it as glTF 2.0")
        if float(needed := asset.get("minVersion", 2)) > 2:
            raise RefusalError(f"it needs a reader of glTF {quoted(needed)}. Export it as glTF 2.0")
        for name in self.tree.get("extensionsRequired", []):
            if name not in _READ_EXTENSIONS and not any(word in name for word in _NOT_GEOMETRY):
                raise RefusalError(f"it needs the extension {quoted(name)}, which is not read")

    def _split(self, data: bytearray, with_binary: bool) -> bytearray:
        """Keep GLB's binary chunk, and return its JSON."""
        end = _JSON_START + _word(data, 12)
        if len(data) >= 8 and _word(data, 4) != 2:
            raise RefusalError(f"GLB version {_word(data, 4)} is not read. Export it as glTF 2.0")
        if len(data) < (max(end, _word(data, 8)) if with_binary else end):
            raise RefusalError("it is truncated: it is shorter than its header announces")
        if data[end + 4 : end + 8] == b"BIN\0":
            self._binary = memoryview(data)[end + 8 :][: _word(data, end)]
        return data[_JSON_START:end]

    def item(self, kind: str, index: Any) -> dict:
        """Entry `index` of a top-level list, such as "nodes"."""
        items = self.tree.get(kind, [])
        if natural(index) >= len(items):
            raise RefusalError(f"it refers to {kind}[{index}], but has only {len(items)}")
        return items[int(index)]

    def primitives(self) -> list[dict]:
        """Those of every mesh."""
        return [p for mesh in self.tree.get("meshes", []) for p in mesh.get("primitives", [])]

    def locate_buffers(self) -> None:
        """Note the buffers that are files. One that the geometry does not need may be absent."""
        for buffer in self.tree.get("buffers", []):
            if "uri" in buffer and not buffer["uri"].startswith("data:"):
                with suppress(RefusalError):
                    self._source.locate(buffer["uri"])

    def add_array(self, accessor: dict, values: np.ndarray) -> int:
        """The index of a new accessor that is like `accessor`, but holds these decoded `values`."""
        self.tree["accessors"].append(accessor | {"count": len(values), _DECODED: values})
        return len(self.tree["accessors"]) - 1

    def array(self, index: Any, kind: str) -> np.ndarray:
        """Accessor `index`, which must be of type `kind`, as a (count, width) array."""
        accessor = self.item("accessors", index)
        if accessor["type"] != kind:
            raise ValueError(f"accessor {index} should be of type {kind}")
        shape = natural(accessor["count"]), _WIDTHS[kind]
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        self._numbers.add(shape[0] * shape[1])
        sparse = accessor.get("sparse")
        if sparse:
            count = natural(sparse["count"])
            index_type = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._view(sparse["indices"], index_type, (count, 1))[:, 0]
            changes = self._view(sparse["values"], dtype, (count, shape[1]))
        if _DECODED in accessor:
            values = accessor[_DECODED].reshape(shape).astype(dtype, copy=False)
        elif "bufferView" in accessor:
            values = self._view(accessor, dtype, shape)
        elif shape[0] > self._size:
            raise RefusalError(f"accessor {index} announces {shape[0]:,} items but holds no data")
        else:
            values = np.zeros(shape, dtype)
        if sparse:
            values = values.copy()
            values[rows] = changes
        if accessor.get("normalized") and dtype.kind != "f" and kind != "SCALAR":
            values = np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def view_bytes(self, index: Any) -> memoryview:
        """The content of a buffer view, decoded if meshopt has compressed it."""
        view = self.item("bufferViews", index)
        extensions = view.get("extensions", {})
        packed = next((extensions[name] for name in _MESHOPT if name in extensions), None)
        if packed is None:
            return self._range(view)
        if index not in self._unpacked:
            count, stride = natural(packed["count"]), natural(packed["byteStride"])
            self._unpacked_bytes.add(count * stride)
            from shapefilter.mesh.isolation import isolated

            settings = count, stride, packed["mode"], packed.get("filter")
            rows = isolated(_meshopt, bytes(self._range(packed)), *settings, work=count * stride)
            self._unpacked[index] = rows.data
            self._size += len(rows)
        return self._unpacked[index]

    def _range(self, view: dict) -> memoryview:
        start, length = natural(view.get("byteOffset", 0)), natural(view["byteLength"])
        return self._buffer(natural(view["buffer"]))[start : start + length]

    def _view(self, user: dict, dtype: np.dtype, shape: tuple[int, int]) -> np.ndarray:
        view = self.item("bufferViews", user["bufferView"])
        data = self.view_bytes(user["bufferView"])
        row = shape[1] * dtype.itemsize
        offset, stride = natural(user.get("byteOffset", 0)), natural(view.get("byteStride") or row)
        if stride < row:
            raise ValueError(f"a byteStride of {stride} is less than one item")
        if offset + stride * (shape[0] - 1) + row > len(data):
            raise RefusalError("it is truncated or damaged: an accessor runs past its buffer")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            uri = buffer.get("uri")
            if uri is None:
                if self._binary is None or index:
                    raise RefusalError(f"buffer {index} has no data")
                data = self._binary
            elif uri.startswith("data:"):
                data = memoryview(base64.b64decode(unquote(uri.partition(",")[2]) + "=="))
            else:
                data = self._file(self._source.locate(uri))
            if len(data) < natural(buffer.get("byteLength", 0)):
                name = index if uri is None or uri.startswith("data:") else quoted(uri)
                raise RefusalError(f"buffer {name} is truncated: it is shorter than announced")
            self._buffers[index] = data
        return self._buffers[index]

    def _file(self, path: Path) -> memoryview:
        real = os.path.realpath(path)
        if real not in self._files:
            self._files[real] = memoryview(read_bytes(path))
            self._size += len(self._files[real])
        return self._files[real]


def _meshopt(data: bytes, count: int, stride: int, mode: str, undo: Any) -> np.ndarray:
    import meshopt

    return meshopt.decode_gltf_buffer(data, count, stride, mode, undo).reshape(-1).view(np.uint8)

"""Primitives that Draco has compressed. They are decoded together, and become plain ones."""

import numpy as np

from shapefilter.mesh.readers.gltf.document import DRACO, Document, natural

_SHAPING = ("POSITION", "JOINTS_", "WEIGHTS_")
_INDICES = {"type": "SCALAR", "componentType": 5125}
_TRIANGLES = 4


class DracoPrimitives:
    """From the start, each announces the number of triangles that its stream's header has."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._primitives = list(filter(self._is_compressed, document.primitives()))
        self._streams: dict[int, bytes] = {}
        if not self._primitives:
            return
        from shapefilter.mesh.readers.draco import counts

        for primitive in self._primitives:
            if (view := _view(primitive)) not in self._streams:
                self._streams[view] = bytes(document.view_bytes(view))
            corners = np.broadcast_to(0, 3 * counts(self._streams[view])[1])
            primitive |= {"mode": _TRIANGLES, "indices": document.add_array(_INDICES, corners)}

    def _is_compressed(self, primitive: dict) -> bool:
        """Some also have plain data, for readers without Draco. That is the more exact."""
        if (
            DRACO not in primitive.get("extensions", {})
            or "POSITION" not in primitive["attributes"]
        ):
            return False
        position = primitive["attributes"]["POSITION"]
        return natural(primitive.get("mode", _TRIANGLES)) >= _TRIANGLES and any(
            "bufferView" not in self._document.item("accessors", index)
            for index in (position, primitive.get("indices", position))
        )

    def decode(self) -> None:
        """Give each primitive accessors that hold its data."""
        if not self._primitives:
            return
        from shapefilter.mesh.readers.draco import Stream, decode

        document = self._document
        wanted: dict[int, list[int]] = {view: [] for view in self._streams}
        for primitive in self._primitives:
            wanted[_view(primitive)] += _attributes(primitive).values()
        streams = [Stream(self._streams[view], set(ids)) for view, ids in wanted.items()]
        decoded = dict(zip(wanted, decode(streams), strict=True))
        for primitive in self._primitives:
            corners, arrays = decoded[_view(primitive)]
            primitive["indices"] = document.add_array(_INDICES, corners)
            for name, number in _attributes(primitive).items():
                accessor = document.item("accessors", primitive["attributes"][name])
                primitive["attributes"][name] = document.add_array(accessor, arrays[number])


def _view(primitive: dict) -> int:
    return natural(primitive["extensions"][DRACO]["bufferView"])


def _attributes(primitive: dict) -> dict[str, int]:
    """The ids in its stream of the attributes that its shape depends on."""
    ids = primitive["extensions"][DRACO]["attributes"]
    names = (name for name in primitive["attributes"] if name.startswith(_SHAPING) and name in ids)
    return {name: natural(ids[name]) for name in names}

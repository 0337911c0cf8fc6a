"""Draco, bare or inside glTF, decoded by DracoPy. The header's counts are checked first."""

import io
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.isolation import isolated
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.source import Source

_MESH, _EDGEBREAKER, _HAS_METADATA = 1, 1, 0x8000
_WORK_AN_ITEM = 4  # A face or a vertex costs what so many bytes of another format do.

Decoded = tuple[np.ndarray, dict[int | None, np.ndarray]]


class Stream(NamedTuple):
    """Compressed `data`, and the ids of the attributes wanted from it. None is the position."""

    data: bytes
    wanted: Set[int | None]


def read(data: bytearray, source: Source) -> Polygons:
    """Read a `.drc` file."""
    ((corners, arrays),) = decode([Stream(bytes(data), {None})])
    if arrays[None].shape[1:] != (3,):
        raise RefusalError("its positions do not have three coordinates")
    return Polygons(arrays[None], corners)


def decode(streams: list[Stream]) -> list[Decoded]:
    """The corners and the wanted attributes of each stream."""
    vertices, faces = map(sum, zip(*(counts(stream.data) for stream in streams), strict=True))
    limits.TRIANGLES.check(faces)
    limits.VERTICES.check(vertices)
    work = sum(len(stream.data) for stream in streams) + _WORK_AN_ITEM * (vertices + faces)
    return isolated(_decode, streams, work=work)


def _decode(streams: list[Stream]) -> list[Decoded]:
    import DracoPy

    results = []
    for data, wanted in streams:
        mesh = DracoPy.decode(data)
        found = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        found[None] = mesh.points
        if any(found.get(number) is None for number in wanted):
            raise RefusalError("its Draco data lacks the positions, joints or weights")
        corners = np.ravel(getattr(mesh, "faces", np.empty(0, np.uint32)))
        results.append((corners, {number: found[number] for number in wanted}))
    return results


def counts(data: bytes) -> tuple[int, int]:
    """The numbers of vertices and faces that a stream announces."""
    header = _Header(data)
    if header.read(5) != b"DRACO":
        raise RefusalError("its Draco data does not start with 'DRACO'")
    version, kind, method = (header.fixed(1), header.fixed(1)), header.fixed(1), header.fixed(1)
    if kind != _MESH:
        raise RefusalError("it is a Draco point cloud, with no faces. Save it as PLY")
    if header.fixed(2) & _HAS_METADATA and version >= (1, 3):
        for _ in range(header.varying()):
            header.varying()
            header.skip_metadata()
        header.skip_metadata()

    def count(varies_from: tuple[int, int]) -> int:
        return header.varying() if version >= varies_from else header.fixed(4)

    if method != _EDGEBREAKER:
        faces = count((2, 2))
        return count((2, 2)), faces
    header.fixed(1)
    if version < (2, 2):
        count((2, 0))
    return count((2, 0)), count((2, 0))


class _Header(io.BytesIO):
    notes = 0

    def fixed(self, size: int) -> int:
        if len(found := self.read(size)) < size:
            raise RefusalError("it is truncated or damaged: its Draco header is incomplete")
        return int.from_bytes(found, "little")

    def varying(self) -> int:
        """Seven bits a byte, lowest first."""
        value = 0
        for shift in range(0, 35, 7):
            value |= ((byte := self.fixed(1)) & 127) << shift
            if byte < 128:
                return value
        raise RefusalError("it is damaged: its Draco header has a count of over 32 bits")

    def skip_metadata(self, depth: int = 1) -> None:
        limits.NESTING.check(depth)
        self.notes += 1 + (entries := self.varying())
        limits.NOTES.check(self.notes)
        for _ in range(entries):
            self.seek(self.fixed(1), io.SEEK_CUR)
            self.seek(self.varying(), io.SEEK_CUR)
        for _ in range(self.varying()):
            self.seek(self.fixed(1), io.SEEK_CUR)
            self.skip_metadata(depth + 1)

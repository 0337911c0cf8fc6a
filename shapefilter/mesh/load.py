"""From a file or an object in memory to a clean mesh, or to an error that says why not."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from shapefilter.mesh.formats import READERS, extension, may_have_companions, refusal_by_name
from shapefilter.mesh.model import Mesh, MeshError, RefusalError
from shapefilter.mesh.source import GZIP_MAGIC, Source, as_text, read_bytes, read_content

_LARGE_FILE = 64 << 20
_HEADER_BYTES = 1 << 20
_NOT_MESHES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the mesh. Fetch it with `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html|head|body)": "a web page, not a mesh. Download it again",
    rb"\x00\x05\x16\x07": "a macOS resource file, not the mesh of the same name",
    rb"(\x64\x86|\x4c\x01|\x64\xaa).\x00|\x7fELF": "a compiler's object file, not a mesh",
}
# A kind of file that only one reader expects.
_CONTAINERS = {
    "3mf": (rb"PK\x03\x04", "a ZIP archive. Unpack it first or, if it is 3MF, rename it"),
    "dae": (rb"\s*<(\?xml|X3D)", "an XML document, not a mesh in the format that its name says"),
}
_SIGNATURES = {
    "dae": rb"(?s)\s*(<\?xml.*)?<COLLADA",
    "drc": rb"DRACO",
    "fbx": rb"Kaydara FBX|; FBX",
    "glb": rb"glTF",
    "off": rb"[CN]?OFF\s",
    "ply": rb"ply\s",
    "step": rb"\s*ISO-10303-21",
    "stl": rb"solid\b.*\s+facet",
    "wrl": rb"#VRML",
}


def load_mesh(path: str | os.PathLike, *, root: str | os.PathLike | None = None) -> Mesh:
    """Read and clean a mesh file in any format of docs/formats.md, or raise `MeshError`.

    Files that it links to must lie in the folder `root`, by default its own.
    """
    source = Source(path, root)
    with _naming(path):
        reader = _reader(source.path)
        from shapefilter.mesh.clean import clean

        _screen(reader, source)
        data = read_content(source.path)
        start = data[:256]
        try:
            polygons = reader.read(data, source)
            del data
            return clean(polygons)
        except RefusalError as refusal:
            raise RefusalError(_true_kind(as_text(start), source.path) or str(refusal)) from None


def companion_files(
    path: str | os.PathLike, *, root: str | os.PathLike | None = None
) -> list[Path]:
    """The other files that a mesh's geometry is read from: glTF buffers and VRML Inlines.

    For a file that `load_mesh` would refuse, these are the ones found before the fault.
    """
    if not may_have_companions(path):
        return []
    source = Source(path, root)
    with suppress(MeshError), _naming(path):
        _reader(source.path).locate_companions(source)
    return list(source.companions)


def as_mesh(obj: Any) -> Mesh:
    """Check and clean a `Mesh`, a trimesh `Trimesh` or `Scene`, or a pair (vertices, faces).

    The faces may be polygons, of one size or of several.
    """
    from shapefilter.mesh.clean import clean
    from shapefilter.mesh.objects import polygons_of

    with _naming(f"<{type(obj).__name__}>"):
        return clean(polygons_of(obj))


@contextmanager
def _naming(path: str | os.PathLike) -> Iterator[None]:
    """Turn a refusal into a `MeshError`. Overflow stays quiet: cleaning refuses its results."""
    try:
        with np.errstate(all="ignore"):
            yield
    except RefusalError as refusal:
        raise MeshError(path, str(refusal)) from None
    except RecursionError:
        raise MeshError(path, "it is nested too deeply") from None
    except MemoryError as error:
        raise MeshError(path, "there is not enough memory to read it") from error
    except ImportError as error:
        raise MeshError(path, str(error)) from error
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, FileNotFoundError):
            link = Path(path).is_symlink()
            cause = "it is a link to a file that does not exist" if link else "no such file"
        raise MeshError(path, cause) from error


def _reader(path: Path) -> ModuleType:
    if not (cause := refusal_by_name(path.name)):
        return import_module(f"shapefilter.mesh.readers.{READERS[extension(path.name)]}")
    path.stat()
    if path.is_dir():
        os.scandir(path).close()
        raise RefusalError("it is a folder, not a mesh file")
    raise RefusalError(cause)


def _screen(reader: ModuleType, source: Source) -> None:
    """Refuse a large file unread, if its header shows that it is past the limits."""
    if hasattr(reader, "check_counts") and source.path.stat().st_size > _LARGE_FILE:
        start = read_bytes(source.path, _HEADER_BYTES)
        if not start.startswith(GZIP_MAGIC):
            reader.check_counts(start, source)


def _true_kind(start: bytearray, path: Path) -> str | None:
    """What a file that could not be read really is, if its first bytes tell."""
    for pattern, kind in _NOT_MESHES.items():
        if re.match(pattern, start):
            return f"it is {kind}"
    for ending, pattern in _SIGNATURES.items():
        if re.match(pattern, start) and READERS[ending] != READERS[extension(path.name)]:
            return f"its content is {ending.upper()}. Rename it to end in .{ending}"
    for ending, (pattern, kind) in _CONTAINERS.items():
        if re.match(pattern, start) and ending != extension(path.name):
            return f"it is {kind}"
    return None

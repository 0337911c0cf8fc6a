"""From a file or an object in memory to a mesh or a cloud, or to an error that says why not."""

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
from shapefilter.mesh.model import Cloud, Mesh, MeshError, RefusalError
from shapefilter.mesh.source import GZIP_MAGIC, Source, as_text, read_bytes, read_content

_LARGE_FILE = 64 << 20
_HEADER_BYTES = 1 << 20
_NOT_MESHES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the mesh. Fetch it with `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html|head|body)": "a web page, not a mesh. Download it again",
    rb"\x00\x05\x16\x07": "a macOS resource file, not the mesh of the same name",
    rb"(\x64\x86|\x4c\x01|\x64\xaa).\x00|\x7fELF": "a compiler's object file, not a mesh",
}
# A kind of file that only some readers expect.
_CONTAINERS = {
    ("3mf", "npy", "npz"): (
        rb"PK\x03\x04",
        "a ZIP archive. Unpack it first or, if it is 3MF, rename it",
    ),
    ("dae",): (rb"\s*<(\?xml|X3D)", "an XML document, not a mesh in the format that its name says"),
}
_SIGNATURES = {
    "dae": rb"(?s)\s*(<\?xml.*)?<COLLADA",
    "drc": rb"DRACO",
    "fbx": rb"Kaydara FBX|; FBX",
    "glb": rb"glTF",
    "npy": rb"\x93NUMPY",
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
    with _naming(path):
        return _mesh(_read(Source(path, root)), "shapefilter.load_shape")


def load_shape(path: str | os.PathLike, *, root: str | os.PathLike | None = None) -> Mesh:
    """As `load_mesh`, but a file of only points or splats gives a `Cloud`."""
    with _naming(path):
        return _shape(_read(Source(path, root)))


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
    with _naming(f"<{type(obj).__name__}>"):
        found = geometry_of(obj)
        return _mesh(
            found.points if isinstance(found, Cloud) else found, "shapefilter.mesh.as_shape"
        )


def as_shape(obj: Any) -> Mesh:
    """As `as_mesh`, but points give a `Cloud`, and a `Cloud` is returned as it is.

    Points are an (n, 3) array or tensor, a tuple (points, unit normals), or a `PointCloud`.
    """
    with _naming(f"<{type(obj).__name__}>"):
        return _shape(geometry_of(obj))


def geometry_of(obj: Any) -> Mesh | np.ndarray:
    """A clean mesh or a `Cloud`, or else (n, 3) points as they were given."""
    from shapefilter.mesh.clean import clean
    from shapefilter.mesh.objects import points_of, polygons_of

    if isinstance(obj, Cloud):
        return obj
    with _naming(f"<{type(obj).__name__}>"):
        points = points_of(obj)
        return clean(polygons_of(obj)) if points is None else points


def _read(source: Source) -> Mesh | np.ndarray:
    reader = _reader(source.path)
    from shapefilter.mesh.clean import clean

    _screen(reader, source)
    data = read_content(source.path)
    start = data[:256]
    try:
        found = reader.read(data, source)
        del data
        return found if isinstance(found, np.ndarray) else clean(found)
    except RefusalError as refusal:
        raise RefusalError(_true_kind(as_text(start), source.path) or str(refusal)) from None


def _mesh(found: Mesh | np.ndarray, instead: str) -> Mesh:
    if isinstance(found, Mesh):
        return found
    raise RefusalError(f"it has {len(found):,} points but no faces. For a cloud, call `{instead}`")


def _shape(found: Mesh | np.ndarray) -> Mesh:
    if isinstance(found, Mesh):
        return found
    from shapefilter.mesh.cloud import usable_points
    from shapefilter.mesh.skin import skin

    return skin(usable_points(found))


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
    for endings, (pattern, kind) in _CONTAINERS.items():
        if re.match(pattern, start) and extension(path.name) not in endings:
            return f"it is {kind}"
    return None

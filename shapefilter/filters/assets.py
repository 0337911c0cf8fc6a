"""The materials and textures that a mesh file names. Its geometry does not need them; people do."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from pathlib import Path

from shapefilter.mesh import MeshFile
from shapefilter.mesh.formats import READERS, extension
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.readers.fbx import texture_links
from shapefilter.mesh.readers.gltf.document import read_without_binary
from shapefilter.mesh.source import Source, as_text, read_content

_ASSETS = {
    *("avif", "bmp", "dds", "exr", "gif", "hdr", "jpeg", "jpg", "ktx2", "mtl", "png", "psd", "tga"),
    *("tif", "tiff", "webp"),
}
_OPTION_WORDS = 16  # before a texture's name in an MTL file
_LINKS = {
    "obj": rb"mtllib[ \t]+([^\r\n]{1,1000})",
    "mtl": rb"(?im)^[ \t]*(?:map_\w+|bump|disp|decal|norm|refl)[ \t]+([^\r\n]{1,1000})",
    "dae": rb"<(?:init_from|ref)>\s*+(?:file://)?([^<\r\n]{1,1000})",
    "ply": rb"comment TextureFile[ \t]+([^\r\n]{1,1000})",
    "vrml": rb'"([^"\r\n]{1,1000})"',
}


def asset_files(mesh: MeshFile, companions: list[Path]) -> list[Path]:
    """Those that exist, within the folder that the user named. `companions` may name some too."""
    source = Source(mesh.path, mesh.root)
    for holder in [source.path, *companions]:
        _note_links(source, holder)
    for material in [path for path in source.companions if extension(path) == "mtl"]:
        _note_links(source, material)
    return list(source.companions)


def _note_links(source: Source, holder: Path) -> None:
    for link in dict.fromkeys(_links(holder)):
        if extension(link) in _ASSETS:
            with suppress(RefusalError):
                source.locate(link, holder)


def _links(path: Path) -> Iterator[str]:
    kind = READERS.get(extension(path), extension(path))
    with suppress(RefusalError, ValueError, TypeError, AttributeError):
        if kind == "gltf":
            data = read_without_binary(path)
            tree = json.loads(data[20:] if data.startswith(b"glTF") else data, strict=False)
            yield from (str(image.get("uri", "")) for image in tree.get("images", []))
        elif kind in ("dae", "fbx"):
            data = as_text(read_content(path))
            for found in texture_links(data) if kind == "fbx" else re.findall(_LINKS[kind], data):
                # The path is often one on its author's machine, so programs also look nearby.
                link = unescape(found.decode(errors="surrogateescape")).strip()
                name = re.split(r"[/\\]", link)[-1]
                yield from (link, name, f"textures/{name}", f"{path.stem}.fbm/{name}")
        elif kind in _LINKS:
            for found in re.findall(_LINKS[kind], as_text(read_content(path))):
                # A name may hold spaces, follow options, or be one of several.
                line = found.decode(errors="surrogateescape").strip()
                words = line.split()
                yield from (" ".join(words[at:]).strip('"') for at in range(_OPTION_WORDS))
                yield from (line, *words)

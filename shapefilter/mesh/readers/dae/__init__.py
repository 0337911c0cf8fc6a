"""COLLADA, through assimp. What that would drop or misplace in silence is seen to here."""

import re

from shapefilter.mesh.model import Polygons, RefusalError, quoted
from shapefilter.mesh.readers.assimp import joined, read_scene
from shapefilter.mesh.readers.dae.faces import face_sizes, uncut
from shapefilter.mesh.readers.dae.skins import bindings_of
from shapefilter.mesh.readers.dae.thinning import Tags, thinned
from shapefilter.mesh.source import Source, as_text

_UNREAD = {b"</ph>": "polygons with holes", b"</brep>": "curved surfaces"}
_OUTSIDE = re.compile(rb"""<instance_node\s[^<>]*?url\s*=\s*["']([^#"'<>][^"'<>]*)""")


def read(data: bytearray, source: Source) -> Polygons:
    """Read every mesh of the scene, in metres. Skinned meshes are in their bind pose."""
    tags = Tags(data := as_text(data))
    if b"<COLLADA" not in tags.starts:
        raise RefusalError("it has no COLLADA element")
    if b"<instance_node" in tags.starts and (link := _OUTSIDE.search(data)):
        raise RefusalError(f"it has parts in other files, such as {quoted(link[1])}")
    for tag, what in _UNREAD.items():
        if tag in tags.starts:
            raise RefusalError(f"it has {what}, which are not read. Export it as triangles")
    try:
        bindings = bindings_of(data) if b"<instance_contr" in tags.starts else {}
    except ValueError as error:
        raise RefusalError(f"it is damaged: a skin has a bad matrix ({error!s:.200})") from None
    text, sizes = thinned(data, tags), face_sizes(data, tags)
    if not text.isascii():  # assimp's binding fails on names that are not UTF-8.
        text = text.decode(errors="replace").encode()
    scene = read_scene(text, ".dae", bindings)
    return joined((uncut(mesh, sizes.get(name, [])), matrices) for name, mesh, matrices in scene)

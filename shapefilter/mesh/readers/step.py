"""STEP, cut into triangles by Open CASCADE through cascadio, in millimetres."""

import re
import sys

from shapefilter.mesh.isolation import isolated
from shapefilter.mesh.model import Polygons, RefusalError, quoted
from shapefilter.mesh.readers import gltf
from shapefilter.mesh.source import Source, as_text

# Relative to each edge's size, so that a part's triangles do not depend on its scale.
TESSELLATION = {"tol_linear": 0.01, "tol_angular": 0.3, "tol_relative": True, "use_parallel": False}
_WORK_A_BYTE = 30
_MILLIMETRES = 1000  # in glTF's unit

# Open CASCADE opens the files that these two entities lead to. Each also has a short name.
_WITH_DOCUMENTS = rb"(?:PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS|PDWAD)"
_LINKING = _WITH_DOCUMENTS + rb"|APPLIED_DOCUMENT_REFERENCE|APDCRF"
_PARAMETERS = rb"\s*+\((?:'[^']{0,4000}+'|[^'();]){0,4000}+"
_LINKED_PART = re.compile(
    rb"(?i)=\s*+(?:DOCUMENT\w{0,20}+|DCMNT|DCMFL|APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT|AEIA)"
    rb"\s*+\(\s*+(?:'[^']{0,4000}+'\s*+,\s*+)??'([^']{1,4000}\.(?:ste?p|stpz|p21))'"
)


def read(data: bytearray, source: Source) -> Polygons:
    """Read every solid and surface, with the parts of an assembly in their places."""
    text = bytes(as_text(data))
    capitals = text.upper()
    if b"ISO-10303-21" not in capitals[: 1 << 16]:
        raise RefusalError("it does not start with 'ISO-10303-21', so it is not STEP")
    if b"END-ISO-10303-21" not in capitals:
        raise RefusalError("it is truncated: it does not end with 'END-ISO-10303-21'")
    if re.search(_LINKING, capitals):
        text = _without_links(text)
    del capitals
    glb = isolated(_to_glb, text, work=_WORK_A_BYTE * len(text))
    polygons = gltf.read(bytearray(glb), source) if glb else None
    if not isinstance(polygons, Polygons):
        raise RefusalError("it is damaged, or has no solid or surface")
    return polygons._replace(vertices=_MILLIMETRES * polygons.vertices)


def _without_links(text: bytes) -> bytes:
    """Drawings and data sheets can be left out, but parts cannot."""
    if part := _LINKED_PART.search(text):
        raise RefusalError(
            f"it is an assembly with parts in other files, such as {quoted(part[1])}. "
            "Export it as one file"
        )
    plain = rb"(?i)%s(%s)\([#\d\s,]*+\)" % (_WITH_DOCUMENTS, _PARAMETERS)
    text = re.sub(plain, lambda found: b"PRODUCT_DEFINITION" + found[1].rstrip(b", \t\r\n"), text)
    return re.sub(rb"(?i)" + _LINKING, b"UNUSED", text)


def _to_glb(text: bytes) -> bytes:
    sys.modules["trimesh"] = None  # type: ignore[assignment]  # cascadio would load it, slowly
    import cascadio

    return cascadio.to_glb_bytes(text, **TESSELLATION)  # type: ignore[arg-type]

"""Writers of the compressed and the library-read formats, for tests and benchmarks."""

import io
import struct
import zipfile
import zlib

import DracoPy
import meshopt
import numpy as np

from tests.mesh.writers import Gltf, words

CORE = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
PRODUCTION = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06"
RELS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    '<Relationship Id="r" Target="{}" '
    'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>'
)


def mesh_xml(vertices, faces, vertex='<vertex x="{!r}" y="{!r}" z="{!r}"/>', triangle=None):
    triangle = triangle or '<triangle v1="{}" v2="{}" v3="{}"/>'
    return "\n".join(
        [
            "<mesh><vertices>",
            *(vertex.format(*row) for row in np.asarray(vertices).tolist()),
            "</vertices><triangles>",
            *(triangle.format(*row) for row in np.asarray(faces).tolist()),
            "</triangles></mesh>",
        ]
    )


def model_xml(objects, items='<item objectid="1"/>', unit="millimeter"):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<model unit="{unit}" xmlns="{CORE}" '
        f'xmlns:p="{PRODUCTION}"><resources>{objects}</resources><build>{items}</build></model>'
    )


def package(model, parts=(), root="3D/3dmodel.model", method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, text in {
            "_rels/.rels": RELS.format(f"/{root}"),
            root: model,
            **dict(parts),
        }.items():
            archive.writestr(name, text)
    return out.getvalue()


def drc(vertices, faces, **options):
    arrays = np.asarray(vertices, np.float32), np.asarray(faces, np.uint32)
    return DracoPy.encode(*arrays, **{"compression_level": 7, "quantization_bits": 14} | options)


def add_bytes(file, data):
    """A range of a glTF file's buffer."""
    place = {"buffer": 0, "byteOffset": len(file.data), "byteLength": len(data)}
    file.data += data + bytes(-len(data) % 4)
    return place


def draco_gltf(stream, vertices, faces, ids=None):
    """`vertices` and `faces` are the counts that the accessors announce."""
    file = Gltf()
    file.tree["bufferViews"] = [add_bytes(file, stream)]
    file.tree["accessors"] = [
        {"componentType": 5126, "count": vertices, "type": "VEC3"},
        {"componentType": 5125, "count": 3 * faces, "type": "SCALAR"},
    ]
    packed = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": ids or {"POSITION": 0}}}
    file.primitive = {"attributes": {"POSITION": 0}, "indices": 1, "extensions": packed}
    file.tree |= {"meshes": [{"primitives": [file.primitive]}], "extensionsRequired": list(packed)}
    return file


def meshopt_gltf(faces, **attributes):
    file, name = Gltf(), "EXT_meshopt_compression"
    arrays = [np.asarray(faces, "<u4").reshape(-1, 1), *map(np.float32, attributes.values())]
    for i, rows in enumerate(arrays):
        mode = "ATTRIBUTES" if i else "TRIANGLES"
        packed = add_bytes(file, meshopt.encode_gltf_buffer(rows, mode))
        packed |= {"count": len(rows), "byteStride": 4 * rows.shape[1], "mode": mode}
        view = {"buffer": 1, "byteLength": rows.nbytes, "extensions": {name: packed}}
        file.tree["bufferViews"].append(view)
        kind = (5126, f"VEC{rows.shape[1]}") if i else (5125, "SCALAR")
        accessor = {"bufferView": i, "count": len(rows), "componentType": kind[0], "type": kind[1]}
        file.tree["accessors"].append(accessor)
    primitive = {"indices": 0, "attributes": {key: i for i, key in enumerate(attributes, 1)}}
    file.tree |= {"meshes": [{"primitives": [primitive]}], "extensionsRequired": [name]}
    return file


def dae(vertices, faces, scene=None, libraries="", asset="", inside="", **layers):
    """One geometry, "g". `layers` are such as NORMAL, with a row for each vertex."""
    sources = inputs = ""
    for name, rows in {"POSITION": vertices, **layers}.items():
        rows = np.asarray(rows)
        axes = "".join(f'<param name="{a}" type="float"/>' for a in "XYZ"[: rows.shape[1]])
        sources += (
            f'<source id="{name}"><float_array id="{name}-a" count="{rows.size}">'
            f"{words(f'{value:.9g}' for value in rows.flat)}</float_array><technique_common>"
            f'<accessor source="#{name}-a" count="{len(rows)}" stride="{rows.shape[1]}">{axes}'
            "</accessor></technique_common></source>"
        )
        inputs += f'<input semantic="{name}" source="#{name}" offset="0"/>' * (name in layers)
    scene = scene or '<node id="n"><instance_geometry url="#g"/></node>'
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">'
        f'<asset>{asset}</asset><library_geometries><geometry id="g"><mesh>{sources}'
        '<vertices id="v"><input semantic="POSITION" source="#POSITION"/></vertices>'
        f'<polylist count="{len(faces)}"><input semantic="VERTEX" source="#v" offset="0"/>{inputs}'
        f"<vcount>{words(map(len, faces))}</vcount><p>{words(map(words, faces))}</p></polylist>"
        f"{inside}</mesh></geometry></library_geometries>{libraries}"
        f'<library_visual_scenes><visual_scene id="s">{scene}</visual_scene>'
        '</library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>'
    )


def fbx(vertices, faces, name=b"box", version=7400, turn=(0, 0, 0), more=(), links=(), **layers):
    """Binary, with one geometry, 10, in one model, 20. A record is (name, values, *children)."""
    corners = np.array([i for face in faces for i in (*face[:-1], ~face[-1])], "<i4")
    geometry = [("Vertices", [np.asarray(vertices, "<f8")]), ("PolygonVertexIndex", [corners])]
    zero, layer = [np.int32(0)], []
    for kind, rows in layers.items():
        values = np.asarray(rows, "<f8")[np.where(corners < 0, ~corners, corners)]
        notes = [("MappingInformationType", [b"ByPolygonVertex"])]
        notes += [("ReferenceInformationType", [b"Direct"])]
        element = f"LayerElement{kind.removesuffix('s')}"
        geometry.append((element, zero, *notes, (kind, [values])))
        layer.append(("LayerElement", [], ("Type", [element.encode()]), ("TypedIndex", zero)))
    geometry.append(("Layer", zero, ("Version", zero), *layer))
    rotation = ("P", [b"Lcl Rotation", b"Lcl Rotation", b"", b"A", *map(float, turn)])
    objects = [
        ("Geometry", [10, b"g\0\1Geometry", b"Mesh"], *geometry),
        ("Model", [20, name + b"\0\1Model", b"Mesh"], ("Properties70", [], rotation)),
    ]
    records = [
        ("FBXHeaderExtension", [], ("FBXVersion", [np.int32(version)])),
        ("Objects", [], *objects, *more),
        ("Connections", [], *(("C", [b"OO", *link]) for link in [(20, 0), (10, 20), *links])),
    ]
    header = struct.Struct("<3QB" if version >= 7500 else "<3IB")
    data = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version))

    def write(name, values, *children):
        start, packed = len(data), b"".join(map(_fbx_value, values))
        data.extend(bytes(header.size) + name.encode() + packed)
        for child in children:
            write(*child)
        data.extend(bytes(header.size * bool(children)))
        header.pack_into(data, start, len(data), len(values), len(packed), len(name))

    for record in records:
        write(*record)
    return bytes(data + bytes(header.size + 160))


def _fbx_value(value):
    if isinstance(value, bytes):
        return b"S" + struct.pack("<I", len(value)) + value
    if isinstance(value, float):
        return struct.pack("<cd", b"D", value)
    if isinstance(value, np.ndarray):
        packed, kind = zlib.compress(value.tobytes(), 1), b"d" if value.dtype.kind == "f" else b"i"
        return kind + struct.pack("<3I", value.size, 1, len(packed)) + packed
    return (
        b"I" + value.tobytes() if isinstance(value, np.int32) else struct.pack("<cq", b"L", value)
    )

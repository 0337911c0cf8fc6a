"""Writers of every format in many spellings, and measures, for the tests of the readers.

A writer takes (n, 3) vertices, a list of polygons and a random generator that picks the spelling.
"""

import base64
import json
import struct

import numpy as np

from shapefilter.mesh import load_mesh


def load(folder, name, content, **options):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_mesh(path, **options)


def area_vectors(mesh):
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    return np.cross(b - a, c - a) / 2


def area(mesh):
    return np.linalg.norm(area_vectors(mesh), axis=1).sum()


def volume(mesh):
    """Positive if a closed surface faces outwards."""
    return (area_vectors(mesh) * mesh.vertices[mesh.faces[:, 0]]).sum() / 3


def box(mesh):
    return np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])


def is_closed(mesh):
    edges = np.sort(mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    return (np.unique(edges, axis=0, return_counts=True)[1] == 2).all()


def prism(rng, *, triangles=False):
    """A prism on a random concave outline: vertices, faces, area and volume.

    Its coordinates are multiples of 1/64, which every spelling below keeps exactly.
    """
    n = int(rng.integers(5, 14))
    angles = 2 * np.pi * (np.arange(n) + rng.uniform(0, 0.5, n)) / n
    ring = np.round(np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(60, 600, (n, 1))) / 64
    height = int(rng.integers(1, 300)) / 64
    vertices = np.array([(*p, z) for z in (0, height) for p in ring])
    edges = [(i, (i + 1) % n) for i in range(n)]
    if triangles:
        vertices = np.vstack([vertices, (0, 0, 0), (0, 0, height)])
        faces = [
            face
            for i, j in edges
            for face in ([i, j, j + n], [i, j + n, i + n], [2 * n, j, i], [2 * n + 1, i + n, j + n])
        ]
    else:
        faces = [[i, j, j + n, i + n] for i, j in edges]
        faces += [list(range(n))[::-1], list(range(n, 2 * n))]
    following = np.roll(ring, -1, axis=0)
    base = (ring[:, 0] * following[:, 1] - ring[:, 1] * following[:, 0]).sum() / 2
    walls = height * np.linalg.norm(following - ring, axis=1).sum()
    return np.roll(vertices, rng.integers(3), axis=1), faces, 2 * base + walls, base * height


def pick(rng, *options):
    return options[rng.integers(len(options))]


def points(vertices, rng, *, commas=True):
    style = pick(rng, "{!r}", "{:.17e}", "{:+.17E}", "{:.30f}")
    point = pick(rng, ".", ".", ",") if commas else "."
    return [" ".join(map(style.format, row)).replace(".", point) for row in vertices.tolist()]


def words(numbers):
    return " ".join(map(str, numbers))


def text(lines, rng):
    blank, end = pick(rng, " ", "\t", "   "), pick(rng, "\n", "\r\n", "\r", " \n", "\n\n")
    indent = pick(rng, "", "  ")
    content = end.join(indent + line.replace(" ", blank) for line in lines) + pick(rng, "", end)
    return content.encode(pick(rng, "utf-8", "utf-8", "utf-8-sig", "latin-1", "utf-16"))


def obj(vertices, faces, rng):
    corner, first = pick(rng, "{}", "{}/1", "{}//1", "{}/1/1"), pick(rng, 1, -len(vertices))
    extra, joint = pick(rng, "", " 1", " 0.2 0.3 0.4", " # note"), pick(rng, " ", " ", " \\\n")
    lines = ["# café C:\\models\\"] + [f"v {p}{extra}" for p in points(vertices, rng)]
    lines += ["mtllib absent.mtl", "vt 0 0", "vn nan nan nan", "g f 1 2 3", "l 1 2"]
    lines += ["f " + joint.join(corner.format(i + first) for i in face) for face in faces]
    return text(lines, rng)


def off(vertices, faces, rng):
    keyword, extra = pick(rng, ("OFF", ""), ("", ""), ("COFF", " 9 9 9 255"), ("NOFF", " 0 0 1"))
    colour = pick(rng, "", " 255 0 0", " 0.1 0.2 0.3 1.0", " # note")
    counts = f"{len(vertices)} {len(faces)}{pick(rng, '', ' 0', ' 77')}"
    lines = ["# café", keyword + pick(rng, "", " ", "\n") + counts]
    lines += [p + extra for p in points(vertices, rng)]
    return text(lines + [words([len(face), *face]) + colour for face in faces], rng)


def ply_header(form, vertices, faces, real, length, index, rng):
    return [
        *("ply", f"format {form} 1.0", "comment café end_header element face 3"),
        *(f"element vertex {len(vertices)}", "property uchar red"),
        *(f"property {real} {axis}" for axis in "xyz"),
        *(f"element face {len(faces)}", "property uchar flags"),
        f"property list {length} {index} {pick(rng, 'vertex_indices', 'vertex_index')}",
        *("property list uchar float texcoord", "element edge 1", "property int a", "end_header"),
    ]


def text_ply(vertices, faces, rng):
    lines = ply_header("ascii", vertices, faces, "float", "uchar", "int", rng)
    lines += [f"7 {p}" for p in points(vertices, rng)]
    return text([*lines, *(words([1, len(f), *f, 2, 0.5, 0.5]) for f in faces), "5"], rng)


def binary_ply(vertices, faces, rng):
    order, form = pick(rng, ("<", "binary_little_endian"), (">", "binary_big_endian"))
    real, r = pick(rng, ("float", "f"), ("float64", "d"))
    length, n = pick(rng, ("uchar", "B"), ("int16", "h"), ("uint", "I"))
    index, i = pick(rng, ("int", "i"), ("short", "h"), ("int64", "q"))
    end = pick(rng, "\n", "\r\n")
    data = (end.join(ply_header(form, vertices, faces, real, length, index, rng)) + end).encode()
    data += b"".join(struct.pack(f"{order}B3{r}", 10, *v) for v in vertices)
    data += b"".join(struct.pack(f"{order}B{n}{len(f)}{i}Bf", 1, len(f), *f, 1, 0.5) for f in faces)
    return data + bytes(4) + pick(rng, b"", b"\n")


def text_stl(vertices, faces, rng):
    spelled, lines = points(vertices, rng), ["solid café vertex facet"]
    for face in faces:
        lines += ["facet normal -1.#IND nan 0", "outer loop"]
        lines += [*(f"vertex {spelled[i]}" for i in face), "endloop", "endfacet"]
    lines.append(pick(rng, "endsolid", "endsolid vertex", "end solid vertex"))
    return text(list(map(pick(rng, str, str.upper), lines)), rng)


def binary_stl(vertices, faces, rng):
    data = pick(rng, b"", b"solid part\n").ljust(80, pick(rng, b" ", b"\0"))
    data += struct.pack("<I", len(faces))
    data += b"".join(struct.pack("<12fH", 0, 0, 0, *vertices[f].ravel(), 0) for f in faces)
    return data + pick(rng, b"", b"\r\n", bytes(100))


def vrml(vertices, faces, rng):
    comma = pick(rng, ",", "", " # note ]")
    spelled = [p + comma for p in points(vertices, rng, commas=False)]
    indices = ["coordIndex [", " -1, ".join(map(words, faces)) + pick(rng, "", " -1"), "]"]
    old = ["#VRML V1.0 ascii", "Separator { Coordinate3 { point [", *spelled, "] }"]
    new = ["#VRML V2.0 utf8", "Shape{geometry IndexedFaceSet{coord DEF 1-é Coordinate{point["]
    start = pick(rng, [*old, "IndexedFaceSet {"], [*new, *spelled, "]}"])
    return text([*start, *indices, "} }"], rng)


class Gltf:
    """A glTF file under construction, with one scene that holds node 0."""

    def __init__(self, vertices=None, faces=None):
        self.data = b""
        self.tree = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "accessors": [],
            "bufferViews": [],
        }
        if vertices is not None:
            self.primitive = {"attributes": {"POSITION": self.add(vertices)}}
            self.primitive["indices"] = self.add(np.reshape(faces, (-1, 1)), "<u2")
            self.tree["meshes"] = [{"primitives": [self.primitive]}]

    def add(self, rows, dtype="<f4"):
        rows = np.asarray(rows).astype(dtype)
        padded = np.pad(rows, ((0, 0), (0, 4)))
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": padded.nbytes}
        self.tree["bufferViews"].append(view | {"byteStride": padded.strides[0]})
        self.data += padded.tobytes()
        self.tree["accessors"].append(
            {
                "bufferView": len(self.tree["accessors"]),
                "componentType": {"<f4": 5126, "<u2": 5123}[dtype],
                "count": len(rows),
                "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]],
            }
        )
        return len(self.tree["accessors"]) - 1

    def json(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps(self.tree | {"buffers": [{"byteLength": len(self.data), "uri": uri}]})

    def glb(self):
        tree = json.dumps(self.tree | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        body = b"".join(
            struct.pack("<I", len(chunk)) + kind + chunk
            for kind, chunk in ((b"JSON", tree + b" " * (-len(tree) % 4)), (b"BIN\0", self.data))
        )
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def glb(vertices, faces, rng):
    return Gltf(vertices, faces).glb()


def gltf(vertices, faces, rng):
    return text([Gltf(vertices, faces).json()], rng)


EXTENSIONS = {
    **{obj: "obj", off: "off", text_ply: "ply", binary_ply: "ply", vrml: "wrl"},
    **{text_stl: "stl", binary_stl: "stl", glb: "glb", gltf: "gltf"},
}
TRIANGLES_ONLY = (binary_stl, glb, gltf)

"""What is particular to OBJ, OFF, PLY and STL."""

import struct

import numpy as np
import pytest

from shapefilter.mesh import MeshError
from shapefilter.mesh.readers.scan import field, terminated
from tests.mesh.writers import area, area_vectors, binary_stl, load, prism

SQUARE = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
OBJ = "".join(f"v {line}\n" for line in SQUARE.splitlines())
PLY = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(f"property float {a}\n" for a in "xyz")
FACE = "element face 1\nproperty list uchar int vertex_indices\nend_header\n"


def parse(word):
    value, end = field(terminated(bytearray(word.encode())), 0)
    return value if end == len(word) else None


def test_numbers_agree_with_python():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=2000) * 10.0 ** rng.integers(-7, 8, 2000):
        for short in (f"{value:.6f}", f"{value:.9e}", f"{value:g}"):
            assert parse(short) == float(short)
        for long in (f"{value:.17g}", f"{value:.40f}"):
            assert abs(parse(long) - float(long)) <= 2 * np.spacing(abs(value))


def test_odd_numbers():
    words = [".5", "5.", "+1,5", "1D2", "1e-999", "0e999", "1e" + "9" * 30, "2.5,"]
    assert [parse(word) for word in words] == [0.5, 5, 1.5, 100, pytest.approx(0), 0, np.inf, 2.5]
    assert all(np.isnan(parse(word)) for word in ("NaN", "-nan(ind)", "1.#QNAN", "-Infinity"))
    assert all(parse(word) is None for word in ("-", ".", "1e", "1.2.3", "1,2,3", "\u22121", "1x"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one_line.off", f"OFF 4 1 0 {SQUARE} 4 0 1 2 3".replace("\n", " ")),
        ("weights.off", "4OFF\n4 1 0\n0 0 0 1\n2 0 0 2\n3 3 0 3\n0 1 0 1\n4 0 1 2 3\n"),
        ("edges.off", f"OFF\n4 1 2\n{SQUARE}4 0 1 2 3\n0 1\n1 2\n"),
        ("lines_as_faces.off", f"OFF\n4 3 0\n{SQUARE}2 0 1\n4 0 1 2 3\n1 2\nEND\n"),
        ("loose_edges.obj", f"{OBJ}f 1 2\nf\nf 1 2 3 4 1\n\x1a"),
        ("outline.obj", f"{OBJ}FO 1 2 3\nfo\\\n1 3 \\\n4\nfoo 2 3 4\ncalls\nsurface\n"),
        ("tight.obj", OBJ.replace("v ", "v\\\r\n") + "f\\\n1 2 3 4\nvt 0\nvt 1"),
        ("counts.off", f"OFF # a\n4 # b\n\n1# c\n0\n{SQUARE}4 0 1 2 3\n"),
        ("no_edges.off", f"nOFF # a\n3\n4\n1\n{SQUARE}4 0 1 2 3\n"),
        ("column.off", f"OFF 4 1\n{SQUARE}4 0 1 2 3".replace(" ", "\n")),
        ("faces_first.obj", f"f 1 2 3 4\n{OBJ}"),
        ("inner_bom.obj", f"# a\n\ufeff{OBJ}f 1 2 3 4"),
        ("strips.ply", PLY + FACE.replace("face", "tristrips") + SQUARE + "5 0 1 3 2 -1\n"),
        ("empty_element.ply", f"{PLY}element extra 4000000000\n{FACE}{SQUARE}4 0 1 2 3\n"),
    ],
)
def test_unit_square(tmp_path, name, content):
    mesh = load(tmp_path, name, content)
    assert area(mesh) == 1 and area_vectors(mesh).sum(axis=0).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", f"{OBJ}f 1 2 x\n", "line 5 has 'x' where a vertex index should be"),
        ("a.obj", f"{OBJ}f 1 2 3\nv 1 2\nv 3 4 5\n", "line 6 has nothing where a coordinate"),
        ("a.obj", f"{OBJ}f 1 2 {2**64 + 3}\n", "vertex index"),
        ("a.obj", f"{OBJ}f 1/1/1 2/2/2 3/", "truncated"),
        ("a.obj", f"{OBJ}f 1 2 3\nvn 0 1", "truncated"),
        ("a.obj", f"{OBJ}f 1 2 3\nvt 0 1\nvt 0", "truncated"),
        ("a.obj", f"{OBJ}f 1 2 3\nfo 1 2", "truncated"),
        *(("a.obj", f"{OBJ}f 1 2 3\n{w} 1\n", "free-form") for w in ("SURF", "bsp", "cdp\\")),
        ("a.obj", OBJ * 20 + "f 1 2 3\nf 13 14 1", "truncated"),
        ("a.obj", f"{OBJ}f 1 2 3\n" + "\0" * 99, "zero bytes"),
        ("a.obj", f"{OBJ}f 1 2 3\nsurf 0 1 0 1 1 2 3 4\n", "line 6 has a free-form surface"),
        ("a.obj", f"{OBJ}v 1e99 0 0\nf 1 2 5\n", "beyond 1e"),
        ("a.obj", f"{PLY}{FACE}{SQUARE}3 0 1 2\n", "content is PLY"),
        ("a.off", f"OFF\n4 1 0\n{SQUARE}3 0 1 2\n3 0 2 3\n", "1 faces, but 6 lines follow"),
        ("a.off", f"OFF\n4 1 0\n{SQUARE}3 0 1.5 2\n", "not a whole number"),
        ("a.off", f"OFF\n4 1 0\n{SQUARE}3 0 one 2\n", "line 7 has 'one'"),
        ("a.off", f"OFF\n4 1 0\n{SQUARE}3 0 1", "truncated"),
        ("a.off", "OFF\n4 999999999999 0\n", "limit"),
        ("a.off", "OFF BINARY\n", "binary OFF"),
        ("a.ply", f"{PLY}{FACE}{SQUARE}3 0 1 2\n3 0 2 3\n", "more data than"),
        ("a.ply", f"{PLY}{FACE}{SQUARE}1e18 0 1 2\n", "truncated or damaged"),
        ("a.ply", f"{PLY}format binary_big_endian 1.0\n{FACE}", "two 'format' lines"),
        ("a.ply", PLY.replace("float z", "real z") + FACE, "'property real z' is not valid"),
        ("a.ply", PLY.replace("vertex 4", "vertex 4000000000") + FACE, "limit"),
        ("a.stl", "solid\nouter loop vertex 0 0 0 vertex 1 0 0 endloop\nendsolid", "a vertex"),
        ("a.stl", f"solid\nouter loop vertex 0 0 0\n{chr(0) * 512}\nendsolid", "zero bytes"),
    ],
    ids=lambda value: value[-30:],
)
def test_refusal(tmp_path, name, content, cause):
    with pytest.raises(MeshError, match=cause):
        load(tmp_path, name, content)


@pytest.mark.parametrize("count", [3, 2**32 - 1])
def test_binary_stl_with_a_wrong_count(tmp_path, count):
    rng = np.random.default_rng(0)
    data = binary_stl(*prism(rng, triangles=True)[:2], rng)
    with pytest.raises(MeshError, match=f"announces {count:,} facets"):
        load(tmp_path, "a.stl", data[:80] + struct.pack("<I", count) + data[84:])

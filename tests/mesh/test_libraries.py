"""The formats that a native library decodes: Draco, meshopt, FBX, DAE and STEP."""

import gzip
import re
from math import pi

import numpy as np
import pytest

from shapefilter.mesh import MeshError, isolation, load_mesh
from shapefilter.mesh.readers import draco
from tests.mesh import packers
from tests.mesh.test_manifest import FILES
from tests.mesh.writers import area, box, is_closed, load, prism, volume, words

POINTS, FACE = np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 0]]), [[0, 1, 2]]
STEP = (FILES / "more/step_box.step").read_bytes()
WRITERS = {
    "drc": lambda v, f: packers.drc(v, f, quantization_bits=24),
    "draco.vrm": lambda v, f: packers.draco_gltf(WRITERS["drc"](v, f), len(v), len(f)).glb(),
    "meshopt.glb": lambda v, f: packers.meshopt_gltf(f, POSITION=v).glb(),
    "fbx": packers.fbx,
    "wide.FBX": lambda v, f: packers.fbx(v, f, version=7700, Normals=v),
    "dae": lambda v, f: packers.dae(v, f).encode(),
}


@pytest.fixture
def no_decoding(monkeypatch):
    monkeypatch.setattr(isolation._Child, "call", lambda *_: pytest.fail("It was decoded."))


@pytest.mark.parametrize("ending", WRITERS)
def test_round_trip_and_damage(tmp_path, ending):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        polygons = ending.lower().endswith(("fbx", "dae"))
        vertices, faces, true_area, true_volume = prism(rng, triangles=not polygons)
        data = WRITERS[ending](vertices, faces)
        name = [f"é.{ending}", f"a.{ending}", f"a.{ending}.gz", f"\udce9.{ending}"][seed % 4]
        mesh = load(tmp_path, name, gzip.compress(data) if seed % 3 == 0 else data)
        assert (area(mesh), volume(mesh)) == pytest.approx((true_area, true_volume), rel=1e-5)
        assert is_closed(mesh)
        with pytest.raises(MeshError):
            load(tmp_path, name, data[: rng.integers(len(data) * 0.7)])


@pytest.mark.parametrize("options", [{}, {"preserve_order": True}, {"create_metadata": True}])
def test_a_draco_header_gives_the_counts(options):
    vertices, faces, *_ = prism(np.random.default_rng(0), triangles=True)
    named = {"generic_attributes": {"weight": np.float32(vertices)}} if options else {}
    stream = packers.drc(vertices, faces, **options, **named)
    assert draco.counts(stream) == (len(vertices), len(faces))


def announcing(faces):
    count = bytes(faces >> shift & 127 | 128 * (shift < 28) for shift in range(0, 35, 7))
    return b"DRACO\2\2\1\1\0\0\0\3" + count + bytes(99)


def test_compressed_bombs_are_refused_undecoded(tmp_path, no_decoding):
    lying = packers.draco_gltf(announcing(31_000_000), 3, 1)
    repeated = packers.draco_gltf(announcing(16_000_000), 3, 1)
    packed = packers.meshopt_gltf(FACE, POSITION=POINTS)
    packed.tree["accessors"][0]["count"] = 48_000_000
    for file in (repeated, packed):
        file.tree["nodes"] = [{"mesh": 0, "children": [1]}, {"mesh": 0}]
    files = {"a.drc": announcing(31_000_000), "a.glb": lying.glb(), "b.glb": repeated.glb()}
    for name, data in (files | {"c.glb": packed.glb()}).items():
        with pytest.raises(MeshError, match="more than 30,000,000 triangles"):
            load(tmp_path, name, data)
    packed = packers.meshopt_gltf(FACE, POSITION=POINTS)
    packed.tree["bufferViews"][1]["extensions"]["EXT_meshopt_compression"]["count"] = 10**8
    with pytest.raises(MeshError, match="once decompressed"):
        load(tmp_path, "a.glb", packed.glb())


def test_draco_primitives_may_share_accessors(tmp_path):
    file = packers.draco_gltf(packers.drc(POINTS, FACE), 3, 1)
    file.tree["bufferViews"].append(packers.add_bytes(file, packers.drc(POINTS + 5, FACE)))
    other = {"KHR_draco_mesh_compression": {"bufferView": 1, "attributes": {"POSITION": 0}}}
    file.tree["meshes"][0]["primitives"].append(file.primitive | {"extensions": other})
    assert box(load(tmp_path, "a.glb", file.glb()))[1] == pytest.approx([6, 7, 5], abs=1e-3)


def test_fbx_with_lines_and_names_in_other_encodings(tmp_path):
    line = ("Points", [POINTS * 9]), ("PointsIndex", [np.int32([0, 1, -3])])
    more = [("Geometry", [11, b"l\0\1Geometry", b"Line"], *line), ("Material", [12, b"\xe9", b""])]
    data = packers.fbx(
        POINTS, [*FACE, [0, 1]], "椅子".encode("gbk"), more=more, links=[(11, 20), (12, 20)]
    )
    assert area(load(tmp_path, "a.fbx", data)) == 1
    text = (FILES / "more/fbx_text_box.fbx").read_bytes().replace(b"m0", b"caf\xe9")
    assert area(load(tmp_path, "a.fbx", b"\xef\xbb\xbf" + text)) == 22


@pytest.mark.parametrize("kind", ["fbx", "polylist", "polygons"])
@pytest.mark.parametrize("scale", [1, 2**-10])
def test_concave_faces_keep_their_area(tmp_path, kind, scale):
    teeth = [point for x in (8, 6, 4, 2) for point in ((x, 5), (x, 1), (x - 1, 1), (x - 1, 5))]
    comb = np.c_[[(0, 0), (9, 0), (9, 5), *teeth, (0, 5)], np.zeros(20)]
    vertices, faces = scale * np.vstack([POINTS + 1, comb]), [*FACE, list(range(3, 23))]
    text = packers.dae(vertices, faces)
    if kind == "polygons":
        each = "".join(f"<p>{words(face)}</p>" for face in faces)
        text = re.sub("<vcount>.*</p>", each, text).replace("polylist", kind)
    name, data = ("a.fbx", packers.fbx(vertices, faces)) if kind == "fbx" else ("a.dae", text)
    assert area(load(tmp_path, name, data)) == pytest.approx(30 * scale**2)


def nodes(**scales):
    return "".join(
        f'<node id="{name}"><scale>{k} {k} {k}</scale><instance_geometry url="#g"/></node>'
        for name, k in scales.items()
    )


@pytest.mark.parametrize(
    ("options", "true_area"),
    [
        (
            {"inside": '<lines count="1"><input semantic="VERTEX" source="#v"/><p>0 1</p></lines>'},
            1,
        ),
        ({"scene": nodes(café=1)}, 1),
        ({"asset": '<unit meter="0.5"/>'}, 0.25),
        ({"scene": nodes(a_LOD1=2, a_LOD0=1, UCX_a=3, b_LOD1=4)}, 17),
        ({"scene": nodes(UCX_a=3)}, 9),
    ],
)
def test_dae(tmp_path, options, true_area):
    text = packers.dae(POINTS, FACE, **options)
    for encoding in ("utf-8", "latin-1", "utf-16"):
        assert area(load(tmp_path, "a.dae", text.encode(encoding))) == true_area


def test_a_dae_skin_follows_its_joint_and_not_its_node(tmp_path):
    def moved(x):
        return f"1 0 0 {x} 0 1 0 0 0 0 1 0 0 0 0 1"

    def source(name, kind, count, values, stride):
        return (
            f'<source id="{name}">'
            f'<{kind}_array id="{name}-a" count="{count}">{values}</{kind}_array>'
            f'<technique_common><accessor source="#{name}-a" count="1" stride="{stride}">'
            f'<param type="{"float4x4" if stride > 1 else kind}"/>'
            "</accessor></technique_common></source>"
        )

    skin = (
        '<library_controllers><controller id="c"><skin source="#g">'
        f"<bind_shape_matrix>{moved(1)}</bind_shape_matrix>{source('j', 'Name', 1, 'hip', 1)}"
        f"{source('i', 'float', 16, moved(-20), 16)}{source('w', 'float', 1, 1, 1)}<joints>"
        '<input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#i"/>'
        '</joints><vertex_weights count="3"><input semantic="JOINT" source="#j" offset="0"/>'
        '<input semantic="WEIGHT" source="#w" offset="1"/><vcount>1 1 1</vcount>'
        "<v>0 0 0 0 0 0</v></vertex_weights></skin></controller></library_controllers>"
    )
    scene = (
        f'<node id="bone" sid="hip"><matrix>{moved(300)}</matrix></node>'
        f'<node id="n"><matrix>{moved(4000)}</matrix><instance_controller url="#c"/></node>'
    )
    assert box(load(tmp_path, "a.dae", packers.dae(POINTS, FACE, scene, skin)))[0, 0] == 281


def test_step_is_in_millimetres_with_its_parts_in_place():
    pair = load_mesh(FILES / "exported/asm_inch.step")
    assert area(pair) == pytest.approx(44) and box(pair)[1] == pytest.approx([5, 2, 3])
    bracket = load_mesh(FILES / "exported/bracket.step")
    assert volume(bracket) == pytest.approx(5 * (800 - 32 * pi), rel=1e-3) and is_closed(bracket)


@pytest.mark.parametrize("schema", ["ap203", "ap214"])
def test_step_opens_no_other_file(tmp_path, schema):
    text = (FILES / f"exported/linked_{schema}.step").read_text()
    with pytest.raises(MeshError, match=r"parts in other files, such as 'p_part\.stp'"):
        load(tmp_path, "in/a.step", text)
    (tmp_path / "outside.pdf").write_bytes(STEP)
    with pytest.raises(MeshError, match="no faces"):  # Open CASCADE alone would find the box.
        load(tmp_path, "in/a.step", text.replace("p_part.stp", str(tmp_path / "outside.pdf")))


def test_a_step_part_with_a_data_sheet_is_read(tmp_path):
    text = (FILES / "exported/bracket.step").read_text()
    start = text.index("PRODUCT_DEFINITION(")
    end = text.index(");", start)
    text = (
        f"{text[:start]}PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS{text[start + 18 : end]}"
        f",(#9001));#9001=DOCUMENT('','sheet.pdf','',#9002);#9002=DOCUMENT_TYPE(''{text[end:]}"
    )
    assert np.ptp(load(tmp_path, "a.step", text).vertices, axis=0) == pytest.approx([40, 20, 5])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.drc", packers.DracoPy.encode(POINTS), "point cloud"),
        (
            "a.glb",
            packers.draco_gltf(packers.drc(POINTS, FACE), 3, 1, {"POSITION": 7}).glb(),
            "lacks",
        ),
        ("a.drc", b"DRACO\2\2\1\1\0\x80\0\xff\xff\x7f", "entries of Draco metadata"),
        ("a.step", STEP[:-200], "truncated"),
        ("a.step", b"ISO-10303-21;END-ISO-10303-21;", "damaged"),
        ("a.fbx", packers.fbx(POINTS, FACE, version=6100), "before 2011"),
        ("a.fbx", packers.fbx(POINTS, [[0, 1, 3]]), "vertex index 3"),
        ("a.fbx", packers.fbx(POINTS, FACE, more=[("Geometry", [11, b"n", b"Patch"])]), "patch"),
        ("a.fbx", 'Geometry: 11, "Geometry::", "NurbsSurface" {', "NURBS"),
        ("a.fbx", STEP, "content is STEP"),
        ("a.obj", packers.fbx(POINTS, FACE), "content is FBX"),
        ("a.dae", "version https://git-lfs", "Git LFS"),
        ("a.dae", packers.dae(POINTS, FACE)[:-50], "malformed XML"),
        ("a.dae", packers.dae(POINTS, FACE, '<node id="a"><node id="b"/></node>'), "no faces"),
        ("a.dae", packers.dae(POINTS, FACE, inside="<polygons><ph></ph></polygons>"), "holes"),
        (
            "a.dae",
            packers.dae(POINTS, FACE, '<node><instance_node url="b.dae#c"/></node>'),
            "b.dae",
        ),
    ],
    ids=range(16),
)
def test_refusal(tmp_path, name, content, cause):
    with pytest.raises(MeshError, match=cause):
        load(tmp_path, name, content)

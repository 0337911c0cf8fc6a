import io
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

from shapefilter.mesh import MeshError, load_mesh
from tests.mesh.packers import mesh_xml, model_xml, package
from tests.mesh.test_manifest import FILES
from tests.mesh.writers import area, box, is_closed, load, pick, prism, volume

POINTS = np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 0]])
MESH = mesh_xml(POINTS, [[0, 1, 2]])
ONE = f'<object id="1">{MESH}</object>'


def shifted(tag, number, x, more=""):
    return f'<{tag} objectid="{number}" transform="1 0 0 0 1 0 0 0 1 {x} 0 0" {more}/>'


def assembly(number, *components):
    return f'<object id="{number}"><components>{"".join(components)}</components></object>'


@pytest.fixture
def read(tmp_path):
    return lambda *model, **options: load(tmp_path, "a.3mf", package(*model, **options))


def places(mesh):
    """How far along x each copy of the triangle is."""
    return sorted(mesh.vertices[mesh.faces][:, :, 0].min(axis=1))


def test_every_spelling_of_xml(read):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        vertices, faces, true_area, true_volume = prism(rng, triangles=True)
        vertex = pick(
            rng,
            "<vertex z='{2:e}' x = ' {0} '\r\n\ty='{1:+}' ></vertex>",
            '<vertex x="{}" y="{}" z="{}" q:x="9" note="a > b"/><!-- <vertex x="9"/> -->',
            '<c:vertex x="{}" y="{}" z="{}" /><?vertex > ?>',
        )
        triangle = pick(
            rng,
            '<triangle v3="{2}" paint_color="4C" v1="+{0}" v2="{1}" pid="1" p1="2"/>',
            '<triangle v1="{}" v2="{}" v3="{}"/><![CDATA[ ]> <triangle/> ]]>',
        )
        notes = '<metadata name="Description"><![CDATA[<item objectid="7"/>]]> R&D é</metadata>'
        text = model_xml(
            f'{notes}<object id="1">{mesh_xml(vertices, faces, vertex, triangle)}</object>'
        )
        text = text.encode(pick(rng, "utf-8", "utf-8-sig", "utf-16", "latin-1"))
        mesh = read(text, root=pick(rng, "3D/3dmodel.model", "3D/My Part.MODEL"))
        assert (area(mesh), volume(mesh)) == pytest.approx((true_area, true_volume), rel=1e-5)
        assert is_closed(mesh)


def test_transforms_act_on_rows_and_nest(read):
    turned = assembly(2, '<component objectid="1" transform="0 1 0 -1 0 0 0 0 1 5 6 7"/>')
    item = '<item objectid="2" transform="2 0 0 0 3 0 0 0 4 1 0 0"/>'
    unused = f'<object id="3">{mesh_xml(POINTS + 50, [[0, 1, 2]])}</object>'
    mesh = read(model_xml(unused + ONE + turned, item))
    assert mesh.vertices.tolist() == [[11, 18, 28], [11, 21, 28], [7, 18, 28]]


def test_other_models_have_their_own_ids_and_units(read):
    link = 'p:path="/3D/Objects/a%20b.model"'
    other = {"3D/Objects/A b.model": model_xml(ONE, '<item objectid="9"/>', "centimeter")}
    root = model_xml(
        assembly(1, shifted("component", 1, 5, link)),
        shifted("item", 1, 0) + shifted("item", 1, 30, link),
    )
    mesh = read(root, other)
    assert places(mesh) == [5, 30] and area(mesh) == 200


@pytest.mark.parametrize("ids", [(1, 2, 3, 4, 5, 6), (1, 1, 1, 1, 1, 1)])
def test_bambu_helpers_are_left_out(read, ids):
    kinds = "normal_part modifier_part negative_part support_blocker support_enforcer normal_part"
    parts = "".join(
        f'<part id="{i}" subtype="{k}"/>' for i, k in zip(ids, kinds.split(), strict=True)
    )
    uses = (shifted("component", i, 2 * x, 'p:path="/3D/o.model"') for x, i in enumerate(ids))
    others = {
        "3D/o.model": model_xml("".join(f'<object id="{i}">{MESH}</object>' for i in set(ids)), ""),
        "Metadata/model_settings.config": f'<config><object id="9">{parts}</object></config>',
    }
    assert places(read(model_xml(assembly(9, *uses), '<item objectid="9"/>'), others)) == [0, 10]


def test_prusa_helpers_are_left_out():
    """PrusaSlicer wrote two boxes, with a modifier, a negative volume and a support blocker."""
    mesh = load_mesh(FILES / "exported/prusa.3mf")
    assert area(mesh) == 4400 and np.ptp(box(mesh), axis=0).tolist() == [50, 20, 30]


@pytest.mark.parametrize(
    ("start", "kept"),
    [
        (
            '><metadatagroup><metadata name="cura:infill_mesh">True</metadata></metadatagroup>',
            False,
        ),
        (
            '><metadatagroup><metadata name="cura:infill_mesh">False</metadata></metadatagroup>',
            True,
        ),
        ('><settings><setting key="anti_overhang_mesh">True</setting></settings>', False),
        (' type="support">', False),
        (' type="surface">', True),
    ],
)
def test_cura_helpers_and_supports_are_left_out(read, start, kept):
    objects = f'{ONE}<object id="2"{start}{MESH}</object>'
    mesh = read(model_xml(objects, shifted("item", 1, 0) + shifted("item", 2, 5)))
    assert places(mesh) == [0, 5][: 1 + kept]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (model_xml(ONE)[:-30], "truncated"),
        (model_xml(ONE, '<item objectid="2"/>'), "object '2'"),
        (model_xml(ONE, '<item objectid="1" transform="1 0 0"/>'), "3 numbers"),
        (model_xml(ONE, "<item/>"), "objectid"),
        (model_xml(ONE, ""), "no faces"),
        (model_xml(ONE.replace('v3="2"', 'v3="3"')), "vertex index 3"),
        (model_xml(ONE.replace('v3="2"', 'v3="-1"')), "vertex index should be"),
        (model_xml(ONE.replace('v3="2"', "")), "vertex index should be"),
        (model_xml(ONE.replace('x="1.0"', 'x="1.0mm"')), "coordinate should be"),
        (model_xml(ONE.replace('x="1.0"', "")), "NaN"),
        (model_xml(ONE.replace("</mesh>", "<b:beamlattice/></mesh>")), "beamlattice"),
        (model_xml(assembly(1, '<component objectid="1"/>')), "component of itself"),
    ],
    ids=range(12),
)
def test_refusal(read, model, cause):
    with pytest.raises(MeshError, match=cause):
        read(model)


def test_what_is_not_a_model_is_named(read, tmp_path):
    with pytest.raises(MeshError, match="only a slicer's G-code"):
        read(model_xml("", ""), {"Metadata/plate_1.gcode": "G1"})
    with pytest.raises(MeshError, match="another method"):
        read(model_xml(ONE), method=zipfile.ZIP_BZIP2)
    with pytest.raises(MeshError, match="truncated"):
        load(tmp_path, "a.3mf", package(model_xml(ONE))[:-40])
    entities = '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'
    with pytest.raises(MeshError, match="entities"):
        read(model_xml(ONE), {"Metadata/model_settings.config": entities})


def bombs():
    blanks = package(model_xml(ONE + " " * (40 << 20)))
    yield blanks, "once decompressed"
    size = struct.pack("<I", zipfile.ZipFile(io.BytesIO(blanks)).filelist[1].file_size)
    yield blanks.replace(size, struct.pack("<I", 999)), "damaged"
    levels = (
        assembly(i + 1, *(shifted("component", i, x) for x in range(9))) for i in range(1, 12)
    )
    yield package(model_xml(ONE + "".join(levels), '<item objectid="12"/>')), "counting each"
    chain = (assembly(i + 1, shifted("component", i, 0)) for i in range(1, 999))
    yield package(model_xml(ONE + "".join(chain), '<item objectid="999"/>')), "nest"
    yield package(model_xml(ONE, '<item objectid="1"/>' * 500_001)), "XML tags"


def test_bombs_are_refused_in_little_memory(tmp_path, read):
    read(model_xml(ONE))
    for data, cause in bombs():
        tracemalloc.start()
        with pytest.raises(MeshError, match=cause):
            load(tmp_path, "a.3mf", data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (100 if cause == "XML tags" else 10) << 20


def test_damaged_xml_gives_a_mesh_or_a_refusal(read):
    refused = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        text = np.frombuffer(model_xml(ONE).encode(), np.uint8).copy()
        text[rng.integers(len(text), size=3)] = rng.choice(list(b"<>\"'=/!?-[ 9"), 3)
        try:
            assert area(read(text.tobytes()[: pick(rng, None, rng.integers(len(text)))])) > 0
        except MeshError:
            refused += 1
    assert 100 < refused < 200

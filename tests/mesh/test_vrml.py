from math import pi

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapefilter.mesh import MeshError
from tests.mesh.writers import area, box, is_closed, load, volume

OLD, NEW = "#VRML V1.0 ascii\n", "#VRML V2.0 utf8\n"
CUBE = "Shape { geometry Box {} }"
BIG = "Shape { geometry Box { size 4 4 4 } }"


def shape(geometry):
    return f"{NEW}Shape {{ geometry {geometry} }}"


@pytest.fixture
def read(tmp_path):
    return lambda content: load(tmp_path, "a.wrl", content)


@pytest.mark.parametrize(
    ("content", "true_area", "true_volume", "extents"),
    [
        (shape("Box { size 1 2 3 }"), 22, 6, (1, 2, 3)),
        (OLD + "Cube { width 1 depth 3 }", 22, 6, (1, 2, 3)),
        (shape("Sphere { radius 2 }"), 16 * pi, 32 * pi / 3, (4, 4, 4)),
        (shape("Cylinder { radius 2 height 3 }"), 20 * pi, 12 * pi, (4, 3, 4)),
        (OLD + "Cone { bottomRadius 3 height 4 }", 24 * pi, 12 * pi, (6, 4, 6)),
        (shape("Extrusion {}"), 16, 4, (2, 1, 2)),
        (shape("Extrusion { spine [0 0 0, 3 0 0, 3 0 0, 5 0 0] scale 1 2 }"), 76, 40, (5, 2, 4)),
        (shape("Extrusion { scale [3 3, 0 0] spine [0 0 0, 0 -4 0] }"), 96, 48, (6, 4, 6)),
        (shape("Extrusion { orientation 0 1 0 1.57079633 scale 1 2 }"), 28, 8, (4, 1, 2)),
    ],
)
def test_solids(read, content, true_area, true_volume, extents):
    mesh = read(content)
    # Forty segments fall short of a sphere's volume by 1%.
    assert (area(mesh), volume(mesh)) == pytest.approx((true_area, true_volume), rel=0.011)
    np.testing.assert_allclose(np.ptp(mesh.vertices, axis=0), extents, rtol=1e-6)
    assert is_closed(mesh)


def test_extrusion_round_a_closed_spine_is_a_torus(read):
    def circle(radius, *axes):
        angles = np.append(np.linspace(0, 2 * pi, 60, endpoint=False), 0)
        points = radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles]
        return " ".join(map(str, points[:, axes].ravel()))

    fields = f"crossSection [{circle(1, 0, 1)}] spine [{circle(3, 0, 2, 1)}]"
    mesh = read(shape(f"Extrusion {{ {fields} beginCap FALSE endCap FALSE }}"))
    assert area(mesh) == pytest.approx(12 * pi**2, rel=0.005) and is_closed(mesh)


@pytest.mark.parametrize(
    ("content", "true_area"),
    [
        (shape("Cylinder { top FALSE bottom FALSE }"), 4 * pi),
        (OLD + "Cylinder { parts ( TOP | BOTTOM ) }", 2 * pi),
        (OLD + "Cone { parts BOTTOM }", pi),
        (shape("ElevationGrid { xDimension 3 zDimension 2 xSpacing 4 height [0 3 0 0 3 0] }"), 10),
        (f"{NEW}{CUBE} Switch {{ choice {BIG} }}", 24),
        (f"{NEW}Switch {{ whichChoice 1 choice [{CUBE} {BIG}] }}", 96),
        (f"{NEW}Switch {{ choice DEF hidden {BIG} }} USE hidden", 96),
        (f"{NEW}LOD {{ range [9] level [{BIG} {CUBE}] }}", 96),
        (f"{NEW}Collision {{ proxy {BIG} children Billboard {{ children {CUBE} }} }}", 24),
        (f"{NEW}Switch {{ choice [DEF a {CUBE} DEF a {BIG}] }} USE a", 96),
        (f"{NEW}DEF pasted DEF a {CUBE} Shape {{ geometry NULL }}", 24),
        (NEW + "Group { children " * 190 + CUBE + "}" * 190, 24),
        (OLD + "Switch { whichChild -3 Cube {} Cube { width 4 height 4 depth 4 } }", 120),
        (OLD + "Switch { whichChild 1 Sphere {} Cube {} } Switch { Sphere {} }", 24),
        (OLD + "LOD { range [1] Cube {} Sphere {} }", 24),
        (
            f"""{NEW}EXTERNPROTO Paint [ field SFColor tint ] "http://example.invalid/paint.wrl"
            DEF clock TimeSensor {{ loop TRUE }}
            DEF s Script {{ eventIn SFTime go field SFNode me USE s url "x: f() {{ \\" ] }}" }}
            Shape {{ geometry Box {{}} appearance Paint {{
                texture PixelTexture {{ image 1 1 3 0xFF00aa }} }} }}
            Shape {{ geometry IndexedLineSet {{}} }} ROUTE clock.cycleTime TO s.go""",
            24,
        ),
        (
            f"""{NEW}PROTO Block [ field SFVec3f size 1 1 1 eventIn SFBool on ]
                {{ Shape {{ geometry Box {{ size IS size }} }} {BIG} }}
            PROTO Pair [ exposedField SFVec3f big 3 3 3 field MFNode more [] ]
                {{ Group {{ children [ Block {{}} Block {{ size IS big }}
                    Group {{ children IS more }} ] }} }}
            Pair {{ big 5 5 5 more [ {CUBE} ] }}""",
            6 + 150 + 24,
        ),
    ],
    ids=lambda value: str(value)[16:60],
)
def test_what_is_shown(read, content, true_area):
    assert area(read(content)) == pytest.approx(true_area, rel=0.005)


def test_transform_follows_the_formula_of_the_standard(read):
    points = np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 3]])
    coordinates = "point [0 0 0, 1 0 0, 0 2 3] }"
    fields = "translation 1 2 3 rotation 0 3 4 0.7 scaleOrientation 1 0 0 0.4 center 3 1 2"
    turn, frame = Rotation.from_rotvec([[0, 0.42, 0.56], [0.4, 0, 0]])
    centre = np.array([3, 1, 2])
    scaled = frame.apply(frame.inv().apply(points - centre) * [2, 3, 4])
    for content in (
        f"{NEW}Transform {{ {fields} scale 2 3 4 children Shape {{ geometry IndexedFaceSet {{"
        f"coordIndex [0 1 0x2] coord Coordinate {{ {coordinates} }} }} }}",
        f"{OLD}Transform {{ {fields} scaleFactor 2 3 4 }} Coordinate3 {{ {coordinates}"
        "IndexedFaceSet { coordIndex [0,1,2] }",
    ):
        expected = turn.apply(scaled) + centre + [1, 2, 3]
        np.testing.assert_allclose(read(content).vertices, expected)


@pytest.mark.parametrize(
    ("group", "shift", "size"), [("Separator", 0, 1), ("TransformSeparator", 0, 2), ("Group", 5, 2)]
)
def test_what_a_vrml_1_group_passes_on(read, group, shift, size):
    mesh = read(
        f"""{OLD}Coordinate3 {{ point [0 0 0, 1 0 0, 0 1 0] }}
        DEF face IndexedFaceSet {{ coordIndex [0 1 2] }}
        MatrixTransform {{ matrix 1 0 0 0  0 1 0 0  0 0 1 0  0 0 7 1 }}
        {group} {{ Translation {{ translation 5 0 0 }}
            Coordinate3 {{ point [0 0 0, 2 0 0, 0 2 0] }} }}
        USE face"""
    )
    assert box(mesh).tolist() == [[0, 0, 0], [shift + size, size, 7]]


def test_text_is_flat_letters_with_their_holes(read):
    for content in (
        shape('Text { string "o" fontStyle FontStyle { size 10 justify "MIDDLE" } }'),
        OLD + 'AsciiText { string "o" justification CENTER }',
    ):
        mesh = read(content)
        low, high = box(mesh)
        assert low[0] == pytest.approx(-high[0], abs=0.1) and 5 < high[1] < 6 and high[2] == 0
        assert 0.3 < area(mesh) / np.prod((high - low)[:2]) < 0.55  # a disc would fill 0.79


def chain(first, later, count):
    return first + "".join(later.format(new=i + 1, old=i) for i in range(count))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{NEW}{CUBE} Shape {{ geometry NurbsSurface {{}} }}", "'NurbsSurface' node"),
        (f"{OLD}Cube {{}} IndexedTriangleStripSet {{}}", "'IndexedTriangleStripSet' node"),
        (f'{NEW}EXTERNPROTO Tree [] "tree.wrl" {CUBE} Tree {{}}', "'Tree' node"),
        (f"{NEW}{CUBE} Group {{ child {BIG} }}", "'child' of a Group node is unknown"),
        (f"{NEW}{CUBE} USE nothing", "USE 'nothing'"),
        (f"{NEW}DEF a Group {{ children [{CUBE} USE a] }}", "USE 'a'"),
        (f"{OLD}Cube {{}} Transform {{ children Cube {{}} }}", "first line says VRML 1.0"),
        (f"{NEW}{CUBE} Separator {{ Cube {{}} }}", "'Separator' node"),
        (f"{NEW}{CUBE} }}", "line 2 has '}'"),
        (f'{NEW}{CUBE} WorldInfo {{ title "cut', "never closed"),
        ("#X3D V3.0 utf8\n" + CUBE, "does not start with"),
        (shape("Box { size 1,5 2 3 }"), "decimal points"),
        (
            shape("IndexedFaceSet { coord Coordinate { point [0,5 0 0, 1,5 0 0, 0 1,5 0] } }"),
            "commas",
        ),
        (NEW + "Group { children " * 5000, "nesting"),
        (
            chain(f"{NEW}DEF n0 {CUBE}", "DEF n{new} Group {{ children USE n{old} }}", 999),
            "nesting",
        ),
        (
            chain(
                f"{NEW}DEF n0 {CUBE}", "DEF n{new} Group {{ children [USE n{old} USE n{old}] }}", 60
            ),
            "limit",
        ),
        (
            chain(f"{OLD}DEF n0 Cube {{}}", "DEF n{new} Group {{ USE n{old} USE n{old} }}", 60),
            "limit",
        ),
        (
            chain(
                NEW + "PROTO P0 [field SFVec3f s 1 1 1] { Shape { geometry Box { size IS s } } }",
                "PROTO P{new} [field SFVec3f s 1 1 1] "
                "{{ Group {{ children [P{old} {{ s IS s }} P{old} {{ s IS s }}] }} }}",
                60,
            ),
            "prototypes",
        ),
        (
            shape(f"Extrusion {{ spine [{'0 1 2 ' * 9000}] crossSection [{'0 1 ' * 9000}] }}"),
            "limit",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_refusal(read, content, cause):
    with pytest.raises(MeshError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"{NEW}PROTO P [ eventIn SFVec3f in eventOut SFVec3f out field SFVec3f s 2 2 2 ] "
            f"{{ Transform {{ {fields} children Shape {{ geometry Box {{ size 1 1 1 }} }} }} }}"
            "P {}"
            for fields in (
                "scale 2 2 2 scale IS in",
                "scale IS s scale IS out",
                "scale IS in scale 2 2 2",
            )
        ),
        f"{NEW}PROTO P [ field MFNode children {BIG} ] {{ Group {{ children IS children }} }} "
        f"PROTO Q [] {{ P {{ children [] }} }} Q {{}} P {{ children {CUBE} }}",
        *(
            f"{NEW}ROUTE {route} {CUBE}"
            for route in ("a .b TO c. d", "a.b TO c #\n.d", "TO.b TO TO.d", "a.1.b TO c.1.d")
        ),
        OLD + 'Block { fields [ MFString isA ] isA [ "Brick", "Cube" ] }',
        OLD + 'Room { isA "Separator" Scale { scaleFactor 5 5 5 } } Cube { isA "Sphere" }',
    ],
)
def test_rare_spellings_of_a_cube(read, content):
    assert area(read(content)) == pytest.approx(24)

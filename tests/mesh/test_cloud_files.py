"""Reading point clouds and splats, as people save them, and telling them from other files."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from shapefilter import MeshError, ShapefilterError, load_mesh, load_shape
from shapefilter.mesh import Cloud, find_meshes, limits, skin
from tests.mesh.clouds import (
    WRITERS,
    lines,
    on_box,
    ply,
    point_gltf,
    saved,
    splat,
    splat_glb,
    splat_ply,
)
from tests.mesh.test_manifest import FILES
from tests.mesh.writers import Gltf, area

POINTS, NORMALS = on_box(200)
COLOURS = np.random.default_rng(0).integers(256, size=(200, 3))
FULL = np.c_[POINTS, NORMALS]
LEICA = np.c_[POINTS, -COLOURS[:, 0], COLOURS]
ROWS = np.arange(200)
FACES = np.random.default_rng(0).integers(200, size=(396, 3))


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The points that a file hands to the skin."""
    monkeypatch.setattr(skin, "skin", lambda points: points)

    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_shape(tmp_path / name)

    return read


@pytest.mark.parametrize("ending", WRITERS)
def test_each_format(read, tmp_path, ending):
    content = WRITERS[ending](POINTS)
    for name, data in {
        f"a.{ending}": content,
        f"B.{ending.upper()}.gz": gzip.compress(content),
    }.items():
        np.testing.assert_allclose(read(name, data), POINTS, rtol=1e-15)
        with pytest.raises(MeshError, match=r"200 points but no faces.*load_shape"):
            load_mesh(tmp_path / name)
    assert len(find_meshes(tmp_path)) == 2
    with pytest.raises(MeshError, match=r"only 99 distinct.*needs 100"):
        read(f"a.{ending}", WRITERS[ending](POINTS[:99]))
    with pytest.raises(MeshError, match=r"truncated|under 3 coordinates"):
        read(f"a.{ending}", content[:-30])
    with pytest.raises(MeshError, match="Git LFS"):
        read(f"a.{ending}", (FILES / "refuse/lfs_pointer.ply").read_bytes())


@pytest.mark.parametrize("ending", WRITERS)
def test_too_many_points(read, monkeypatch, ending):
    monkeypatch.setattr(limits, "POINTS", limits.Limit(199, "points"))
    with pytest.raises(MeshError, match="more than 199 points"):
        read(f"a.{ending}", WRITERS[ending](POINTS))


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.ply", ply(POINTS).replace(b"vertex 200", b"vertex 30000001")),
        ("a.npy", saved(np.save, POINTS).replace(b"(200, 3), }     ", b"(30000001, 3), }")),
        ("a.splat", b""),
    ],
    ids=["ply", "npy", "splat"],
)
def test_a_large_file_is_refused_unread(tmp_path, monkeypatch, name, start):
    monkeypatch.delattr("shapefilter.mesh.load.read_content")
    with (tmp_path / name).open("wb") as file:
        file.write(start)
        file.truncate(32 * 30_000_001)
    with pytest.raises(MeshError, match="more than 30,000,000 points"):
        load_shape(tmp_path / name)


SPELLINGS = {
    "commas.xyz": lines(FULL, ","),
    "spaced commas.xyz": lines(POINTS, " , "),
    "semicolons.xyz": "x;y;z\r\n" + lines(POINTS, ";", ";\r\n"),
    "decimal commas.xyz": lines(POINTS, ";").replace(".", ","),
    "decimal commas and tabs.xyz": lines(FULL, "\t", "\r").replace(".", ","),
    "quoted.xyz": '"x","y","z"\n"' + lines(POINTS, '","', '"\n"')[:-1],
    "mark.xyz": "\ufeff" + lines(POINTS).rstrip(),
    "utf-16.xyz": lines(POINTS).encode("utf-16"),
    "comments.xyz": "Scan 3 of 2024\n\n# 1 2 3\n" + lines(POINTS, end=" # a\n\n% b\n// c\n"),
    "cloudcompare.xyz": "//X,Y,Z,R,G,B\n200\n" + lines(np.c_[POINTS, COLOURS], ","),
    "named.xyz": "intensity,Z [m],Y [m],X [m]\n" + lines(LEICA[:, 3::-1], ","),
    "numbered.xyz": ",x,y,z\n" + lines(np.c_[ROWS, POINTS], ","),
    "ten columns.xyz": lines(np.c_[LEICA, NORMALS]),
    "holes.xyz": "nan nan nan\n" + lines(POINTS, end="\nNaN 0 inf\n"),
    "shapenet.pts": lines(POINTS),
    "leica.pts": f"120\r\n{lines(LEICA[:120])}80\r\n{lines(LEICA[120:])}",
    "normals.ply": ply(FULL[:, ::-1], "nz ny nx z y x", "binary_big_endian"),
    "meshlab.ply": ply(
        POINTS, form="ascii", more="element face 0\nproperty list uchar int vertex_indices\n"
    ),
    "range.ply": ply(POINTS, more="element range_grid 1\nproperty list uchar int vertex_indices\n")
    + b"\0",
    "normals.npy": saved(np.save, FULL.astype(">f4")),
    "columns.npy": saved(np.save, POINTS.T),
    "copied columns.npy": saved(np.save, FULL.T.copy()),
    "batch of one.npy": saved(np.save, POINTS[None].astype(np.longdouble)),
    "point-e.npz": saved(np.savez, coords=POINTS, R=ROWS / 200, G=ROWS / 200, B=ROWS / 200),
    "occupancy networks.npz": saved(
        np.savez, normals=NORMALS, points=POINTS, loc=[0, 0, 0], scale=1
    ),
    "unnamed.npz": saved(np.savez_compressed, POINTS, COLOURS),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_files_as_people_save_them(read, tmp_path, name):
    np.testing.assert_allclose(read(name, SPELLINGS[name]), POINTS, rtol=1e-15)
    assert len(find_meshes(tmp_path)) == 1


def test_whole_numbers_between_commas(read):
    whole = np.round(1000 * POINTS).astype(int)
    assert np.array_equal(read("a.xyz", lines(whole, ",")), whole)


def test_half_floats(read):
    half = POINTS.astype(np.float16)
    assert np.array_equal(read("a.npy", saved(np.save, half)), half)


REFUSED = {
    "atoms.xyz": ("200\nwater\n" + "H " + lines(POINTS, end="\nH "), "lines of numbers"),
    "flat.pts": ("version: 1\n{\n" + lines(POINTS[:, :2]) + "}", "lines of numbers"),
    "word.xyz": (lines(POINTS) + "1 2 three\n", "line 201 has 'three'"),
    "gap.xyz": (lines(FULL, ",") + "1,,3,4,5,6\n", "point 201 has 5 numbers"),
    "short.pts": (f"201\n{lines(POINTS)}", "announces 201 points, but has 200"),
    "line.xyz": (lines(ROWS[:, None] * [1.0, 2, 3]), "on a line"),
    "vast.npy": (saved(np.save, POINTS * 1e70), "beyond 1e"),
    "cut.obj": ("v " + lines(POINTS, end="\nv ")[:-2], "no faces. It may be truncated"),
    "cut.off": (f"OFF\n200 9 0\n{lines(POINTS)}", "truncated"),
    "cut.ply": (
        ply(POINTS, more="element face 9\nproperty list uchar int vertex_indices\n"),
        "truncated",
    ),
    "odd faces.ply": (
        ply(POINTS, more="element polygon 1\nproperty list uchar int vertex_indices\n") + b"\0",
        "no faces",
    ),
    "wires.ply": (ply(POINTS, more="element edge 1\nproperty uchar a\n") + b"\0", "no faces"),
    "text.splat": ("a" * 6400, "not a list of splats"),
    "noise.splat": (np.random.default_rng(0).bytes(6400), "not a list of splats"),
}
OTHER_ARRAYS = {
    "batch.npy": (saved(np.save, np.stack([POINTS] * 4)), "batch of 4 clouds"),
    "batch.npz": (saved(np.savez, points=np.stack([POINTS] * 4)), "batch of 4 clouds"),
    "latent.npy": (saved(np.save, np.ones((512, 8))), r"shape is \(512, 8\)"),
    "joints.npy": (saved(np.save, POINTS[:24]), "only 24"),
    "faces.npy": (saved(np.save, FACES), "saved as floats"),
    "pickle.npy": (saved(np.save, POINTS.astype(object)), "'object'"),
    "vectors.npz": (saved(np.savez, paths=["a"] * 200, vectors=POINTS), "'paths, vectors'"),
    "volume.npz": (saved(np.savez, points=POINTS, occupancies=ROWS), "fill a volume"),
    "mesh.npz": (saved(np.savez, POINTS, FACES), "looks like faces"),
    "broken.npz": (b"PK and no more", "not NumPy data"),
}


@pytest.mark.parametrize("name", REFUSED | OTHER_ARRAYS)
def test_refusal(read, name):
    content, cause = (REFUSED | OTHER_ARRAYS)[name]
    with pytest.raises(MeshError, match=cause):
        read(name, content)


def test_other_arrays_in_a_folder_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (content, _) in OTHER_ARRAYS.items():
        Path(name).write_bytes(content)
    with pytest.raises(ShapefilterError, match="holds one point cloud"):
        find_meshes(".")
    clouds = ["a.npy", "b.npz"]
    for name in clouds:
        Path(name).write_bytes(WRITERS[name[2:]](POINTS))

    def found(inputs):
        return [file.path for file in find_meshes(inputs)]

    assert found(".") == found("*.np?") == found([*clouds, *OTHER_ARRAYS]) == clouds
    assert found(["a.npy", "batch.npy"]) == ["a.npy", "batch.npy"]
    assert found("batch.npz") == ["batch.npz"]
    with pytest.warns(UserWarning, match="batch.npz is passed over.*batch of 4"):
        assert found(["b.npz", "batch.npz"]) == ["b.npz"]
    Path("list.txt").write_text("a.npy\nb.npz\nvectors.npz\ngone.npz\n")
    assert found("list.txt") == [*clouds, "gone.npz"]


@pytest.mark.parametrize(
    ("ending", "write"), [("ply", splat_ply), ("splat", splat), ("glb", splat_glb)]
)
def test_faint_and_huge_splats_are_left_out(read, ending, write):
    opacities, scales = np.full(200, 0.9), np.full((200, 3), 0.002)
    opacities[:20], opacities[20:40] = 0.03, 0.2
    scales[40:50, 2], scales[50:60] = 3, 0.05
    kept = np.r_[20:40, 50:200]
    assert np.array_equal(read(f"a.{ending}", write(POINTS, opacities, scales)), POINTS[kept])


@pytest.mark.parametrize("name", ["points_box.ply", "splat_box.ply", "splat_box.splat"])
def test_a_box_of_points_gets_a_skin(name):
    cloud = load_shape(FILES / "points" / name)
    assert isinstance(cloud, Cloud) and area(cloud) > 0
    np.testing.assert_allclose(np.sort(np.ptp(cloud.points, axis=0)), [1, 2, 3], rtol=0.02)


def test_gltf_points_are_placed_by_their_nodes(read):
    file = point_gltf(POINTS)
    file.primitive["indices"] = file.add(ROWS[:150, None], "<u2")
    quarter_turn = [0, 0, 0.5**0.5, 0.5**0.5]
    file.tree["nodes"] = [
        {"mesh": 0, "translation": [9, 0, 0], "rotation": quarter_turn},
        {"mesh": 0},
    ]
    file.tree["scenes"] = [{"nodes": [0, 1]}]
    x, y, z = POINTS[:150].T
    expected = np.r_[np.c_[9 - y, x, z], POINTS[:150]]
    found = read("a.gltf", file.json())
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), atol=1e-12)


def test_triangles_beside_points_stay_a_mesh(read):
    file = Gltf(np.eye(3), [[0, 1, 2]])
    points = {"mode": 0, "attributes": {"POSITION": file.add(POINTS)}}
    file.tree["meshes"][0]["primitives"].append(points)
    assert np.array_equal(read("a.glb", file.glb()).vertices, np.eye(3))

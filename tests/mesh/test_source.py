"""What may be opened, and what a refusal costs."""

import gzip
import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from shapefilter.mesh import MeshError, companion_files, limits, load_mesh, may_have_companions
from tests.mesh.writers import Gltf, area, box, load

TRIANGLE = Gltf(np.eye(3), [[0, 1, 2]])
CUBE = "#VRML V1.0 ascii\nCube {}"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def inline(*links):
    urls = " ".join(f'"{link}"' for link in links)
    return f"#VRML V2.0 utf8\nTransform {{ translation 1 0 0 children Inline {{ url [{urls}] }} }}"


@pytest.fixture(params=["gltf", "wrl"])
def linking(request, tmp_path):
    """A mesh's name, a maker of its content from a link, and the file outside its folder."""
    is_gltf = request.param == "gltf"
    target = tmp_path / "secret"
    target.write_bytes(TRIANGLE.data if is_gltf else CUBE.encode())
    (tmp_path / "models").mkdir()
    return f"models/a.{request.param}", TRIANGLE.json if is_gltf else inline, target


@pytest.mark.parametrize("link", ["../secret", "..%2Fsecret", "..\\secret", "{target}"])
def test_links_stay_inside_the_named_folder(tmp_path, linking, link):
    name, content, target = linking
    with pytest.raises(MeshError, match="outside the folder"):
        load(tmp_path, name, content(link.format(target=target.as_posix())))
    assert companion_files(tmp_path / name) == []
    assert area(load_mesh(tmp_path / name, root=tmp_path)) > 0
    assert [path.resolve() for path in companion_files(tmp_path / name, root=tmp_path)] == [target]


@pytest.mark.parametrize(
    "link", ["https://example.invalid/a", "file:secret", "//example.invalid/a"]
)
def test_urls_are_refused(tmp_path, linking, link):
    name, content, _ = linking
    with pytest.raises(MeshError, match="URL"):
        load(tmp_path, name, content(link))


@posix_only
def test_symbolic_links_and_pipes(tmp_path, linking):
    name, content, target = linking
    (tmp_path / "models/link").symlink_to(target)
    with pytest.raises(MeshError, match="outside the folder"):
        load(tmp_path, name, content("link"))
    for pipe in ("models/pipe", "pipe.glb"):
        os.mkfifo(tmp_path / pipe)
    with pytest.raises(MeshError, match="'pipe'"):
        load(tmp_path, name, content("pipe"))
    with pytest.raises(MeshError, match="not a regular file"):
        load_mesh(tmp_path / "pipe.glb")
    assert companion_files(tmp_path / "pipe.glb") == []


def test_inlines_nest_and_fall_back(tmp_path):
    load(tmp_path, "parts/the cube.wrl", gzip.compress(CUBE.encode()))
    load(tmp_path, "parts/b.wrl", inline("the%20cube.wrl"))
    mesh = load(tmp_path, "a.wrl", inline("https://example.invalid/b.wrl", "parts/b.wrl"))
    assert box(mesh)[:, 0].tolist() == [1, 3]
    expected = [tmp_path / "parts/b.wrl", tmp_path / "parts/the cube.wrl"]
    assert companion_files(tmp_path / "a.wrl") == expected
    with pytest.raises(MeshError, match="loop"):
        load(tmp_path, "parts/b.wrl", inline("../a.wrl"), root=tmp_path)


def test_only_gltf_and_vrml_have_companions():
    assert all(map(may_have_companions, ["a.GLB", "a.gltf", "a.wrl.gz", "a.wrz"]))
    assert not may_have_companions("a.obj") and companion_files("absent.obj") == []


def refusal_memory(path, cause):
    """The peak bytes of a refusal, once its reader is imported."""
    with pytest.raises(MeshError, match=cause):
        load_mesh(path)
    tracemalloc.start()
    try:
        with pytest.raises(MeshError):
            load_mesh(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_gzip_bomb_is_refused_without_being_held(tmp_path):
    (tmp_path / "a.wrl").write_bytes(gzip.compress(b" " * (16 << 20)) * 25)
    assert refusal_memory(tmp_path / "a.wrl", "once decompressed") < 100 << 20


@pytest.mark.parametrize("ending", ["off", "ply", "stl", "glb"])
def test_too_many_faces_are_refused_from_the_header(tmp_path, ending):
    faces, glb = 40_000_000, Gltf(np.eye(3), [[0, 1, 2]])
    glb.tree["accessors"][1]["count"] = 3 * faces
    header = {
        "off": b"OFF 3 %d 0\n" % faces,
        "ply": b"ply\nformat ascii 1.0\nelement face %d\nend_header\n" % faces,
        "stl": bytes(80) + faces.to_bytes(4, "little"),
        "glb": glb.glb(),
    }[ending]
    path = tmp_path / f"a.{ending}"
    path.write_bytes(header)
    os.truncate(path, 200 << 20)
    assert refusal_memory(path, "30,000,000 triangles") < 10 << 20


def test_large_gzip_content_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("shapefilter.mesh.source._UNPACKED_AT_ONCE", 10)
    assert area(load(tmp_path, "a.wrz", gzip.compress(CUBE.encode()))) == 24


def test_file_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit(10, "bytes"))
    with pytest.raises(MeshError, match="more than 10 bytes"):
        load(tmp_path, "a.wrl", CUBE)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.USDZ", "USDZ is not read"),
        ("a.png", "must end in"),
        ("a.tar.gz", "a TAR archive"),
        ("a.gz", "a GZ archive"),
        ("a.obj.xz", "XZ archive"),
        ("a.spz", "points or splats"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, name, cause):
    with pytest.raises(MeshError, match=cause):
        load(tmp_path, name, "data")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    with pytest.raises(MeshError, match=r"STEP needs the 'formats' extra.*\[formats\]"):
        load(tmp_path, "a.stp", "data")


def test_the_error_survives_pickling_and_cannot_drive_a_terminal():
    with pytest.raises(MeshError) as caught:
        load_mesh("absent\x1b[2J.obj")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.path, error.cause) == ("absent\x1b[2J.obj", "no such file")
    assert str(error) == "absent\\x1b[2J.obj: no such file"


def test_importing_the_package_is_light():
    code = "import sys, shapefilter.mesh; sys.exit(bool({'numba', 'trimesh'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

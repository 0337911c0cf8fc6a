import os
from pathlib import Path

import pytest

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshError, MeshFile, find_meshes, load_mesh

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses links and forward slashes")

MESHES = [
    "m/A.OBJ",
    "m/b [1].stl",
    "m/c.fbx",
    "m/deep/er/d.wrl.gz",
    "m/deep/é f.obj",
    "m/x.obj/e.ply",
]
CLUTTER = [
    *("m/._A.OBJ", "m/a.mtl", "m/notes.txt", "m/obj", "m/textures/t.png"),
    *("m/.git/a.obj", "m/.shapefilter/a.off", "m/__MACOSX/a.obj"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [*MESHES, *CLUTTER, "other [v2]/g.off"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def paths(*inputs):
    return [file.path for file in find_meshes(inputs)]


def test_folder(monkeypatch):
    assert find_meshes(Path("m")) == [MeshFile(path, "m") for path in MESHES]
    monkeypatch.chdir("m/x.obj")
    assert find_meshes(".") == find_meshes("e.ply") == [MeshFile("e.ply", ".")]


def test_links_and_repeats_give_each_file_once():
    for link, target in {
        "m/0.obj": "A.OBJ",
        "m/alias": "deep",
        "m/deep/up": "..",
        "m/out": "..",
    }.items():
        Path(link).symlink_to(target)
    assert paths("m", "m/", "m/deep/../A.OBJ", Path("m").resolve()) == MESHES
    assert paths("m/**/*.ply") == ["m/x.obj/e.ply"]


def test_links_to_elsewhere_are_followed():
    Path("m/more").symlink_to("../other [v2]")
    assert "m/more/g.off" in paths("m")


def test_broken_links_are_listed_and_then_refused():
    Path("m/gone.obj").symlink_to("nothing")
    Path("m/self.obj").symlink_to("self.obj")
    assert {"m/gone.obj", "m/self.obj"} <= set(paths("m"))
    with pytest.raises(MeshError, match="link to a file that does not exist"):
        load_mesh("m/gone.obj")
    with pytest.raises(MeshError, match="symbolic links"):
        load_mesh("m/self.obj")


def test_a_folder_that_cannot_be_listed_is_refused_by_name(monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("deep"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert "m/deep" in paths("m")
        with pytest.raises(MeshError, match="m/deep: Permission denied"):
            load_mesh("m/deep")


def test_globs():
    assert paths("m/*") == paths("m/**") == paths("m/**/*") == MESHES
    assert paths("m/[Ab]*") == MESHES[:2]
    assert paths("m/**/*.obj") == ["m/A.OBJ", "m/deep/é f.obj", "m/x.obj/e.ply"]
    assert find_meshes("m/d*/er/*") == [MeshFile("m/deep/er/d.wrl.gz", "m")]
    assert paths("m/b [1].stl", "other [v2]/*.off") == ["m/b [1].stl", "other [v2]/g.off"]


def test_side_files_from_a_shell_glob_are_passed_over():
    assert paths("m/A.OBJ", "m/a.mtl", "m/notes.txt") == ["m/A.OBJ"]
    assert paths("m/a.mtl") == ["m/a.mtl"]


def test_the_widest_named_folder_is_the_root():
    assert {file.root for file in find_meshes(["m/deep/é f.obj", "m"])} == {"m"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "no such file"),
        ("", "no such file"),
        ("m/textures", "no mesh"),
        ("m/*.glb", "no mesh"),
    ],
)
def test_nothing_found(name, cause):
    with pytest.raises(ShapefilterError, match=cause):
        paths("m", name)

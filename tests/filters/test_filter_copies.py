import errno
import json
import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest

from shapefilter import Ranking, ShapefilterError, copy_accepted, load_mesh
from shapefilter.collection.sources import gather
from shapefilter.filters.copying import copy_files


def accepting(inputs):
    sources = gather(inputs)
    return Ranking.of(sources, np.ones(len(sources)), 0.5)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def obj(size, header=""):
    return f"{header}\nv 0 0 0\nv {size} 0 0\nv 0 1 0\nf 1 2 3\n"


def gltf(path, size, buffer="data.bin"):
    write(path.parent / buffer, np.float32([[0, 0, 0], [size, 0, 0], [0, 1, 0]]).tobytes())
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": buffer, "byteLength": 36}],
        "images": [{"uri": "my%20skin.png"}],
    }
    return write(path, json.dumps(tree))


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def sizes(folder):
    return sorted(load_mesh(file.path, root=folder).vertices[1, 0] for file in gather(folder))


def test_only_accepted_rows_are_copied(tmp_path):
    paths = [write(tmp_path / f"{name}.obj", obj(2)) for name in "abc"]
    copy_accepted(Ranking.of(gather(paths), np.array([1, 0, 0.5]), 0.5), tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == ["a.obj", "c.obj"]


def test_same_names_stay_apart_and_a_rerun_adds_nothing(tmp_path):
    out = tmp_path / "out"
    paths = [write(tmp_path / "in" / str(size) / "m.OBJ", obj(size)) for size in (2, 3, 4)]
    write(out / "m.OBJ", obj(9))
    assert all(copy.new for copy in copy_accepted(accepting(tmp_path / "in"), out))
    assert sizes(out) == [2, 3, 4, 9]
    (out / "m.OBJ").unlink()
    before = contents(out)
    assert not any(copy.new for copy in copy_accepted(accepting(paths[::-1]), out))
    assert contents(out) == before


def test_edited_copies_links_and_folders_are_left_alone(tmp_path):
    out, ranking = tmp_path / "out", accepting(write(tmp_path / "m.obj", obj(2)))
    out.mkdir()
    (out / "m.obj").symlink_to(tmp_path / "elsewhere.obj")
    first = write(copy_accepted(ranking, out)[0].path, "edited")
    second = copy_accepted(ranking, out)[0].path
    assert (first.read_text(), second.read_text()) == ("edited", obj(2))
    assert not (tmp_path / "elsewhere.obj").exists()
    second.unlink()
    second.mkdir()
    assert copy_accepted(ranking, out)[0].path.read_text() == obj(2)


def test_each_gltf_keeps_its_own_buffer(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    gltf(source / "a" / "scene.gltf", 2)
    gltf(source / "b" / "scene.gltf", 3)
    gltf(source / "c" / "other.gltf", 4)
    (source / "d" / "deep").mkdir(parents=True)
    gltf(source / "d" / "deep" / "up.gltf", 5, "../../buffers/up.bin")
    (source / "e").mkdir()
    gltf(source / "e" / "back.gltf", 6, "../e/back.bin")
    write(source / "a" / "my skin.png", "picture")
    copy_accepted(accepting(source), out)
    assert not any(copy.new for copy in copy_accepted(accepting(source), out))
    shutil.rmtree(source)
    assert sizes(out) == [2, 3, 4, 5, 6]
    assert (out / "my skin.png").read_text() == "picture"


def test_materials_and_textures_come_along_but_nothing_else(tmp_path):
    write(tmp_path / "in/m.obj", obj(2, "mtllib my look.mtl\r\nmtllib ../far.mtl notes.txt"))
    write(
        tmp_path / "in/my look.mtl", "newmtl a\n\tmap_Kd -s 1 1 1 maps\\oak wood.png\nbump no.png"
    )
    for name in ("in/maps/oak wood.png", "in/maps/unused.png", "in/notes.txt", "far.mtl"):
        write(tmp_path / name, name)
    copy_accepted(accepting(tmp_path / "in"), tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == ["m.obj", "maps/oak wood.png", "my look.mtl"]


def test_a_folder_among_the_candidates_gets_no_copies_of_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for size in (2, 3):
        gltf(Path("in", str(size), "scene.gltf"), size)
    for _ in range(2):
        copy_accepted(accepting("."), "kept")
        assert sizes(Path("kept")) == [2, 3]
    assert copy_accepted(accepting("in/2"), ".")[0].path == Path("scene.gltf")


def test_what_cannot_be_copied_is_refused(tmp_path):
    file = write(tmp_path / "m.obj", obj(2))
    with pytest.raises(ShapefilterError, match="it is a file"):
        copy_accepted(accepting(file), file / "out")
    with pytest.raises(ShapefilterError, match="held in memory"):
        copy_accepted(accepting(load_mesh(file)), tmp_path / "out")


def test_a_full_disk_leaves_no_empty_mesh_and_a_rerun_finishes(tmp_path):
    out, ranking = tmp_path / "out", accepting(write(tmp_path / "m.obj", obj(2)))
    write(out / f".{'0' * 32}.partial", "from a run that was killed")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5, before[1]))
    try:
        with pytest.raises(ShapefilterError, match="Cannot copy"):
            copy_accepted(ranking, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert contents(out) == {}
    copy_accepted(ranking, out)
    assert contents(out) == {"m.obj": obj(2).encode()}


def test_links_are_absolute_and_overwrite_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [write(Path("in", str(size), "m.obj"), obj(size)) for size in (2, 3)]
    write(Path("out/m.obj"), obj(9))
    links = copy_files(gather("in"), "out", link=True)
    assert [link.path.readlink() for link in links] == [path.resolve() for path in paths]
    assert not any(link.new for link in copy_files(gather("."), "out", link=True))
    assert sizes(Path("out")) == [2, 3, 9]
    with pytest.raises(ShapefilterError, match="a link, not a copy"):
        copy_files(gather("in"), "out")


@pytest.mark.parametrize("one_disk", [True, False])
def test_a_folder_of_links_is_a_collection(tmp_path, monkeypatch, one_disk):
    def refuse(original, link, real=os.link, **rest):
        if Path(original).is_relative_to(tmp_path / "in"):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(original, link, **rest)

    if not one_disk:
        monkeypatch.setattr(os, "link", refuse)
    gltf(tmp_path / "in/a/scene.gltf", 2)
    (tmp_path / "in/b").mkdir()
    gltf(tmp_path / "in/b/up.gltf", 3, "../up.bin")
    write(tmp_path / "in/m.obj", obj(4, "mtllib m.mtl"))
    write(tmp_path / "in/m.mtl", "newmtl a")
    copy_accepted(accepting(tmp_path / "in"), tmp_path / "links", link=True)
    assert (tmp_path / "links/data.bin").samefile(tmp_path / "in/a/data.bin") == one_disk
    assert sizes(tmp_path / "links") == [2, 3, 4]
    copy_accepted(accepting(tmp_path / "links"), tmp_path / "copies")
    assert (tmp_path / "copies/m.mtl").read_text() == "newmtl a"


def test_a_listed_gltf_finds_its_buffer_but_no_file_beyond_its_collection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pack/models").mkdir(parents=True)
    gltf(Path("pack/models/good.gltf"), 2, "../buffers.bin")
    gltf(Path("pack/models/prying.gltf"), 3, "../../private.bin")
    good, prying = gather(write(Path("list.txt"), "pack/models/good.gltf\npack/models/prying.gltf"))
    assert load_mesh(good.path, root=good.root).vertices[1, 0] == 2
    with pytest.raises(ShapefilterError, match="outside the folder"):
        load_mesh(prying.path, root=prying.root)

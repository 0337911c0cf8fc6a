"""Every command and call takes point clouds, also among meshes."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

import shapefilter
from shapefilter.collection.sources import content_key
from shapefilter.mesh import Cloud, MeshFile
from shapefilter.storage.cache import digest
from shapefilter.storage.files import file_hash
from tests.cli.test_handing_on import names, rows, run
from tests.mesh.clouds import WRITERS, saved

pytestmark = pytest.mark.filterwarnings("error::shapefilter.errors.SkippedWarning")
KINDS = {"chair": "chair.tall", "person": "humanoid.standing"}
FILES = sorted(f"pile/{kind}/{kind}_{end}.{end}" for kind in KINDS for end in (*WRITERS, "obj"))
LIKE = ("pile/chair/chair_npz.npz", "pile/chair/chair_xyz.xyz", "pile/chair/chair_obj.obj")


@pytest.fixture(scope="module")
def pile(shapes, tmp_path_factory):
    """For each kind, a mesh and a cloud in every format. Other arrays lie beside them."""
    pile = tmp_path_factory.mktemp("clouds")
    for kind, source in KINDS.items():
        (pile / kind).mkdir()
        meshes = sorted((shapes / source).iterdir())
        shutil.copy(meshes[0], pile / kind / f"{kind}_obj.obj")
        for (end, write), path in zip(WRITERS.items(), meshes, strict=True):
            points = trimesh.sample.sample_surface(trimesh.load_mesh(path), 1024, seed=0)[0]
            (pile / kind / f"{kind}_{end}.{end}").write_bytes(write(np.float32(points)))
        np.save(pile / kind / "latent.npy", np.ones((4, 512)))
        np.savez(pile / kind / "points.npz", points=points, occupancies=np.ones(128, np.uint8))
    return pile


@pytest.fixture(autouse=True)
def scratch(pile, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "saved"))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(pile, "pile")


def paths(table):
    return sorted(row["path"] for row in table)


def test_rank_with_a_report_copies_and_a_list():
    everything = ("--strict", "--threshold", 0, "--copy-to", "out")
    assert paths(rows("rank", "pile", "--like", *LIKE, *everything, "--report", "a.html")) == FILES
    copies = {path.name: path.read_bytes() for path in Path("out").rglob("*_*.*")}
    assert copies == {Path(name).name: Path(name).read_bytes() for name in FILES}
    assert all(name in Path("a.html").read_text("utf-8") for name in copies)
    Path("list.csv").write_text("path\n" + "\n".join(FILES))
    assert paths(rows("rank", "list.csv", "--like", "pile/chair", "--strict")) == FILES


def test_learn_filter_and_sort():
    for kind in KINDS:
        run("learn", kind, f"pile/{kind}", "--among", "pile")
        assert len(shapefilter.load_filter(kind).examples) == 9
    assert paths(rows("filter", "chair", "pile", "--strict")) == FILES
    assert paths(rows("sort", "pile", "--strict", "--copy-to", "out")) == FILES
    assert "chair_npz.npz" in names("out/chair")


def test_index_vectors_and_duplicates():
    np.save("pile/copy.npy", np.loadtxt("pile/chair/chair_xyz.xyz"))
    run("vectors", "pile", "--out", "pile/vectors.npz")
    with np.load("pile/vectors.npz") as written:
        assert len(written["paths"]) == len(FILES) + 1
    run("index", "pile", "--strict")
    (group,) = rows("duplicates", "pile", "--tolerance", 0)
    assert sorted(group) == ["pile/chair/chair_xyz.xyz", "pile/copy.npy"]


def test_evaluate():
    run("evaluate", "pile", "--examples", 2, "--draws", 1, "--strict", "--out", "out")
    sizes = json.loads(Path("out/evaluation.json").read_text())["class_sizes"]
    assert sizes == {"chair": 9, "person": 9}


def test_inspect():
    assert "saddles" in run("inspect", "pile/chair/chair_splat.splat").stdout
    assert Path("chair_splat-reeb.png").stat().st_size
    from_file = shapefilter.reeb_graphs("pile/chair/chair_npy.npy")
    from_array = shapefilter.reeb_graphs(np.load("pile/chair/chair_npy.npy"))
    assert [len(g) for g in from_file.values()] == [len(g) for g in from_array.values()]
    assert len(from_file) == 6


def test_arrays_score_as_their_files_do():
    files = [f"pile/{kind}/{kind}_npy.npy" for kind in KINDS]
    batch = np.stack([np.load(file) for file in files])
    like = [batch[0], "pile/chair/chair_obj.obj"]
    held, stored = shapefilter.rank(like, batch), shapefilter.rank(like, files)
    np.testing.assert_allclose(held.scores, stored.scores)
    assert sorted(row.position for row in held) == [0, 1]
    assert isinstance(held[0].mesh(), Cloud)
    chair = shapefilter.learn("chair", like)
    assert chair.score(batch[1]) == chair.score(files[1])


def test_landmarks_beside_a_mesh_do_not_fail_a_strict_run():
    Path("pile/chair/chair_obj.pts").write_text("1 2 3\n4 5 6\n")
    assert paths(rows("rank", "pile", "--like", "pile/chair", "--strict")) == FILES
    Path("pile/chair/cut.npy").write_bytes(saved(np.save, np.ones((999, 3)))[:-8])
    with pytest.raises(shapefilter.ShapefilterError, match=r"cut\.npy: it is truncated"):
        shapefilter.rank(LIKE, "pile", strict=True)


def test_an_index_forgets_that_clouds_were_refused(tmp_path, monkeypatch):
    def refuse(path, root):
        return shapefilter.load_mesh(path, root=root)

    file, cache = "pile/chair/chair_ply.ply", tmp_path / "cache"
    with monkeypatch.context() as earlier:
        earlier.setattr("shapefilter.collection.sources.load_shape", refuse)
        for module in ("store", "writing"):
            earlier.setattr(f"shapefilter.collection.{module}.REVISED", "r2 ")
        with pytest.warns(UserWarning, match="no faces"):
            shapefilter.build_index([file, LIKE[2]], cache_dir=cache, workers=1)
    assert shapefilter.Collection(file, cache_dir=cache).names == [file]
    assert content_key(MeshFile(LIKE[2], "pile")) == digest("obj", file_hash(Path(LIKE[2])))

"""What is said of skipped files, and what is remembered of them."""

import shutil
import sqlite3
import sys
import warnings
from contextlib import closing

import pytest

from shapefilter.collection import sources
from shapefilter.collection.describing import Describer
from shapefilter.errors import ShapefilterError, SkippedWarning
from shapefilter.mesh import isolation
from shapefilter.mesh.readers import obj
from shapefilter.mesh.revisions import misread_before
from tests.mesh.test_manifest import FILES

pytestmark = pytest.mark.filterwarnings("ignore::shapefilter.errors.SkippedWarning")


def put(home, *names, content="data"):
    for name in names:
        (home.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (home.folder / name).write_text(content)


def transform(home, **settings):
    return Describer(cache_dir=False, workers=1, **settings).transform(home.folder)


def test_a_long_list_is_summed_up_by_cause(home):
    put(home, *(f"{i}.zip" for i in range(30)), "lone.spz")
    for count in range(2, 9):
        put(home, f"points{count}.obj", content="v 0 0 0\n" * count)
    with pytest.warns(SkippedWarning) as caught:
        assert len(transform(home).skipped) == 38
    first, *lines = str(caught[0].message).replace(f"{home.folder}/", "").splitlines()
    assert first == "Skipped 38 shapes:"
    assert [line.strip() for line in lines] == [
        "30 files like 0.zip: it is a ZIP archive. Unpack it first",
        "also 1.zip, 10.zip, ...",
        "7 files like points2.obj: it has 2 points but no faces",
        "also points3.obj, points4.obj, ...",
        "lone.spz: SPZ is not read. Save its points or splats as PLY",
    ]


def test_a_twin_is_no_cause_for_alarm(home):
    (home.folder / "pack/OBJ format").mkdir(parents=True)
    shutil.copy(home.spare[0], home.folder / "pack/OBJ format/chair.obj")
    put(home, "a/0.blend", "a/1.tar.gz", "pack/Blend/Chair.blend")
    with warnings.catch_warnings(action="error"):
        assert len(transform(home, strict=True).skipped) == 3
        assert len(Describer(cache_dir=False, workers=1).examples(home.folder)) == 7
        assert len(home.index(strict=True).skipped) == 3
    put(home, "a/2.stl")
    with pytest.raises(ShapefilterError, match=r"2\.stl"):
        transform(home, strict=True)
    put(home, "b/0.blend")
    with pytest.warns(SkippedWarning, match=r"1 shape:\n.*b/0\.blend.*\n  Also 4 files"):
        transform(home)


def test_an_archive_is_not_opened(home, monkeypatch):
    put(home, "big.zip")
    monkeypatch.setattr(sources, "file_hash", lambda path: pytest.fail(f"{path} was hashed"))
    assert len(home.describe(home.folder / "big.zip").skipped) == 1


@pytest.mark.parametrize("trouble", ["formats", "stopped"])
def test_a_passing_failure_is_not_remembered(home, monkeypatch, trouble):
    def hang(*_):
        raise TimeoutError("stopped")

    shutil.copy(FILES / "more/dae_box.dae", home.folder)
    with monkeypatch.context() as patch:
        if trouble == "formats":
            patch.setitem(sys.modules, "assimp_py", None)
        patch.setattr(isolation._Child, "call", hang)
        assert trouble in home.index().skipped[0].cause
    assert len(home.describe()) == 7


def test_only_what_an_earlier_release_misread_or_refused_is_read_again(home, monkeypatch, computed):
    for name in ("fo.obj", "call.obj", "counts_comment.off"):
        shutil.copy(FILES / "more" / name, home.folder)
    read = obj.read
    with monkeypatch.context() as patch:
        patch.setattr(sources, "misread_before", lambda files: None)
        patch.setattr(
            obj, "read", lambda d, s: read(d.replace(b"fo", b"#").replace(b"call", b"#"), s)
        )
        patch.setattr("shapefilter.mesh.readers.off.read", lambda *_: 1 / 0)
        assert home.index().shapes == 8
    with closing(sqlite3.connect(next(home.cache.rglob("*.sqlite")))) as db, db:
        db.execute("UPDATE files SET stamp = substr(stamp, 4)")
        db.execute("UPDATE rows SET fingerprint = NULL WHERE cause NOT NULL")
    computed.clear()
    described = home.describe()
    assert [len(mesh.faces) for mesh in computed] == [4, 4]
    assert "`call`" in described.skipped[0].cause and home.agrees(described)
    monkeypatch.setattr(sources, "file_hash", lambda path: pytest.fail(f"{path} was hashed"))
    assert home.describe().skipped == described.skipped


def test_which_files_were_misread(tmp_path):
    changed = {"fo.obj", "cont.obj", "call.obj", "bzp.obj", "proto_empty_children.wrl"}
    changed |= {"lod_noscene.gltf", "minver.gltf", "meshopt_box.glb", "meshopt_khr_box.glb"}
    assert {path.name for path in (FILES / "more").iterdir() if misread_before([path])} == changed
    for text, misread in {
        "# for\rusemtl fo\ro call": False,
        "o a\r\n g b\r\tFo 1 2 3": True,
    }.items():
        (tmp_path / "a.obj").write_bytes(text.encode())
        assert bool(misread_before([tmp_path / "a.obj"])) == misread

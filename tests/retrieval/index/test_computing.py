"""Without an index, the cache spares the work."""

import shutil
from pathlib import Path

from shapefilter.retrieval.index import computing
from shapefilter.storage.cache import Cache


def test_only_a_changed_or_added_file_is_described_again(home, computed):
    home.describe()
    assert len(computed) == 6
    home.files[0].rename(home.folder / "renamed.obj")
    home.describe()
    assert len(computed) == 6
    shutil.copy(home.spare[0], home.files[1])
    home.describe()
    assert len(computed) == 7
    shutil.copy(home.spare[1], home.folder / "new.obj")
    described = home.describe()
    assert len(computed) == 8
    assert home.agrees(described)


def test_a_damaged_entry_is_described_again_and_mended(home, computed):
    home.describe()
    Path(Cache(home.cache).entries()[0].path).write_bytes(b"rubbish" * 9)
    described = home.describe()
    home.describe()
    assert len(computed) == 7
    assert home.agrees(described)


def test_another_up_axis_is_another_entry(home):
    home.describe()
    assert home.agrees(home.describe(up="z"), up="z")


def test_a_file_that_changes_while_it_is_read_is_kept_under_neither_content(home, monkeypatch):
    original, read = home.files[0].read_bytes(), computing.mesh_of
    with monkeypatch.context() as patch:
        patch.setattr(
            computing, "mesh_of", lambda file: shutil.copy(home.spare[0], file.path) and read(file)
        )
        (skipped,) = home.describe(home.files[0]).skipped
    assert "changed while" in skipped.cause
    home.files[0].write_bytes(original)
    assert home.agrees(home.describe())


def test_meshes_in_memory_are_cached_by_their_geometry(home, computed):
    tetrahedron = [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]], [[0, 1, 2], [0, 1, 3], [1, 2, 3]]
    flat = [[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2]]
    for _ in range(2):
        described = home.describe([flat, tetrahedron, flat])
        assert [skipped.path for skipped in described.skipped] == ["<mesh 0>", "<mesh 2>"]
        assert len(described.keys) == len(computed) == 1

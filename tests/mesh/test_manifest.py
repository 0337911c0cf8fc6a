"""One solid as exporters save it, and files to refuse. The manifest has the right answers."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

from shapefilter.mesh import MeshError, load_mesh
from tests.mesh.writers import area, is_closed

FILES = Path(__file__).parent / "files"
ROWS = list(
    csv.DictReader((FILES / "manifest.tsv").read_text("utf-8").splitlines(), delimiter="\t")
)
CAUSES = {
    "empty": "empty",
    "lfs_pointer": "Git LFS",
    "html_page": "web page",
    "truncated": "truncated",
    "points": "no faces",
    "nan": "NaN",
    "index_too_big": "vertex index (99|100)",
    "zero_based": "counts from 1",
    "one_based": "count from 1",
    "missing_bin": "absent.bin",
    "compiler_output": "compiler",
    "all_collinear": "no area",
    "ascii_no_endsolid": "endsolid",
}


MORE = list(csv.DictReader((FILES / "more/manifest.tsv").read_text().splitlines(), delimiter="\t"))
MORE_CAUSES = {
    "3mf_part_missing.3mf": "part.model', which its package lacks",
    "call.obj": "line 6 has a `call`",
    "bzp.obj": "line 18 has a free-form surface or patch",
    "minver.gltf": "glTF '2.1'",
}


@pytest.mark.parametrize("row", MORE, ids=lambda row: row["file"])
def test_more_formats_and_spellings(row):
    path = FILES / "more" / row["file"]
    if row["expect"] == "refuse":
        with pytest.raises(MeshError, match=MORE_CAUSES[path.name]):
            load_mesh(path)
        return
    mesh = load_mesh(path)
    assert area(mesh) == pytest.approx(float(row["area"]), rel=1e-3)
    extents = [float(value) for value in row["extents"].split()]
    np.testing.assert_allclose(np.ptp(mesh.vertices, axis=0), extents, rtol=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        *("scene.fbx", "scene_zup.fbx", "scene.dae", "scene_draco.glb", "scene_vpf.gltf"),
        *("skin.fbx", "skin.dae", "skin_draco.glb", "skin_cc.glb"),
    ],
)
def test_a_scene_is_as_in_its_obj_export(name):
    """Blender wrote two scenes, and glTF Transform and gltfpack compressed them.

    One has nested, sheared and mirrored instances. The other has skins on a moved armature.
    """
    mesh = load_mesh(FILES / "exported" / name)
    truth = load_mesh(FILES / "exported" / (re.split("[._]", name)[0] + ".obj"))
    points = mesh.vertices / (100 if name.endswith("fbx") else 1)
    assert len(mesh.faces) == len(truth.faces) and is_closed(mesh)
    gaps = np.linalg.norm(points[:, None] - truth.vertices, axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 2e-3


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_file(row):
    path = FILES / row["file"]
    cause = next((cause for start, cause in CAUSES.items() if path.name.startswith(start)), None)
    if cause is not None:
        assert "refuse" in row["expect"]
        with pytest.raises(MeshError) as caught:
            load_mesh(path)
        assert str(caught.value) == f"{path}: {caught.value.cause}"
        assert re.search(cause, caught.value.cause)
        return
    mesh = load_mesh(path)
    assert area(mesh) == pytest.approx(float(row["area"]), rel=1e-4, abs=0)
    extents = [float(value) for value in row["extents"].split()]
    np.testing.assert_allclose(np.ptp(mesh.vertices, axis=0), extents, rtol=1e-4)
    assert is_closed(mesh)
    assert (mesh.vertices.dtype, mesh.faces.dtype) == (np.float64, np.int32)
    assert mesh.vertices.flags.c_contiguous and mesh.faces.flags.c_contiguous

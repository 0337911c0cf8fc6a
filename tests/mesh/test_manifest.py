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
    "draco": "Draco",
    "ascii_no_endsolid": "endsolid",
}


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

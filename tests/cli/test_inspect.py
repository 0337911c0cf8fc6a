from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from shapefilter import MeshError, ShapefilterError, reeb_graphs
from shapefilter.cli import build_app
from shapefilter.drawing.render import visible_points
from shapefilter.drawing.view import View
from shapefilter.mesh import Mesh, save_mesh
from shapefilter.synthetic import solids


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torus = solids.torus()
    save_mesh("ring.obj", torus.vertices, torus.faces)


def inspect(*words):
    result = CliRunner().invoke(build_app(), ["inspect", *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_standing_torus_has_one_loop_and_exports_its_six_graphs():
    for _ in range(2):  # The second run replaces the first one's files.
        lines = inspect("ring.obj", "--graphml", "ring.graphml").splitlines()
    assert next(line for line in lines if line.startswith("height")).split()[3] == "1"
    assert np.ptp(np.array(Image.open("ring-reeb.png"))[..., :3], axis=2).mean() > 5
    whole = nx.read_graphml("ring.graphml")
    assert nx.number_connected_components(whole) == 6
    for name, graph in reeb_graphs("ring.obj").items():
        for node, attributes in graph.nodes.items():
            assert whole.nodes[f"{name}-{node}"] == {**attributes, "function": name}
        for (first, second), attributes in graph.edges.items():
            assert whole.edges[f"{name}-{first}", f"{name}-{second}"] == attributes


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ring-reeb.png", []),
        ("texture.png", ["--picture", "texture.png"]),
        ("mine.graphml", ["--graphml", "mine.graphml"]),
        ("chair.obj", ["--graphml", "chair.obj"]),
    ],
)
def test_other_files_are_never_replaced(name, words):
    Path(name).write_text("mine")
    with pytest.raises(ShapefilterError, match=name):
        inspect("ring.obj", *words)
    assert Path(name).read_text() == "mine"
    assert len(list(Path().iterdir())) == 2


def test_a_missing_mesh_is_named():
    with pytest.raises(MeshError, match="absent"):
        inspect("absent.obj")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [1, 1e-5])
def test_one_triangle_with_an_odd_name(width):
    save_mesh("$\\x$ 椅子.off", [[0, 0, 0], [1, 0, 0], [0, 0, width]], [[0, 1, 2]])
    assert "3 vertices" in inspect("$\\x$ 椅子.off", "--picture", "out.png")
    assert np.array(Image.open("out.png"))[..., :3].min() < 100


def test_pixels_are_traced_back_to_the_surface():
    sphere = solids.sphere()
    mesh = Mesh(7 * sphere.vertices / np.abs(sphere.vertices).max() + 100, sphere.faces)
    view = View.of(mesh, 64)
    _, points = visible_points(mesh, view)
    assert np.median(np.linalg.norm(points - 100, axis=1)) == pytest.approx(7, rel=0.02)
    assert np.median(view.project(points)[:, 2]) < 0  # the near side

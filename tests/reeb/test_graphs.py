from collections import Counter

import networkx as nx
import numpy as np
import pytest

import shapefilter
from shapefilter.mesh import save_mesh
from shapefilter.reeb import FUNCTIONS
from shapefilter.synthetic import solids
from shapefilter.synthetic.shapes import KINDS, generate


def loops(graph):
    return len(nx.cycle_basis(graph))


def kinds(graph):
    return Counter(kind for _, kind in graph.nodes(data="kind"))


def test_a_sphere_by_height_is_a_chain():
    graph = shapefilter.reeb_graphs(solids.sphere())["height"]
    assert nx.is_isomorphic(graph, nx.path_graph(8))
    assert kinds(graph) == {"minimum": 1, "regular": 6, "maximum": 1}
    # Archimedes: equally high bands of a sphere have equal areas.
    assert [area for _, area in graph.nodes(data="area")] == pytest.approx([1 / 8] * 8, abs=0.03)


@pytest.mark.parametrize(("solid", "holes"), [(solids.torus, 1), (solids.double_torus, 2)])
def test_each_hole_is_one_loop_by_height(solid, holes):
    assert loops(shapefilter.reeb_graphs(solid())["height"]) == holes


def test_noise_adds_no_nodes():
    torus = solids.torus()
    noise = np.random.default_rng(0).normal(size=torus.vertices.shape)
    jittered = torus.vertices + 0.003 * np.ptp(torus.vertices) * noise
    graph = shapefilter.reeb_graphs((jittered, torus.faces))["height"]
    assert loops(graph) == 1
    assert len(graph) <= 14


@pytest.mark.parametrize("arms", [3, 4, 5, 6, 7])
def test_a_star_has_a_tip_for_each_arm(arms):
    assert kinds(shapefilter.reeb_graphs(solids.star(arms))["radius"])["maximum"] == arms


def test_a_constant_function_gives_one_node():
    assert len(shapefilter.reeb_graphs(solids.sphere())["radius"]) == 1


def test_a_function_without_a_sign_has_no_minimum_or_maximum():
    graph = shapefilter.reeb_graphs(generate("humanoid.standing"))["axis"]
    assert kinds(graph)["extremum"] >= 2
    assert not kinds(graph).keys() & {"minimum", "maximum"}


def test_the_up_axis_decides_what_height_is():
    assert loops(shapefilter.reeb_graphs(solids.torus(), up="x")["height"]) == 1
    for up, sign in (("y", 1), ("-y", -1)):
        graph = shapefilter.reeb_graphs(solids.sphere(), up=up)["height"]
        top = next(node for _, node in graph.nodes(data=True) if node["kind"] == "maximum")
        assert sign * (top["y"] - solids.sphere().vertices[:, 1].mean()) > 0


def test_nodes_are_in_the_files_coordinates(tmp_path):
    sphere = solids.sphere()
    save_mesh(tmp_path / "far.obj", 50 * sphere.vertices + (1000, 0, -7), sphere.faces)
    graph = shapefilter.reeb_graphs(tmp_path / "far.obj")["height"]
    places = {n: np.array([d["x"], d["y"], d["z"]]) for n, d in graph.nodes(data=True)}
    assert np.mean(list(places.values()), 0)[[0, 2]] == pytest.approx([1000, -7], abs=2)
    for first, second, length in graph.edges(data="length"):
        assert length == pytest.approx(np.linalg.norm(places[first] - places[second]), rel=1e-4)


@pytest.mark.parametrize("kind", KINDS[::6])
def test_graphs_are_connected_and_cover_the_surface(kind):
    graphs = shapefilter.reeb_graphs(generate(kind, 3))
    assert tuple(graphs) == FUNCTIONS
    for graph in graphs.values():
        assert nx.is_connected(graph)
        assert sum(area for _, area in graph.nodes(data="area")) == pytest.approx(1, abs=1e-4)

import json
from contextlib import suppress

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapefilter.mesh import MeshError
from tests.mesh.writers import Gltf, load

POINTS = np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 3]])
TURN = Rotation.from_rotvec([0.3, -0.5, 0.9])


@pytest.fixture
def file():
    return Gltf(POINTS, [[0, 1, 2]])


def assert_points(tmp_path, file, expected):
    mesh = load(tmp_path, "a.glb", file.glb())
    np.testing.assert_allclose(mesh.vertices[mesh.faces.ravel()], expected, atol=1e-6)


def test_nested_transforms(tmp_path, file):
    file.tree["nodes"] = [
        {"children": [1], "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]},
        {"mesh": 0, "translation": [1, 2, 3], "rotation": list(TURN.as_quat()), "scale": [2, 3, 4]},
    ]
    x, y, z = (TURN.apply(POINTS * [2, 3, 4]) + np.array([1, 2, 3])).T
    assert_points(tmp_path, file, np.c_[5 - y, x + 6, z + 7])


def test_gpu_instances(tmp_path, file):
    attributes = {
        "TRANSLATION": file.add([[0, 0, 0], [9, 9, 9]]),
        "ROTATION": file.add([[0, 0, 0, 1], TURN.as_quat()]),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.tree["nodes"][0] |= {"extensions": extensions, "scale": [2, 2, 2]}
    assert_points(tmp_path, file, 2 * np.vstack([POINTS, TURN.apply(POINTS) + 9]))


def test_morph_weights_of_the_node_win(tmp_path, file):
    file.primitive["targets"] = [{"POSITION": file.add(np.eye(3))}]
    file.tree["meshes"][0]["weights"] = [1]
    assert_points(tmp_path, file, POINTS + np.eye(3))
    file.tree["nodes"][0]["weights"] = [0.25]
    assert_points(tmp_path, file, POINTS + np.eye(3) / 4)


def test_joints_place_a_skinned_mesh_and_its_node_does_not(tmp_path, file):
    file.primitive["attributes"] |= {
        "JOINTS_0": file.add([[0, 1, 0, 99]] * 3, "<u2"),
        "WEIGHTS_0": file.add([[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0]]),
    }
    lowered = np.eye(4)
    lowered[:3, 3] = -1
    inverses = file.add([np.eye(4).ravel(), lowered.T.ravel()])
    file.tree["skins"] = [{"joints": [2, 3], "inverseBindMatrices": inverses}]
    file.tree["nodes"] = [
        {"children": [1, 2], "scale": [2, 2, 2]},
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"children": [3]},
        {"rotation": list(TURN.as_quat())},
    ]
    share = np.array([[0], [1], [0.5]])
    assert_points(tmp_path, file, 2 * ((1 - share) * POINTS + share * TURN.apply(POINTS - 1)))


def test_nan_in_a_skin_spoils_nothing(tmp_path, file):
    nan = np.nan
    file.primitive["attributes"] |= {
        "JOINTS_0": file.add([[1, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]], "<u2"),
        "WEIGHTS_0": file.add([[nan] * 4, [1, nan, 0, 0], [0.5, 0.5, 0, 0]]),
    }
    inverses = file.add([[nan] * 16, np.eye(4).ravel()])
    file.tree["skins"] = [{"joints": [1, 1], "inverseBindMatrices": inverses}]
    file.tree["nodes"] = [{"mesh": 0, "skin": 0}, {"scale": [2, 2, 2], "translation": [1, 1, 1]}]
    assert_points(tmp_path, file, 2 * POINTS + 1)


def test_an_encoded_colon_is_part_of_a_name(tmp_path, file):
    (tmp_path / "part:1.bin").write_bytes(file.data)
    assert len(load(tmp_path, "a.gltf", file.json("part%3A1.bin")).faces) == 1


def test_a_glb_of_version_1_is_named(tmp_path):
    tree = b'{"meshes": {}}'
    header = np.array([1, 20 + len(tree), len(tree), 0], "<u4").tobytes()
    with pytest.raises(MeshError, match="GLB version 1 is not read"):
        load(tmp_path, "a.glb", b"glTF" + header + tree)
    with pytest.raises(MeshError, match="GLB version 1 is not read"):
        load(tmp_path, "a.glb", b"glTF" + header + tree[:-3])


@pytest.mark.parametrize("absent", [["scenes"], ["scenes", "nodes"]])
def test_without_a_scene(tmp_path, file, absent):
    file.tree["extensionsRequired"] = ["KHR_texture_basisu", "KHR_materials_unlit"]
    for key in absent:
        del file.tree[key]
    assert_points(tmp_path, file, POINTS)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"asset": {"version": "1.0"}}, "version '1.0'"),
        ({"asset": {}, "meshes": {"box": {}}}, "version '1.0'"),
        ({"extensionsRequired": ["KHR_gaussian_splatting"]}, "KHR_gaussian_splatting"),
        ({"nodes": [{"children": [0], "mesh": 0}]}, "its own ancestor"),
        ({"nodes": [{"mesh": -1}]}, "not a count or an index"),
        ({"nodes": [{"mesh": 5}]}, r"meshes\[5\]"),
        ({"nodes": [{"mesh": 0, "scale": [float("nan"), 1, 1]}]}, "NaN"),
        ({"nodes": "none"}, "not valid glTF"),
        ({"nodes": [{"children": [i + 1]} for i in range(5000)] + [{"mesh": 0}]}, "nesting"),
        ({"nodes": [{"children": [i + 1] * 9} for i in range(30)] + [{"mesh": 0}]}, "instance"),
    ],
)
def test_refusal(tmp_path, file, change, cause):
    file.tree |= change
    with pytest.raises(MeshError, match=cause):
        load(tmp_path, "a.gltf", file.json())


def test_accessors_cannot_announce_more_than_they_hold(tmp_path, file):
    file.tree["accessors"][0]["count"] = 80_000_000
    with pytest.raises(MeshError, match="runs past its buffer"):
        load(tmp_path, "a.glb", file.glb())
    del file.tree["accessors"][0]["bufferView"]
    with pytest.raises(MeshError, match="holds no data"):
        load(tmp_path, "a.glb", file.glb())


def places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def test_any_wrong_value_gives_a_mesh_or_a_refusal(tmp_path, file):
    four = file.add(np.eye(3, 4), "<u2")
    file.primitive["attributes"] |= {"JOINTS_0": four, "WEIGHTS_0": four}
    file.primitive |= {"targets": [{"POSITION": 0}], "mode": 5}
    indices = {"bufferView": 1, "componentType": 5123}
    sparse = {"count": 1, "indices": indices, "values": {"bufferView": 0}}
    file.tree["accessors"][0]["sparse"] = sparse
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    file.tree["nodes"][0] |= {
        "skin": 0,
        "weights": [1],
        "scale": [1, 2, 3],
        "extensions": instancing,
    }
    file.tree["skins"] = [{"joints": [0, 0]}]
    tree = json.loads(file.json())
    assert len(load(tmp_path, "a.gltf", json.dumps(tree)).faces) == 3
    for parent, key in list(places(tree)):
        right = parent[key]
        for wrong in (None, -1, 0, 2, 0.5, 10**9, 10**400, np.nan, "x", [], [[1]], {}):
            parent[key] = wrong
            with suppress(MeshError):
                assert np.isfinite(load(tmp_path, "a.gltf", json.dumps(tree)).vertices).all()
        parent[key] = right

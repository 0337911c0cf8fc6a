"""A glTF scene's nodes and meshes, with their morph targets and skins."""

from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.corners import strip_triangles
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.gltf.document import Document, natural
from shapefilter.mesh.scene import Group, affine, rotation

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class SceneBuilder:
    """Builds each node, mesh and list of points once, however often it is used."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._nodes: dict[int, Group | None] = {}
        self._worlds: dict[int, np.ndarray] = {}
        self._points: dict[str, np.ndarray] = {}
        self._skinned: list[Group] = []
        self._triangles = limits.Tally(limits.TRIANGLES)
        self._meshes: dict[tuple, Group] = {}
        self._skins: dict[int, np.ndarray] = {}

    def check_counts(self) -> None:
        """Refuse meshes that announce too much, without touching their data."""
        limits.TRIANGLES.check(self.stored_triangles())

    def stored_triangles(self) -> int:
        """How many the meshes announce, counting each once."""
        return sum(map(self._size, self._document.primitives()))

    def build(self) -> Group:
        """The default scene; failing that the first, all top nodes, or all meshes."""
        document, tree = self._document, self._document.tree
        self.check_counts()
        if tree.get("scenes"):
            roots = document.item("scenes", tree.get("scene") or 0).get("nodes", [])
        elif tree.get("nodes"):
            levels = (node.get("extensions", {}).get("MSFT_lod", {}) for node in tree["nodes"])
            inner = {*self._parents, *(i for coarser in levels for i in coarser.get("ids", []))}
            roots = [i for i in range(len(tree["nodes"])) if i not in inner]
        else:
            return Group([self._mesh(i, None, None) for i in range(len(tree.get("meshes", [])))])
        return Group([self._node(natural(root), 1) for root in roots] + self._skinned)

    @cached_property
    def _parents(self) -> dict[int, int]:
        nodes = self._document.tree["nodes"]
        return {child: i for i, node in enumerate(nodes) for child in node.get("children", [])}

    def _node(self, index: int, depth: int) -> Group:
        if index in self._nodes:
            if (known := self._nodes[index]) is None:
                raise RefusalError(f"node {index} is its own ancestor")
            return known
        limits.NESTING.check(depth)
        self._nodes[index] = None
        node = self._document.item("nodes", index)
        extensions = node.get("extensions", {})
        children = []
        if extensions.get("KHR_node_visibility", {}).get("visible", True):
            children = [self._node(natural(child), depth + 1) for child in node.get("children", [])]
            if node.get("mesh") is not None:
                weights = tuple(node["weights"]) if "weights" in node else None
                mesh = self._mesh(node["mesh"], weights, node.get("skin"))
                if instancing := extensions.get("EXT_mesh_gpu_instancing"):
                    mesh = Group([mesh], self._instances(instancing["attributes"]))
                # Its joints alone place a skinned mesh.
                (children if node.get("skin") is None else self._skinned).append(mesh)
        self._nodes[index] = group = Group(children, _matrix(node) if children else None)
        return group

    def _instances(self, attributes: dict) -> np.ndarray:
        first = self._document.item("accessors", next(iter(attributes.values()), None))
        copies = natural(first["count"])
        limits.INSTANCES.check(copies)
        parts = {name: np.tile(rest, (copies, 1)) for name, rest in _AT_REST.items()}
        for name, rest in _AT_REST.items():
            if name.upper() in attributes:
                parts[name] = self._document.array(attributes[name.upper()], f"VEC{len(rest)}")
        return _compose(*(part.astype(np.float64) for part in parts.values()))

    def _size(self, primitive: dict) -> int:
        """How many triangles a primitive announces."""
        mode, attributes = natural(primitive.get("mode", _TRIANGLES)), primitive["attributes"]
        if mode > _FAN:
            raise ValueError(f"the primitive mode {mode} is unknown")
        if mode < _TRIANGLES or "POSITION" not in attributes:
            return 0
        accessor = self._document.item(
            "accessors", primitive.get("indices", attributes["POSITION"])
        )
        corners = natural(accessor["count"])
        return -(-corners // 3) if mode == _TRIANGLES else max(corners - 2, 0)

    def _mesh(self, index: int, weights: tuple | None, skin: int | None) -> Group:
        if (index, weights, skin) not in self._meshes:
            self._meshes[index, weights, skin] = self._build_mesh(index, weights, skin)
        return self._meshes[index, weights, skin]

    def _build_mesh(self, index: int, weights: tuple | None, skin: int | None) -> Group:
        mesh = self._document.item("meshes", index)
        parts = []
        for primitive in mesh.get("primitives", []):
            if size := self._size(primitive):
                self._triangles.add(size)
                morphs = zip(
                    primitive.get("targets", []), weights or mesh.get("weights", []), strict=False
                )
                shifts = [(t["POSITION"], float(w)) for t, w in morphs if w and "POSITION" in t]
                key = repr((primitive["attributes"], shifts, skin))
                if key not in self._points:
                    self._points[key] = self._posed(primitive["attributes"], shifts, skin)
                points = self._points[key]
                parts.append(Polygons(points, self._corners(primitive, len(points))))
        return Group(parts)

    def _corners(self, primitive: dict, vertex_count: int) -> np.ndarray:
        if "indices" in primitive:
            indices = self._document.array(primitive["indices"], "SCALAR")[:, 0]
        else:
            indices = np.arange(vertex_count, dtype=np.int32)
        if primitive.get("mode") == _STRIP:
            return strip_triangles(indices, np.array([len(indices)]))
        if primitive.get("mode") == _FAN:
            return np.stack(np.broadcast_arrays(indices[0], indices[1:-1], indices[2:]), 1).ravel()
        if len(indices) % 3:
            raise RefusalError(f"a list of triangles has {len(indices):,} corners")
        return indices

    def _posed(
        self, attributes: dict, shifts: list[tuple[Any, float]], skin: int | None
    ) -> np.ndarray:
        """A primitive's points, moved by its morph targets and then by its joints."""
        array = self._document.array
        points = array(attributes["POSITION"], "VEC3")
        for accessor, weight in shifts:
            points = points + weight * array(accessor, "VEC3").astype(np.float64)
        if skin is None or "JOINTS_0" not in attributes:
            return points
        if skin not in self._skins:
            self._skins[skin] = self._joints(skin)
        sound = np.isfinite(self._skins[skin]).all(axis=(1, 2))  # not for a joint with no size
        matrices = np.where(sound[:, None, None], self._skins[skin], 0)
        moved, total = np.zeros(points.shape), np.zeros((len(points), 1))
        for i in count():
            if not {f"JOINTS_{i}", f"WEIGHTS_{i}"} <= attributes.keys():
                break
            joints, weights = (array(attributes[f"{n}_{i}"], "VEC4") for n in ("JOINTS", "WEIGHTS"))
            if not (finite := np.isfinite(weights)).all():
                # Exporters get NaN by normalising zeros. Such a vertex follows its first joint.
                weights = np.where(finite, weights, 0)
                lost = ~finite.all(axis=1) & ~weights.any(axis=1) & (joints[:, 0] < len(matrices))
                weights[lost & (i == 0), 0] = 1
            for joint, weight in zip(joints.T, weights.T[:, :, None], strict=True):
                chosen = np.where(weight[:, 0] != 0, joint, 0)
                share = weight * sound[chosen, None]
                by = matrices[chosen, :3]
                moved += share * (np.einsum("nij,nj->ni", by[..., :3], points) + by[..., 3])
                total += share
        return np.where(total != 0, moved / total, points)

    def _joints(self, index: int) -> np.ndarray:
        """Each joint's matrix from the bind pose to the scene."""
        skin = self._document.item("skins", index)
        matrices = np.array([self._world(natural(joint), 1) for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return matrices
        inverses = self._document.array(skin["inverseBindMatrices"], "MAT4")[: len(matrices)]
        return matrices @ inverses.reshape(-1, 4, 4).transpose(0, 2, 1)

    def _world(self, index: int, depth: int) -> np.ndarray:
        if index not in self._worlds:
            limits.NESTING.check(depth)
            parent = self._parents.get(index)
            above = np.eye(4) if parent is None else self._world(parent, depth + 1)
            own = _matrix(self._document.item("nodes", index))
            self._worlds[index] = above if own is None else above @ own
        return self._worlds[index]


class Rehearsal(SceneBuilder):
    """Builds a scene of the announced size without its data, to find out if it is too large."""

    def _posed(self, attributes: dict, shifts: list, skin: int | None) -> np.ndarray:
        return np.empty((0, 3))

    def _corners(self, primitive: dict, vertex_count: int) -> np.ndarray:
        return np.broadcast_to(0, 3 * self._size(primitive))


def _matrix(node: dict) -> np.ndarray | None:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    if not node.keys() & _AT_REST.keys():
        return None
    return _compose(
        *(
            np.array(node.get(name, rest), np.float64).reshape(len(rest))
            for name, rest in _AT_REST.items()
        )
    )


def _compose(translation: np.ndarray, quaternion: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return affine(rotation(quaternion) * scale[..., None, :], translation)

"""The points and Gaussian splats of a glTF scene that has no triangles."""

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.readers.gltf.document import DRACO, SPLATS
from shapefilter.mesh.readers.gltf.nodes import SceneBuilder
from shapefilter.mesh.readers.splat import visible
from shapefilter.mesh.scene import Group, point_part

_POINTS = 0


class PointBuilder(SceneBuilder):
    """Builds the same scene of the primitives that are points."""

    def _build_mesh(self, index: int, weights: tuple | None, skin: int | None) -> Group:
        primitives = self._document.item("meshes", index).get("primitives", [])
        chosen = (
            p for p in primitives if p.get("mode") == _POINTS and "POSITION" in p["attributes"]
        )
        return Group([point_part(self._centres(primitive)) for primitive in chosen])

    def _centres(self, primitive: dict) -> np.ndarray:
        document, attributes = self._document, primitive["attributes"]
        position = document.item("accessors", attributes["POSITION"])
        limits.POINTS.check(position["count"])
        if DRACO in primitive.get("extensions", {}) and "bufferView" not in position:
            raise RefusalError("it is a Draco point cloud, which is not read. Save it as PLY")
        rows = (
            document.array(primitive["indices"], "SCALAR")[:, 0] if "indices" in primitive else ...
        )
        points = document.array(attributes["POSITION"], "VEC3")[rows]
        if f"{SPLATS}:OPACITY" not in attributes:
            return points
        opacities = document.array(attributes[f"{SPLATS}:OPACITY"], "SCALAR")[:, 0]
        if opacities.dtype.kind == "u":
            opacities = opacities / np.iinfo(opacities.dtype).max
        widths = document.array(attributes[f"{SPLATS}:SCALE"], "VEC3").max(axis=1)
        return visible(points, opacities[rows], widths[rows])

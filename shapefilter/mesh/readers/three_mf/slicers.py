"""How slicers mark modifiers, negative parts and support blockers, which have meshes too."""

from xml.etree.ElementTree import Element

import numpy as np

from shapefilter.mesh.model import Polygons
from shapefilter.mesh.readers.three_mf.model import NOTES
from shapefilter.mesh.readers.three_mf.package import Package

_BAMBU = "metadata/model_settings.config"  # also Orca's and those of its forks
_RANGES = ("metadata/slic3r_pe_model.config", "metadata/superslicer_model.config")
_BAMBU_HELPERS = ("modifier_part", "negative_part", "support_blocker", "support_enforcer")
_CURA_HELPERS = ("anti_overhang_mesh", "cutting_mesh", "infill_mesh", "support_mesh")
_SUPPORTS = ("support", "solidsupport")


def is_helper(element: Element) -> bool:
    """Whether an object or an item says so itself, as the standard or as Cura does."""
    return element.get("type") in _SUPPORTS or any(
        note.get("name", note.get("key", "")).rpartition(":")[2] in _CURA_HELPERS
        and (note.text or "").strip().lower() in ("true", "1")
        for note in element
        if note.tag in NOTES
    )


class Settings:
    """What Bambu Studio and PrusaSlicer note beside the model, by the ids of the root's objects."""

    def __init__(self, package: Package) -> None:
        self._parts = {
            item.get("id"): item.findall("part") for item in package.tree(_BAMBU).findall("object")
        }
        self._volumes = {
            item.get("id"): item.findall("volume")
            for name in _RANGES
            for item in package.tree(name).findall("object")
        }

    def solid_components(self, number: str, components: list[Element]) -> list[Element]:
        """Parts go by the id of their mesh. Where several share one, their order tells."""
        parts = self._parts.get(number, [])
        helps = [part.get("subtype") in _BAMBU_HELPERS for part in parts]
        names, wanted = [p.get("id") for p in parts], [c.get("objectid") for c in components]
        if names != wanted:
            by_name = dict(zip(names, helps, strict=True))
            helps = [by_name.get(name, False) for name in wanted]
        return [c for c, helper in zip(components, helps, strict=True) if not helper]

    def solid_faces(self, number: str, mesh: Polygons) -> Polygons:
        """PrusaSlicer joins an object's volumes in one mesh, each as a range of its triangles."""
        if number not in self._volumes:
            return mesh
        faces = mesh.corners.reshape(-1, 3)
        steps = np.zeros(len(faces) + 1, np.int32)
        for volume in self._volumes[number]:
            notes = {note.get("key"): note.get("value") for note in volume.findall("metadata")}
            if notes.get("volume_type", "ModelPart") != "ModelPart" or notes.get("modifier") == "1":
                first, last = int(volume.attrib["firstid"]), int(volume.attrib["lastid"])
                if not 0 <= first <= last < len(faces):
                    raise ValueError(f"a volume has the triangles {first} to {last}")
                steps[first] += 1
                steps[last + 1] -= 1
        return (
            mesh._replace(corners=faces[steps.cumsum()[:-1] == 0].ravel()) if steps.any() else mesh
        )

"""From a 3MF file's items, through components in any of its models, to a scene."""

from xml.etree.ElementTree import Element

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import Polygons, RefusalError, quoted
from shapefilter.mesh.readers.three_mf.model import UNREAD, Model, read_model
from shapefilter.mesh.readers.three_mf.package import Package, part_name
from shapefilter.mesh.readers.three_mf.slicers import Settings, is_helper
from shapefilter.mesh.scene import Group, affine

_MILLIMETRES = {
    **{"micron": 0.001, "millimeter": 1, "centimeter": 10},
    **{"inch": 25.4, "foot": 304.8, "meter": 1000},
}
_UNMOVED = "1 0 0 0 1 0 0 0 1 0 0 0"


class Build:
    """Reads each model and builds each object once, however often it is used."""

    def __init__(self, package: Package) -> None:
        self._package, self._root, self._settings = package, package.root(), Settings(package)
        self._models: dict[str, Model] = {}
        self._objects: dict[tuple[str, str], Element] = {}
        self._groups: dict[tuple[str, str], Group | None] = {}
        self._elements = limits.Tally(limits.ELEMENTS)

    def scene(self) -> Group:
        """The items of the root model."""
        items = self._model(self._root).tree.findall("item")
        return Group(self._placed([item for item in items if not is_helper(item)], self._root, 1))

    def _model(self, part: str) -> Model:
        if part not in self._models:
            limits.COMPANIONS.check(len(self._models))
            model = read_model(self._package.text(part), f"its part {quoted(part)}")
            self._elements.add(sum(1 for _ in model.tree.iter()))
            self._objects |= {(part, _id(o, "id")): o for o in model.tree.findall("object")}
            self._models[part] = model
        return self._models[part]

    def _unit(self, part: str) -> float:
        """A model that names none shares the root's."""
        default = self._model(self._root).tree.get("unit", "millimeter")
        return _MILLIMETRES[self._model(part).tree.get("unit", default)]

    def _placed(self, uses: list[Element], part: str, depth: int) -> list[Group]:
        """The objects that items or components of the model `part` refer to."""
        limits.NESTING.check(depth)
        transforms: dict[tuple[str, str], list[list[str]]] = {}
        for use in uses:
            links = [link for name, link in use.items() if name.rpartition(":")[2] == "path"]
            key = part_name(links[0]) if links and links[0] else part, _id(use, "objectid")
            words = (use.get("transform") or _UNMOVED).replace(",", ".").split()
            if len(words) != 12:
                raise ValueError(f"a transform has {len(words)} numbers, not 12")
            transforms.setdefault(key, []).append(words)
        groups = []
        for key, each in transforms.items():
            rows = np.array(each, np.float64).reshape(-1, 4, 3)  # They act on row vectors.
            scale = 1 if key[0] == part else self._unit(key[0]) / self._unit(part)
            matrices = affine(scale * rows[:, :3].transpose(0, 2, 1), rows[:, 3])
            groups.append(Group([self._object(*key, depth)], matrices))
        return groups

    def _object(self, part: str, number: str, depth: int) -> Group:
        if (part, number) not in self._groups:
            self._groups[part, number] = None
            self._groups[part, number] = Group(self._contents(part, number, depth))
        if (group := self._groups[part, number]) is None:
            raise RefusalError(f"object {quoted(number)} is a component of itself")
        return group

    def _contents(self, part: str, number: str, depth: int) -> list[Group | Polygons]:
        model = self._model(part)
        if (element := self._objects.get((part, number))) is None:
            raise RefusalError(f"it places object {quoted(number)}, which {quoted(part)} lacks")
        if is_helper(element):
            return []
        for inner in element.iter():
            if inner.tag in UNREAD:
                raise RefusalError(f"it has a {inner.tag}, which is not read. Export it as a mesh")
        meshes = [model.meshes[mesh] for mesh in element.findall("mesh")]
        components = element.findall("component")
        if part == self._root:
            meshes = [self._settings.solid_faces(number, mesh) for mesh in meshes]
            components = self._settings.solid_components(number, components)
        return [*meshes, *self._placed(components, part, depth + 1)]


def _id(element: Element, attribute: str) -> str:
    return element.attrib[attribute].strip()

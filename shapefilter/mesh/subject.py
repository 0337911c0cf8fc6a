"""The object in a file, apart from the floor or backdrop behind it and the specks around it.

A table on its back is much like a thing on a floor. So a plate is a floor only if it bears one
thing with room around it, and far more room is asked for unless the plate faces up.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shapefilter.mesh.model import Cloud, Mesh
from shapefilter.mesh.plates import Plate, plates
from shapefilter.mesh.sample import draw
from shapefilter.mesh.sets import connected_parts
from shapefilter.mesh.specks import pieces, stray_parts
from shapefilter.mesh.up import AUTO, USUAL_AXES, up_vector

_SAMPLES = 2048
_COVERED, _COVERED_OTHERWISE = 0.75, 0.11  # of a plate's plan, at most
_BULKIEST, _TALLEST = 0.5, 1.6  # the thing's box and its height, over the plate's width cubed
_LOWEST = 0.025  # of the thing's length; a lower one is relief, as on a sign
_CLEAR = 0.03  # of the thing's length; a plate that far away is no part of it
_ONE_THING = 0.45  # of the area, in the largest piece
_MARGIN = 0.012  # of the plate's width
_KNOB, _SQUARE = 0.25, 0.8  # A thing this small on an oblong plate is a handle on a door.
_LEGS, _LEGLESS = 3.2, 0.3  # Legs cover more of a plate than the second, and have little area.
_SHEET = 0.004  # of its width; a thicker plate belongs to a plain prism on it
_CLOUD_GAP = 2.5  # times the spacing of the points


@dataclass(frozen=True, eq=False)
class Subject:
    """`floor` and `speck` follow the whole mesh's faces. Specks are numbered from 1."""

    mesh: Mesh  # the whole one itself, if nothing is left out
    floor: np.ndarray
    speck: np.ndarray


class _Survey(NamedTuple):
    """A mesh near the origin: its connected parts, and even samples of its surface."""

    vertices: np.ndarray
    faces: np.ndarray
    part: np.ndarray  # of each vertex
    parts: int
    points: np.ndarray
    normals: np.ndarray
    corners: np.ndarray  # a vertex beside each sample
    area: float

    @classmethod
    def of(cls, vertices: np.ndarray, faces: np.ndarray) -> "_Survey":
        part, parts = connected_parts(faces, len(vertices))
        return cls(vertices, faces, part, parts, *draw(vertices, faces, _SAMPLES))

    def all_points(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The samples and the vertices, with their areas and their parts."""
        areas = np.repeat([1.0, 0.0], [_SAMPLES, len(self.vertices)])
        part = np.concatenate([self.part[self.corners], self.part])
        return np.concatenate([self.points, self.vertices]), areas, part

    def specks(self, gap: float) -> np.ndarray:
        """For each face."""
        if self.parts == 1:
            return np.zeros(len(self.faces), np.int32)
        return stray_parts(*self.all_points(), gap)[self.part].take(self.faces[:, 0])

    def only(self, kept: np.ndarray) -> "_Survey":
        if kept.all():
            return self
        mesh = some_faces(Mesh(self.vertices, self.faces), kept)
        return _Survey.of(mesh.vertices, mesh.faces)


def subject_of(mesh: Mesh, up: str = AUTO) -> Subject:
    """Floors face along `up`, or without one along Y or Z."""
    vertices = mesh.vertices - mesh.vertices[0]
    vertices /= max(vertices.max(), -vertices.min())
    whole, gap = _Survey.of(vertices, mesh.faces), 0.0
    if isinstance(mesh, Cloud):
        sides = np.linalg.norm(vertices[mesh.faces[:, 0]] - vertices[mesh.faces[:, 1]], axis=1)
        gap = _CLOUD_GAP * float(np.median(sides)) / 2
    speck, floor = whole.specks(gap), np.zeros(len(mesh.faces), bool)
    scene, solid = whole.only(speck == 0), np.flatnonzero(speck == 0)
    ups = np.array([up_vector(axis) for axis in (USUAL_AXES if up == AUTO else [up])])
    found = plates(scene.points, scene.normals)
    while found and (ground := _ground(scene, found, ups)) is not None:
        trial = floor.copy()
        trial[solid[ground]] = True
        rest = whole.only(~trial)
        strays = rest.specks(gap)
        thing = rest.only(strays == 0)
        bearing = [plate for plate in found if _bears(plate, thing, len(found) - 1, gap)]
        if len(bearing) == len(found):
            if any(_is_floor(plate, thing.vertices, ups) for plate in found):
                floor, speck[~trial] = trial, strays
            break
        found = bearing
    kept = ~floor & (speck == 0)
    return Subject(mesh if kept.all() else some_faces(mesh, kept), floor, speck)


def some_faces(mesh: Mesh, kept: np.ndarray) -> Mesh:
    """Those that a mask keeps, and only the vertices that they use."""
    faces, used = mesh.faces[kept], np.zeros(len(mesh.vertices), bool)
    used[faces] = True
    some = replace(mesh, vertices=mesh.vertices[used], faces=(used.cumsum(dtype="i4") - 1)[faces])
    if isinstance(some, Cloud):
        return replace(some, points=some.points[kept.reshape(len(some.points), -1).any(1)])
    return some


def _ground(scene: _Survey, found: list[Plate], ups: np.ndarray) -> np.ndarray | None:
    """The faces that the plates would take. None if the samples already show that none is a floor.

    A part that lies in a plate and within the thing's outline, such as a sole, is the thing's.
    """
    clear = [scene.points @ plate.axes[0] > plate.top for plate in found]
    above = scene.points[np.all(clear, axis=0)]
    if len(above) > 50:
        middle = np.median(above, axis=0)
        core = above[np.abs(above - middle).max(1).argsort()[: len(above) * 3 // 4]]
        if not any(_is_floor(plate, core, ups) for plate in found):
            return None
    placed = [scene.vertices @ plate.axes.T for plate in found]
    within = [at[:, 0] <= plate.top for at, plate in zip(placed, found, strict=True)]
    borne, ground = ~np.any(within, axis=0), np.zeros(len(scene.faces), bool)
    if not borne.any():
        return None
    for at, inside, plate in zip(placed, within, found, strict=True):
        low, high = at[borne, 1:].min(0), at[borne, 1:].max(0)
        outer = (
            (at[:, 1:] < low - 0.02 * plate.width) | (at[:, 1:] > high + 0.02 * plate.width)
        ).any(1)
        reaches_out = np.bincount(scene.part, inside & outer, scene.parts) > 0
        ground |= inside[scene.faces].all(1) & reaches_out[scene.part[scene.faces[:, 0]]]
    return ground if 0 < ground.sum() < len(ground) else None


def _box(plate: Plate, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The corners of their box in the plate's frame, and the share of its plan that they cover."""
    placed = plate.axes @ points.T
    low, high = placed.min(1), placed.max(1)
    return low, high, float(np.prod((high - low)[1:])) / plate.width**2


def _is_floor(plate: Plate, points: np.ndarray, ups: np.ndarray) -> bool:
    """By the room around the points, for the way that it faces."""
    low, high, covered = _box(plate, points)
    apart = low[0] - plate.top > _CLEAR * (high - low).max()
    faces_up = (ups @ plate.axes[0]).max() > 0.9
    return covered < (_COVERED if faces_up or apart else _COVERED_OTHERWISE)


def _bears(plate: Plate, thing: _Survey, walls: int, gap: float) -> bool:
    """Whether one thing stands out from the plate, and from no edge except at other `walls`."""
    low, high, covered = _box(plate, thing.vertices)
    height, length, sides = high[0] - plate.top, (high - low).max(), plate.box[1] - plate.box[0]
    margins = np.array([low[1:] - plate.box[0], plate.box[1] - high[1:]]) / plate.width
    clear = (margins > _MARGIN).sum(0)  # Generators may cut a floor off where the thing ends.
    roomy = margins.min() > -_MARGIN and clear.max() == 2 and (clear == 1).sum() <= walls
    relief = height < max(_LOWEST * length, 0.4 * plate.thickness)
    pedestal = height > min(_TALLEST, _BULKIEST / max(covered, 1e-9)) * plate.width
    knob = length < _KNOB * plate.width and sides.min() < _SQUARE * sides.max()
    legs = not walls and thing.area / plate.width**2 < _LEGS * (covered - _LEGLESS)
    boss = plate.thickness > _SHEET * plate.width and _is_prism(plate, thing, high[0])
    if not roomy or relief or pedestal or knob or legs or boss:
        return False
    return pieces(*thing.all_points(), thing.parts, gap)[2].max() > _ONE_THING * _SAMPLES


def _is_prism(plate: Plate, thing: _Survey, top: float) -> bool:
    """Upright walls under a flat top, as a boss or a raised letter has."""
    rise = (thing.points @ plate.axes[0] - plate.top) / (top - plate.top)
    sloping = np.abs(thing.normals @ plate.axes[0]) > 0.05
    return bool(np.mean(sloping & (rise > 0.02) & (rise < 0.99)) < 0.005)

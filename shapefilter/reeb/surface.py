"""The surface graph: a connected graph of bounded size that stands in for any mesh.

Surface samples are pooled into grid cells, neighbouring cells are joined, and parts that stay
apart are bridged where they come closest.
"""

from dataclasses import dataclass

import numpy as np

from shapefilter.jit import compiled, vectorised
from shapefilter.mesh import Mesh
from shapefilter.mesh.sample import Samples, sample_surface
from shapefilter.mesh.sets import numbered, singletons, unite
from shapefilter.reeb.patches import may_join, surface_patches

CELLS = 600
_SIDE = 1 << 20  # grid cells along an axis
_SLOTS = 1 << 14  # of the hash table of cells: over twice the number of samples
_PATCH_CELLS = 1.5
_AREA_A_CELL = 0.8  # of a side squared

# Columns of `Surface.moments`: area-weighted means over a cell's samples.
POSITION, POSITION_SQUARES, NORMAL_SQUARES, EXPOSURE = slice(0, 3), slice(3, 9), slice(9, 15), 15


@dataclass(frozen=True)
class Surface:
    """Cells of the surface, in the principal frame."""

    samples: Samples
    cell_of: np.ndarray  # (samples,)
    cell_size: float
    areas: np.ndarray  # (n,) shares that sum to one
    moments: np.ndarray  # (n, 16); squares are ordered xx, yy, zz, xy, xz, yz
    points: np.ndarray  # (n, 3) centroids
    edges: np.ndarray  # (m, 2), each once
    lengths: np.ndarray  # (m,)
    bridges: int  # the last so many edges cross a gap

    @property
    def area(self) -> float:
        """By the cells that it fills, so a thin sheet counts alike with one side or two."""
        return _AREA_A_CELL * CELLS * self.cell_size**2


def surface_graph(mesh: Mesh, up: str = "auto") -> Surface:
    """Build the surface graph of any mesh that has area."""
    samples = sample_surface(mesh, up)
    size = _cell_size(samples)
    patch_grid = _grid(samples.frame.apply(mesh.vertices).astype(np.float32), _PATCH_CELLS * size)
    patches = surface_patches(patch_grid, mesh.faces, samples.corners)
    cell_of, count, edges = _pool(_grid(samples.points, size), *patches)
    areas, moments = _cell_moments(
        cell_of, count, samples.points, samples.normals, samples.exposure, samples.weights
    )
    points = np.ascontiguousarray(moments[:, POSITION])
    bridges = _bridges(np.ascontiguousarray(points.T), edges)
    edges = np.concatenate([edges, bridges])
    steps = points.take(edges[:, 0], 0) - points.take(edges[:, 1], 0)
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
    return Surface(samples, cell_of, size, areas, moments, points, edges, lengths, len(bridges))


def _cell_size(samples: Samples) -> float:
    """The grid step at which about CELLS cells are occupied."""
    size = max(float(np.sqrt(samples.area / CELLS)), 0.02)
    for _ in range(2):
        occupied = np.count_nonzero(np.diff(np.sort(_grid(samples.points, size)))) + 1
        size = max(size * (occupied / CELLS) ** 0.5, 0.02)
    return size


@compiled
def _grid(points: np.ndarray, size: float) -> np.ndarray:
    """The cell of each point as one integer. The origin is a cell's centre, so flips are exact."""
    keys = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        for axis in range(3):
            step = min(max(points[i, axis] / size + 0.5 + _SIDE // 2, 1.0), _SIDE - 2.0)
            keys[i] = keys[i] * _SIDE + int(step)
    return keys


@compiled
def _slot(table: np.ndarray, key: int) -> int:
    """Where `key` is in an open-addressed table, or the free (zero) slot where it belongs."""
    slot = (key * 0x1E3779B97F4A7C15 >> 49) & (_SLOTS - 1)
    while table[slot] != key and table[slot] != 0:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@compiled
def _pool(
    keys: np.ndarray, component: np.ndarray, row: np.ndarray, beside: np.ndarray
) -> tuple[np.ndarray, int, np.ndarray]:
    """Group samples by grid cell and sheet of the surface, and join the groups that touch."""
    table = np.zeros(_SLOTS, np.int64)
    newest = np.zeros(_SLOTS, np.int32)  # linked lists of a grid cell's groups, counted from one
    older = np.zeros(len(keys) + 1, np.int32)
    founder = np.zeros(len(keys) + 1, np.int64)
    cell_of = np.empty(len(keys), np.int32)
    count = 0
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        table[slot] = keys[i]
        group, sheets = newest[slot], 1
        while group and sheets < 3 and not may_join(component, row, beside, i, founder[group]):
            group, sheets = older[group], sheets + 1
        if not group:
            count += 1
            older[count], founder[count], newest[slot] = newest[slot], i, count
            group = count
        cell_of[i] = group - 1

    edges = np.empty((count * 14 * 3, 2), np.int32)
    found = 0
    for group in range(1, count + 1):
        i = founder[group]
        for step in range(13, 27):  # the cell itself, then half of its 26 neighbours
            key = keys[i] + ((step // 9 - 1) * _SIDE + step // 3 % 3 - 1) * _SIDE + step % 3 - 1
            other = older[group] if step == 13 else newest[_slot(table, key)]
            while other:
                if may_join(component, row, beside, i, founder[other]):
                    edges[found, 0], edges[found, 1] = group - 1, other - 1
                    found += 1
                other = older[other]
    return cell_of, count, edges[:found]


@vectorised
def _cell_moments(
    cell_of: np.ndarray,
    count: int,
    points: np.ndarray,
    normals: np.ndarray,
    exposure: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    areas, moments = np.zeros(count, np.float32), np.zeros((count, 16), np.float32)
    for i in range(len(cell_of)):
        cell, weight = cell_of[i], weights[i]
        areas[cell] += weight
        for axis, (a, b) in enumerate(((0, 1), (0, 2), (1, 2))):
            moments[cell, axis] += weight * points[i, axis]
            moments[cell, 3 + axis] += weight * points[i, axis] * points[i, axis]
            moments[cell, 6 + axis] += weight * points[i, a] * points[i, b]
            moments[cell, 9 + axis] += weight * normals[i, axis] * normals[i, axis]
            moments[cell, 12 + axis] += weight * normals[i, a] * normals[i, b]
        moments[cell, 15] += weight * exposure[i]
    for cell in range(count):
        for column in range(16):
            moments[cell, column] /= areas[cell]
    return areas, moments


@vectorised
def _bridges(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The shortest edges that make the graph connected (Prim's rule over whole parts)."""
    count = columns.shape[1]
    parent = singletons(count)
    for edge in range(len(edges)):
        unite(parent, edges[edge, 0], edges[edge, 1])
    part, parts = numbered(parent)
    bridges = np.empty((parts - 1, 2), np.int32)
    gap, across = np.empty(count, np.float32), np.zeros(count, np.int32)
    for cell in range(count):
        gap[cell] = 1e30
    joining = 0
    for bridge in range(parts - 1):
        for cell in range(count):
            if part[cell] != joining:
                continue
            x, y, z = columns[0, cell], columns[1, cell], columns[2, cell]
            for other in range(count):
                dx, dy, dz = columns[0, other] - x, columns[1, other] - y, columns[2, other] - z
                distance = dx * dx + dy * dy + dz * dz
                across[other] = np.int32(cell) if distance < gap[other] else across[other]
                gap[other] = min(gap[other], distance)
            gap[cell] = -1  # inside the connected whole from now on
        nearest = -1
        for cell in range(count):
            if gap[cell] >= 0 and (nearest < 0 or gap[cell] < gap[nearest]):
                nearest = cell
        bridges[bridge, 0], bridges[bridge, 1] = across[nearest], nearest
        joining = part[nearest]
    return bridges

"""Seeded damage of the kinds that generators leave. Each function takes a Y-up mesh."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from shapefilter.mesh import Mesh, as_mesh
from shapefilter.mesh.skin import skin
from shapefilter.synthetic import solids

Random = np.random.Generator
CELLS = 96


def joined(*meshes: Mesh) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return as_mesh((np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces)))


def box_of(mesh: Mesh) -> tuple[np.ndarray, np.ndarray, float]:
    """The lowest and the highest corner, and the longest side."""
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    return low, high, float((high - low).max())


def areas_of(mesh: Mesh) -> np.ndarray:
    a, b, c = mesh.vertices[mesh.faces.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def points_on(mesh: Mesh, count: int, random: Random) -> np.ndarray:
    """Independent and uniform by area, hidden faces included."""
    areas = areas_of(mesh)
    faces = np.repeat(mesh.faces, random.multinomial(count, areas / areas.sum()), axis=0)
    return np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), count), mesh.vertices[faces])


def slab(centre: np.ndarray, sides: np.ndarray) -> Mesh:
    box = solids.box()
    unit = (box.vertices - box.vertices.mean(0)) / np.ptp(box.vertices, axis=0)
    return Mesh(centre + unit * sides, box.faces)


def sheet(centre: np.ndarray, width: float, random: Random) -> Mesh:
    """A square or a disc, flat or gently uneven."""
    u, v = np.stack(np.meshgrid(*[np.linspace(-1, 1, 25)] * 2)).reshape(2, -1)
    if random.random() < 0.4:
        u, v = u * np.sqrt(1 - v * v / 2), v * np.sqrt(1 - u * u / 2)
    waves = np.sin(5 * u + random.uniform(0, 6)) * np.sin(4 * v + random.uniform(0, 6))
    heights = random.choice([0, 0, 0.01]) * waves
    first = (np.arange(24)[:, None] * 25 + np.arange(24)).ravel()
    quads = first[:, None] + [0, 1, 26, 25]
    return as_mesh((centre + width / 2 * np.c_[u, heights, v], quads))


def floor(mesh: Mesh, random: Random, thick: bool | None = None) -> Mesh:
    """A sheet or a slab under it, 1.3 to 3 times as wide as the shape is long."""
    low, high, size = box_of(mesh)
    width = size * random.uniform(1.3, 3)
    centre = (low + high) / 2 + (width - size) * random.uniform(-0.15, 0.15, 3)
    centre[1] = low[1]
    if not (random.random() < 0.5 if thick is None else thick):
        return joined(mesh, sheet(centre, width, random))
    depth = size * random.uniform(0.01, 0.06)
    return joined(mesh, slab(centre - [0, depth / 2, 0], np.array([width, depth, width])))


def turned_floor(mesh: Mesh, random: Random) -> Mesh:
    """The whole scene is turned about the up axis."""
    scene, angle = floor(mesh, random), random.uniform(0, 2 * np.pi)
    turn = [[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]]
    return Mesh(scene.vertices @ turn, scene.faces)


def backdrop(mesh: Mesh, random: Random) -> Mesh:
    """A floor, and a wall that rises from its far edge."""
    low, high, size = box_of(mesh)
    width, centre = size * random.uniform(1.5, 2.5), (low + high) / 2
    ground = slab(np.r_[centre[0], low[1] - 0.01 * size, centre[2]], np.r_[width, size / 50, width])
    at = np.r_[centre[0], low[1] + 0.4 * width, centre[2] - width / 2]
    return joined(mesh, ground, slab(at, np.r_[width, 0.8 * width, size / 50]))


def specks(mesh: Mesh, random: Random) -> Mesh:
    """A dozen small balls in the air around it."""
    (low, high, size), ball = box_of(mesh), solids.sphere()
    surface, balls = points_on(mesh, 2000, random), []
    while len(balls) < 12:
        at = (low + high) / 2 + size * random.uniform(-0.8, 0.8, 3)
        if np.linalg.norm(surface - at, axis=1).min() > 0.08 * size:
            balls.append(Mesh(at + ball.vertices * size * random.uniform(0.008, 0.03), ball.faces))
    return joined(mesh, *balls)


def z_up(mesh: Mesh, random: Random) -> Mesh:
    return Mesh(np.ascontiguousarray(mesh.vertices[:, [0, 2, 1]] * [1, -1, 1]), mesh.faces)


def voxels(mesh: Mesh, random: Random) -> np.ndarray:
    """The cells that the surface meets or encloses, with an empty border."""
    low, high, size = box_of(mesh)
    count = int(min(14 * areas_of(mesh).sum() * (CELLS / size) ** 2, 1.5e6)) + 1000
    cells = ((points_on(mesh, count, random) - low) * (CELLS / size)).astype(int) + 3
    grid = np.zeros(((high - low) * (CELLS / size)).astype(int) + 7, bool)
    grid[tuple(cells.T)] = True
    outside = ndimage.label(~grid)[0]
    return outside != outside[0, 0, 0]


def surface(grid: np.ndarray, blur: float = 0.7) -> Mesh:
    field = ndimage.gaussian_filter(grid.astype(np.float32), blur)
    return as_mesh(marching_cubes(field, 0.4 if blur else 0.5)[:2])


def remeshed(mesh: Mesh, random: Random, blur: float = 0.7) -> Mesh:
    """By marching cubes. With no `blur` the surface is terraced."""
    return surface(voxels(mesh, random), blur)


def fused_floor(mesh: Mesh, random: Random) -> Mesh:
    """Remeshed as one solid with a slab."""
    grid = voxels(mesh, random)
    margins = (int(CELLS * random.uniform(1.3, 1.8)) - np.array(grid.shape)) // 2 + 4
    grid = np.pad(grid, [(margins[0],) * 2, (3, 0), (margins[2],) * 2])
    grid[3:-3, random.integers(2, 5) : 7, 3:-3] = True
    return surface(grid)


def holes(mesh: Mesh, random: Random) -> Mesh:
    """One to six patches of faces are gone."""
    middles, size = mesh.vertices[mesh.faces].mean(1), box_of(mesh)[2]
    kept = np.ones(len(middles), bool)
    for at in points_on(mesh, random.integers(1, 7), random):
        kept &= np.linalg.norm(middles - at, axis=1) > size * random.uniform(0.03, 0.07)
    return as_mesh((mesh.vertices, mesh.faces[kept]))


def rough(mesh: Mesh, random: Random) -> Mesh:
    """Each vertex of a remesh moves by about a third of a cell."""
    return Mesh(mesh.vertices + random.normal(0, 0.3, mesh.vertices.shape), mesh.faces)


def amputated(mesh: Mesh, random: Random) -> Mesh:
    """Remeshed, closed, and without a limb: one of the far parts, by walking distance."""
    from skimage.graph import MCP_Geometric

    grid = voxels(mesh, random)
    cells, costs = np.argwhere(grid), np.where(grid, 1.0, -1)
    heart = cells[np.linalg.norm(cells - cells.mean(0), axis=1).argmin()]
    away = np.nan_to_num(MCP_Geometric(costs).find_costs([heart])[0], posinf=0)
    ends, count = ndimage.label(away > 0.5 * away.max(), np.ones((3, 3, 3)))
    reaches = ndimage.maximum(away, ends, np.arange(1, count + 1))
    return surface(grid & (ends != 1 + random.choice(np.flatnonzero(reaches > 0.75 * away.max()))))


def cloud(mesh: Mesh, random: Random) -> Mesh:
    return skin(points_on(mesh, 2048, random))


DAMAGE: dict[str, Callable[[Mesh, Random], Mesh]] = {
    "floor": floor,
    "turned floor": turned_floor,
    "fused floor": fused_floor,
    "backdrop": backdrop,
    "specks": specks,
    "Z-up": z_up,
    "remeshed": remeshed,
    "terraced": partial(remeshed, blur=0),
    "2,048 points": cloud,
}

"""Seeded ways to copy a shape. Each copy is also shuffled, turned, scaled, moved and maybe mirrored.

One that is put on a floor stays upright, and only a "Turned floor" turns about Y.
"""

from collections.abc import Callable
from functools import partial

import damage
import numpy as np
from scipy.stats import ortho_group

from shapefilter.mesh import Mesh, as_mesh, as_shape
from shapefilter.mesh.coarsen import coarsen
from shapefilter.mesh.model import Cloud
from shapefilter.synthetic.parts import subdivide

Arrays = tuple[np.ndarray, np.ndarray]


def diagonal(mesh: Mesh) -> float:
    return float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))


def rounded(mesh: Mesh, random: np.random.Generator) -> Arrays:
    return np.round(mesh.vertices / diagonal(mesh), 4), mesh.faces


def subdivided(mesh: Mesh, random: np.random.Generator) -> Arrays:
    return subdivide(mesh.vertices, mesh.faces)


def jittered(mesh: Mesh, random: np.random.Generator, share: float, soup: bool = False) -> Arrays:
    """Gaussian, for each vertex and axis. In a `soup`, each triangle's corners move on their own."""
    vertices, faces = mesh.vertices, mesh.faces
    if soup:
        vertices, faces = vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3)
    return vertices + share * diagonal(mesh) * random.normal(size=vertices.shape), faces


def clustered(mesh: Mesh, random: np.random.Generator) -> Arrays:
    """At most half of the faces, by merging the vertices in each cell of a grid."""
    coarse = coarsen(mesh, len(mesh.faces) // 2)
    return coarse.vertices, coarse.faces


def collapsed(mesh: Mesh, random: np.random.Generator) -> Arrays:
    """Half of the faces, by collapsing the edges of least quadric error (Garland and Heckbert)."""
    points = np.c_[(mesh.vertices - mesh.vertices[0]) / diagonal(mesh), np.ones(len(mesh.vertices))]
    faces, quadrics = mesh.faces, _quadrics(points[:, :3], mesh.faces)
    while len(faces) > len(mesh.faces) // 2:
        a, b = faces.ravel(), faces[:, [1, 2, 0]].ravel()
        places = np.stack([points[a], points[b], (points[a] + points[b]) / 2])
        costs = np.einsum("pei,eij,pej->pe", places, quadrics[a] + quadrics[b], places)
        into, touched = np.arange(len(points)), set()
        for edge in np.argsort(costs.min(0))[: 1 + len(faces) // 16]:
            if touched.isdisjoint(ends := (a[edge], b[edge])):
                touched.update(ends)
                into[b[edge]], points[a[edge]] = a[edge], places[costs[:, edge].argmin(), edge]
                quadrics[a[edge]] += quadrics[b[edge]]
        faces = into[faces]
        faces = faces[(faces != faces[:, [1, 2, 0]]).all(1)]
    return points[:, :3], faces


def _quadrics(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(n, 4, 4) from the planes of each vertex's faces, and planes that hold open edges in place."""
    a, b = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    corners = points[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, 0)
    _, edge, uses = np.unique(np.sort([a, b], 0), axis=1, return_inverse=True, return_counts=True)
    rim = uses[edge] == 1
    across = np.cross(normals, points[b] - points[a])[rim]
    normals, owners = np.r_[normals, across, across], np.r_[a, a[rim], b[rim]]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    planes = np.c_[normals, -(normals * points[owners]).sum(1)]
    quadrics = np.zeros((len(points), 4, 4))
    np.add.at(quadrics, owners, planes[:, :, None] * planes[:, None])
    return quadrics


def staged(mesh: Mesh, random: np.random.Generator, how: Callable[..., Mesh]) -> Arrays:
    scene = how(mesh, random)
    return scene.vertices, scene.faces


CHANGES = {
    "Rounded": rounded,
    "Subdivided": subdivided,
    "Jitter 0.05%": partial(jittered, share=0.0005),
    "Jitter 0.2%": partial(jittered, share=0.002),
    "Soup, 0.2%": partial(jittered, share=0.002, soup=True),
    "Collapsed": collapsed,
    "Clustered": clustered,
    "Floor": partial(staged, how=damage.floor),
    "Turned floor": partial(staged, how=damage.floor),
    "Specks": partial(staged, how=damage.specks),
}
OF_CLOUDS = ("Rounded", "Jitter 0.05%", "Jitter 0.2%")


def copy_of(mesh: Mesh, change: str, random: np.random.Generator) -> Mesh:
    bare = Mesh(mesh.points, mesh.faces) if isinstance(mesh, Cloud) else mesh
    vertices, faces = CHANGES[change](bare, random)
    order, turn = random.permutation(len(vertices)), ortho_group.rvs(3, random_state=random)
    if change in ("Floor", "Turned floor"):
        turn = np.eye(3)
    if change == "Turned floor":
        turn[::2, ::2] = ortho_group.rvs(2, random_state=random)
    moved = vertices[order] @ turn * random.uniform(0.1, 30)
    moved += np.ptp(moved) * random.normal(size=3)
    if isinstance(mesh, Cloud):
        return as_shape(moved)
    return as_mesh((moved, np.argsort(order)[random.permutation(faces)]))

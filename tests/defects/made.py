"""Shapes whose defects are known."""

import numpy as np

from shapefilter.mesh import Mesh, as_mesh
from shapefilter.synthetic import solids
from shapefilter.synthetic.parts import subdivide


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return as_mesh((np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces)))


def placed(mesh, scale=1.0, at=0.0):
    return Mesh(mesh.vertices * scale + at, mesh.faces)


def ball():
    """The unit sphere, with small and even faces."""
    vertices, faces = subdivide(solids.sphere().vertices, solids.sphere().faces)
    return as_mesh((vertices / np.linalg.norm(vertices, axis=1, keepdims=True), faces))


def pierced(mesh, places, radius):
    gaps = np.linalg.norm(mesh.vertices[mesh.faces].mean(1)[:, None] - places, axis=2)
    return as_mesh((mesh.vertices, mesh.faces[gaps.min(1) > radius]))


def on_a_floor(mesh):
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    middle, size = (low + high) / 2, (high - low).max()
    return joined(
        mesh, placed(solids.plate(), size * np.r_[1, 1, 2], [middle[0], low[1], middle[2]])
    )


def speck_places(mesh):
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    ways = np.array([[1, 0.3, 0], [0, -0.2, 1], [-1, 0.1, 0.2]])
    return (low + high) / 2 + 0.75 * (high - low).max() * ways


def with_specks(mesh):
    radius = 0.02 * np.ptp(mesh.vertices, axis=0).max()
    return joined(mesh, *(placed(solids.sphere(), radius, at) for at in speck_places(mesh)))


def of_cubes(filled):
    """The surface of the filled cells of a grid."""
    filled, quads = np.pad(filled, 1), []
    for axis in range(3):
        up, u, v = np.roll(np.eye(3), -axis, axis=0)
        change = np.diff(filled.astype(int), axis=axis)
        for sign, square in (-1, [0 * u, u, u + v, v]), (1, [0 * u, v, u + v, u]):
            quads.append(np.argwhere(change == sign)[:, None] + up + square)
    corners = np.concatenate(quads).reshape(-1, 3)
    return as_mesh((corners, np.arange(len(corners)).reshape(-1, 4)))


LEGS = np.array([[-0.6, 0, -0.4], [0.6, 0, -0.4], [-0.5, 0, 0.4], [0.5, 0, 0.4]])
MAST = np.array([0.3, 1.7, 0])


def beast(seed, legs=4, mast=False):
    """A soup: a body with a head, on legs that reach down to `LEGS`."""
    stretch = np.random.default_rng(seed).uniform(0.93, 1.07, 3)
    sphere = solids.sphere()
    parts = [placed(sphere, [0.8, 0.25, 0.6], [0, 1, 0]), placed(sphere, 0.22, [0, 1.2, 0.65])]
    parts += [placed(sphere, [0.08, 0.55, 0.08], np.add(at, [0, 0.55, 0])) for at in LEGS[:legs]]
    parts += [placed(sphere, [0.08, 0.7, 0.08], MAST)] * mast
    return placed(joined(*parts), stretch)

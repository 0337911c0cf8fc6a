"""Clean surfaces whose topology and Reeb graphs are known. All but the plate are closed."""

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import Mesh, as_mesh
from shapefilter.synthetic.parts import BOX_CORNERS, BOX_FACES, Sketch, subdivide, unit


def sphere() -> Mesh:
    """The unit sphere."""
    return as_mesh(_sphere(4))


def torus() -> Mesh:
    """A ring of radii 1 and 0.3 around the Z axis, so that height shows one loop."""
    sketch = Sketch(0, detail=3)
    sketch.hoop((0, 0, 0), 1, 0.3)
    vertices, faces = sketch.arrays()
    return as_mesh((vertices[:, [2, 0, 1]], faces))


def double_torus() -> Mesh:
    """A figure of eight: one surface with two holes along Z, one above the other."""
    ring = torus()
    # Cut the ring where its tube is widest at the top, and join it to its mirror image there.
    cut = 1.0
    faces = ring.faces[(ring.vertices[ring.faces, 1] < cut).any(axis=1)]
    used, faces = np.unique(faces, return_inverse=True)
    lower, faces = ring.vertices[used] - [0, cut, 0], faces.reshape(-1, 3)
    seam = lower[:, 1] >= 0
    lower[seam, 1] = 0
    mirror = np.where(seam, np.arange(len(lower)), len(lower) + np.cumsum(~seam) - 1)
    vertices = np.concatenate([lower, lower[~seam] * [1, -1, 1]])
    return as_mesh((vertices, np.concatenate([faces, mirror[faces[:, ::-1]]])))


def star(arms: int = 5) -> Mesh:
    """A starfish in the XY plane, with tips at distance 1 from its centre and one pointing up."""
    if arms < 2:
        raise ShapefilterError(f"A star needs at least 2 arms, not {arms}.")
    around = np.arange(24 * arms) * 2 * np.pi / (24 * arms)
    reach = 0.25 + 0.75 * np.abs(np.cos(arms * around / 2)) ** 4
    outline = np.stack([reach * np.sin(around), reach * np.cos(around), 0 * around], axis=1)
    latitudes = np.linspace(np.pi / 2, -np.pi / 2, 25)[1:-1, None, None]
    sketch = Sketch(0)
    rings = np.cos(latitudes) * outline + np.sin(latitudes) * [0, 0, 0.1]
    sketch.skin(rings[::-1], (0, 0, -0.1), (0, 0, 0.1))
    return as_mesh(sketch.arrays())


def box() -> Mesh:
    """A 1 x 2 x 3 box of 12 triangles."""
    return as_mesh((BOX_CORNERS * [1, 2, 3], BOX_FACES))


def plate() -> Mesh:
    """A level 2 x 1 rectangle of 2 triangles, with no thickness."""
    corners = np.array([[-1, 0, -0.5], [-1, 0, 0.5], [1, 0, 0.5], [1, 0, -0.5]])
    return as_mesh((corners, np.array([[0, 1, 2], [0, 2, 3]])))


def _sphere(levels: int) -> tuple[np.ndarray, np.ndarray]:
    vertices, faces = unit(BOX_CORNERS), BOX_FACES
    for _ in range(levels):
        vertices, faces = subdivide(vertices, faces)
        vertices = unit(vertices)
    return vertices, faces

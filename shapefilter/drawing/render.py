"""Shaded pictures of meshes, which need no display and no GPU."""

import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from shapefilter.drawing.raster import depths, shade
from shapefilter.drawing.view import View
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import Mesh

CLAY = (0.64, 0.74, 0.87)


def render(mesh: Mesh, view: View | int = 256, *, face_colours: ArrayLike = CLAY) -> np.ndarray:
    """A (size, size, 4) uint8 RGBA picture on a transparent background.

    `view` is a `View`, or the size of the default one. Colours are RGB rows in [0, 1], or one RGB
    triple for all. Both sides of a face are lit alike.
    """
    if not isinstance(view, View):
        view = View.of(mesh, view)
    colours = _palette(face_colours, len(mesh.faces))
    return shade(view.project(mesh.vertices), mesh.faces, colours, view.size)


def visible_points(mesh: Mesh, view: View) -> tuple[np.ndarray, np.ndarray]:
    """The (size, size) mask of the pixels that `render` covers, and the (n, 3) points they show."""
    depth = depths(view.project(mesh.vertices), mesh.faces, view.size)
    mask = np.isfinite(depth)
    seen = np.column_stack([np.argwhere(mask)[:, ::-1] + 0.5, depth[mask]])
    return mask, (seen - view.offset) @ np.linalg.inv(view.matrix).T


def thumbnail(mesh: Mesh, size: int = 192, up: str = "auto") -> bytes:
    """A three-quarter view with a transparent background, as the contents of a WebP file."""
    file = io.BytesIO()
    picture = Image.fromarray(render(mesh, View.of(mesh, size, up=up)))
    picture.save(file, "WEBP", quality=82, method=1)
    return file.getvalue()


def _palette(colours: ArrayLike, count: int) -> np.ndarray:
    table = np.atleast_2d(np.asarray(colours, float))
    if table.shape not in ((1, 3), (count, 3)) or not ((table >= 0) & (table <= 1)).all():
        raise ShapefilterError(
            f"The face colours must be one RGB triple or {count} of them, with values from "
            f"0 to 1. These have shape {table.shape}."
        )
    return np.array(table, order="C")

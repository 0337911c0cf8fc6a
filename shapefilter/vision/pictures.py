"""What the model is shown: views of a mesh, or a user's picture. All are square RGB arrays."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from shapefilter.drawing.render import render
from shapefilter.drawing.view import View, front_of, upright_axes
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import Mesh
from shapefilter.vision.upright import stance

_GREY = (0.72, 0.72, 0.72)
_KEPT_SIZE = 512  # pixels, at most: more than any of these models reads


def views(mesh: Mesh, up: str, size: int) -> np.ndarray:
    """(4, size, size, 3) grey on white: as it seems to stand, as it is given, and broadside on.

    Where those two ways up differ, the guess is often upside down, so one view tries that.
    """
    standing, as_given, flat = stance(mesh, up)
    given, front = Mesh(mesh.vertices @ upright_axes(up).T, mesh.faces), front_of(standing)
    turned = Mesh(standing.vertices * [1, -1, -1], mesh.faces)
    cameras = [
        (standing, front + 35, 20) if as_given else (turned, front_of(turned) - 35, 20),
        (standing, front + 215, 30),
        (given, front_of(given) - 50, 30),
        (standing, 12, 65 if flat else 8),
    ]
    pictures = (
        render(shape, View.of(shape, size, azimuth=around, elevation=above), face_colours=_GREY)
        for shape, around, above in cameras
    )
    return np.array([_on_white(Image.fromarray(picture)) for picture in pictures])


def read_picture(image: Any) -> Image.Image:
    """From a file, a Pillow image or an array: upright, small, in RGB, and on white."""
    is_path = isinstance(image, str | os.PathLike)
    try:
        if is_path and not Path(image).expanduser().is_file():
            raise ShapefilterError("no such file")
        if is_path or hasattr(image, "read"):
            with Image.open(Path(image).expanduser() if is_path else image) as opened:
                return _on_white(ImageOps.exif_transpose(opened))
        if not isinstance(image, Image.Image):
            array = np.asarray(image)
            if array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
                array = np.rint(255 * array).astype(np.uint8)
            if array.dtype != np.uint8:
                raise ValueError("an array must hold bytes, or numbers from 0 to 1")
            image = Image.fromarray(array)
        return _on_white(ImageOps.exif_transpose(image))
    except (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError) as error:
        raise ShapefilterError(
            f"{image if is_path else 'The image'}: not a picture that can be read, such as a PNG, "
            f"JPEG or WebP file ({error!s:.200})."
        ) from error


def squared(picture: Image.Image, size: int) -> np.ndarray:
    """(size, size, 3). Proportions matter, so it is padded, in its border's colour."""
    width, height = (max(1, round(size * side / max(picture.size))) for side in picture.size)
    small = np.asarray(picture.resize((width, height)))
    border = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    square = Image.new("RGB", (size, size), tuple(border.astype(int).tolist()))
    square.paste(Image.fromarray(small), ((size - width) // 2, (size - height) // 2))
    return np.asarray(square)


def _on_white(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow would clip 16 bits to 8, and not scale them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if max(picture.size) > _KEPT_SIZE:
        scale = _KEPT_SIZE / max(picture.size)
        size = max(1, round(scale * picture.width)), max(1, round(scale * picture.height))
        picture = picture.convert("RGBA").resize(size, reducing_gap=3)
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")

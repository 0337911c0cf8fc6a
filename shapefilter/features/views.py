"""Whole-shape features from small pictures of the shape: its outlines and depths."""

from functools import cache

import numpy as np

from shapefilter.features.pooling import mirror_proof, soft_bins
from shapefilter.jit import vectorised
from shapefilter.mesh.sample import VIEWS, project

_PIXELS = 35  # odd, so that a flat shape seen edge-on lies within one row
_REACH = 2.2  # half a picture's side, in RMS radii
_FACES = np.eye(3, dtype=np.float32)[[[0, 1, 2], [0, 2, 1], [1, 2, 0]]]
_ALL_ROUND = VIEWS[np.count_nonzero(VIEWS[:, 2], axis=1) != 2]  # by a cube's faces and corners
_HALF_TURN = np.array(
    [
        [[1, 0, 0], [0, np.cos(angle), np.sin(angle)], [0, -np.sin(angle), np.cos(angle)]]
        for angle in np.arange(6) * np.pi / 6
    ]
)


def view_features(
    points: np.ndarray, covariance: np.ndarray, upright: np.ndarray, facing: np.ndarray, named: bool
) -> dict[str, np.ndarray]:
    """From samples (n, 3) in the principal frame, and two more frames (3, 3), one axis a column.

    `upright` starts with the up axis, and `facing` holds the principal axes of the normals.
    Unless the up axis was `named`, its sign does not count.
    """
    columns = np.ascontiguousarray(points.T)
    principal = np.eye(3)

    def fitted(views: np.ndarray, axes: np.ndarray, stretch: float = 0.5) -> np.ndarray:
        """Views in a frame. A `stretch` of one would make a thin shape fill its picture."""
        spread = np.sqrt(np.maximum((axes * (covariance @ axes)).sum(0), 0))
        extent = _REACH ** (1 - stretch) * (2.6 * spread + 0.05) ** stretch
        return ((views / extent) @ axes.T).astype(np.float32)

    def faces(axes: np.ndarray) -> np.ndarray:
        return mirror_proof(_edge_grids(_outlines(columns, fitted(_FACES, axes)), 6), (1, 2))

    near, far = _depths(columns, fitted(_ALL_ROUND, principal))
    relief = np.concatenate([1 + far, 1 - near]) * np.tile(far >= near, (2, 1, 1))
    around = _edge_grids(_outlines(columns, fitted(_HALF_TURN, upright)), 6)
    around = _from_the_side(around, named).reshape(len(around), -1)

    standing = upright.T.astype(np.float32) @ columns
    low, high = np.sort(standing[:, ::4])[:, [7, -8]].T  # floaters do not set the picture's size
    boxed = (standing - ((low + high) / 2)[:, None]) / (0.575 * (high - low) + 0.05)[:, None]
    sides = _edge_grids(_outlines(boxed, _FACES), 6)
    return {
        "outlines": faces(principal),
        "face-on outlines": faces(facing),
        "all-round outlines": _all_round(_outlines(columns, fitted(_ALL_ROUND, principal, 0.75))),
        "all-round depths": _all_round(relief),
        "upright outlines": np.r_[_from_the_side(sides[:2], named), mirror_proof(sides[2], (0, 1))],
        "turntable outlines": np.r_[around.mean(0), around.std(0)],
    }


def _from_the_side(grids: np.ndarray, signed: bool) -> np.ndarray:
    """Of edge grids with up along their rows. Only `signed` tells the top from the base."""
    sizes, half = mirror_proof(grids, (1, 2)).reshape(grids.shape), grids.shape[1] // 2
    if signed:
        even = grids + grids[:, :, ::-1]
        sizes[:, half:, :half] = (even - even[:, ::-1])[:, :half, :half]
    return sizes.ravel()


def _outlines(columns: np.ndarray, views: np.ndarray) -> np.ndarray:
    near, far = _depths(columns, views)
    return (far >= near).astype(np.float32)


@vectorised
def _depths(columns: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least and greatest depth in each pixel of each view; a picture spans -1 to 1."""
    near = np.empty((len(views), _PIXELS * _PIXELS), np.float32)
    far = np.empty((len(views), _PIXELS * _PIXELS), np.float32)
    pixel, depth = np.empty(columns.shape[1], np.uint32), np.empty(columns.shape[1], np.float32)
    zoom, side = np.float32(_PIXELS / 2), np.int64(_PIXELS)
    for k in range(len(views)):
        project(columns, views[k], zoom, side, pixel, depth, near[k], far[k])
    shape = (len(views), _PIXELS, _PIXELS)
    return near.reshape(shape), far.reshape(shape)


@cache
def _filters() -> tuple[np.ndarray, np.ndarray]:
    """Matrices that blur, and blur and differentiate, along one axis of a picture."""
    blur = np.exp(-0.5 * (np.subtract.outer(*[np.arange(_PIXELS)] * 2) / 0.7) ** 2)
    blur = np.where(blur > 1e-6, blur, 0) / blur.sum(1, keepdims=True)
    return blur.astype(np.float32), np.gradient(blur, axis=0).astype(np.float32)


def _edges(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edge strength times the cosine and the sine of twice its direction."""
    blur, slope = _filters()
    x, y = slope @ pictures @ blur.T, blur @ pictures @ slope.T
    strength = np.sqrt(x * x + y * y) + np.float32(1e-6)
    return (x * x - y * y) / strength, 2 * x * y / strength


@cache
def _cells(count: int) -> np.ndarray:
    return soft_bins(np.arange(_PIXELS), 2, _PIXELS - 3, count)


def _edge_grids(pictures: np.ndarray, cells: int) -> np.ndarray:
    """(..., cells, cells, 4): level, upright and slanted edges, and the fill, region by region."""
    cosine, sine = _edges(pictures)
    channels = np.stack(
        [np.maximum(cosine, 0), np.maximum(-cosine, 0), np.abs(sine), 0.3 * np.abs(pictures)]
    )
    return np.moveaxis(np.sqrt(_cells(cells).T @ channels @ _cells(cells)), 0, -1)


@cache
def _rings() -> tuple[np.ndarray, np.ndarray]:
    """Seven angular harmonics on each of four rings, and each pixel's doubled direction."""
    axis = np.arange(_PIXELS) - (_PIXELS - 1) / 2
    places = (axis[:, None] + 1j * axis).ravel()
    turns = (places / np.maximum(np.abs(places), 1))[:, None] ** np.arange(7)
    waves = soft_bins(np.abs(places), 2.2, 0.43 * _PIXELS, 4)[:, :, None] * turns[:, None]
    waves = np.ascontiguousarray(waves.reshape(len(places), -1), np.complex64).view(np.float32)
    return waves, np.stack([turns[:, 2].real, turns[:, 2].imag]).astype(np.float32)


def _all_round(outlines: np.ndarray) -> np.ndarray:
    """Statistics over the views of features that ignore a turn of the picture.

    They hardly depend on the principal axes, which are arbitrary for round shapes.
    """
    waves, (cosines, sines) = _rings()
    cosine, sine, fill = (part.reshape(len(outlines), -1) for part in (*_edges(outlines), outlines))
    radial = cosine * cosines + sine * sines
    channels = np.stack([0.3 * fill, np.maximum(radial, 0), np.maximum(-radial, 0)], 1)
    harmonics = (channels.reshape(-1, len(waves)) @ waves).view(np.complex64)
    sizes = np.sqrt(np.abs(harmonics)).reshape(len(outlines), -1)
    return np.concatenate([sizes.mean(0), sizes.std(0), 0.5 * sizes.max(0)])

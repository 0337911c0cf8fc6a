"""Pieces that are not joined to the rest. Hidden ones do not count, nor parts that touch."""

import numpy as np
from scipy.spatial import KDTree

from shapefilter.defects.fabric import Fabric, balls_around
from shapefilter.defects.findings import Amount
from shapefilter.mesh import Cloud
from shapefilter.mesh.sample import draw
from shapefilter.mesh.sets import connected_parts
from shapefilter.mesh.specks import pieces
from shapefilter.mesh.subject import Subject

_SAMPLES = 20_000
_FAINTEST = 1e-6  # of the visible area
_PLAIN = 0.01  # of the same; a larger piece is no worse, so that many pieces outweigh one
_TOUCHING = 0.3  # of a small face's side. Parts that cut through each other have vertices so near.
_FEWEST_POINTS = 8  # Fewer may be all that a cloud has of a thin part.


def specks(whole: Fabric, subject: Subject) -> Amount:
    """Those that a description leaves out."""
    stray = subject.speck > 0
    if stray.sum() < (_FEWEST_POINTS if isinstance(subject.mesh, Cloud) else 1):
        return Amount()
    return _amount(whole, subject.speck, stray, whole.shares / whole.shares[~subject.floor].sum())


def islands(fabric: Fabric, grounded: np.ndarray) -> Amount:
    """An even mesh's, however narrow the gap. The `grounded` vertices were joined by a floor."""
    part, sizes = fabric.part, np.bincount(fabric.part)
    if len(sizes) == 1:
        return Amount()
    lesser = np.flatnonzero(part != sizes.argmax())
    reach = _TOUCHING * fabric.grain[0]
    gaps, near = KDTree(fabric.vertices).query(
        fabric.vertices[lesser], 3, distance_upper_bound=reach
    )
    own, other = np.nonzero(gaps < reach)
    feet = part[grounded]
    links = np.r_[np.c_[part[lesser[own]], part[near[own, other]]], np.c_[feet, np.roll(feet, 1)]]
    piece = connected_parts(np.ascontiguousarray(links[:, [0, 1, 1]]), len(sizes))[0]
    return _all_but_the_largest(fabric, piece)


def pieces_apart(fabric: Fabric) -> Amount:
    """Any mesh's, where the gap is plain to see."""
    count = len(fabric.part_shares)
    if count == 1:
        return Amount()
    points, _, corners, _ = draw(fabric.vertices, fabric.faces, _SAMPLES)
    points, part = np.r_[points, fabric.vertices], np.r_[fabric.part[corners], fabric.part]
    return _all_but_the_largest(fabric, pieces(points, np.ones(len(part)), part, count, 0.0)[0])


def _all_but_the_largest(fabric: Fabric, piece_of_part: np.ndarray) -> Amount:
    shares = np.bincount(piece_of_part, fabric.part_shares)
    piece = piece_of_part[fabric.part[fabric.faces[:, 0]]]
    return _amount(fabric, piece, piece != shares.argmax(), fabric.shares)


def _amount(fabric: Fabric, piece: np.ndarray, loose: np.ndarray, shares: np.ndarray) -> Amount:
    """The arrays follow the faces."""
    loose = loose & (np.bincount(piece, shares)[piece] > _FAINTEST)
    if not loose.any():
        return Amount()
    piece = np.unique(piece[loose], return_inverse=True)[1]
    spots = balls_around(fabric.vertices[fabric.faces[loose].ravel()], piece.repeat(3))
    return Amount.of(np.bincount(piece, shares[loose]).clip(max=_PLAIN), fabric.in_file(spots))

"""The matrices of VRML's transform nodes."""

import numpy as np

from shapefilter.mesh.readers.vrml.nodes import Node
from shapefilter.mesh.scene import affine, rotation

KINDS = ("Transform", "Translation", "Rotation", "Scale", "MatrixTransform", "RotationXYZ")
_AXES = {"X": (1, 0, 0), "Y": (0, 1, 0), "Z": (0, 0, 1)}


def turn(axis_angle: np.ndarray) -> np.ndarray:
    """The (..., 3, 3) matrices of (..., 4) axes and angles. A zero axis means no rotation."""
    axis, half = axis_angle[..., :3], axis_angle[..., 3:] / 2
    length = np.sqrt((axis * axis).sum(axis=-1, keepdims=True))
    return rotation(np.concatenate([axis * np.sin(half), length * np.cos(half)], axis=-1))


def matrix_of(node: Node) -> np.ndarray:
    """The 4 x 4 matrix of any of `KINDS`. The simpler ones are a Transform with fewer fields."""
    fields = node.fields
    if node.kind == "MatrixTransform":
        matrix = node.vector("matrix", *np.eye(4).ravel()).reshape(4, 4).T
        if np.abs(matrix[3, :3]).max() > 1e-6:
            raise node.fault("matrix", "is a perspective, or is written column by column")
        return affine(matrix[:3, :3] / matrix[3, 3], matrix[:3, 3] / matrix[3, 3])
    if node.kind == "RotationXYZ":
        axis = _AXES.get("".join(node.texts("axis")), _AXES["X"])
        return affine(turn(np.array([*axis, node.number("angle", 0)])), np.zeros(3))
    linear = np.diag(node.vector("scaleFactor" if "scaleFactor" in fields else "scale", 1, 1, 1))
    if "scaleOrientation" in fields:
        frame = turn(node.vector("scaleOrientation", 0, 0, 1, 0))
        linear = frame @ linear @ frame.T
    if "rotation" in fields:
        linear = turn(node.vector("rotation", 0, 0, 1, 0)) @ linear
    shift = node.vector("translation", 0, 0, 0)
    if "center" in fields:
        centre = node.vector("center", 0, 0, 0)
        shift = shift + centre - linear @ centre
    return affine(linear, shift)

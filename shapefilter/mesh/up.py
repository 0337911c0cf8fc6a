"""The up axis, by name."""

import numpy as np

from shapefilter.errors import unknown_choice

UP_AXES = ("x", "y", "z", "-x", "-y", "-z")


def up_name(up: str) -> str:
    """The usual spelling of a name such as "Y" or "+z"."""
    name = str(up).lower().removeprefix("+")
    if name not in UP_AXES:
        raise unknown_choice("up axis", up, UP_AXES)
    return name


def up_vector(up: str) -> np.ndarray:
    """The unit vector that the name stands for."""
    return np.vstack([np.eye(3), -np.eye(3)])[UP_AXES.index(up_name(up))]

"""The up axis, by name."""

import numpy as np

from shapefilter.errors import unknown_choice

AUTO = "auto"  # No axis is assumed, so a file's convention makes no difference.
UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
USUAL_AXES = ("y", "z")
_VECTORS = dict(zip(UP_AXES, np.vstack([np.eye(3), -np.eye(3)]), strict=True))


def up_name(up: str) -> str:
    """The usual spelling of a name such as "Y" or "+z"."""
    name = str(up).lower().removeprefix("+")
    if name not in (AUTO, *UP_AXES):
        raise unknown_choice("up axis", up, (AUTO, *UP_AXES))
    return name


def filed_under(up: str) -> str:
    """`AUTO` shares the store and the keys of Y, so a file is known under both."""
    return "y" if up == AUTO else up


def up_vector(up: str) -> np.ndarray:
    """The unit vector that the name stands for. Where `AUTO` must have one, it is Y."""
    return _VECTORS.get(up_name(up), _VECTORS["y"]).copy()

"""Which arrays are point clouds, in memory and in files alike."""

import numpy as np

from shapefilter.mesh.model import RefusalError

# Positions, then normals or colours, a label, or both. Four or eight columns more often hold
# signed distances or a model's latent vectors.
_WIDTHS = (3, 6, 7, 9)


def point_count(shape: tuple[int, ...]) -> int:
    """How many points an array of this shape holds. One that is no cloud is refused."""
    if len(shape) >= 2 and (shape[-1] in _WIDTHS or shape[-2] in _WIDTHS):
        if shape[:-2] in ((), (1,)):
            return shape[-2] if shape[-1] in _WIDTHS else shape[-1]
        if len(shape) == 3:
            raise RefusalError(
                f"its shape {shape} is a batch of {shape[0]:,} clouds, not one. Save a file for "
                "each, or give the array itself to `rank` in Python"
            )
    raise RefusalError(
        f"its shape is {shape}, but a point cloud's is (n, 3), or (n, 6), (n, 7) or (n, 9) with "
        "x, y and z first"
    )


def positions(array: np.ndarray) -> np.ndarray:
    """A view (n, 3) of a cloud's array, which may be transposed or in a batch of one."""
    count = point_count(array.shape)
    table = array.reshape(array.shape[-2:])
    return (table if len(table) == count else table.T)[:, :3]

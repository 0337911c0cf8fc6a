"""Which kernels there are, and where each one's features lie in a shape's description.

A description is one int8 vector. Each kernel is the dot product over a slice of it.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from shapefilter.reeb import FUNCTIONS

# Raise this with any change to a description or a Gram entry. It is part of every cache key, and
# it makes indexes and saved filters describe their shapes again.
ALGORITHM = 2

# Bandwidths are variances. They step by powers of two, so one `exp` and some squarings serve all.
VERTEX_BANDWIDTHS = (128.0, 64.0, 32.0)
EDGE_BANDWIDTHS = (0.5, 0.125)
PATH_BANDWIDTHS = (2.0, 0.5)
BANDWIDTHS = tuple(product(VERTEX_BANDWIDTHS, EDGE_BANDWIDTHS, PATH_BANDWIDTHS))
MAX_LENGTHS = (2, 3, 4)  # in vertices
LONGEST = MAX_LENGTHS[-1]
FREQUENCIES = 12  # per path length and choice of bandwidths; each gives a cosine and a sine

PATH_KERNELS = tuple(
    f"{function} paths (length {length}, vertex {vertex:g}, edge {edge:g}, path {path:g})"
    for function, (vertex, edge, path), length in product(FUNCTIONS, BANDWIDTHS, MAX_LENGTHS)
)
WHOLE_SHAPE_SIZES = {
    "outlines": 432,
    "face-on outlines": 432,
    "all-round outlines": 252,
    "all-round depths": 252,
    "upright outlines": 432,
    "turntable outlines": 288,
    "occupancy": 432,
    "face-on occupancy": 432,
    "ring harmonics": 256,
    "point pairs": 288,
    "geodesic pairs": 160,
    "spectrum": 128,
    "heat": 128,
    "local shape": 256,
}
KERNELS = (*PATH_KERNELS, *WHOLE_SHAPE_SIZES)
# For people: the 36 kernels of a graph go under one name.
GROUPS = tuple(name.partition(" (")[0] for name in KERNELS)


class Block(NamedTuple):
    """A run of equally wide feature vectors. Each one's prefixes `ends` are kernels."""

    start: int
    vectors: int
    ends: tuple[int, ...]

    def of(self, descriptions: np.ndarray) -> np.ndarray:
        """This block of (n, SIZE) descriptions, as a (vectors, n, width) view."""
        width = self.ends[-1]
        part = descriptions[:, self.start : self.start + self.vectors * width]
        return part.reshape(len(part), self.vectors, width).swapaxes(0, 1)


def _blocks() -> tuple[tuple[Block, ...], int]:
    ends = tuple(2 * FREQUENCIES * length for length in MAX_LENGTHS)
    blocks = [Block(0, len(FUNCTIONS) * len(BANDWIDTHS), ends)]
    size = blocks[0].vectors * ends[-1]
    for width in WHOLE_SHAPE_SIZES.values():
        blocks.append(Block(size, 1, (width,)))
        size += width
    return tuple(blocks), size


BLOCKS, SIZE = _blocks()

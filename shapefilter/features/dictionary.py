"""Which kernels there are, and where each one's features lie in a shape's description.

A description is one int8 vector. Each kernel is the dot product over a slice of it.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from shapefilter.errors import ShapefilterError
from shapefilter.reeb import FUNCTIONS

# Raise this with any change to a description or a Gram entry. It is part of each feature
# source's id, so it makes indexes and saved filters describe their shapes again.
ALGORITHM = 3

# Bandwidths are variances. They step by powers of two, so one `exp` and some squarings serve all.
VERTEX_BANDWIDTHS = (128.0, 64.0, 32.0)
EDGE_BANDWIDTHS = (0.5, 0.125)
PATH_BANDWIDTHS = (2.0, 0.5)
BANDWIDTHS = tuple(product(VERTEX_BANDWIDTHS, EDGE_BANDWIDTHS, PATH_BANDWIDTHS))
MAX_LENGTHS = (2, 3, 4)  # in vertices
LONGEST = MAX_LENGTHS[-1]
FREQUENCIES = 2  # per path length and choice of bandwidths; each gives a cosine and a sine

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
    "occupancy": 288,
    "face-on occupancy": 288,
    "ring harmonics": 256,
    "point pairs": 288,
    "geodesic pairs": 160,
    "spectrum": 64,
    "heat": 64,
    "local shape": 192,
}
INTRINSIC_KERNELS = ("geodesic pairs", "spectrum", "heat", "local shape")
PATH_SHARE = 0.12  # of the prior; the whole-shape kernels share the rest
INTRINSIC_WEIGHT = 0.8  # beside another whole-shape kernel's, as the four say much the same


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


@dataclass(frozen=True)
class Dictionary:
    """Named kernels, and the prior weights that SimpleMKL starts from.

    `blocks` say where their features lie. Kernels that come as Gram matrices have none.
    """

    names: tuple[str, ...]
    shares: tuple[float, ...]  # the prior, up to a factor; zero leaves a kernel out
    blocks: tuple[Block, ...] = ()

    @cached_property
    def prior(self) -> np.ndarray:
        """(kernels,) summing to one."""
        return np.array(self.shares) / sum(self.shares)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """Each kernel's name for people: the 36 kernels of a graph go under one."""
        return tuple(name.partition(" (")[0] for name in self.names)

    @cached_property
    def widths(self) -> np.ndarray:
        """(kernels,) how many features each has."""
        return np.concatenate([np.tile(block.ends, block.vectors) for block in self.blocks])

    @cached_property
    def starts(self) -> np.ndarray:
        """(kernels,) where each one's features start in a description."""
        firsts = [b.start + b.ends[-1] * np.arange(b.vectors) for b in self.blocks]
        return np.concatenate(list(map(np.repeat, firsts, [len(b.ends) for b in self.blocks])))

    def by_feature(self, weights: np.ndarray) -> np.ndarray:
        """Each kernel's weight, repeated for each of its features."""
        return np.repeat(weights.astype(np.float32), self.widths)

    def beside(self, name: str, width: int, share: float) -> "Dictionary":
        """With one more kernel, which has that `share` of the prior unless it is alone."""
        start = sum(block.vectors * block.ends[-1] for block in self.blocks)
        shares = *self.shares, share / (1 - share) * (sum(self.shares) or 1)
        return Dictionary((*self.names, name), shares, (*self.blocks, Block(start, 1, (width,))))

    def only(self, groups: Collection[str]) -> "Dictionary":
        """The same, with no weight outside these groups."""
        pairs = zip(self.groups, self.shares, strict=True)
        shares = tuple(share * (group in groups) for group, share in pairs)
        if not any(shares):
            raise ShapefilterError("No kernel is left. Name at least one Reeb graph.")
        return replace(self, shares=shares)


def _explicit() -> tuple[Dictionary, int]:
    ends = tuple(2 * FREQUENCIES * length for length in MAX_LENGTHS)
    blocks = [Block(0, len(FUNCTIONS) * len(BANDWIDTHS), ends)]
    size = blocks[0].vectors * ends[-1]
    for width in WHOLE_SHAPE_SIZES.values():
        blocks.append(Block(size, 1, (width,)))
        size += width
    whole = [INTRINSIC_WEIGHT if name in INTRINSIC_KERNELS else 1 for name in WHOLE_SHAPE_SIZES]
    shares = [PATH_SHARE / len(PATH_KERNELS)] * len(PATH_KERNELS)
    shares += [(1 - PATH_SHARE) * weight / sum(whole) for weight in whole]
    return Dictionary((*PATH_KERNELS, *WHOLE_SHAPE_SIZES), tuple(shares), tuple(blocks)), size


EXPLICIT, SIZE = _explicit()
NO_KERNELS = Dictionary((), ())
EXACT = Dictionary(PATH_KERNELS, (1.0,) * len(PATH_KERNELS))

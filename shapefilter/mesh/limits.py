"""What one mesh may hold. Each limit is checked before the memory for it is taken."""

from typing import NamedTuple

from shapefilter.mesh.model import RefusalError


class Limit(NamedTuple):
    """At most `most` of `what`."""

    most: int
    what: str

    def check(self, count: float) -> None:
        """Refuse a count past the limit."""
        if count > self.most:
            raise RefusalError(f"it has more than {self.most:,} {self.what}, which is the limit")


class Tally:
    """A running count that may not pass `limit`."""

    def __init__(self, limit: Limit) -> None:
        self.limit, self.count = limit, 0

    def add(self, count: int) -> None:
        self.count += count
        self.limit.check(self.count)


FILE_BYTES = Limit(4 << 30, "bytes")
UNPACKED_BYTES = Limit(1 << 30, "bytes once decompressed")
TRIANGLES = Limit(30_000_000, "triangles")
VERTICES = Limit(90_000_000, "vertices")
POINTS = Limit(30_000_000, "points")
NUMBERS = Limit(400_000_000, "numbers")
CONCAVE_CORNERS = Limit(20_000, "corners in one concave face")
INTRICATE_CORNERS = Limit(200_000, "corners in concave faces of over 1,000 corners each")
NESTING = Limit(200, "levels of nesting")
INSTANCES = Limit(2_000_000, "nodes, counting each instance")
COPIES = Limit(300_000, "nodes made by prototypes or reused with other coordinates")
LETTERS = Limit(20_000, "letters in Text nodes")
COMPANIONS = Limit(10_000, "linked files")
ELEMENTS = Limit(500_000, "XML tags for objects, their places and their settings")
NOTES = Limit(100_000, "entries of Draco metadata")

# Fewer are landmarks or what is left of a mesh, not a surface.
FEWEST_POINTS = 100

# What a native decoder may take: a base, and more for each byte of its input.
DECODING_SECONDS, DECODED_BYTES_A_SECOND = 30, 1e6
DECODING_BYTES, DECODING_GROWTH = 512 << 20, 200

# Products of four coordinates must fit a float64.
LARGEST_COORDINATE = 1e60
SMALLEST_EXTENT = 1e-60

"""What is measured on one mesh. It does not depend on any example, so the cache can keep it."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shapefilter.features.dictionary import EXPLICIT
from shapefilter.features.source import DEFECTS, FeatureSource
from shapefilter.mesh import Mesh

MOST_SPOTS = 24
_NO_SPOTS = np.empty((0, 4))


@dataclass(frozen=True, eq=False)
class Amount:
    """How much there is of one defect, in how many places, and where the largest of them are."""

    size: float = 0.0
    count: int = 0
    spots: np.ndarray = field(default_factory=_NO_SPOTS.copy)  # (k, 4) centre and radius

    @classmethod
    def of(cls, shares: np.ndarray, spots: np.ndarray) -> "Amount":
        """From each place's share of the area. Roots are summed, so many small ones tell."""
        largest = np.argsort(-shares, kind="stable")[:MOST_SPOTS]
        return cls(float(np.sqrt(shares).sum()), len(shares), spots[largest])

    def __add__(self, other: "Amount") -> "Amount":
        spots = np.concatenate([self.spots, other.spots])[:MOST_SPOTS]
        return Amount(self.size + other.size, self.count + other.count, spots)


class Build(NamedTuple):
    """What tells which parts a shape has. All but `frame` is in its principal frame."""

    limbs: np.ndarray  # (functions, k) the lengths of its Reeb graphs' branches, longest first
    points: np.ndarray  # (n, 3) on its outside; any first few are spread evenly
    asymmetry: float
    frame: np.ndarray  # (4, 3) from points with a fourth coordinate of one to the file's units


class Findings(NamedTuple):
    """Spots are in the file's units."""

    floor: float  # its share of the area
    plate: bool  # whether the object itself ends in a wide, bare plate, as a table does
    loose: Amount  # specks, and the islands of a mesh that is meant to be one skin
    apart: Amount  # larger pieces of any other mesh, which may be apart by design
    holes: Amount
    roughness: float
    terracing: float
    build: Build

    def tobytes(self) -> bytes:
        """JSON, which is safe to read from a cache that others can write."""
        amounts = [list(vars(amount).values()) for amount in (self.loose, self.apart, self.holes)]
        fields = [self.floor, self.plate, amounts, self.roughness, self.terracing, self.build]
        return json.dumps(fields, default=np.ndarray.tolist, separators=(",", ":")).encode()

    @classmethod
    def of(cls, row: bytes) -> "Findings":
        """The reverse of `tobytes`."""
        floor, plate, amounts, roughness, terracing, built = json.loads(row)
        limbs, points, asymmetry, frame = built
        loose, apart, holes = (Amount(s, n, np.reshape(at, (-1, 4))) for s, n, at in amounts)
        build = Build(np.array(limbs), np.array(points), asymmetry, np.array(frame))
        return cls(floor, plate, loose, apart, holes, roughness, terracing, build)


def _row(mesh: Mesh, up: str) -> bytes:
    from shapefilter.defects.examine import examine

    return examine(mesh, up).tobytes()


FINDINGS = FeatureSource(DEFECTS, EXPLICIT, _row, title="Checking shapes", whole=True)

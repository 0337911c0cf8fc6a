"""Gaussian splats: which of them show a surface, and the `.splat` format of 32 bytes each."""

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.source import Source

_RECORD = np.dtype(
    [("centre", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("turn", "u1", 4)]
)
_FAINTEST = 0.1
# A huge splat is wider than both of these: times the median splat, and times the cloud's radius.
_TIMES_MEDIAN, _TIMES_RADIUS = 10, 0.1
_MEASURED = 50_000  # splats, for those medians


def visible(centres: np.ndarray, opacities: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The (n, 3) centres, less those of nearly transparent splats and of huge ones, such as sky."""
    kept = opacities >= _FAINTEST
    sample = np.flatnonzero(kept)[:: 1 + len(kept) // _MEASURED]
    if len(sample):
        some = centres[sample].astype(np.float64)
        radius = np.nanmedian(np.linalg.norm(some - np.nanmedian(some, axis=0), axis=1))
        kept &= widths <= max(_TIMES_MEDIAN * np.nanmedian(widths[sample]), _TIMES_RADIUS * radius)
    return centres[kept]


def check_counts(start: bytearray, source: Source) -> None:
    """Refuse a file that is too long."""
    limits.POINTS.check(source.path.stat().st_size // _RECORD.itemsize)


def read(data: bytearray, source: Source) -> np.ndarray:
    """With no header, only its length and its scales can show that a file is something else."""
    splats = np.frombuffer(data, _RECORD, len(data) // _RECORD.itemsize)
    if splats.nbytes < len(data) or data[:1024].isascii() or (splats["scale"] < 0).any():
        raise RefusalError("it is truncated, or is not a list of splats of 32 bytes each")
    widths = np.maximum.reduce(list(splats["scale"].T))
    return visible(splats["centre"], splats["rgba"][:, 3] / np.float32(255), widths)

"""The work on one shape, which any process can do: hash it, or make its row."""

from typing import NamedTuple

from shapefilter.collection.rows import MOMENTS
from shapefilter.collection.sources import Source, content_key, mesh_of, object_of, standing
from shapefilter.collection.stamps import NEVER, Disk, stamp_of
from shapefilter.collection.workers import cause_of
from shapefilter.features.source import FeatureSource
from shapefilter.mesh import MeshError, MeshFile
from shapefilter.mesh.up import filed_under
from shapefilter.storage.cache import digest
from shapefilter.threads import one_thread

_KEY_PREFIX = "default", 2  # part of the index's format
# These say nothing about the content, and are not remembered. A decoder's crash or time-out is an
# `OSError`, like the disk's faults.
_PASSING = OSError, MemoryError, ImportError


class Reading(NamedTuple):
    """What came of one source. With neither a row nor a cause, it was only hashed."""

    key: str | None = None  # None if there is no content to tie the outcome to
    stamp: str = NEVER
    row: bytes | None = None
    moments: bytes = b""  # `surface_moments`, beside a row
    cause: str | None = None  # why it cannot be used


def identify(source: Source, up: str) -> Reading:
    """Hash a source."""
    stamp = stamp_of(source) if isinstance(source, MeshFile) else NEVER
    content = content_key(source)
    return Reading(content and key_of(content, up), stamp)


def key_of(content: str, up: str) -> str:
    """What the store files a `content_key` under."""
    return digest(*_KEY_PREFIX, filed_under(up), content)


def read(source: Source, features: FeatureSource, up: str) -> Reading:
    """With a row or a cause."""
    from shapefilter.features.moments import surface_moments

    reading = identify(source, up)
    try:
        mesh = mesh_of(source) if features.whole else object_of(source, up)
        with one_thread():
            row = features.row(mesh, standing(source, mesh, up) if features.draws else up)
            moments = surface_moments(mesh).astype(MOMENTS.base)
        reading = reading._replace(row=row, moments=moments.tobytes())
    except Exception as error:
        if isinstance(error, MeshError) and isinstance(error.__cause__, _PASSING):
            raise
        reading = reading._replace(cause=cause_of(error))
    changed = (
        isinstance(source, MeshFile)
        and not Disk().matches(source, reading.stamp)
        and reading.key != identify(source, up).key
    )
    if changed or (reading.key is None and reading.cause is None):
        return Reading(cause="it changed while it was being read")
    return reading

"""glTF 2.0, as JSON or as GLB: the default scene, posed as it is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from shapefilter.mesh.assemble import flatten
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.gltf.compressed import DracoPrimitives
from shapefilter.mesh.readers.gltf.document import GLB_MAGIC, SPLATS, Document, read_without_binary
from shapefilter.mesh.readers.gltf.nodes import Rehearsal, SceneBuilder
from shapefilter.mesh.readers.gltf.points import PointBuilder
from shapefilter.mesh.scene import placed_points
from shapefilter.mesh.source import Source

_QUICKLY_DECODED = 200_000  # triangles


def read(data: bytearray, source: Source) -> Polygons | np.ndarray:
    """Read every triangle of the default scene or, if it has none, its points."""
    with _schema():
        document = Document(data, source)
        compressed = DracoPrimitives(document)
        builder = SceneBuilder(document)
        if builder.stored_triangles() > max(_QUICKLY_DECODED, len(data)):
            Rehearsal(document).build()
        compressed.decode()
        scene = builder.build()
        if not scene.triangles and (points := PointBuilder(document).build()).triangles:
            return placed_points(points)
        if SPLATS in document.tree.get("extensionsRequired", []):
            raise RefusalError(f"it needs {SPLATS}, but has triangles or no visible splats")
    return flatten(scene)


def check_counts(start: bytearray, source: Source) -> None:
    """Refuse a GLB file whose JSON announces too much."""
    if start.startswith(GLB_MAGIC):
        with _schema():
            SceneBuilder(_outline(source)).check_counts()


def locate_companions(source: Source) -> None:
    """Note the external buffers in `source`."""
    with _schema():
        _outline(source).locate_buffers()


def _outline(source: Source) -> Document:
    return Document(read_without_binary(source.path), source, with_binary=False)


@contextmanager
def _schema() -> Iterator[None]:
    """The JSON is used as if it kept to the schema. Where it does not, the file is refused."""
    try:
        yield
    except KeyError as error:
        raise RefusalError(f"it is not valid glTF: {error} is missing or unknown") from error
    except (IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise RefusalError(f"it is not valid glTF ({str(error)[:200]})") from error

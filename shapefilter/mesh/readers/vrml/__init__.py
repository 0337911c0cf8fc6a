"""VRML 1.0 and VRML97."""

from shapefilter.mesh.assemble import flatten
from shapefilter.mesh.model import Polygons
from shapefilter.mesh.readers.vrml.world import World
from shapefilter.mesh.source import Source, as_text, read_content


def read(data: bytearray, source: Source) -> Polygons:
    """Read every surface that a viewer would first show. Lines and points are ignored."""
    return flatten(World(source).build(data, source.path))


def locate_companions(source: Source) -> None:
    """Note in `source` the files that Inline nodes bring in, at any depth."""
    data = as_text(read_content(source.path))
    if b"Inline" in data:
        World(source).build(data, source.path)

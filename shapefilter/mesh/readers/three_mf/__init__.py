"""3MF: the items of its build, without the parts that only steer a slicer."""

from shapefilter.mesh.assemble import flatten
from shapefilter.mesh.model import Polygons, RefusalError
from shapefilter.mesh.readers.three_mf.build import Build
from shapefilter.mesh.readers.three_mf.package import Package
from shapefilter.mesh.source import Source


def read(data: bytearray, source: Source) -> Polygons:
    """Read every item, in the unit of the root model."""
    package = Package(data)
    try:
        scene = Build(package).scene()
    except KeyError as error:
        raise RefusalError(f"it is not valid 3MF: {error} is missing or unknown") from error
    except ValueError as error:
        raise RefusalError(f"it is not valid 3MF ({error!s:.200})") from error
    if not scene.triangles and package.has_gcode():
        raise RefusalError("it holds only a slicer's G-code, not the model. Save it as a project")
    return flatten(scene)

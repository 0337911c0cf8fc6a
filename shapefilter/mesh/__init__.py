"""Find, read, check and clean shapes. A format's reader is imported when first needed."""

from shapefilter.mesh.find import MeshFile, find_meshes
from shapefilter.mesh.formats import may_have_companions
from shapefilter.mesh.load import as_mesh, as_shape, companion_files, load_mesh, load_shape
from shapefilter.mesh.model import Cloud, Mesh, MeshError
from shapefilter.mesh.save import save_mesh

__all__ = [
    "Cloud",
    "Mesh",
    "MeshError",
    "MeshFile",
    "as_mesh",
    "as_shape",
    "companion_files",
    "find_meshes",
    "load_mesh",
    "load_shape",
    "may_have_companions",
    "save_mesh",
]

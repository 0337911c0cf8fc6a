"""Find, read, check and clean meshes. A format's reader is imported when first needed."""

from shapefilter.mesh.find import MeshFile, find_meshes
from shapefilter.mesh.formats import may_have_companions
from shapefilter.mesh.load import as_mesh, companion_files, load_mesh
from shapefilter.mesh.model import Mesh, MeshError
from shapefilter.mesh.save import save_mesh

__all__ = [
    "Mesh",
    "MeshError",
    "MeshFile",
    "as_mesh",
    "companion_files",
    "find_meshes",
    "load_mesh",
    "may_have_companions",
    "save_mesh",
]

"""Which file names may hold a shape, and which reader takes each."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from shapefilter.errors import extra_advice
from shapefilter.mesh.limits import FEWEST_POINTS
from shapefilter.mesh.model import RefusalError

POINT_READERS = {"npy": "arrays", "npz": "arrays", "pts": "xyz", "splat": "splat", "xyz": "xyz"}
READERS = {
    "3mf": "three_mf",
    "dae": "dae",
    "drc": "draco",
    "fbx": "fbx",
    "glb": "gltf",
    "gltf": "gltf",
    "obj": "obj",
    "off": "off",
    "ply": "ply",
    "step": "step",
    "stl": "stl",
    "stp": "step",
    "stpz": "step",
    "vrm": "gltf",
    "vrml": "vrml",
    "wrl": "vrml",
    "wrz": "vrml",
    **POINT_READERS,
}
# By reader. FBX and DAE files name their own axis, and are turned to Y as they are read.
DECLARED_UP = dict.fromkeys(("dae", "fbx", "gltf", "vrml"), "y") | {"step": "z", "three_mf": "z"}
_EXTRA_LIBRARIES = {"dae": "assimp_py", "fbx": "assimp_py", "step": "cascadio"}
_installed: set[str] = set()

_OTHER_MODELS = (
    *("3dm", "3ds", "3dxml", "abc", "amf", "b3d", "b3dm", "blend", "brep", "c4d", "catpart"),
    *("catproduct", "dwg", "dxf", "f3d", "f3z", "fcstd", "i3dm", "iam", "ifc", "iges", "igs"),
    *("ipt", "iqm", "jt", "kmz", "lwo", "lxo", "ma", "max", "mb", "md2", "md3", "md5mesh", "mesh"),
    *("ms3d", "msh", "pmd", "pmx", "prt", "rvt", "sat", "scad", "skp", "sldasm", "sldprt", "smd"),
    *("u3d", "uasset", "usd", "usda", "usdc", "usdz", "vox", "vtk", "vtp", "vtu", "x"),
    *("x3d", "x3db", "x3dv", "x3dz", "x_b", "x_t", "zae", "zpr", "ztl"),
)
_POINTS = ("e57", "ksplat", "las", "laz", "pcd", "ptx", "sog", "spz")
_ARCHIVES = ("7z", "bz2", "gz", "rar", "tar", "tbz2", "tgz", "txz", "unitypackage", "xz", "zip")

# Found in folders so that they are refused by name, not passed over.
UNREAD = {
    **dict.fromkeys(_OTHER_MODELS, "{} is not read. Export it as GLB, OBJ, PLY or STL"),
    **dict.fromkeys(_POINTS, "{} is not read. Save its points or splats as PLY"),
    **dict.fromkeys((*_ARCHIVES, "zst"), "it is a {} archive. Unpack it first"),
}

# What exporters and people leave beside meshes.
SIDE_FILES = {
    *("bin", "bmp", "cla", "csv", "dds", "exr", "gif", "hdr", "html", "ini", "jpeg", "jpg"),
    *("json", "ktx2", "md", "mtl", "pdf", "png", "tga", "tif", "tiff", "txt", "webp"),
}


def extension(path: str | os.PathLike) -> str:
    """The extension in lower case, without its dot, and without a final `.gz` after another."""
    name = os.fspath(path).lower()
    _, dot, ending = name.removesuffix(".gz").rpartition(".")
    if dot and ending.replace("_", "").isalnum():
        return ending
    return "gz" if name.endswith(".gz") else ""


def names_a_mesh(name: str) -> bool:
    """Whether a file of this name may hold a shape, in a format that we read or in another."""
    ending = extension(name)
    return ending in READERS or ending in UNREAD


def other_arrays(path: str) -> str | None:
    """Why a NumPy file is no point cloud, if it is none. Most that lie beside meshes are not."""
    if READERS.get(extension(path)) != "arrays":
        return None
    from shapefilter.mesh.readers.arrays import announced_points

    try:
        return "it has too few points" if announced_points(Path(path)) < FEWEST_POINTS else None
    except (RefusalError, OSError) as error:
        return str(error)


def is_side_file(path: str) -> bool:
    """Whether to pass over a file that is named among shapes."""
    if (ending := extension(path)) == "npz":
        return os.path.lexists(path) and bool(other_arrays(path))
    return ending in SIDE_FILES


def refusal_by_name(path: str | os.PathLike) -> str | None:
    """Why a file of this name cannot be read here, whatever it holds."""
    ending = extension(path)
    if ending in UNREAD:
        return UNREAD[ending].format(ending.upper())
    if ending not in READERS:
        return f"a mesh file's name must end in one of: .{', .'.join(READERS)}"
    reader = READERS[ending]
    if reader in _EXTRA_LIBRARIES and not _is_installed(_EXTRA_LIBRARIES[reader]):
        return f"{reader.upper()} needs {extra_advice('formats')}"
    return None


def _is_installed(library: str) -> bool:
    """Only a find is remembered, since an extra may be installed while a notebook runs."""
    if library in _installed and library not in sys.modules:
        return True
    if found := find_spec(library):
        _installed.add(library)
    return bool(found)


def may_have_companions(path: str | os.PathLike) -> bool:
    """Whether the format, judged by the extension, can take geometry from other files."""
    return READERS.get(extension(path)) in ("gltf", "vrml")

"""Which file names are meshes, and which reader takes each."""

import os

READERS = {
    "glb": "gltf",
    "gltf": "gltf",
    "obj": "obj",
    "off": "off",
    "ply": "ply",
    "stl": "stl",
    "vrml": "vrml",
    "wrl": "vrml",
    "wrz": "vrml",
}

# Found in folders so that they are refused by name, not passed over.
UNREAD = {
    *("3dm", "3ds", "3mf", "abc", "amf", "blend", "c4d", "dae", "drc", "dxf", "f3d", "fbx"),
    *("fcstd", "iges", "igs", "lwo", "max", "skp", "sldprt", "step", "stp", "usd", "usda"),
    *("usdc", "usdz", "vrm", "vtk", "vtp", "x3d", "x3db", "x3dv", "x3dz"),
}

# What exporters and people leave beside meshes.
SIDE_FILES = {
    *("bin", "bmp", "cla", "csv", "dds", "exr", "gif", "hdr", "html", "ini", "jpeg", "jpg"),
    *("json", "ktx2", "md", "mtl", "npz", "pdf", "png", "tga", "tif", "tiff", "txt", "webp"),
}


def extension(path: str | os.PathLike) -> str:
    """The extension in lower case, without its dot and without a final `.gz`."""
    _, dot, ending = os.fspath(path).lower().removesuffix(".gz").rpartition(".")
    return ending if dot and ending.isalnum() else ""


def names_a_mesh(name: str) -> bool:
    """Whether a file of this name holds a mesh, in a format that we read or in another."""
    ending = extension(name)
    return ending in READERS or ending in UNREAD


def may_have_companions(path: str | os.PathLike) -> bool:
    """Whether the format, judged by the extension, can take geometry from other files."""
    return READERS.get(extension(path)) in ("gltf", "vrml")

"""Time `load_mesh` beside each library's bare decoding, and 3MF beside trimesh.

    python benchmarks/formats.py [--faces 2000 20000] [--files 200] [FOLDER...]
    python benchmarks/formats.py --3mf [--faces 20000 1000000]

Bare decoding opens the file and makes the library's one call, with the same settings. It neither
places the parts nor cleans them. The files are tori, with normals and texture coordinates except in
`.drc`. Each folder's meshes are written in every format too. CPU time includes the child process,
but not its start (Linux).
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import assimp_py
import cascadio
import DracoPy
import meshopt
import numpy as np
import psutil
import trimesh
from reading import best_time, torus
from threadpoolctl import threadpool_limits

from shapefilter.mesh import find_meshes, load_mesh
from shapefilter.mesh.formats import extension
from shapefilter.mesh.readers.step import TESSELLATION

sys.path.append(str(ROOT := Path(__file__).parent.parent))
from tests.mesh import packers

PASSES = 5
KINDS = {
    **{"draco.glb": "Draco GLB", "drc": "`.drc`", "meshopt.glb": "meshopt GLB"},
    **{"fbx": "FBX", "dae": "DAE"},
}
STEP_FILE = ROOT / "tests/mesh/files/exported/bracket.step"


def samples(mesh: trimesh.Trimesh) -> dict[str, bytes]:
    """Each scene turns its mesh, as most exported ones do."""
    vertices, triangles, normals = map(np.array, (mesh.vertices, mesh.faces, mesh.vertex_normals))
    uv = (vertices - vertices.min(axis=0))[:, :2] / np.ptp(vertices)
    bits = {"normal_quantization_bits": 10, "tex_coord_quantization_bits": 12}
    stream = packers.drc(vertices, triangles, normals=normals, tex_coord=uv, **bits)
    position = {"POSITION": DracoPy.decode(stream).get_attribute_by_type(0)["unique_id"]}
    draco = packers.draco_gltf(stream, len(vertices), len(triangles), position)
    packed = packers.meshopt_gltf(triangles, POSITION=vertices, NORMAL=normals, TEXCOORD_0=uv)
    for file in (draco, packed):
        file.tree["nodes"][0]["rotation"] = [0.6, 0, 0, 0.8]
    z_up = "<up_axis>Z_UP</up_axis>"
    return {
        "drc": packers.drc(vertices, triangles),
        "draco.glb": draco.glb(),
        "meshopt.glb": packed.glb(),
        "fbx": packers.fbx(vertices, triangles, turn=(90, 0, 0), Normals=normals, UV=uv),
        "dae": packers.dae(vertices, triangles, asset=z_up, NORMAL=normals, TEXCOORD=uv).encode(),
    }


def bare(path: Path) -> object:
    ending = extension(path)
    if ending in ("fbx", "dae"):
        return assimp_py.import_file(str(path), assimp_py.Process_Triangulate)
    data = path.read_bytes()
    if ending == "drc":
        return DracoPy.decode(data)
    if ending != "glb":
        return cascadio.to_glb_bytes(data, **TESSELLATION)
    end = 20 + int.from_bytes(data[12:16], "little")
    tree = json.loads(data[20:end])

    def content(view: dict) -> bytes:
        start = end + 8 + view.get("byteOffset", 0)
        return data[start : start + view["byteLength"]]

    views = tree["bufferViews"]
    primitives = [primitive for mesh in tree["meshes"] for primitive in mesh["primitives"]]
    streams, packed = (
        [
            value
            for item in items
            for name, value in item.get("extensions", {}).items()
            if kind in name
        ]
        for items, kind in ((primitives, "draco"), (views, "meshopt"))
    )
    return [DracoPy.decode(content(views[stream["bufferView"]])) for stream in streams] + [
        meshopt.decode_gltf_buffer(
            content(v), v["count"], v["byteStride"], v["mode"], v.get("filter")
        )
        for v in packed
    ]


def cpu_time() -> float:
    children = psutil.Process().children()
    lines = (Path(f"/proc/{child.pid}/schedstat").read_text() for child in children)
    return time.process_time() + sum(int(line.split()[0]) for line in lines) / 1e9


def one_pass(read: Callable, paths: list[Path]) -> tuple[float, float]:
    cpu, wall = cpu_time(), time.perf_counter()
    for path in paths:
        read(path)
    wall = time.perf_counter() - wall
    return cpu_time() - cpu, wall


def compare(name: str, paths: list[Path]) -> None:
    passes = [[one_pass(read, paths) for read in (load_mesh, bare)] for _ in range(PASSES)]
    ours, theirs = np.min(passes, axis=0) * 1e3 / len(paths)
    cpu, wall = ours / theirs
    print(f"| {name} | {ours[0]:.2f} | {theirs[0]:.2f} | {cpu:.2f}x | {wall:.2f}x |", flush=True)


def written(folder: Path, ending: str, contents: Iterable[bytes]) -> list[Path]:
    paths = []
    for i, data in enumerate(contents):
        paths.append(folder / f"{i}.{ending}")
        paths[-1].write_bytes(data)
    return paths


def libraries(scratch: Path, sizes: list[int], count: int, folders: list[Path]) -> None:
    print("| Format | Meshes | shapefilter, CPU ms a file | Bare | Ratio | In wall time |")
    print("|---|---|---:|---:|---:|---:|")
    sets = {f"{faces:,} faces": [samples(torus(faces))] * count for faces in sizes}
    for folder in folders:
        files = find_meshes(folder)
        meshes = [load_mesh(files[i * len(files) // count].path) for i in range(count)]
        name = f"`{folder.name}`, {np.mean([len(m.faces) for m in meshes]):,.0f} faces"
        sets[name] = [samples(trimesh.Trimesh(m.vertices, m.faces, process=False)) for m in meshes]
    for ending, kind in KINDS.items():
        for name, each in sets.items():
            compare(f"{kind} | {name}", written(scratch, ending, (one[ending] for one in each)))
    compare("STEP | A bracket", written(scratch, "step", [STEP_FILE.read_bytes()] * count))


def three_mf(scratch: Path, sizes: list[int]) -> None:
    """trimesh's quickest way is through lxml, to a scene, with no merging of vertices."""
    print(f"| Input | shapefilter, ms | trimesh {trimesh.__version__}, ms | Ratio |")
    print("|---|---:|---:|---:|")
    path = scratch / "torus.3mf"
    for faces in sizes:
        mesh = torus(faces)
        vertex = '     <vertex x="{:.9g}" y="{:.9g}" z="{:.9g}"/>'  # as slicers write them
        body = packers.mesh_xml(mesh.vertices, mesh.faces, vertex)
        path.write_bytes(packers.package(packers.model_xml(f'<object id="1">{body}</object>')))
        load_mesh(path)
        ours, theirs = (
            1e3 * best_time(read, [path], 3)
            for read in (load_mesh, lambda path: trimesh.load_scene(path, process=False))
        )
        print(f"| 3MF, {faces:,} faces | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--faces", nargs="+", type=int)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--3mf", action="store_true", dest="three_mf")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if options.three_mf:
            three_mf(Path(folder), options.faces or [20_000, 1_000_000])
        else:
            libraries(Path(folder), options.faces or [2000, 20_000], options.files, options.folders)


if __name__ == "__main__":
    main()

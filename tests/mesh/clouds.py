"""Point clouds and splats, written in each format."""

import io

import numpy as np

from tests.mesh.writers import Gltf


def on_box(count, seed=0):
    """Points on a 1 x 2 x 3 box, in float32, and their normals."""
    rng = np.random.default_rng(seed)
    normals = np.eye(3)[rng.choice(3, count, p=np.array([6, 3, 2]) / 11)]
    normals *= rng.choice([-1, 1], (count, 1))
    points = np.where(normals, normals, rng.uniform(-1, 1, (count, 3))) * [0.5, 1, 1.5]
    return points.astype(np.float32).astype(np.float64), normals


def lines(table, gap=" ", end="\n"):
    return "".join(gap.join(map(repr, row)) + end for row in table.tolist())


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def ply(table, names="x y z", form="binary_little_endian", more=""):
    properties = "".join(f"property float {name}\n" for name in names.split())
    header = f"ply\nformat {form} 1.0\nelement vertex {len(table)}\n{properties}{more}end_header\n"
    if form == "ascii":
        return (header + lines(table)).encode()
    return header.encode() + table.astype("<f4" if "little" in form else ">f4").tobytes()


def point_gltf(points):
    file = Gltf(points, [[0, 0, 0]])
    del file.primitive["indices"]
    file.primitive["mode"] = 0
    return file


def splat_ply(points, opacities, scales):
    table = np.c_[points, np.log(opacities / (1 - opacities)), np.log(scales)]
    return ply(table, "x y z opacity scale_0 scale_1 scale_2")


def splat(points, opacities, scales):
    rest = np.full((len(points), 8), 128, np.uint8)
    rest[:, 3], rest[:, 4] = 255 * opacities, 255
    return np.c_[np.c_[points, scales].astype("<f4").view(np.uint8), rest].tobytes()


def splat_glb(points, opacities, scales):
    file, name = point_gltf(points), "KHR_gaussian_splatting"
    attributes = file.primitive["attributes"]
    attributes[f"{name}:SCALE"] = file.add(scales)
    attributes[f"{name}:OPACITY"] = file.add(65535 * opacities[:, None], "<u2")
    file.tree["accessors"][-1]["normalized"] = True
    file.tree["extensionsRequired"] = [name]
    return file.glb()


def _solid(points):
    return splat(points, np.full(len(points), 0.9), np.full(points.shape, 0.01))


WRITERS = {
    "ply": ply,
    "xyz": lambda points: lines(points).encode(),
    "pts": lambda points: f"{len(points)}\n{lines(points)}".encode(),
    "npy": lambda points: saved(np.save, points),
    "npz": lambda points: saved(np.savez, coords=points),
    "splat": _solid,
    "glb": lambda points: point_gltf(points).glb(),
    "off": lambda points: f"OFF\n{len(points)} 0 0\n{lines(points)}".encode(),
}

"""Write the sample meshes beside this file, or in the folder given as an argument."""

import sys
from itertools import count, islice
from pathlib import Path

import numpy as np

from shapefilter.mesh import Mesh
from shapefilter.synthetic.shapes import generate

EXAMPLES = {"humanoid.standing": 3}
CANDIDATES = {
    "humanoid.standing": 4,
    "humanoid.sitting": 3,
    "humanoid.arms_up": 3,
    "humanoid.walking": 3,
    "chair.low": 1,
    "chair.tall": 1,
}
MAX_FACES = 2600


def ply(mesh: Mesh) -> bytes:
    """Binary PLY with 16-bit indices, which is about a third of the size of OBJ."""
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(mesh.vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(mesh.faces)}\nproperty list uchar ushort vertex_indices\nend_header\n"
    )
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("corners", "<u2", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    return header.encode() + mesh.vertices.astype("<f4").tobytes() + faces.tobytes()


def main(folder: Path) -> None:
    """Take each kind's first seeds that give a small mesh: the examples, then the candidates."""
    for kind, wanted in CANDIDATES.items():
        meshes = ((seed, generate(kind, seed)) for seed in count())
        small = ((seed, mesh) for seed, mesh in meshes if len(mesh.faces) <= MAX_FACES)
        for name, number in (("examples", EXAMPLES.get(kind, 0)), ("candidates", wanted)):
            (folder / name).mkdir(parents=True, exist_ok=True)
            for seed, mesh in islice(small, number):
                (folder / name / f"{kind}_{seed:03d}.ply").write_bytes(ply(mesh))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

import pytest

from shapefilter.mesh import save_mesh
from tests.defects import made


@pytest.fixture(scope="session")
def herd(tmp_path_factory):
    """Examples in `like`, and in `pool` their kind, intact or not, and other shapes."""
    folder = tmp_path_factory.mktemp("herd")
    meshes = {f"like/{seed}": made.beast(seed) for seed in range(3)}
    meshes |= {f"pool/whole{seed}": made.beast(seed) for seed in range(3, 7)}
    meshes |= {f"pool/ball{n}": made.placed(made.solids.sphere(), [1, n, 2]) for n in range(1, 5)}
    meshes["pool/floor"] = made.on_a_floor(made.beast(3))
    meshes["pool/=specks<b>"] = made.with_specks(made.beast(7))
    meshes["pool/lame"] = made.beast(8, legs=3)
    for name, mesh in meshes.items():
        save_mesh(folder / f"{name}.obj", mesh.vertices, mesh.faces)
    return folder

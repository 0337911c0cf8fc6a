import numpy as np

from shapefilter import Ranking, copy_accepted
from shapefilter.collection.sources import gather
from tests.mesh import packers


def test_fbx_and_dae_files_bring_their_textures(tmp_path):
    mesh = np.eye(3), [[0, 1, 2]]
    textures = [
        ("Texture", [30, b"t", b""], ("RelativeFilename", [rb"maps\oak.png"])),
        ("Video", [31, b"v", b""], ("Filename", [rb"C:\Users\me\bark.tga"])),
    ]
    links = "a%20&amp;%20b.jpg", "../outside.png"
    images = "".join(f"<image><init_from>{link}</init_from></image>" for link in links)
    files = {
        "m.fbx": packers.fbx(*mesh, more=textures),
        "text.fbx": b'RelativeFilename: "leaf.png"',
        "n.dae": packers.dae(
            *mesh, libraries=f"<library_images>{images}</library_images>"
        ).encode(),
        "o.3mf": packers.package(""),
        **dict.fromkeys(["maps/oak.png", "m.fbm/bark.tga", "leaf.png", "a & b.jpg"], b"picture"),
    }
    for name, content in (files | {"unused.png": b"", "../outside.png": b""}).items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    out, sources = tmp_path / "out", gather(tmp_path / "in")
    copy_accepted(Ranking.of(sources, np.ones(len(sources)), 0.5), out)
    assert {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()} == files

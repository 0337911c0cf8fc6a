"""Fuzz one reader with atheris. The only outcomes allowed are a sound mesh and `MeshError`.

    python benchmarks/fuzz_readers.py FORMAT [--seconds 120] [--compiled]

FORMAT is a file extension. For 3MF the XML of the model and the settings is varied as well as the
archive. What a native library decodes is reached too, though not guided by coverage.

By default the loops run as Python, so that coverage guides the search into them. `--compiled` runs
them as machine code with bounds checks, cached in a scratch folder. An input that fails is saved
in the current folder as `crash-*`, `timeout-*` or `oom-*`.
"""

import argparse
import gzip
import io
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import atheris

SAMPLES = Path(__file__).parent.parent / "tests/mesh/files"
LOOPS = ["clean", "normals", "triangulate"]
LOOPS += [f"readers.{name}" for name in ("scan", "table", "obj", "ply", "stl", "vrml.tokens")]
LOOPS += ["assemble", "readers.three_mf.model"]
FORMATS = ("obj", "off", "ply", "stl", "glb", "gltf", "wrl", "3mf", "drc", "fbx", "dae", "step")
WORDS = """nan inf 1.#IND 1e999 -1 0x7f 4294967296 9999999999999999999999 null true [] {} -0.5
    surf 4OFF tristrips double uint int64 list endsolid vertex "sparse" "skin":0, "matrix" "mode":5,
    "normalized":true, "byteStride":4, DEF USE IS NULL PROTO EXTERNPROTO ROUTE Switch LOD Inline
    fo call bzp isA <!-- --> <![CDATA[ ]]> <? ?> <vertex <triangle <mesh> <component p:path=
    unit="inch" firstid= subtype="negative_part" type="support"
    <lines> <instance_node PDWAD DOCUMENT_FILE"""
VRML_SAMPLES = (
    """#VRML V2.0 utf8
    PROTO P [ field SFVec3f s 1 1 1 field MFNode c [] ] { Transform { scale IS s children IS c } }
    DEF a P { s 1 2 3 c Shape { geometry Extrusion { spine [0 0 0, 0 1 0, 1 2 0] scale [1 1, 2 1]
    crossSection [0 0, 2 0, 1 1, 2 2, 0 2, 1 1] orientation 0 1 0 1 } } }
    Switch { whichChoice 1 choice [ USE a LOD { level Shape { geometry Cone { side FALSE } } } ] }
    Shape { geometry ElevationGrid { xDimension 2 zDimension 2 height [0 1 2 3] } }
    Inline { url [] } Script { eventIn SFTime t url "a\\"b" } ROUTE a.b TO c.d""",
    """#VRML V1.0 ascii
    Separator { MatrixTransform { matrix 1 0 0 0 0 1 0 0 0 0 1 0 1 2 3 1 } DEF a Cube { width 1 }
    Switch { whichChild -3 Rotation { rotation 1 0 0 1 } USE a Cylinder { parts (TOP|SIDES) } }
    FontStyle { size 2 } AsciiText { string ["ab", "8"] width 3 justification RIGHT } }""",
)


PARTS = (
    *("3D/3dmodel.model", "3D/Objects/part.model"),
    *("Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"),
)


def packaged(data: bytes) -> bytes:
    """A 3MF file of the parts that form feeds divide `data` into."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in zip(PARTS, data.split(b"\f"), strict=False):
            archive.writestr(name, text)
    return out.getvalue()


def seed(corpus: Path, ending: str) -> None:
    """Fill `corpus` with the test files of this format."""
    corpus.mkdir()
    samples = [path.read_bytes() for path in SAMPLES.glob(f"*/*.{ending}")]
    samples += [text.encode() for text in VRML_SAMPLES if ending == "wrl"]
    if ending == "3mf":
        for path in SAMPLES.glob("*/*.3mf"):
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            samples.append(b"\f".join(parts.get(name, b"<config/>") for name in PARTS))
    if ending == "gltf":  # the JSON of the GLB files is far more varied
        for path in SAMPLES.glob("ordinary/*.glb"):
            data = path.read_bytes()
            end = 20 + int.from_bytes(data[12:16], "little")
            (corpus.parent / f"{path.stem}.bin").write_bytes(data[end + 8 :])
            uri = f'"buffers": [{{"uri": "{path.stem}.bin", '.encode()
            samples.append(data[20:end].replace(b'"buffers": [{', uri))
    for i, sample in enumerate([*samples, gzip.compress(samples[0])]):
        (corpus / str(i)).write_bytes(sample)


def fuzz(scratch: Path, ending: str, seconds: int) -> None:
    """Never returns: libFuzzer ends the process."""
    import numpy as np

    # Numba cannot compile instrumented code.
    untraced = [] if "NUMBA_DISABLE_JIT" in os.environ else [f"shapefilter.mesh.{m}" for m in LOOPS]
    with atheris.instrument_imports(include=["shapefilter"], exclude=untraced):
        from shapefilter.filters.assets import asset_files
        from shapefilter.mesh import MeshError, MeshFile, companion_files, limits, load_mesh
        from shapefilter.mesh.revisions import misread_before

        limits.DECODING_SECONDS = 5

        path = scratch / f"input.{ending}"

        def check(data: bytes) -> None:
            is_xml = ending == "3mf" and not data.startswith((b"PK", b"\x1f"))
            path.write_bytes(packaged(data) if is_xml else data)
            misread_before([path])
            asset_files(MeshFile(str(path), str(scratch)), [])
            assert all(file.resolve().is_relative_to(scratch) for file in companion_files(path))
            try:
                mesh = load_mesh(path)
            except MeshError:
                return
            assert np.isfinite(mesh.vertices).all()
            assert np.array_equal(np.unique(mesh.faces), np.arange(len(mesh.vertices)))

        for sample in (scratch / "corpus").iterdir():  # imports the readers
            check(sample.read_bytes())
    words = (word.replace('"', '\\"') for word in WORDS.split())
    (scratch / "words").write_text("".join(f'"{word}"\n' for word in words))
    flags = f"-max_total_time={seconds}", "-timeout=20", "-verbosity=0", "-print_final_stats=1"
    atheris.Setup(
        [sys.argv[0], str(scratch / "corpus"), f"-dict={scratch / 'words'}", *flags], check
    )
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=FORMATS)
    parser.add_argument("--seconds", type=int, default=45)
    parser.add_argument("--compiled", action="store_true")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.scratch:
        fuzz(options.scratch.resolve(), options.format, options.seconds)
    with tempfile.TemporaryDirectory() as scratch:
        seed(Path(scratch, "corpus"), options.format)
        mode = "NUMBA_BOUNDSCHECK" if options.compiled else "NUMBA_DISABLE_JIT"
        settings = os.environ | {mode: "1", "NUMBA_CACHE_DIR": scratch}
        command = [sys.executable, *sys.argv, "--scratch", scratch]
        sys.exit(subprocess.run(command, env=settings).returncode)


if __name__ == "__main__":
    main()

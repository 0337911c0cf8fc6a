import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shapefilter import ShapefilterError
from shapefilter.cli import build_app


def run(*words):
    result = CliRunner().invoke(build_app(), [*words, "--workers", "1"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def meshes(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.obj")}


def test_the_demo_finds_its_shapes_and_can_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = run("demo")
    assert len(re.findall("[78] of the top 8 are right", output)) == 2
    shapes, examples = meshes("shapefilter-demo/shapes"), meshes("shapefilter-demo/examples")
    assert not set(shapes.values()) & set(examples.values())
    for name in ("standing-humanoid", "low-chair"):
        page = Path(f"shapefilter-demo/{name}.html").read_text("utf-8")
        assert page.count("data:image/webp") == len(shapes) + 3

    assert "  shapefilter browse shapefilter-demo/shapes" in output.splitlines()
    suggested = run(*shlex.split(output.splitlines()[-1])[1:])
    assert all("sitting" in line for line in suggested.splitlines()[1:7])

    edited, removed, *_ = shapes
    shapes[edited] += b"# mine\n"
    edited.write_bytes(shapes[edited])
    removed.unlink()
    assert run("demo") == output
    assert meshes("shapefilter-demo/shapes") == shapes


def test_the_demo_keeps_out_of_other_collections(tmp_path):
    (tmp_path / "shapes").mkdir()
    (tmp_path / "shapes" / "mine.obj").touch()
    with pytest.raises(ShapefilterError, match="folder of its own"):
        run("demo", str(tmp_path))
    assert len(list(tmp_path.rglob("*"))) == 2

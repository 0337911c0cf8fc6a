"""Each command, and each library, at work once.

`.ci/wheel` also runs this file on a wheel, with other versions of Python and of the libraries.
"""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from typer.main import get_command

import shapefilter
from shapefilter.cli import build_app, main

ROOT = Path(__file__).parents[1]
SHAPES, LIKE = ROOT / "data/candidates", ROOT / "data/examples"
RANK = "rank", SHAPES, "--like", LIKE
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX descriptors and signals")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. It must succeed."""
    monkeypatch.chdir(tmp_path)
    for name in ("CACHE", "FILTER", "QUERY"):
        monkeypatch.setenv(f"SHAPEFILTER_{name}_DIR", str(tmp_path / name.lower()))
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)  # `main` replaces it.

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["shapefilter", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert not ended.value.code, (words, printed.err)
        return printed.out

    return run


def command_lines(command, *words):
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, *words, name)


def test_every_command_has_help(run):
    for words in command_lines(get_command(build_app())):
        assert run(*words, "--help").startswith(" ".join(["Usage: shapefilter", *words]))


def test_the_demo_and_an_index_of_its_shapes(run):
    output = run("demo", "demo", "--workers", 1)
    assert output.count("8 of the top 8") + output.count("7 of the top 8") == 2
    query = "rank", "demo/shapes", "--like", "demo/examples/low-chair", "--format", "csv"
    before = run(*query)
    run("index", "demo/shapes")
    run("cache", "clear")
    assert shapefilter.build_index("demo/shapes").unchanged == 80
    assert run(*query) == before


def test_commands_work_without_standard_streams(run, monkeypatch):
    for mesh in SHAPES.iterdir():
        (folder := Path("classes", mesh.name.split(".")[0])).mkdir(parents=True, exist_ok=True)
        shutil.copy(mesh, folder)
    lines = [
        ["--version"],
        [*RANK, "--report", "made/rank.html"],
        [*RANK, "--format", "csv"],
        ["learn", "standing", LIKE],
        ["filter", "standing", SHAPES, "--copy-to", "made/filtered"],
        ["filters", "list"],
        ["sort", SHAPES, "--copy-to", "made/sorted"],
        ["index", SHAPES],
        ["duplicates", SHAPES],
        ["compare", SHAPES, "classes", "--like", LIKE],
        ["vectors", SHAPES, "--out", "made/vectors.npz"],
        ["evaluate", "classes", "--examples", 1],
        [
            "inspect",
            min(LIKE.iterdir()),
            "--picture",
            "made/inspect.png",
            "--graphml",
            "graphs.graphml",
        ],
        ["run", ROOT / "pipelines/outliers.toml", "--set", "experiments.run=boundaries"],
        ["cache", "info"],
    ]
    for words in lines:
        with monkeypatch.context() as patch:
            for name in ("stdin", "stdout", "stderr"):
                patch.setattr(sys, name, None)
            run(*words)
    made = {"rank.html", "filtered", "sorted", "vectors.npz", "inspect.png"}
    assert {path.name for path in Path("made").iterdir()} == made


@posix
def test_python_calls_and_their_workers_run_with_the_descriptors_closed(tmp_path):
    code = (
        "import shapefilter, sys\n"
        "ranking = shapefilter.rank(*sys.argv[1:], False, workers=2, progress=True)\n"
        "sys.exit(len(ranking))"
    )
    line = "sh", "-c", '"$@" <&- >&- 2>&-', "sh", sys.executable, "-c", code, LIKE, SHAPES
    assert subprocess.run(line, cwd=tmp_path).returncode == 15


@posix
def test_a_disk_without_flock_can_hold_an_index_and_a_filter(tmp_path):
    code = (
        "import fcntl, shapefilter, signal, sys\n"
        f"def refuse(*_): raise OSError({errno.ENOSYS}, 'no flock')\n"
        "fcntl.flock = refuse\n"
        "signal.alarm(120)\n"
        "print(shapefilter.build_index(sys.argv[1], 'cache').shapes)\n"
        "print(shapefilter.learn('mine', sys.argv[1], cache_dir='cache').name)"
    )
    settings = os.environ | {"SHAPEFILTER_FILTER_DIR": "filters"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code, LIKE], cwd=tmp_path, env=settings
    )
    assert printed.split() == [b"3", b"mine"]


@pytest.mark.skipif(ROOT / "shapefilter" in Path(shapefilter.__file__).parents, reason="no wheel")
def test_a_wheel_brings_the_pipelines(run):
    for file in ROOT.glob("pipelines/*.toml"):
        assert run("run", f"pipelines/{file.name}", "--show") == file.read_text(encoding="utf-8")
    settings = "--set", f"data.candidates={SHAPES}", "--set", f"data.like={LIKE}"
    run("run", "pipelines/rank.toml", *settings)
    assert "standing" in Path("results/rank/ranking.csv").read_text().splitlines()[1]


@posix
def test_the_app_answers(run):
    line = sys.executable, "-m", "shapefilter", "browse", SHAPES, "--no-open"
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as app:
        try:
            url = urlsplit(app.stdout.readline().strip())._replace(path="/screen")
            with build_opener(ProxyHandler({})).open(url.geturl(), timeout=60) as answer:
                assert "cards" in json.load(answer)
        finally:
            app.send_signal(signal.SIGKILL)


def test_a_cluster_gives_the_local_ranking(run):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        remote = run(*RANK, "--scheduler", cluster.scheduler_address, "--cache-dir", "remote")
    assert remote == run(*RANK)


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("draco_box.glb", "DracoPy"),
        ("meshopt_box.glb", "meshopt"),
        ("fbx_binary_box.fbx", "assimp_py"),
        ("step_box.step", "cascadio"),
    ],
)
def test_each_decoder_reads_a_box(name, library):
    if not find_spec(library):
        pytest.skip("needs the formats extra")
    assert len(shapefilter.load_mesh(ROOT / "tests/mesh/files/more" / name).faces) == 12


def test_a_concave_face_is_cut_into_triangles(tmp_path):
    corners = (0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)
    lines = [f"v {x} {y} 0" for x, y in corners]
    (tmp_path / "u.obj").write_text("\n".join([*lines, "f 1 2 3 4 5 6 7 8", ""]))
    mesh = shapefilter.load_mesh(tmp_path / "u.obj")
    first, second, third = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    (x, y, _), (u, v, _) = (second - first).T, (third - first).T
    assert abs(x * v - y * u).sum() / 2 == pytest.approx(7)

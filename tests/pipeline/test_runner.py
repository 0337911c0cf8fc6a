"""The framework, driven through a small job that the tests drop into the jobs package."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shapefilter.cli import build_app
from shapefilter.errors import ShapefilterError
from shapefilter.pipeline import jobs, load_pipeline, run_pipeline, runner

JOB = """
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sklearn.preprocessing import StandardScaler

from shapefilter import SlimMKSVDD
from shapefilter.pipeline import Result

STAGES = {"scale": StandardScaler, "svdd": SlimMKSVDD}
ORDER = ("scale", "svdd")
REQUIRED = ("svdd",)

@dataclass
class Data:
    count: int
    folder: Path | None = None
    like: tuple[Path, ...] = ()
    title: str = ""
    up: Literal["y", "z"] = "y"
    rates: tuple[float, ...] = ()

@dataclass
class Settings:
    data: Data
    seed: int = 0

def run(settings, pipeline):
    rows = [[float(i)] for i in range(settings.data.count)]
    return Result([str(pipeline.fit(rows).predict([[1.0], [50.0]]))])
"""
FILE = """job = "toy"
[data]
count = 3
[[stages]]
name = "scale"
[[stages]]
name = "svdd"
C = 2
kernels = [["poly", 1]]
"""


@pytest.fixture
def toml(tmp_path, monkeypatch):
    (tmp_path / "toy.py").write_text(JOB)
    monkeypatch.setattr(jobs, "__path__", [*jobs.__path__, str(tmp_path)])
    path = tmp_path / "toy.toml"
    path.write_text(FILE)
    yield path
    sys.modules.pop(f"{jobs.__name__}.toy", None)


def test_a_job_is_found_by_name_and_runs_its_pipeline(toml):
    assert str(run_pipeline(toml)) == "[ 1 -1]"
    pipeline = load_pipeline(toml).pipeline
    assert list(pipeline.named_steps) == ["scale", "svdd"]
    assert (pipeline["svdd"].C, pipeline["svdd"].kernels) == (2.0, [("poly", 1.0)])


def test_a_bom_and_crlf_change_nothing(toml):
    clean = load_pipeline(toml)
    toml.write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    saved = load_pipeline(toml)
    assert (saved.settings, repr(saved.pipeline)) == (clean.settings, repr(clean.pipeline))


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        (r"folder=C:\new\table", Path(r"C:\new\table")),
        (r'folder="C:\new\table"', Path(r"C:\new\table")),
        ("folder=2024", Path("2024")),
        ("folder=a=b, c", Path("a=b, c")),
        ("folder=~/sets", Path.home() / "sets"),
        ("folder=none", None),
        ("like=a,b.obj", (Path("a,b.obj"),)),
        (r'like=["C:\new.obj", "x,y.obj"]', (Path(r"C:\new.obj"), Path("x,y.obj"))),
        ("like=[Ann's.obj, Bo's.obj]", (Path("Ann's.obj"), Path("Bo's.obj"))),
        ("title=1.50", "1.50"),
        ("up = z", "z"),
        ("count=1e3", 1000),
        ("rates=.5,1", (0.5, 1.0)),
        ("rates=[]", ()),
        ("like=[2024, none]", (Path("2024"), Path("none"))),
        ("title=[draft]", "[draft]"),
        ("title=none", "none"),
    ],
)
def test_an_override_is_read_as_the_type_of_its_key(toml, override, expected):
    data = load_pipeline(toml, [f"data.{override}"]).settings.data
    assert repr(getattr(data, override.partition("=")[0].strip())) == repr(expected)


def test_overrides_reach_stages_and_the_last_one_wins(toml):
    overrides = ["svdd.C=1", "svdd.C=none", "svdd.kernels=[[rbf, 2], [poly, 3]]", "seed=4"]
    plan = load_pipeline(toml, [*overrides, "scale.with_mean=False"])
    assert plan.pipeline["svdd"].C is None
    assert plan.pipeline["svdd"].kernels == [("rbf", 2.0), ("poly", 3.0)]
    assert plan.pipeline["scale"].with_mean is False
    assert plan.settings.seed == 4


def test_the_list_of_stages_can_be_overridden_and_keeps_their_keys(toml):
    pipeline = load_pipeline(toml, ["stages=svdd"]).pipeline
    assert (list(pipeline.named_steps), pipeline["svdd"].C) == (["svdd"], 2.0)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.foldr=x", "Did you mean 'data.folder'"),
        ("folder=x", "Did you mean 'data.folder'"),
        ("svd.C=1", "Valid choices: data, scale, seed, svdd"),
        ("svdd.slm=1", "Did you mean 'svdd.slim'"),
        ("svdd=1", "Valid choices: svdd.C"),
        ("svdd.C=0,5", "--set svdd.C=0,5: svdd.C must be a number or 'none', not '0,5'"),
        ("svdd.C=nan", "must be a number"),
        ("data.count=true", "must be a whole number"),
        ("data.count=2.5", "must be a whole number"),
        ("data.up=x", "one of 'y', 'z'"),
        ("data.folder=", "must be a path"),
        ("scale.with_mean=no", "true or false"),
        ("seed.x=1", "seed is a value"),
        ("seed", "key=value"),
        ("stages=svdd,scale", "keep the order scale, svdd"),
        ("stages=scale", "needs the stage 'svdd'"),
    ],
)
def test_a_bad_override_is_explained(toml, override, message):
    with pytest.raises(ShapefilterError, match=message):
        load_pipeline(toml, [override])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"toy"', '"toi"', "Unknown job 'toi'. Did you mean 'toy'"),
        ('job = "toy"', "", "needs a line job"),
        ('"svdd"', '"svd"', "Valid choices: scale, svdd"),
        ('"svdd"', '"scale"', "listed twice"),
        ('name = "scale"', "", "stage 1 needs a line name"),
        ("C = 2", "c = 2", "Unknown key 'svdd.c'"),
        ("C = 2", 'C = "2"', "svdd.C must be a number"),
        ("[data]", "[dta]", "Did you mean 'data'"),
        ("[data]", "[svdd]", "'svdd' is a stage"),
        ("[data]\ncount", "data", "data must be a table"),
        ("count = 3", "", "data.count is missing"),
        ("count = 3", "count =", "not valid TOML.*line 3"),
        ("[data]", '[data]\nfolder = "C:\\Users"', "single quotes"),
        ("[data]", '[data]\nfolder = "C:\\new"', "single quotes"),
    ],
)
def test_a_bad_file_is_named_and_explained(toml, old, new, message):
    toml.write_text(FILE.replace(old, new))
    with pytest.raises(ShapefilterError, match=rf"toy\.toml: .*{message}"):
        load_pipeline(toml)


def test_unreadable_files_are_explained(toml):
    with pytest.raises(ShapefilterError, match=r"beside it: toy\.toml"):
        load_pipeline(toml.with_name("tyo.toml"))
    toml.write_text(FILE, encoding="utf-16")
    with pytest.raises(ShapefilterError, match="Save it as UTF-8"):
        load_pipeline(toml)


def test_the_installed_files_stand_in_for_a_missing_pipelines_folder(toml, monkeypatch):
    monkeypatch.setattr(runner, "SHIPPED", toml.parent)
    (toml.parent / "work/pipelines").mkdir(parents=True)
    monkeypatch.chdir(toml.parent / "work")
    assert CliRunner().invoke(build_app(), ["run", "pipelines/toy.toml", "--show"]).stdout == FILE
    with pytest.raises(ShapefilterError, match=r"beside it: toy\.toml"):
        load_pipeline("pipelines/tyo.toml")
    with pytest.raises(ShapefilterError, match="No such file"):
        load_pipeline("toy.toml")
    Path("pipelines/toy.toml").write_text(FILE.replace("count = 3", "count = 9"))
    assert load_pipeline("pipelines/toy.toml").settings.data.count == 9


def test_progress_starts_before_the_slow_libraries_load():
    script = (
        "import sys; from shapefilter.pipeline import runner\n"
        "runner.progress_bar = lambda *_: sys.exit(len({'sklearn', 'torch'} & set(sys.modules)))\n"
        "runner.run_pipeline('absent.toml')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app
from shapefilter.errors import SkippedWarning
from shapefilter.evaluation import trials
from shapefilter.pipeline import run_pipeline

SHREC09 = Path(__file__).parents[2] / "pipelines" / "shrec09.toml"


@pytest.fixture(scope="module")
def poses(shapes, tmp_path_factory):
    """Two classes of eight, and two distractors."""
    folder = tmp_path_factory.mktemp("poses")
    for pose in ("standing", "arms_up"):
        shutil.copytree(shapes / f"humanoid.{pose}", folder / pose)
    for path in sorted(shapes.glob("chair.low/*"))[:2]:
        shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="module")
def paper(poses):
    return shapefilter.evaluate(poses, protocol="paper", draws=2, workers=1)


def command(*words):
    done = CliRunner().invoke(build_app(), ["evaluate", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


@pytest.mark.parametrize(("method", "examples"), [("default", 1), ("default", 3), ("paper", 6)])
def test_the_figures_are_those_of_rank(poses, method, examples):
    found = shapefilter.evaluate(poses, examples=examples, draws=1, method=method)
    assert (found.sizes, found.unlabelled) == ({"arms_up": 8, "standing": 8}, 2)
    for name, query in found.typical.items():
        like = [Path(source.path) for source in query.examples]
        ranking = shapefilter.rank(like, poses, method=method)[len(like) :]
        truth = [row.path.parent.name == name for row in ranking]
        expected = {
            "auc": metrics.roc_auc_score(truth, ranking.scores),
            "average_precision": metrics.average_precision_score(truth, ranking.scores),
            "f1": metrics.f1_score(truth, [row.accepted for row in ranking]),
            "first_match": truth.index(True) + 1,
        }
        assert {key: found.classes[name][key].mean for key in expected} == pytest.approx(expected)
        assert [best.score for best in query.best] == pytest.approx(ranking.scores[:10])
    means = [measures["auc"].mean for measures in found.classes.values()]
    assert found.overall["auc"].mean == pytest.approx(np.mean(means))


def test_workers_change_nothing(poses):
    one, two = (shapefilter.evaluate(poses, draws=2, workers=count) for count in (1, 2))
    assert one.to_json() == two.to_json()


def test_the_papers_protocol(paper):
    assert {(s.method, s.examples) for s in paper.summaries} == {
        (method, size) for method in ("Slim-MK-SVDD", "Slim-MK-OCSVM") for size in range(1, 8)
    }
    assert len(paper.grid) == 2 * 7 * 20
    grid = {point[:4]: point.auc for point in paper.grid}
    for method, size, fixed, _, best in paper.choices:
        assert fixed == pytest.approx(grid[method, size, 0.2, 0.01])
        assert best == max(auc for key, auc in grid.items() if key[:2] == (method, size))
    notes = " ".join(paper.notes)
    assert "up to five examples" in notes and "more than 7 examples" in notes


def test_skipped_fits_change_nothing(poses, paper, monkeypatch):
    monkeypatch.setattr(trials, "_kind_of_fit", lambda ranker, examples: ranker)
    literal = shapefilter.evaluate(poses, protocol="paper", draws=2, workers=1)
    assert literal.to_json() == paper.to_json()
    for size in range(1, 6):
        assert len({point.auc for point in literal.grid if point.examples == size}) == 1


def test_shrec09_pipeline_on_vrml_with_a_two_level_cla_file(poses, paper, tmp_path):
    lines = ["PSB 1", "3 16", "humanoid 0 0"]
    (tmp_path / "set").mkdir()
    for number, path in enumerate([*sorted(poses.glob("*/*.obj")), *sorted(poses.glob("*.obj"))]):
        mesh = shapefilter.load_mesh(path)
        points = " ".join(map(repr, mesh.vertices.ravel().tolist()))
        faces = " ".join(f"{a} {b} {c} -1" for a, b, c in mesh.faces.tolist())
        (tmp_path / "set" / f"m{number:02}.wrl").write_text(
            "#VRML V2.0 utf8\nShape { geometry IndexedFaceSet {"
            f" coord Coordinate {{ point [{points}] }} coordIndex [{faces}] }} }}"
        )
        if number < 16:
            lines += [f"{path.parent.name} humanoid 8"] * (number % 8 == 0) + [str(number)]
    (tmp_path / "set.cla").write_text("\n".join(lines))
    overrides = {
        "data.folder": tmp_path / "set",
        "data.classes": tmp_path / "set.cla",
        "evaluate.draws": 2,
        "describe.cache_dir": "none",
        "output.folder": tmp_path / "out",
    }
    result = run_pipeline(SHREC09, [f"{key}={value}" for key, value in overrides.items()])
    found = result.values["evaluation"]
    assert [point.auc for point in found.grid] == pytest.approx([p.auc for p in paper.grid])
    main = next(s for s in found.summaries if (s.level, s.examples) == ("main class", 5))
    assert main.overall["e_measure"].mean == pytest.approx(2 * 11 / (13 + 11))  # 11 of 13 match
    assert "Best test score (optimistic)" in str(result)
    assert {path.name for path in result.files} >= {"grid.csv", "auc-by-setting.png", "report.html"}


@pytest.mark.parametrize(
    "override", ["kernels.whole_shape=[]", "conditioning.enabled=false", "rank.uniformity=0"]
)
def test_the_job_runs_each_of_its_stages(poses, tmp_path, override):
    def scores(*more):
        common = [f"data.folder={poses}", f"output.folder={tmp_path}", "output.report=false"]
        common += ["evaluate.protocol=default", "evaluate.examples=3", "evaluate.draws=1"]
        result = run_pipeline(SHREC09, [*common, "describe.cache_dir=none", *more])
        return [best.score for best in result.values["evaluation"].typical["standing"].best]

    expected = shapefilter.evaluate(poses, examples=3, draws=1).typical["standing"].best
    assert scores() == [best.score for best in expected] != scores(override)


def test_the_formats_agree(poses, tmp_path):
    arguments = (poses, "--examples", 2, "--examples", 3, "--draws", 2)
    results = json.loads(command(*arguments, "--format", "json"))["results"]
    text = command(*arguments, "--format", "csv", "--out", tmp_path)
    overall = [row for row in csv.DictReader(text.splitlines()) if not row["class"]]
    assert [float(row["dcg_low"]) for row in overall] == [
        result["overall"]["dcg"]["low"] for result in results
    ]
    assert (tmp_path / "evaluation.csv").read_text() == text
    assert (tmp_path / "auc-by-examples.png").read_bytes().startswith(b"\x89PNG")
    assert f"{results[1]['overall']['auc']['mean']:.4f} [" in command(*arguments)


def test_class_names_stay_text(poses, tmp_path):
    names = {"standing": "=<b>$x^$</b>", "arms_up": "up"}
    rows = [f"{path.name},{names[path.parent.name]}" for path in poses.glob("*/*.obj")]
    (tmp_path / "classes.csv").write_text("\n".join(rows))
    options = ("--classes", tmp_path / "classes.csv", "--report", tmp_path / "page.html")
    assert ",'=<b>" in command(poses, "--draws", 1, "--format", "csv", *options)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page
    assert page.count('<figure class="card example"') == 6
    assert page.count("data:image/png") == 2 and page.count("data:image/webp") >= 6


def test_unreadable_files_and_copies(poses, tmp_path):
    folder = shutil.copytree(poses, tmp_path / "set")
    (folder / "standing" / "broken.obj").write_text("v 1")
    shutil.copy(min(folder.glob("arms_up/*")), folder / "arms_up" / "z copy.obj")
    with pytest.warns(SkippedWarning, match="broken.obj"):
        found = shapefilter.evaluate(folder, draws=1)
    assert found.classes == shapefilter.evaluate(poses, draws=1).classes
    assert "z copy.obj" in found.notes[0] and len(found.skipped) == 1
    with pytest.raises(shapefilter.ShapefilterError, match=r"broken\.obj"):
        shapefilter.evaluate(folder, strict=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": 8}, "Set examples to 7 or less"),
        ({"examples": 0}, "examples must be 1 or more"),
        ({"draws": 0}, "draws must be from 1"),
        ({"workers": 0}, "workers must be 1 or more"),
        ({"protocol": "papr"}, "Did you mean 'paper'"),
    ],
)
def test_bad_settings(poses, options, message):
    with pytest.raises(shapefilter.ShapefilterError, match=message):
        shapefilter.evaluate(poses, **options)


def test_one_class_alone_is_refused(poses, tmp_path):
    shutil.copytree(poses / "standing", tmp_path / "standing")
    with pytest.raises(shapefilter.ShapefilterError, match="needs a second class"):
        shapefilter.evaluate(tmp_path)

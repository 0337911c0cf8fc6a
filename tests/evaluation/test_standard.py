import csv
import json
import math
import shutil
from fractions import Fraction
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from typer.testing import CliRunner

import shapefilter
from shapefilter.cli import build_app
from shapefilter.evaluation.measures import MEASURES, estimates, weighted_estimates
from shapefilter.evaluation.queries import Draw, ShapeClass
from shapefilter.evaluation.standard import every_query, mean_curve
from shapefilter.evaluation.trials import _trial
from shapefilter.pipeline import run_pipeline
from shapefilter.ranking.stages import Stages

SIZES = {"a.five": 5, "a.four": 4, "b.pair": 2, "b.three": 3, "lone": 1}


@pytest.fixture(scope="module")
def folder(shapes, tmp_path_factory):
    """Unequal classes that mix their shapes, in groups, with an exact copy and a distractor."""
    folder = tmp_path_factory.mktemp("standard")
    people, chairs = (sorted(shapes.glob(f"{kind}.*/*"))[::2] for kind in ("humanoid", "chair"))
    files = [*people[:4], people[0], *people[4:7], *chairs[:7]]
    homes = [name for name, size in SIZES.items() for _ in range(size)]
    for number, (path, home) in enumerate(zip([*files, chairs[7]], [*homes, ""], strict=True)):
        (folder / home).mkdir(exist_ok=True)
        shutil.copy(path, folder / home / f"{number}.obj")
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return shapefilter.evaluate(folder, protocol="standard", workers=1)


def literal(hits):
    """One query's figures by name, and its precision by twentieth of recall."""
    total, depth = sum(hits), min(32, len(hits))
    ranks = [rank for rank, hit in enumerate(hits, 1) if hit]
    precisions = [count / rank for count, rank in enumerate(ranks, 1)]
    seen = sum(hits[:depth])
    gains = [1, *(1 / math.log2(rank) for rank in range(2, len(hits) + 1))]
    figures = {
        "nearest_neighbour": float(hits[0]),
        "first_tier": sum(hits[:total]) / total,
        "second_tier": sum(hits[: 2 * total]) / total,
        "e_measure": 2 / (total / seen + depth / seen) if seen else 0,
        "dcg": sum(gains[rank - 1] for rank in ranks) / sum(gains[:total]),
        "average_precision": mean(precisions),
    }
    for step in range(1, 21):
        whole, part = divmod(Fraction(step * total, 20), 1)
        if whole:
            after = precisions[min(whole, total - 1)]
            figures[step] = precisions[whole - 1] * (1 - part) + after * part
    return figures


def averaged(rows):
    return {key: mean(row[key] for row in rows if key in row) for key in set().union(*rows)}


def plain(measures, curve):
    points = {step: value for step, value in enumerate(curve, 1) if not np.isnan(value)}
    return {key: value for key, value in measures.items() if key in literal([1])} | points


def test_a_case_worked_by_hand():
    # Points on a line: a at 0, 1 and 5, b at 3.5 and 9. Nearest first, the matches are at ranks
    # (1, 3), (1, 3), (2, 4) for a, and (4,), (2,) for b. For 5, 1 ties with 9 and is listed first.
    points, a, b = np.array([0, 1, 5, 3.5, 9]), np.arange(3), np.arange(3, 5)
    trials = [
        _trial(Draw(of, like, np.arange(5)), -abs(points - points[like]), 0, standard=True)
        for of in (ShapeClass("a", a, b, a[:0]), ShapeClass("b", b, a, a[:0]))
        for like in of.members[:, None]
    ]
    figures = dict(zip(MEASURES, np.array([t.figures[0, 0] for t in trials]).T, strict=True))
    third = (1 + 1 / math.log2(3)) / 2
    for name, expected in {
        "nearest_neighbour": [1, 1, 0, 0, 0],
        "first_tier": [1 / 2, 1 / 2, 1 / 2, 0, 0],
        "second_tier": [1, 1, 1, 0, 1],
        "e_measure": [2 / 3, 2 / 3, 2 / 3, 2 / 5, 2 / 5],
        "dcg": [third, third, 3 / 4, 1 / 2, 1],
        "average_precision": [5 / 6, 5 / 6, 1 / 2, 1 / 4, 1 / 2],
    }.items():
        assert figures[name] == pytest.approx(expected), name
    curve = mean_curve([trial.curve for trial in trials])
    assert np.isnan(curve[:9]).all()
    assert curve[[9, 14, 19]] == pytest.approx([5 / 6, 13 / 18, (4 / 3 + 5 / 4) / 5])


@pytest.mark.parametrize("seed", range(10))
def test_long_lists_with_ties_against_the_literal_twin(seed):
    rng = np.random.default_rng(seed)
    members, rivals = np.split(np.arange(90), [[2, 6, 11, 21, 50][seed % 5]])
    draw = every_query([ShapeClass("a", members, rivals, rivals[:0])], 90, seed)[0]
    scores = rng.integers(9, size=90).astype(float)
    trial = _trial(draw, scores[draw.candidates], 0, standard=True)
    ranked = sorted(draw.candidates.tolist(), key=lambda place: -scores[place])
    expected = literal([place < len(members) for place in ranked if place != 0])
    measures = dict(zip(MEASURES, trial.figures[0, 0], strict=True))
    assert plain(measures, trial.curve) == pytest.approx(expected)
    assert draw.candidates.tolist() != list(range(90))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_figures_are_those_of_rank_for_every_shape(folder, method):
    found, rows = shapefilter.evaluate(folder, protocol="standard", method=method), {}
    assert (found.sizes, found.unlabelled) == (SIZES, 1)
    for path in folder.glob("*.*/*.obj"):
        others = [row.path for row in shapefilter.rank([path], folder, method=method)]
        hits = [other.parent == path.parent for other in others if other != path]
        assert len(hits) == 15
        rows.setdefault(path.parent.name, []).append(literal(hits))
    micro = averaged([row for some in rows.values() for row in some])
    macro = averaged([averaged(some) for some in rows.values()])
    assert micro != pytest.approx(macro)
    for measures, curve, expected in [
        (found.overall, found.curves[1], micro),
        (found.macro, found.macro_curve, macro),
    ]:
        means = {name: estimate.mean for name, estimate in measures.items()}
        assert plain(means, curve) == pytest.approx(expected)


def test_the_interval_over_queries_is_a_cluster_samples():
    means = np.tile([[0.5], [0.52], [0.56]], len(MEASURES))
    assert weighted_estimates(means, np.full(3, 7))["dcg"] == pytest.approx(estimates(means)["dcg"])
    # The classes' totals miss their shares of the mean by -0.4, -0.2 and 0.6. t is 4.3027.
    half = 4.3027 * (0.56 * 3 / 2) ** 0.5 / 50
    found = weighted_estimates(means, np.array([10, 10, 30]))["dcg"]
    assert found == pytest.approx((0.54, 0.54 - half, 0.54 + half), abs=1e-5)


def test_the_notes_say_where_the_figures_differ(found):
    notes = " ".join(found.notes)
    assert "2 files have an exact copy" in notes and "psbTable's means: b.pair." in notes
    assert "only distractors there: lone." in notes and "Each of 14 shapes" in found.scope


def test_the_job_prepares_one_pool(folder, found, tmp_path, monkeypatch):
    pools, pool = [], Stages.pool
    monkeypatch.setattr(Stages, "pool", lambda *given: pools.append(1) or pool(*given))
    overrides = ["evaluate.protocol=standard", "evaluate.examples=none", "evaluate.draws=none"]
    overrides += [f"data.folder={folder}", f"output.folder={tmp_path}", "describe.cache_dir=none"]
    result = run_pipeline(Path(__file__).parents[2] / "pipelines" / "shrec09.toml", overrides)
    assert result.values["evaluation"].to_json() == found.to_json() and len(pools) == 1
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in (page, str(result)):
        assert "Same class, macro" in text and "mAP" in text and "draws" not in text
    assert f"Queries with errors: {found.typical['b.three'].flawed} of 3." in page


def test_the_command_writes_both_means(folder, found, tmp_path):
    words = [str(folder), "--protocol", "standard", "--format", "csv", "--out", str(tmp_path)]
    rows = csv.DictReader(CliRunner().invoke(build_app(), ["evaluate", *words]).stdout.splitlines())
    expected = {"micro": found.overall["dcg"].mean, "macro": found.macro["dcg"].mean}
    assert {row["average"]: float(row["dcg"]) for row in rows if not row["class"]} == expected
    saved = json.loads((tmp_path / "evaluation.json").read_text())
    assert saved["results"][0]["macro"]["dcg"]["mean"] == expected["macro"]
    assert saved["precision"]["1"][:4] == saved["macro_precision"][:4] == [None] * 4


@pytest.mark.parametrize("options", [{"examples": 2}, {"draws": 3}])
def test_examples_and_draws_are_refused(folder, options):
    with pytest.raises(shapefilter.ShapefilterError, match="Leave out examples and draws"):
        shapefilter.evaluate(folder, protocol="standard", **options)

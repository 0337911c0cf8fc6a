"""What can be checked without a browser: files, and the HTML as text."""

import re
from dataclasses import replace

import numpy as np
import pytest

from shapefilter import ShapefilterError, rank
from shapefilter.mesh import MeshFile
from shapefilter.ranking.result import Ranking
from shapefilter.report import portraits
from shapefilter.report.page import check_report_path, write_report
from shapefilter.synthetic.shapes import generate


@pytest.fixture(scope="module")
def ranking(shapes):
    return rank(sorted((shapes / "chair.low").iterdir())[:2], shapes / "chair.tall", workers=1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("chair.obj", "v 0 0 0", "must end in .html"), ("index.html", "<h1>Mine</h1>", "exists")],
)
def test_other_files_are_never_replaced(ranking, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ShapefilterError, match=message):
        write_report(tmp_path / name, ranking)
    assert (tmp_path / name).read_text() == content


def test_impossible_paths_are_refused_early(tmp_path):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "file").touch()
    for path in ("folder.html", "file/report.html", "report"):
        with pytest.raises(ShapefilterError, match=path):
            check_report_path(tmp_path / path)


def test_a_report_replaces_an_earlier_one(ranking, tmp_path):
    path = tmp_path / "new" / "Report.HTM"
    write_report(path, ranking[:1], title="first")
    write_report(path, ranking[:1], title="second")
    assert "<h1>second</h1>" in path.read_text("utf-8")


def test_cached_pictures_give_the_same_page_until_a_file_changes(shapes, tmp_path, monkeypatch):
    first, second = sorted((shapes / "chair.low").iterdir())[:2]
    file = tmp_path / "a.obj"
    file.write_bytes(first.read_bytes())
    ranking = Ranking.of([MeshFile(str(file), str(tmp_path))], np.ones(1), 0.5)

    def page():
        write_report(tmp_path / "a.html", ranking, cache_dir=tmp_path / "cache")
        return (tmp_path / "a.html").read_text("utf-8")

    cold = page()
    assert "data:image/webp" in cold
    monkeypatch.setattr(portraits, "mesh_of", None)  # From here on, drawing fails.
    assert page() == cold
    file.write_bytes(second.read_bytes())
    assert "data:image/webp" not in page()


def test_short_names_tell_files_apart():
    names = ["set/a/model.obj", "set/b/model.obj", "set/b/chair.obj", "model.obj", "./model.obj"]
    short = portraits.short_names(names)
    expected = ["a/model.obj", "b/model.obj", "chair.obj", "model.obj", "model.obj"]
    assert [short[name] for name in names] == expected


def test_a_notebook_shows_thumbnails_and_keeps_names_as_text(ranking):
    gone = MeshFile("<script>gone.obj", ".")
    html = replace(ranking, sources=[gone, *ranking.sources[1:]])._repr_html_()
    assert html.count('<img src="data:image/webp') == len(ranking) - 1
    assert "&lt;script&gt;gone.obj" in html
    assert "<script" not in html
    assert re.findall("<b>(.*?)</b>", html) == [f"{score:.3f}" for score in ranking.scores]


def test_a_notebook_shows_meshes_in_memory_and_empty_rankings():
    meshes = [generate("chair.low", seed) for seed in range(3)]
    ranking = rank(meshes[:1], meshes[1:], workers=1)
    assert ranking._repr_html_().count("<img") == 2
    assert "0 ranked" in ranking[:0]._repr_html_()

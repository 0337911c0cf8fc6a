"""Which shapes get looked at and what is kept of them, with a tiny model."""

import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

import shapefilter
from shapefilter import ShapefilterError
from shapefilter.ranking import working
from shapefilter.ranking.cues import Cues, cancelling
from shapefilter.storage.files import load_meta
from shapefilter.synthetic.shapes import generate
from shapefilter.vision import hub, model
from shapefilter.vision.pictures import read_picture, squared
from shapefilter.vision.upright import stance


def test_only_some_are_looked_at_whatever_the_cache_holds(
    tiny, shapes, looks, tmp_path, monkeypatch
):
    monkeypatch.setattr(working, "_LOOKS_A_ROUND", 1)
    like = sorted((shapes / "chair.low").iterdir())[:2]
    queries = [{"examples": like, "vision": True}, {"examples": [], "text": "a chair"}]

    def records(**options):
        return [shapefilter.rank(candidates=shapes, **q, **options).records() for q in queries]

    shapefilter.rank([], shapes, tmp_path, text="a chair")
    assert len(looks) == 4 + 28 + 4  # built-in shapes, representatives and rounds
    partly = records(cache_dir=tmp_path, workers=1)
    shapefilter.build_index(shapes, tmp_path, vision=True)
    assert len(looks) == 4 + 40
    shapefilter.build_index(shapes, tmp_path)
    assert records(cache_dir=tmp_path) == partly
    assert len(looks) == 4 + 40
    assert records(cache_dir=False, workers=2) == partly
    assert partly[0] != shapefilter.rank(like, shapes).records()


def test_rounds_find_a_rare_class_from_one_representative():
    random = np.random.default_rng(0)
    kinds = np.r_[0, random.integers(60, size=2999)]
    vectors = (random.normal(size=(60, 64))[kinds] + random.normal(size=(3000, 64))) / 11
    nothing = np.empty((0, 64)), np.empty(0)
    seen, _ = working.worth_a_look(vectors, np.r_[:30], lambda at: 4.0 * (kinds[at] == 0), nothing)
    assert len(set(seen)) == 30 + 256
    assert set(np.flatnonzero(kinds == 0)) <= set(seen)


def test_cancelling_is_a_share_of_least_squares_with_no_negative_weight():
    from scipy.optimize import nnls

    random = np.random.default_rng(0)
    rows, scores = random.normal(size=(8, 5)) / 2, random.normal(size=8)
    factor = np.linalg.cholesky(rows @ rows.T + 0.3 * np.eye(8))
    expected = 0.3 * nnls(factor.T, np.linalg.solve(factor, scores))[0]
    assert cancelling(rows @ rows.T, scores) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_smallest_pools(tiny, count):
    meshes = [generate("chair.low", seed) for seed in range(count + 1)]
    for query in ({"text": "a chair", "unlike": meshes[0]}, {"like": meshes[0], "vision": True}):
        scores = shapefilter.Collection(meshes[1:]).rank(**query).scores
        assert len(scores) == count
        assert ((scores > 0) & (scores < 1)).all()


def test_a_filter_keeps_its_cues_and_views_and_outlives_its_model(tiny, shapes, looks, tmp_path):
    like, picture = sorted((shapes / "chair.low").iterdir())[:2], Image.new("RGB", (9, 5), "red")
    options = {"text": "a seat", "image": picture, "among": shapes / "chair.tall", "save": False}
    learned = shapefilter.learn("seat", like, **options)
    scores, path = learned.apply(shapes).all_scores, tmp_path / "seat.shapefilter"
    shapefilter.export_filter(learned, path)
    assert str(tiny.parent) not in str(load_meta(path, "filter", 3))
    before, opened = len(looks), shapefilter.load_filter(path)
    assert opened.apply(shapes).all_scores == pytest.approx(scores, abs=1e-6)
    assert len(looks) == before
    assert (opened.cues.text, opened.cues.pictures) == ("a seat", (picture,))
    assert shapefilter.extend_filter(path, unlike=like[0], save=False).cues.text == "a seat"
    assert opened.score(next((shapes / "chair.tall").iterdir())) == pytest.approx(
        opened.apply(next((shapes / "chair.tall").iterdir())).scores[0], abs=1e-5
    )

    other = shutil.copytree(tiny, tmp_path / "other")
    (other / "config.json").write_text((tiny / "config.json").read_text().replace("1e-05", "0.01"))
    with pytest.warns(UserWarning) as warned:
        assert len(shapefilter.load_filter(path, model=other).examples) == 2
    assert "learned with the model" in str(warned[0].message)
    assert "built-in one serves" in str(warned[1].message)


def test_the_app_stays_usable_while_the_model_looks(tiny, serve, tmp_path, monkeypatch):
    go_on, row = threading.Event(), model.Model.row
    monkeypatch.setattr(model.Model, "row", lambda *given: go_on.wait(60) and row(*given))
    app = serve(cache_dir=tmp_path / "cache")
    try:
        query = app.post("search", text="a chair")
        assert app.get("screen", listing="unjudged", query=query)["busy"]
        app.post("judge", query=query, marks={app.ids()[0]: "good"})
        assert "score" in app.cards("unjudged", query=app.post("start", shape=app.ids()[9]))[0]
    finally:
        go_on.set()
    while (screen := app.get("screen", listing="unjudged", query=query))["busy"]:
        pass
    ranking = shapefilter.rank(
        app.cards("good", query=query)[0]["name"], tmp_path / "shapes", text="a chair"
    )
    assert [card["name"] for card in screen["cards"]] == [row.name for row in ranking[1:]]
    assert app.post("search", text=" a  chair") == query
    assert app.post("save_filter", query=query, name="seat", replace=False)
    assert shapefilter.load_filter("seat").cues.text == "a chair"
    with pytest.raises(ValueError, match="too long"):
        app.post("search", text="x" * 200)


@pytest.mark.parametrize("kind", ["humanoid.standing", "chair.low", "vessel.bottle"])
def test_a_tumbled_shape_is_stood_up(kind):
    from scipy.spatial.transform import Rotation

    mesh = generate(kind, 1)
    assert stance(mesh, "y").as_given
    for turn in Rotation.random(3, 0).as_matrix():
        standing = stance(shapefilter.Mesh(mesh.vertices @ turn, mesh.faces), "y").mesh
        assert np.corrcoef(standing.vertices[:, 1], mesh.vertices[:, 1])[0, 1] > 0.99


def test_a_picture_is_the_same_however_it_was_saved(tmp_path):
    levels = np.full((6, 12), 255, np.uint8)
    levels[1:5, 2:5] = 40
    plain = Image.fromarray(levels)
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    plain.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(levels.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([levels * 0 + 40, 255 * (levels == 40).astype("u1")])).save(
        tmp_path / "cut out.png"
    )
    plain.convert("P").save(tmp_path / "palette.gif")
    plain.convert("CMYK").save(tmp_path / "print.tiff")
    for given in (*tmp_path.iterdir(), plain, levels, np.dstack([levels] * 3) / 255):
        assert (np.asarray(read_picture(given)) == levels[..., None]).all(), given
    assert (
        squared(read_picture(plain), 12)[..., 0] == np.pad(levels, [(3, 3), (0, 0)], "edge")
    ).all()


@pytest.mark.parametrize(
    ("cues", "message"),
    [
        ({"text": " ?"}, "must be words"),
        ({"text": ["a", "b"]}, "must be words"),
        ({"text": "a " * 2000}, "at most"),
        ({"image": "no such.png"}, "no such file"),
        ({"image": __file__}, "not a picture"),
        ({"image": [np.zeros((2, 2), "u1")] * 33}, "takes 32"),
    ],
)
def test_bad_cues_are_named(cues, message):
    with pytest.raises(ShapefilterError, match=message):
        Cues.read(**cues)


def test_a_model_that_cannot_be_had_says_what_to_do(tiny, shapes, tmp_path, monkeypatch):
    def refused(message, **options):
        with pytest.raises(ShapefilterError, match=message):
            shapefilter.rank([], shapes, text="a chair", **options)

    refused("no such folder", model=tmp_path / "absent")
    refused("no sound config.json", model=tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "mine", "auto_map": {}}')
    refused("not SigLIP or CLIP", model=tmp_path)
    shutil.copy(tiny / "config.json", tmp_path)
    (tmp_path / "pytorch_model.bin").write_bytes(b"a pickle")
    refused("cannot load the model", model=tmp_path)
    refused("default method", method="paper")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    refused("--model or SHAPEFILTER_MODEL", model="nobody/nothing")
    monkeypatch.setattr(model, "find_spec", lambda name: name != "transformers" and find_spec(name))
    monkeypatch.setitem(sys.modules, "transformers", None)
    refused(r"\.\[vision\]")


def test_a_download_is_announced_with_its_size_and_takes_no_code(tiny, capsys, monkeypatch):
    from types import SimpleNamespace

    def snapshot(name, allow_patterns, local_files_only=False, dry_run=False, **_):
        assert not any(pattern.endswith((".py", ".bin", "*")) for pattern in allow_patterns)
        if local_files_only:
            raise FileNotFoundError(name)
        if dry_run:
            return [
                SimpleNamespace(filename="model.safetensors", file_size=8e8, will_download=True)
            ]
        assert "800 MB" in capsys.readouterr().err
        return tiny

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, file: tiny / file)
    assert hub.locate("some/model") == tiny


def test_torch_is_loaded_only_to_encode_and_only_the_half_that_is_needed(tiny, shapes):
    like = next((shapes / "chair.low").iterdir())
    shapefilter.rank(like, shapes, text="a chair")
    code = f"""import sys, shapefilter
like, shapes = {str(like)!r}, {str(shapes)!r}
shapefilter.rank(like, shapes)
assert not {{"huggingface_hub", "shapefilter.vision.model"}} & set(sys.modules)
shapefilter.rank(like, shapes, text="a chair")
assert "torch" not in sys.modules
shapefilter.Collection(shapes).pool.sight.eyes.of_text("other words")
assert sys.modules["shapefilter.vision.encoders"]._load.cache_info().currsize == 1"""
    subprocess.run([sys.executable, "-c", code], check=True)

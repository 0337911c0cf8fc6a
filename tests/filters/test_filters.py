import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh

import shapefilter
from shapefilter import MeshError, ShapefilterError
from shapefilter.errors import SkippedWarning
from shapefilter.features import describe as describe_module
from shapefilter.features import dictionary
from shapefilter.filters import library
from shapefilter.filters import shapes as kept
from shapefilter.storage.files import load_archive, save_archive
from shapefilter.synthetic.shapes import generate


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "saved"))
    return tmp_path / "saved"


def files(shapes, kind):
    return sorted((shapes / kind).iterdir())


@pytest.fixture(scope="module")
def standing(shapes):
    examples = files(shapes, "humanoid.standing")[:4]
    return shapefilter.learn("standing", examples, among=shapes, save=False, workers=1)


@pytest.fixture(scope="module")
def tall(shapes):
    return shapefilter.learn("tall", files(shapes, "chair.tall")[:4], save=False)


@pytest.fixture(scope="module")
def exported(standing, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "standing.shapefilter"
    shapefilter.export_filter(standing, path)
    return path


def z_up(mesh):
    x, y, z = mesh.vertices.T
    return np.column_stack([x, -z, y]), mesh.faces


def test_a_filter_finds_its_class_and_rejects_another(standing, shapes):
    ranking = standing.apply(shapes)
    assert {row.path.parent.name for row in ranking[:7]} == {"humanoid.standing"}
    assert len(ranking.accepted) >= 6
    assert not standing.apply(shapes / "chair.low").accepted
    assert ranking.explain(0).nearest in range(4)


def test_it_scores_the_same_when_its_files_and_the_cache_are_gone(shapes, tmp_path):
    mine = shutil.copytree(shapes / "chair.tall", tmp_path / "secret-folder")
    learned = shapefilter.learn("tall", sorted(mine.iterdir())[:3], mine / "cache", among=mine)
    shutil.rmtree(mine)
    loaded = shapefilter.load_filter("tall", cache_dir=False)
    assert loaded.threshold == learned.threshold
    assert (loaded.apply(shapes).all_scores == learned.apply(shapes).all_scores).all()
    meta, _ = load_archive(shapefilter.list_filters()[0].file, "filter", 2)
    assert "secret-folder" not in str(meta)


def test_an_export_holds_no_background_mesh_and_scores_the_same(standing, exported, shapes):
    _, arrays = load_archive(exported, "filter", 2)
    assert arrays["background_vertices"].size == arrays["background_face_steps"].size == 0
    shared = shapefilter.import_filter(exported)
    assert len(shared.background) == 36
    assert (shared.apply(shapes).all_scores == standing.apply(shapes).all_scores).all()
    assert (
        len(shapefilter.extend_filter("standing", generate("humanoid.standing", 9)).examples) == 5
    )


def test_an_example_is_always_accepted_and_a_counter_example_never(shapes):
    *like, twin = files(shapes, "chair.low")[:4]
    like.append(files(shapes, "humanoid.sitting")[0])
    learned = shapefilter.learn("odd", like, unlike=twin, save=False)
    for scorer in (
        learned,
        learned.with_threshold(0),
        learned.with_threshold(2),
        learned.then(learned),
    ):
        assert [scorer.accepts(path) for path in (*like, twin)] == [True] * 4 + [False]
        for threshold in (None, 0, 2):
            ranking = scorer.apply([*like, twin], threshold=threshold)
            assert {row.path for row in ranking.accepted} == set(like)
    assert shapefilter.learn("plain", like, unlike=None, save=False).accepts(twin)


def test_a_chosen_threshold_is_exported(tall, tmp_path):
    shapefilter.export_filter(tall.with_threshold(0.9), tmp_path / "strict")
    assert shapefilter.load_filter(tmp_path / "strict").threshold == 0.9


def test_a_score_does_not_depend_on_the_company_or_the_form(standing, shapes):
    batch = {row.path: row for row in standing.apply(shapes)}
    for path in list(batch)[::13]:
        mesh = shapefilter.load_mesh(path)
        held = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        assert standing.apply([path])[0].score == batch[path].score
        for form in (path, held, (mesh.vertices, mesh.faces)):
            assert standing.score(form) == batch[path].score
        assert standing.accepts(mesh) is batch[path].accepted


def test_the_loop_writes_nothing_and_refuses_bad_input(tall, shapes, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_CACHE_DIR", str(tmp_path / "cache"))
    assert tall.score(generate("chair.tall", 99)) > tall.score(generate("tool.axe", 99))
    assert not list(tmp_path.iterdir())
    with pytest.raises(MeshError, match="NaN"):
        tall.score((np.full((3, 3), np.nan), [[0, 1, 2]]))
    with pytest.raises(ShapefilterError, match="one mesh, not 40"):
        tall.score(shapes)


def test_order_and_copies_of_examples_do_not_count(tall, shapes):
    examples = [shapefilter.load_mesh(path) for path in files(shapes, "chair.tall")[:4]]
    again = shapefilter.learn("again", examples[::-1] + examples[:1], save=False)
    assert (again.apply(shapes).all_scores == tall.apply(shapes).all_scores).all()


def test_up_axes_of_examples_and_candidates_may_differ(shapes):
    tall = shapefilter.learn("tall", files(shapes, "chair.tall")[:4], up="y", save=False)
    examples = [z_up(shapefilter.load_mesh(path)) for path in files(shapes, "chair.tall")[:4]]
    turned, mesh = shapefilter.learn("turned", examples, up="Z"), generate("chair.tall", 50)
    expected = pytest.approx(tall.score(mesh), abs=0.01)
    assert tall.score(z_up(mesh), up="z") == expected
    assert turned.score(mesh, up="y") == expected
    assert shapefilter.load_filter("turned").score(z_up(mesh)) == expected
    assert tall.score(z_up(mesh)) != expected
    assert np.ptp(turned.apply(mesh).examples[0].mesh.vertices, axis=0).argmax() == 2
    with pytest.raises(ShapefilterError, match="different up axes"):
        tall.then(turned).score(mesh)


def test_a_chain_accepts_what_all_accept(tall, shapes):
    chairs = files(shapes, "chair.low")[:3] + files(shapes, "chair.tall")[:3]
    chair = shapefilter.learn("chair", chairs, save=False)
    rankings = shapefilter.FilterSet([chair, tall, chair.then(tall)]).apply(shapes)
    first, second, both = ({row.path for row in r.accepted} for r in rankings.values())
    assert both == first & second
    assert 4 <= len(both) < len(first)
    least = np.minimum(rankings["chair"].all_scores, rankings["tall"].all_scores)
    assert rankings["chair, then tall"].all_scores == pytest.approx(least)
    stricter = tall.with_threshold(rankings["tall"][5].score)
    chained = {row.path for row in chair.then(stricter).apply(shapes).accepted}
    assert chained == first & {row.path for row in rankings["tall"][:6]}
    assert (rankings["tall"].all_scores == tall.apply(shapes).all_scores).all()


def test_many_filters_describe_a_mesh_once(tall, standing, monkeypatch):
    calls, describe = [], describe_module.describe
    monkeypatch.setattr(describe_module, "describe", lambda *a: calls.append(1) or describe(*a))
    both = shapefilter.FilterSet([tall, standing])
    assert both.accepting(generate("chair.tall", 0)) == ["tall"]
    assert len(calls) == 1


def test_top_and_threshold_change_no_score(tall, shapes):
    whole = tall.apply(shapes)
    moved = tall.apply(shapes, top=30, threshold=whole[19].score)
    assert (len(moved), len(moved.accepted)) == (30, 20)
    assert (moved.scores == whole.scores[:30]).all()
    assert len(tall.with_threshold(whole[19].score).apply(shapes).accepted) == 20


def test_extending_is_learning_from_all_at_once(shapes):
    like, unlike = files(shapes, "chair.tall")[:3], files(shapes, "chair.low")
    among = shapes / "humanoid.sitting"
    plain = shapefilter.learn("once", like, among=among)
    whole = shapefilter.learn("once", like, unlike=unlike[:2], among=among, replace=True)
    shapefilter.learn("steps", [like[0], unlike[0]], among=among)
    shapefilter.extend_filter("steps", like, unlike=unlike[:2])  # The low chair changes sides.
    steps = shapefilter.load_filter("steps")
    assert (steps.apply(shapes).all_scores == whole.apply(shapes).all_scores).all()
    margins = [f.apply(unlike[2:]).scores.mean() - f.threshold for f in (plain, steps)]
    assert margins[1] < margins[0]
    with pytest.raises(ShapefilterError, match="at least one example"):
        shapefilter.extend_filter("steps", unlike=like)
    with pytest.raises(ShapefilterError, match="an example and a counter-example"):
        shapefilter.extend_filter("steps", unlike[5], unlike=unlike[5])


def test_concurrent_extends_lose_nothing(shapes):
    first, *more = files(shapes, "chair.low")[:4]
    shapefilter.learn("low", first)
    threads = [threading.Thread(target=shapefilter.extend_filter, args=("low", m)) for m in more]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(shapefilter.list_filters()[0].examples) == [p.name for p in [first, *more]]


def test_nothing_is_overwritten_unasked(exported, shapes, folder):
    shapefilter.import_filter(exported)
    (saved,) = folder.glob("*.shapefilter")
    before, chair = saved.read_bytes(), files(shapes, "chair.low")[0]
    with pytest.raises(ShapefilterError, match="already a filter named 'standing'"):
        shapefilter.learn(" standing ", chair)
    with pytest.raises(ShapefilterError, match="already a filter"):
        shapefilter.import_filter(exported)
    with pytest.raises(ShapefilterError, match="exists"):
        shapefilter.export_filter("standing", saved)
    with pytest.raises(ShapefilterError, match="no such file"):
        shapefilter.learn("standing", "absent.obj", replace=True)
    assert saved.read_bytes() == before


def test_any_text_is_a_name(tall, folder, tmp_path):
    shapefilter.export_filter(tall, tmp_path / "tall")
    names = ["../a/b", "..", "a b", "A B", "a-b", "chaise élevée", "椅子", "CON", "x" * 5000]
    for name in names:
        shapefilter.import_filter(tmp_path / "tall", name)
    assert sorted(each.name for each in shapefilter.list_filters()) == sorted(names)
    assert len({path.name.lower() for path in folder.glob("*.shapefilter")}) == len(names)
    assert shapefilter.load_filter("chaise  e\u0301leve\u0301e").name == "chaise élevée"
    shapefilter.remove_filter("a b")
    assert shapefilter.load_filter("A B").name == "A B"
    for name in (" ", "x" * 20_000, ["a.obj"]):
        with pytest.raises(ShapefilterError, match="name must be text"):
            shapefilter.learn(name, [])


def test_an_unknown_name_suggests_near_ones(exported):
    shapefilter.import_filter(exported)
    for call in (shapefilter.load_filter, shapefilter.remove_filter, shapefilter.extend_filter):
        with pytest.raises(ShapefilterError, match="Did you mean 'standing'"):
            call("standng")


def test_filters_live_with_the_users_data(monkeypatch):
    import platformdirs

    monkeypatch.delenv("SHAPEFILTER_FILTER_DIR")
    assert library.filter_dir().is_relative_to(platformdirs.user_data_path("shapefilter", False))


def test_it_survives_a_change_of_algorithm(standing, exported, shapes, tmp_path, monkeypatch):
    before = standing.apply(shapes)
    shapefilter.export_filter(standing, tmp_path / "whole", with_among=True)
    meta, arrays = load_archive(tmp_path / "whole", "filter", 2)
    # Nothing but the geometry means anything to the next algorithm.
    arrays = {k: v if k.endswith(("vertices", "steps")) else np.ones(3) for k, v in arrays.items()}
    save_archive(tmp_path / "old", "filter", 2, meta, arrays)
    monkeypatch.setattr(dictionary, "ALGORITHM", dictionary.ALGORITHM + 1)
    renewed = shapefilter.load_filter(tmp_path / "old")
    assert (len(renewed.examples), len(renewed.background)) == (4, 36)
    # The background's geometry is coarse, so its descriptions come back only roughly.
    after, others = renewed.apply(shapes), before.all_scores < 1
    assert after.all_scores[others] == pytest.approx(before.all_scores[others], abs=0.1)
    assert (after.all_scores[~others] > after.threshold).all()
    with pytest.warns(UserWarning, match="The built-in one serves instead"):
        bare = shapefilter.load_filter(exported)
    assert (len(bare.examples), bare.background) == (4, [])


def test_a_large_background_is_sampled_and_bad_files_are_skipped(shapes, tmp_path, monkeypatch):
    example, bad = files(shapes, "chair.low")[0], tmp_path / "bad.obj"
    bad.write_text("nothing")
    with pytest.warns(SkippedWarning, match="bad.obj"):
        shapefilter.learn("a", example, among=[example, bad], save=False)
    with pytest.raises(ShapefilterError, match="Could not use 1 shape"):
        shapefilter.learn("a", example, among=[example, bad], strict=True)
    with pytest.warns(SkippedWarning), pytest.raises(ShapefilterError, match="None of the"):
        shapefilter.learn("a", example, among=bad)
    monkeypatch.setattr(kept, "BACKGROUND_SHAPES", 10)
    background = shapefilter.learn("a", generate("tool.axe"), among=shapes).background
    assert len(background) == 10
    assert max(len(shape.faces) for shape in background) <= kept.BACKGROUND_FACES


FAULTS = {
    "no name": lambda meta, arrays: meta.update(name=7),
    "bad axis": lambda meta, arrays: meta.update(up="w"),
    "no entries": lambda meta, arrays: meta.update(examples=None),
    "huge count": lambda meta, arrays: meta["examples"][0].__setitem__(1, 10**30),
    "missing": lambda meta, arrays: arrays.pop("examples_vertices"),
    "short": lambda meta, arrays: arrays.update(examples_descriptions=np.zeros((4, 5), np.int8)),
    "text": lambda meta, arrays: meta.update(threshold="high"),
    "no number": lambda meta, arrays: meta.update(threshold=float("nan")),
    "NaN": lambda meta, arrays: arrays["examples_vertices"].put(0, np.nan),
    "wild face": lambda meta, arrays: arrays["examples_face_steps"].put(0, 10**6),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_refused(tall, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(np, "savez_compressed", np.savez)  # quicker
    path = tmp_path / "faulty"
    shapefilter.export_filter(tall, path)
    meta, arrays = load_archive(path, "filter", 2)
    FAULTS[fault](meta, arrays)
    save_archive(path, "filter", 2, meta, arrays)
    with pytest.raises(ShapefilterError, match="faulty: damaged"):
        shapefilter.import_filter(path)
    assert not shapefilter.list_filters()


def test_other_files_are_refused(exported, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "unpickled",)

    (tmp_path / "cut").write_bytes(exported.read_bytes()[:50_000])
    np.savez(tmp_path / "pickle.npz", __header__=np.array([Touch()]))
    save_archive(tmp_path / "newer", "filter", 4, {}, {})
    with (
        zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros.npy", "w") as member,
    ):
        for _ in range(257):
            member.write(bytes(1 << 20))
    causes = {"cut": "damaged", "pickle.npz": "damaged", "newer": "Upgrade", "bomb": "unpacks"}
    for name, cause in {**causes, "absent": "no such file"}.items():
        with pytest.raises(ShapefilterError, match=cause):
            shapefilter.import_filter(tmp_path / name)
    assert not (tmp_path / "unpickled").exists()


def test_a_damaged_filter_spoils_no_other_and_can_be_removed(exported, folder):
    for name in ("good", "broken"):
        shapefilter.import_filter(exported, name)
    next(folder.glob("broken*")).write_bytes(b"")
    with pytest.warns(UserWarning, match="broken.*damaged"):
        assert [each.name for each in shapefilter.list_filters()] == ["good"]
    shapefilter.remove_filter("broken")
    assert len(list(folder.glob("*.shapefilter"))) == 1


def test_listing_reads_only_headers_and_loading_all_leaves_a_damaged_filter_out(
    shapes, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "saved"))
    for name in ("damaged", "sound"):
        library.learn(name, shapes / "chair.low/chair.low_000.obj")
    file = library.list_filters()[0].file
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0xFF
    file.write_bytes(content)
    assert [summary.name for summary in library.list_filters()] == ["damaged", "sound"]
    with pytest.warns(UserWarning, match="damaged, or not"):
        assert [each.name for each in library.load_filters().filters] == ["sound"]

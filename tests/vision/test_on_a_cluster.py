import shutil
from dataclasses import replace

import pytest

import shapefilter
from shapefilter.collection.describing import Describer
from shapefilter.collection.sight import view_source
from shapefilter.collection.sources import gather
from shapefilter.vision.model import Model


def test_the_workers_make_the_views_that_this_machine_would(
    tiny, cluster, shapes, tmp_path, monkeypatch
):
    folder, views = shapes / "chair.low", view_source(Model.named())
    local = Describer(cache_dir=False).rows_of(gather(folder), views)
    monkeypatch.delattr(Model, "_of_pictures")  # From now on, only the workers can look.
    shapefilter.build_index(folder, tmp_path, vision=True, scheduler=cluster.scheduler_address)
    remote = Describer(cache_dir=tmp_path).rows_of(gather(folder), views)
    assert (len(remote), remote.rows.raw()) == (8, local.rows.raw())


def test_a_worker_without_the_model_ends_the_run_and_blames_no_shape(
    tiny, cluster, shapes, tmp_path
):
    sources, cache = gather(shapes / "chair.low"), tmp_path / "cache"
    views = view_source(replace(Model.named(), folder=tmp_path / "model"))
    with pytest.raises(shapefilter.ShapefilterError, match="model's folder at the same path"):
        Describer(cache_dir=cache, scheduler=cluster.scheduler_address).rows_of(sources, views)
    shutil.copytree(tiny, tmp_path / "model")
    assert len(Describer(cache_dir=cache).rows_of(sources, views)) == 8


def test_examples_from_outside_the_pool_stay_on_this_machine(shapes):
    describer = Describer(cache_dir=False)
    member, outsider = (describer.describe(next(shapes.glob(f"{k}*/*"))) for k in "ch")
    member = replace(member, work=replace(member.work, scheduler="never asked"))
    assert member.joined(outsider).work.scheduler is None

"""No test touches the user's own cache, filters or queries."""

import logging
import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = ["tests.serving"]


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHAPEFILTER_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path_factory.mktemp("filters")))
        patch.setenv("SHAPEFILTER_QUERY_DIR", str(tmp_path_factory.mktemp("queries")))
        yield


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A folder with one subfolder of eight generated meshes per kind. Tests must not change it."""
    from shapefilter.synthetic.shapes import write_collection

    kinds = ["humanoid.standing", "humanoid.sitting", "humanoid.arms_up", "chair.low", "chair.tall"]
    folder = tmp_path_factory.mktemp("generated") / "shapes"
    write_collection(folder, kinds, 8)
    return folder


@pytest.fixture(scope="session")
def siglip():
    """The real vision model."""
    from shapefilter import ShapefilterError
    from shapefilter.vision.model import Model

    try:
        return Model.named()
    except ShapefilterError as error:
        pytest.skip(f"the vision model cannot be had: {error}")


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two worker processes, on loopback."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster

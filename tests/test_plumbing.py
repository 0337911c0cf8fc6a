import importlib.util
import sys

import numpy
import pytest
from numba import njit
from threadpoolctl import threadpool_info, threadpool_limits

from shapefilter.jit import compiled, uncounted
from shapefilter.threads import one_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_limits_end_with_the_last():
    with threadpool_limits(2):
        before, first, second = blas_threads(), one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_code_runs_where_it_cannot_be_cached():
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        assert compiled(eval("lambda x: x + 1"))(1) == 2  # It has no file to be cached beside.


def test_uncounted_bytes_read_alike_and_leave_no_reference():
    def total(text):
        size, data, found = len(text), uncounted(text), 0
        for at in range(size):
            found += int(data[at])
        return found

    text = numpy.array([1, 20, 255], numpy.uint8)
    references = sys.getrefcount(text)
    assert total(text) == njit(total)(text) == 276
    assert sys.getrefcount(text) == references


def test_cached_code_follows_a_change_in_another_file(tmp_path):
    path = tmp_path / "loop.py"
    path.write_text(
        "from shapefilter.jit import compiled\n@compiled\ndef f():\n    return IMPORTED\n"
    )
    for value in (1, 2):
        spec = importlib.util.spec_from_file_location("loop", path)
        module = importlib.util.module_from_spec(spec)
        module.IMPORTED = value
        spec.loader.exec_module(module)
        assert module.f() == value

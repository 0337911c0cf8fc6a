import numpy as np
import pytest

from shapefilter.kernels.dictionary import SIZE
from shapefilter.retrieval.index.tables import IN_MEMORY, Descriptions, Spool


@pytest.mark.parametrize(
    "which",
    [0, -1, np.int64(5), slice(None), slice(3, 600, 7), slice(0, 0), [4, 4, 1], np.arange(0)],
)
def test_descriptions_index_as_the_plain_array_does(which):
    random = np.random.default_rng(0)
    whole = random.integers(-127, 128, (40, SIZE), np.int8)
    on_disk, in_memory = Spool(IN_MEMORY + 1), Spool(10)
    assert (on_disk.add(whole[0]), on_disk.add(whole[1:30])) == (0, 1)
    in_memory.add(whole[30:])
    rows = random.integers(0, 40, 700)
    view = Descriptions([on_disk.table(), Spool(0).table(), in_memory.table()], rows)
    assert isinstance(view.tables[0], np.memmap)
    assert np.array_equal(view[which], whole[rows][which])
    assert np.array_equal(view, whole[rows])
    assert np.array_equal(list(view), whole[rows])

import io

import numpy as np
import pytest

from shapefilter.collection.rows import RowFile, Rows, fingerprint
from shapefilter.features.dictionary import SIZE


@pytest.mark.parametrize(
    "which",
    [0, -1, np.int64(5), slice(None), slice(3, 600, 7), slice(0, 0), [4, 4, 1], np.arange(0)],
)
def test_rows_index_as_the_plain_array_does(which, tmp_path):
    random = np.random.default_rng(0)
    whole = random.integers(-127, 128, (40, SIZE), np.int8)
    files = [RowFile((tmp_path / "rows").open("w+b")), RowFile(io.BytesIO(b"before"))]
    spans = [(at % 2, files[at % 2].append(row.tobytes()), SIZE) for at, row in enumerate(whole)]
    places = random.integers(0, 40, 700)
    rows = Rows.checked(files, np.array(spans), np.array(list(map(fingerprint, whole)))).take(
        places
    )
    assert np.array_equal(rows[which], whole[places][which])
    assert np.array_equal(Rows.of(rows.raw())[which], whole[places][which])

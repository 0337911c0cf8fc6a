import numpy as np
import pytest

from shapefilter.collection import background
from shapefilter.collection.conditioning import Conditioning
from shapefilter.features.describe import describe
from shapefilter.features.dictionary import ALGORITHM, EXPLICIT
from shapefilter.storage.files import load_archive
from shapefilter.synthetic.shapes import KINDS, generate


def described(kinds, seeds):
    return np.array([describe(generate(kind, seed)) for seed in seeds for kind in kinds])


@pytest.fixture(scope="module")
def rows():
    return described(KINDS[:10], range(4))


def test_conditioning_equals_the_formula(rows):
    """The background counts as 50 shapes in the covariance S, and as 10 in the centre."""
    pool, unseen, general = rows[:30], rows[30:], background.built_in()
    embedding = Conditioning.fit(EXPLICIT, pool).embed(unseen)[0]
    parts = np.split(embedding, EXPLICIT.widths.cumsum()[:-1], axis=1)
    centre = (pool.sum(0) + 10 * general.mean(0)) / 40
    weights = np.r_[np.ones(30), np.full(len(general), 50 / len(general))]
    for kernel in (0, 2, 100, 216, 229):
        start, width = EXPLICIT.starts[kernel], EXPLICIT.widths[kernel]
        longest = slice(start, start + (16 if kernel < 216 else width))  # the lengths share its c
        spread = np.cov(np.r_[pool, general][:, longest].T, aweights=weights, bias=True)
        metric = spread[:width, :width] + 2 / 80 * spread.trace() * np.eye(width)
        metric += np.outer(*[4 * background.cloud_shift()[start : start + width]] * 2)
        x = (unseen - centre)[:, start : start + width]
        slow = x @ np.linalg.solve(metric, x.T)
        slow /= np.sqrt(np.outer(slow.diagonal(), slow.diagonal()))
        assert parts[kernel] @ parts[kernel].T == pytest.approx(slow, abs=2e-3)


def test_products_without_whitening_equal_those_with_it(rows):
    conditioning = Conditioning.fit(EXPLICIT, rows[:30])
    embedding, lengths = conditioning.embed(rows)
    direction = np.random.default_rng(0).standard_normal(embedding.shape[1], np.float32)
    slow = np.add.reduceat(
        embedding * direction, EXPLICIT.widths.cumsum() - EXPLICIT.widths, axis=1
    )
    fast = conditioning.parts(rows, lengths, conditioning.pull_back(direction))
    assert fast == pytest.approx(slow, abs=1e-3)


def test_the_shipped_background_is_what_the_code_would_make():
    """If this fails, raise ALGORITHM and run `python -m shapefilter.collection.background`."""
    assert load_archive(background.FILE, "background", 1)[0] == {"algorithm": ALGORITHM}
    shipped = background.built_in()
    assert len(shipped) == len(KINDS) * len(background.SEEDS)
    fresh = described(KINDS[::4], background.SEEDS[:1])
    # Another processor rounds differently, which can move a cell of a shape's surface graph.
    assert np.median(np.abs(fresh.astype(int) - shipped[: len(KINDS) : 4]).mean(1)) < 0.5

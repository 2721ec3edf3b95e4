"""A table's kind does not depend on whether it fits in memory."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import eigenlens as el

RNG = np.random.default_rng(0)
FACTOR = RNG.normal(size=(2000, 1))
WORDS = np.array(["Disagree", "Neutral", "Agree"])
TABLES = {
    "counts": RNG.poisson(np.exp(RNG.normal(3, 1.5, 60) + FACTOR * RNG.normal(0.3, 0.3, 60))),
    "survey": WORDS[np.digitize(FACTOR + RNG.normal(size=(2000, 4)), [-0.6, 0.6])],
}


@pytest.mark.parametrize("kind", TABLES)
def test_batches_give_what_the_whole_table_gives(kind, split, small_memory):
    frame = pl.DataFrame(TABLES[kind], orient="row").rename(lambda name: "q" + name[7:])
    whole, streamed = el.pca(frame, 2), el.pca(split(frame, "csv"), 2)
    assert streamed.dataset.kinds == whole.dataset.kinds == {kind}
    assert len(streamed.dataset.rows) < frame.height
    assert_allclose(streamed.variance["eigenvalue"][:2], whole.variance["eigenvalue"][:2])

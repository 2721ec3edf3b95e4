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


def genes_in_rows():
    random = np.random.default_rng(1)
    levels = random.normal(4, 1.5, (2000, 1)) + random.normal(size=(2000, 1)) * (np.arange(8) > 3)
    frame = pl.DataFrame(random.poisson(np.exp(levels)), [f"S{n}" for n in range(1, 9)])
    return frame.insert_column(0, pl.Series("gene_id", [f"G{n}" for n in range(2000)]))


def long_table():
    random = np.random.default_rng(2)
    wide = pl.DataFrame(random.normal(size=(500, 1)) + random.normal(size=(500, 5)), list("abcde"))
    return wide.with_columns(site=pl.format("site {}", pl.row_index())).unpivot(index="site")


@pytest.mark.parametrize("files", ["one", "several"])
@pytest.mark.parametrize("make", [genes_in_rows, long_table])
def test_a_large_table_is_reshaped_like_a_small_one(make, files, split, small_memory, tmp_path):
    frame = make()
    frame.write_csv(path := tmp_path / "large.csv")
    whole, large = el.pca(frame, 2), el.pca(path if files == "one" else split(frame, "csv"), 2)
    assert len(large.scores) == len(whole.scores) < frame.height
    assert_allclose(large.variance["eigenvalue"][:2], whole.variance["eigenvalue"][:2])


def test_the_first_finding_names_a_table_too_large_to_reshape(split, small_memory, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.load._BYTES_PER_RESHAPED_CELL", 1e12)
    first = el.pca(split(genes_in_rows(), "csv"), 2).findings[0]
    assert "Each row is a gene, but the table is too large to reshape" in first.text


def walks(seed, units, driver):
    random, length = np.random.default_rng(seed), 4000 // units
    steps = random.normal(size=(units, length, 6)) + driver * random.normal(size=(units, length, 1))
    return pl.DataFrame(steps.cumsum(axis=1).reshape(-1, 6), list("abcdef")).with_columns(
        date=np.tile(np.datetime64("2010-01-01") + np.arange(length), units),
        firm=np.repeat([f"firm {name}" for name in "ABCD"[:units]], length),
    )


@pytest.mark.parametrize("where", [None, "date > '2010-03-01'"])
@pytest.mark.parametrize("units", [1, 4])
def test_a_series_in_batches_is_checked_as_a_series(units, where, split, small_memory):
    def real(seed, driver):
        pca = el.pca(split(walks(seed, units, driver), "parquet"), where=where)
        assert "series" in pca.dataset.kinds
        assert len(pca.dataset.rows) < 1000
        return pca.above_chance

    assert sum(real(seed, driver=0) > 0 for seed in range(8)) <= 1
    assert all(real(seed, driver=1) >= 1 for seed in range(3))
